package ops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

// Export returns all that is stored about a player: the engine's tiers, and the lists and jobs that
// name the player. If a place cannot be reached it fails; with partial it names the place under left_out.
func (d *Desk) Export(ctx context.Context, player string, partial bool) ([]byte, error) {
	found, leftOut, err := d.gather(ctx, player)
	switch {
	case err != nil:
		return nil, err
	case len(leftOut) > 0 && !partial:
		return nil, fault.New(fault.Unavailable, "the export would leave out %v; mend that, or ask for a partial one",
			leftOut)
	case len(found) == 0:
		return nil, fault.New(fault.NotFound, "nothing is stored about this player")
	}
	found["player"] = jsonout.Must(player)
	return jsonout.Must(found), nil
}

func (d *Desk) gather(
	ctx context.Context, player string,
) (found map[string]json.RawMessage, leftOut call.LeftOut, err error) {
	found = map[string]json.RawMessage{}
	body, err := call.Do(ctx, d.Service, &call.Request{Op: call.Dump, Player: player})
	if err == nil {
		err = json.Unmarshal(body, &found)
	}
	if err != nil && fault.From(err).Code != fault.NotFound {
		return nil, nil, err
	}
	if places := found["left_out"]; places != nil {
		if err := json.Unmarshal(places, &leftOut); err != nil {
			return nil, nil, err
		}
	}
	lists, listsErr := d.Registry.ListsOf(ctx, player)
	if len(lists) > 0 {
		found["lists"] = jsonout.Must(lists)
	}
	jobs, jobsErr := d.jobsOf(ctx, player)
	// A dry run's example alone does not make a player of a mistyped id.
	named := slices.ContainsFunc(jobs, func(m jobMention) bool { return m.Example == nil })
	if named || len(jobs) > 0 && len(found) > 0 {
		found["jobs"] = jsonout.Must(jobs)
	}
	return found, leftOut, errors.Join(listsErr, jobsErr)
}

// erase looks first, so that a mistyped id is not reported as erased.
// A player who cannot be read is erased all the same.
func (d *Desk) erase(ctx context.Context, req *call.Request, result *explain.ActionResult) error {
	player := req.Player
	held, _, err := d.gather(ctx, player)
	result.Changed = err != nil || holdsAny(held, req.Job)
	result.Unknown = !result.Changed
	if owed, err := d.debt(ctx, player); err == nil && len(owed.grants) > 0 {
		total := OwedTotal{Items: map[string]int64{}}
		total.add(&owed)
		result.Dropped = total.Items
		result.Warnings = []explain.Cause{{Code: explain.PendingWarning, Text: fmt.Sprintf(
			"The erase drops pending grants, which the game has not acknowledged: %s.", explain.Amounts(total.Items))}}
	}
	if req.DryRun {
		return err
	}
	if _, err := call.Do(ctx, d.Service, &call.Request{Op: call.Erase, Player: player}); err != nil {
		return err
	}
	var left []string
	note := func(place string, err error) {
		if err != nil {
			left = append(left, fmt.Sprintf("%s: %v", place, err))
		}
	}
	note("lists", d.Registry.Forget(ctx, player))
	note("jobs", d.forgetInJobs(ctx, player, req.Job != nil))
	note("the store's file", d.scrub(ctx))
	if left != nil {
		return fault.New(fault.Unavailable,
			"the player is erased from the store, but not everywhere; send it again (%s)", strings.Join(left, "; "))
	}
	return nil
}

// holdsAny does not count a place that could not be asked, the erasing job itself, or a dry run's example.
func holdsAny(held map[string]json.RawMessage, byJob *call.JobMark) bool {
	var jobs []jobMention
	_ = json.Unmarshal(held["jobs"], &jobs) // gather wrote it, or nothing
	counts := func(m jobMention) bool { return m.Example == nil && (byJob == nil || m.Job != byJob.Number) }
	if slices.ContainsFunc(jobs, counts) {
		return true
	}
	for name, value := range held {
		blank := slices.Contains([]string{"0", "{}", "[]"}, string(value))
		if !blank && name != "player" && name != "left_out" && name != "jobs" {
			return true
		}
	}
	return false
}

// scrub takes what has been deleted out of the embedded store's bytes.
func (d *Desk) scrub(ctx context.Context) error {
	if file, embedded := d.Store.(interface{ Scrub(context.Context) error }); embedded {
		return file.Scrub(ctx)
	}
	return nil
}
