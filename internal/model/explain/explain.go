// Package explain holds what support is told about a player: explanations, traces and the results of actions.
package explain

import (
	"encoding/json"
	"time"

	"github.com/questd/questd/internal/model/fault"
)

// Outcome is what became, or would become, of an input.
type Outcome string

// The outcomes.
const (
	Changed   Outcome = "changed"
	Unchanged Outcome = "unchanged"
	Unwatched Outcome = "unwatched" // no quest watches the attribute
	Filtered  Outcome = "filtered"  // the prefilter drops it before any read
	Duplicate Outcome = "duplicate"
	Refused   Outcome = "refused"
)

// Explanation says what an input does to a player, or with no input how the player stands.
type Explanation struct {
	Player  string          `json:"player"`
	Time    time.Time       `json:"time"`
	Catalog int64           `json:"catalog" doc:"The catalog version that was run."`
	Event   json.RawMessage `json:"event,omitempty"`
	Request string          `json:"request,omitempty" doc:"In a trace, an input that is not an event, such as claim 1001/1."`
	Outcome Outcome         `json:"outcome" enum:"changed,unchanged,unwatched,filtered,duplicate,refused"`
	Summary string          `json:"summary" doc:"The answer in one sentence."`
	Refusal *fault.Error    `json:"refusal,omitempty"`
	Quests  []QuestFinding  `json:"quests" nullable:"false"`
	Cut     bool            `json:"cut,omitempty" doc:"In a trace: the lists were too long, and have lost their ends."`
	Effects
}

// Effects are what an input does besides counting.
type Effects struct {
	Moves  []Transition `json:"moves" nullable:"false"`
	Grants []Payout     `json:"grants" nullable:"false"`
}

// NoEffects has empty lists, which JSON shows as such.
func NoEffects() Effects { return Effects{Moves: []Transition{}, Grants: []Payout{}} }

// QuestFinding is one quest: what the event did in it, and how it stands afterwards.
type QuestFinding struct {
	ID      uint32        `json:"id"`
	Name    string        `json:"name,omitempty"`
	State   string        `json:"state" enum:"hidden,locked,active,done,expired"`
	Period  string        `json:"period,omitempty"`
	Why     Cause         `json:"why" doc:"Why the quest is in this state."`
	Counted bool          `json:"counted" doc:"The event changed a counter."`
	Steps   []Cause       `json:"steps" nullable:"false" doc:"What the event did here, or what stopped it."`
	Fixes   []Cause       `json:"fixes,omitempty" doc:"What operators have done that its state does not show."`
	Tasks   []TaskFinding `json:"tasks" nullable:"false"`
}

// TaskFinding is how one task stands, and what it waits for.
type TaskFinding struct {
	ID       uint32 `json:"id"`
	Name     string `json:"name,omitempty"`
	State    string `json:"state" enum:"locked,available,active,claimable,done,abandoned,expired,undealt"`
	Run      int64  `json:"run"`
	Progress int64  `json:"progress"`
	Target   int64  `json:"target"`
	Why      string `json:"why"`
}

// Cause is one reason, as a stable code and in plain words.
type Cause struct {
	Code string  `json:"code"`
	Task *uint32 `json:"task,omitempty"`
	Text string  `json:"text"`
}

// Transition is a task's or a quest's change of state.
type Transition struct {
	Quest  uint32 `json:"quest"`
	Task   uint32 `json:"task,omitempty"`
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
	Shadow bool   `json:"shadow,omitempty"`
}

// Payout is a grant or a deposit.
type Payout struct {
	ID       string `json:"id,omitempty" doc:"Absent for a deposit, and for what is withheld."`
	Item     string `json:"item"`
	Amount   int64  `json:"amount"`
	Quest    uint32 `json:"quest,omitempty"`
	Task     uint32 `json:"task,omitempty"`
	Reason   string `json:"reason"`
	Box      string `json:"box,omitempty"`
	Withheld string `json:"withheld,omitempty" enum:"shadow,already_paid" doc:"Why it is not paid."`
}

// ActionResult is what an operator's action did or, in a dry run, would do.
type ActionResult struct {
	Player  string         `json:"player"`
	Changed bool           `json:"changed"`
	DryRun  bool           `json:"dry_run,omitempty"`
	Repeat  bool           `json:"repeat,omitempty" doc:"The job has been applied to this player already."`
	Quests  []QuestFinding `json:"quests" nullable:"false" doc:"The quests acted on, as they stand afterwards."`
	Effects
	Unknown  bool             `json:"unknown,omitempty" doc:"Nothing was stored about the player before, as with a mistyped id."`
	Warnings []Cause          `json:"warnings,omitempty" doc:"What it does beyond what was asked: team, statistic or pending_grants."`
	Dropped  map[string]int64 `json:"dropped,omitempty" doc:"The pending grants that an erase drops, by item."`

	// Uncounted says of a job's repeat that the job's totals lack this player, who was paid PaidBefore.
	Uncounted  bool             `json:"uncounted,omitempty" hidden:"true"`
	PaidBefore map[string]int64 `json:"paid_before,omitempty" hidden:"true"`
}

// The codes of an action's warnings.
const (
	TeamWarning      = "team"
	StatisticWarning = "statistic"
	PendingWarning   = "pending_grants"
)

// TraceStatus says for how long a player is traced.
type TraceStatus struct {
	Player string    `json:"player"`
	Until  time.Time `json:"until,omitzero" doc:"Absent if the player has no trace."`
	Active bool      `json:"active"`
}

// Trace is the latest inputs of a traced player, oldest first.
type Trace struct {
	TraceStatus
	Entries []Explanation `json:"entries" nullable:"false"`
	Dropped int           `json:"dropped" doc:"Entries that made room for newer ones."`
}
