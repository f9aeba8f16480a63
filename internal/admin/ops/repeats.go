package ops

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

// lately is for how long a job that is started again is warned of.
const lately = 7 * 24 * time.Hour

// The codes of the warnings about earlier jobs.
const (
	SameJob    = "same_job"
	SameAction = "same_action"
)

var jobWarnings = []string{SameJob, SameAction, explain.TeamWarning, explain.StatisticWarning}

// start is what the board remembers of a job that was not a dry run, as digests, so that it can tell a repeat.
type start struct {
	Key     string    `json:"key"` // empty if it had none
	Request string    `json:"request"`
	Job     int64     `json:"job"`
	Action  string    `json:"action,omitempty"`
	Players string    `json:"players,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// startOf takes the request's players sorted, since their order makes no other job.
func (d *Desk) startOf(req JobRequest, players []string, key string, now time.Time) start {
	info, action := d.Store.Info(), req.Operation
	action.DryRun, req.Unless = false, nil
	s := start{
		Request: hashOf(jsonout.Must(req)), Action: hashOf(jsonout.Must(action)), Time: now,
		Players: info.Pseudonym(string(jsonout.Must([]any{players, req.List, req.Everyone}))),
	}
	if key != "" && !req.DryRun {
		s.Key = hashOf([]byte(key))
	}
	return s
}

// startedBefore returns the job that has the same key, or 0.
func (b *board) startedBefore(s *start) (job int64, err error) {
	switch i := slices.IndexFunc(b.Starts, func(old start) bool { return old.Key == s.Key }); {
	case i < 0 || s.Key == "":
		return 0, nil
	case b.Starts[i].Request != s.Request:
		return 0, fault.New(fault.InvalidRequest, "this idempotency key was used for a different request")
	default:
		return b.Starts[i].Job, nil
	}
}

// repeatWarnings names the latest job that did the same for the same players. Failing that, it names one that may
// share some players, if those could be paid again: who they were is not kept.
func (b *board) repeatWarnings(s *start, paysAgain bool) (warnings []explain.Cause) {
	for _, old := range slices.Backward(b.Starts) {
		if old.Action != s.Action || s.Time.Sub(old.Time) > lately {
			continue
		}
		ran := fmt.Sprintf("Job %d, started at %s, did the same", old.Job, old.Time.Format(time.RFC3339))
		if old.Players == s.Players {
			return []explain.Cause{{Code: SameJob, Text: ran + " for the same players, who may be paid again."}}
		}
		if warnings == nil && paysAgain {
			warnings = []explain.Cause{{Code: SameAction, Text: ran + ". Any player who is in both may be paid again."}}
		}
	}
	return warnings
}

// canPayAgain reports whether doing an action twice can pay a player twice.
func canPayAgain(q *def.Quest, op *call.Operation) bool {
	loops := func(t *def.Task) bool { return t.Rules[def.Loop] != nil }
	ownWindow := q.Window != nil && q.Window.FromEvent != nil
	return op.RewardsAgain != nil && *op.RewardsAgain ||
		q.Reset != def.NoReset || q.Recurs() || ownWindow || slices.ContainsFunc(q.Tasks, loops)
}

// heed refuses a job that has a warning which the request does not accept.
func (req *JobRequest) heed(warnings []explain.Cause) error {
	for _, warning := range warnings {
		if slices.Contains(req.Unless, warning.Code) && !req.DryRun {
			return fault.New(fault.WrongState, "the job was not started. %s", warning.Text)
		}
	}
	return nil
}
