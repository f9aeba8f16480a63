package ops

import (
	"context"
	"slices"
	"sort"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store/jsondoc"
)

// erasedPlayer stands for an erased id in a job's players and failures, so that its place and counts still hold.
const erasedPlayer = ""

// jobMention is a job that names a player: among those that it was given, in a failure, or as a dry run's example.
type jobMention struct {
	Job     int64       `json:"job"`
	Action  call.Verb   `json:"action"`
	Failure *JobFailure `json:"failure,omitempty"`
	Example *JobExample `json:"example,omitempty"`
}

func (d *Desk) jobsOf(ctx context.Context, player string) (mentions []jobMention, err error) {
	jobs, err := d.Jobs(ctx)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if i := job.failureOf(player); i >= 0 {
			mentions = append(mentions, jobMention{job.ID, job.Action, &job.Failures[i], nil})
		}
		if i := job.exampleOf(player); i >= 0 {
			mentions = append(mentions, jobMention{job.ID, job.Action, nil, &job.Examples[i]})
		}
	}
	b, err := d.board(ctx)
	for _, job := range b.Running {
		if job.State != Running {
			continue // its players are being dropped
		}
		name, err := d.chunkOf(ctx, &job, player)
		if err != nil {
			return nil, err
		}
		if name != "" {
			mentions = append(mentions, jobMention{Job: job.ID, Action: job.Action})
		}
	}
	return mentions, err
}

func (j *Job) failureOf(player string) int {
	return slices.IndexFunc(j.Failures, func(f JobFailure) bool { return f.Player == player })
}

func (j *Job) exampleOf(player string) int {
	return slices.IndexFunc(j.Examples, func(e JobExample) bool { return e.Player == player })
}

// chunkOf names the document that has a job's player, or returns "". The players are sorted, but for the erased.
func (d *Desk) chunkOf(ctx context.Context, job *runningJob, player string) (name string, err error) {
	chunks := (job.Total + chunkPlayers - 1) / chunkPlayers
	sort.Search(chunks, func(i int) bool {
		for ; i < chunks && name == "" && err == nil; i++ {
			var chunk playerChunk
			chunk, _, err = jsondoc.Get[playerChunk](ctx, d.Store, chunkDoc(job.Token, i), jobsFormat)
			if slices.Contains(chunk.Players, player) {
				name = chunkDoc(job.Token, i)
			} else if last := slices.Max(append(chunk.Players, erasedPlayer)); last != erasedPlayer {
				return last > player
			}
		}
		return true
	})
	return name, err
}

// forgetInJobs takes a player out of every job. A job that erases keeps its own players until it ends.
func (d *Desk) forgetInJobs(ctx context.Context, player string, byJob bool) error {
	forget := func(job *Job) (changed bool) {
		for i := job.failureOf(player); i >= 0; i = job.failureOf(player) {
			job.Failures[i], changed = JobFailure{erasedPlayer, job.Failures[i].Code, "the player has been erased since"}, true
		}
		for i := job.exampleOf(player); i >= 0; i = job.exampleOf(player) {
			job.Examples, changed = slices.Delete(job.Examples, i, i+1), true
		}
		return changed
	}
	// The board comes first: a job that ends meanwhile is then found among the ended.
	var running []runningJob
	err := d.changeBoard(ctx, func(b *board) error {
		running = b.Running
		outcome := jsondoc.ErrNoChange
		for i := range running {
			if forget(&running[i].Job) {
				outcome = nil
			}
		}
		return outcome
	})
	if err != nil {
		return err
	}
	for _, job := range running {
		if byJob && job.Action == call.ErasePlayer {
			continue
		}
		if err := d.forgetInChunk(ctx, &job, player); err != nil {
			return err
		}
	}
	jobs, err := d.Jobs(ctx)
	for _, job := range jobs {
		if err != nil || job.failureOf(player) < 0 && job.exampleOf(player) < 0 {
			continue
		}
		err = jsondoc.Update(ctx, d.Store, endedDoc(job.ID), jobsFormat, func(ended *endedJob) error {
			if !forget(&ended.Job) {
				return jsondoc.ErrNoChange
			}
			return nil
		})
	}
	return err
}

func (d *Desk) forgetInChunk(ctx context.Context, job *runningJob, player string) error {
	name, err := d.chunkOf(ctx, job, player)
	if err != nil || name == "" {
		return err
	}
	return jsondoc.Update(ctx, d.Store, name, jobsFormat, func(chunk *playerChunk) error {
		i := slices.Index(chunk.Players, player)
		if i < 0 {
			return jsondoc.ErrNoChange
		}
		chunk.Players[i] = erasedPlayer
		return nil
	})
}
