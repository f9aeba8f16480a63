package httpapi

import (
	"time"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/explain"
)

// TraceRequest is the body of PUT /v1/admin/players/{player}/trace.
type TraceRequest struct {
	For string `json:"for,omitempty" doc:"A span such as 90s or 2h: 15m by default, 24h at most. 0s stops the trace and keeps its entries."`
}

// TraceList is the answer of GET /v1/admin/traces.
type TraceList struct {
	Traces []explain.TraceStatus `json:"traces" nullable:"false"`
}

// JobList is the answer of GET /v1/admin/jobs, newest first.
type JobList struct {
	Jobs []ops.Job `json:"jobs" nullable:"false"`
}

// QuestModeRequest is the body of PUT /v1/admin/quests/{quest}/mode.
type QuestModeRequest struct {
	Mode string `json:"mode" enum:"live,paused,shadow"`
}

// QuestMode is the answer of GET and PUT /v1/admin/quests/{quest}/mode.
type QuestMode struct {
	Quest     uint32        `json:"quest"`
	Mode      string        `json:"mode" enum:"live,paused,shadow"`
	Since     time.Time     `json:"since,omitzero"`
	Published bool          `json:"published" doc:"The live catalog has this quest."`
	Ended     bool          `json:"ended,omitempty" doc:"Its window is over for every player, whatever its mode."`
	Phase     edit.Phase    `json:"phase,omitempty" enum:"upcoming,open,claims,between,ended"`
	Shadow    *ShadowReport `json:"shadow,omitempty"`
}

// ShadowReport is what a shadowed quest would have done since it was shadowed, on all nodes.
type ShadowReport struct {
	Players      int64            `json:"players" doc:"Players for whom it counted or moved anything."`
	Finished     int64            `json:"finished"`
	WouldPay     map[string]int64 `json:"would_pay" doc:"By item."`
	WouldDeposit map[string]int64 `json:"would_deposit" doc:"By box, before its cap."`
}

// QuestModeList is the answer of GET /v1/admin/quests/modes: the quests that are not live.
type QuestModeList struct {
	Modes []QuestMode `json:"modes" nullable:"false"`
}

// RetryRequest is the body of POST /v1/admin/owed/retry.
type RetryRequest struct {
	ops.OwedFilter
	DryRun bool `json:"dry_run,omitempty" doc:"Say what would happen, and change nothing."`
}
