package call

import "github.com/questd/questd/internal/model/fault"

// Verb names what an operator does to a player.
type Verb string

// The verbs.
const (
	SetProgress   Verb = "set_progress"
	Complete      Verb = "complete"
	Reset         Verb = "reset"
	ReissueGrant  Verb = "reissue_grant"
	RetryDelivery Verb = "retry_delivery"
	ErasePlayer   Verb = "erase"
)

// Operation is an operator's action on one player.
type Operation struct {
	Action       Verb    `json:"action" enum:"set_progress,complete,reset,reissue_grant,retry_delivery,erase"`
	Quest        *uint32 `json:"quest,omitempty" doc:"For set_progress, complete and reset."`
	Task         *uint32 `json:"task,omitempty" doc:"For set_progress. For complete, absent means the whole quest."`
	Progress     *int64  `json:"progress,omitempty" doc:"For set_progress."`
	Part         int     `json:"part,omitempty" doc:"For set_progress on a task that counts several things: which, from 1."`
	Claim        bool    `json:"claim,omitempty" doc:"For complete: claim for the player too."`
	RewardsAgain *bool   `json:"rewards_again,omitempty" doc:"Required for reset: whether what was paid can be earned again."`
	Grant        string  `json:"grant,omitempty" doc:"For reissue_grant: the grant's id."`
	DryRun       bool    `json:"dry_run,omitempty" doc:"Say what would happen, and change nothing."`
}

// Check refuses an operation that lacks a field of its verb, or has one of another.
func (o *Operation) Check() *fault.Error {
	is := func(verb Verb) bool { return o.Action == verb }
	onQuest := is(SetProgress) || is(Complete) || is(Reset)
	if !onQuest && !is(ReissueGrant) && !is(RetryDelivery) && !is(ErasePlayer) {
		return fault.New(fault.InvalidRequest,
			"action must be set_progress, complete, reset, reissue_grant, retry_delivery or erase, not %.32q", o.Action)
	}
	for _, field := range []struct {
		name                    string
		given, needed, optional bool
	}{
		{"quest", o.Quest != nil, onQuest, false},
		{"task", o.Task != nil, is(SetProgress), is(Complete)},
		{"progress", o.Progress != nil, is(SetProgress), false},
		{"part", o.Part != 0, false, is(SetProgress)},
		{"claim", o.Claim, false, is(Complete)},
		{"rewards_again", o.RewardsAgain != nil, is(Reset), false},
		{"grant", o.Grant != "", is(ReissueGrant), false},
	} {
		switch {
		case field.needed && !field.given:
			return fault.New(fault.InvalidRequest, "%s needs %s", o.Action, field.name)
		case field.given && !field.needed && !field.optional:
			return fault.New(fault.InvalidRequest, "%s takes no %s", o.Action, field.name)
		}
	}
	if o.Part < 0 || o.Progress != nil && *o.Progress < 0 {
		return fault.New(fault.InvalidRequest, "progress and part cannot be negative")
	}
	return nil
}

// JobMark makes an operation apply to a player once, however often its job is resumed.
type JobMark struct {
	Number int64
	Floor  int64 // every job with a lower number has ended
}

// Standing is where a player stood in one task, or a whole quest, of the system that came before.
type Standing struct {
	Quest    uint32  `json:"quest"`
	Task     *uint32 `json:"task,omitempty"`
	State    string  `json:"state,omitempty"` // active, claimable or done; empty means active
	Progress int64   `json:"progress,omitempty"`
	Part     int     `json:"part,omitempty"`
	Run      int64   `json:"run,omitempty"`
	Period   string  `json:"period,omitempty"` // a date
}

// OldGrant is a grant that was made before, and its JSON as it was first sent.
type OldGrant struct {
	ID     string `json:"id"`
	Item   string `json:"item"`
	Amount int64  `json:"amount"`
	Reason string `json:"reason"`
	Quest  uint32 `json:"quest"`
	Task   uint32 `json:"task"`
	Run    int64  `json:"run"`
	Box    string `json:"box"`
	JSON   []byte `json:"-"`
}
