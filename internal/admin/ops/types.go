// Package ops does what operators ask for: actions on one player, and jobs over many.
package ops

import (
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
)

// JobRequest asks for one action on many players. It names exactly one of Players, PlayersText, List and Everyone.
type JobRequest struct {
	call.Operation
	Players     []string `json:"players,omitempty"`
	PlayersText string   `json:"players_text,omitempty" doc:"The text of a file of ids, read as an imported list's is."`
	List        string   `json:"list,omitempty" doc:"An imported list. It reaches those on it for whom something is stored."`
	Everyone    bool     `json:"everyone,omitempty"`
	PerSecond   int      `json:"per_second,omitempty" doc:"Players a second; 200 by default."`
	Unless      []string `json:"unless,omitempty" enum:"same_job,same_action,team,statistic" doc:"Warnings on which to refuse the job, rather than start it."`
}

// JobState is how far a job has come.
type JobState string

// The states.
const (
	Running   JobState = "running"
	Done      JobState = "done"
	Cancelled JobState = "cancelled"
)

// Job is a job's request and progress.
type Job struct {
	ID int64 `json:"id"`
	call.Operation
	List      string          `json:"list,omitempty"`
	Everyone  bool            `json:"everyone,omitempty"`
	Total     int             `json:"total,omitempty" doc:"How many players were given; absent for a list or everyone."`
	PerSecond int             `json:"per_second"`
	State     JobState        `json:"state" enum:"running,done,cancelled"`
	Started   time.Time       `json:"started"`
	Ended     time.Time       `json:"ended,omitzero"`
	Percent   int             `json:"percent"`
	Stalled   string          `json:"stalled,omitempty" doc:"What a running job is waiting for."`
	Warnings  []explain.Cause `json:"warnings,omitempty" doc:"As of its start. A dry run has those that the job would."`
	JobTally
}

// JobTally counts what a job did or, in a dry run, would do.
type JobTally struct {
	Changed   int              `json:"changed"`
	Unchanged int              `json:"unchanged"`
	Repeated  int              `json:"repeated" doc:"Met again after they were counted, and left alone."`
	Refused   int              `json:"refused" doc:"The action does not apply, as to a player outside the audience."`
	Failed    int              `json:"failed" doc:"Could not be reached."`
	Unknown   int              `json:"unknown" doc:"Of the changed and unchanged, ids that nothing was stored for."`
	Paid      map[string]int64 `json:"paid,omitempty" doc:"Grants, summed by item."`
	Dropped   map[string]int64 `json:"dropped,omitempty" doc:"Pending grants that an erase drops, by item."`
	Examples  []JobExample     `json:"examples,omitempty" doc:"In a dry run: the first of those changed, and of those unknown."`
	Failures  []JobFailure     `json:"failures,omitempty" doc:"The first of those refused, and of those failed."`
}

// JobExample is one player whom a dry run met.
type JobExample struct {
	Player  string           `json:"player"`
	Unknown bool             `json:"unknown,omitempty"`
	Paid    map[string]int64 `json:"paid,omitempty"`
}

// JobFailure is one player whom a job could not change.
type JobFailure struct {
	Player string     `json:"player" doc:"Empty once the player has been erased."`
	Code   fault.Code `json:"code"`
	Detail string     `json:"detail"`
}
