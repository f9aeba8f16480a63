package call

import (
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/fault"
)

// Verb names what an operator does to a player.
type Verb string

// The verbs.
const (
	SetProgress   Verb = "set_progress"
	Complete      Verb = "complete"
	Reset         Verb = "reset"
	Admit         Verb = "admit"
	Unlock        Verb = "unlock"
	GrantReward   Verb = "grant_reward"
	ReissueGrant  Verb = "reissue_grant"
	RetryDelivery Verb = "retry_delivery"
	ErasePlayer   Verb = "erase"
)

var (
	questVerbs = []Verb{SetProgress, Complete, Reset, Admit, Unlock, GrantReward}
	verbs      = append(slices.Clip(questVerbs), ReissueGrant, RetryDelivery, ErasePlayer)
)

// Operation is an operator's action on one player.
type Operation struct {
	Action       Verb    `json:"action" enum:"set_progress,complete,reset,admit,unlock,grant_reward,reissue_grant,retry_delivery,erase"`
	Quest        *uint32 `json:"quest,omitempty" doc:"For all but reissue_grant, retry_delivery and erase."`
	Task         *uint32 `json:"task,omitempty" doc:"For set_progress. For complete and grant_reward, absent means the whole quest."`
	Period       string  `json:"period,omitempty" doc:"For set_progress, complete and grant_reward: a date in the present period, or in the one that ended last."`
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
	onQuest := slices.Contains(questVerbs, o.Action)
	if !slices.Contains(verbs, o.Action) {
		return fault.New(fault.InvalidRequest, "action must be one of %v, not %.32q", verbs, o.Action)
	}
	for _, field := range []struct {
		name                    string
		given, needed, optional bool
	}{
		{"quest", o.Quest != nil, onQuest, false},
		{"task", o.Task != nil, is(SetProgress), is(Complete) || is(GrantReward)},
		{"period", o.Period != "", false, is(SetProgress) || is(Complete) || is(GrantReward)},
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
	if _, err := time.Parse(time.DateOnly, o.Period); o.Period != "" && err != nil {
		return fault.New(fault.InvalidRequest, "period %.32q is not a date such as 2027-03-01", o.Period)
	}
	return nil
}

// Words says what the operation does, as in "complete and claim task 1001/2". It need not have passed Check.
func (o *Operation) Words() string {
	target := "a quest"
	if o.Quest != nil && o.Task != nil {
		target = fmt.Sprintf("task %d/%d", *o.Quest, *o.Task)
	} else if o.Quest != nil {
		target = fmt.Sprintf("quest %d", *o.Quest)
	}
	if o.Part != 0 {
		target = fmt.Sprintf("part %d of %s", o.Part, target)
	}
	if o.Period != "" {
		target += " of " + o.Period
	}
	switch {
	case o.Action == SetProgress && o.Progress != nil:
		return fmt.Sprintf("set %s to %d", target, *o.Progress)
	case o.Action == Complete && o.Claim:
		return "complete and claim " + target
	case o.Action == Reset && o.RewardsAgain != nil && *o.RewardsAgain:
		return "reset " + target + " so that it pays again"
	case o.Action == Admit:
		return "admit to " + target
	case o.Action == GrantReward:
		return "grant the reward of " + target
	case o.Action == ReissueGrant:
		return "reissue the grant " + o.Grant
	case o.Action == RetryDelivery:
		return "retry the delivery"
	case o.Action == ErasePlayer:
		return "erase"
	default:
		return string(o.Action) + " " + target
	}
}

// JobMark makes an operation apply to a player once, and count once, however often its job is resumed.
type JobMark struct {
	Number int64
	Floor  int64 // every job with a lower number has ended
	// Turn numbers the job's present go at a page of players. The turns in Lost were never added to its totals, so a
	// player who carries one of them, or this one, is reported as uncounted.
	Turn int64
	Lost []int64
	// CountOnly leaves alone a player whom the job has not reached.
	CountOnly bool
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
