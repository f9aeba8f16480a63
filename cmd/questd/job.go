package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/tools/apiclient"
)

const jobsPath = "/v1/admin/jobs"

type jobCommand struct {
	SetProgress jobAction[setProgressArgs] `cmd:"" help:"Set a task's progress."`
	Complete    jobAction[completeArgs]    `cmd:"" help:"Complete a task, or a whole quest."`
	Reset       jobAction[resetArgs]       `cmd:"" help:"Begin a quest again."`
	Unlock      jobAction[unlockArgs]      `cmd:"" help:"Unlock a quest, and leave its prerequisites as they are."`
	Reward      jobAction[rewardArgs]      `cmd:"" help:"Grant the reward of a task or a quest, which play then does not pay again."`
	Retry       jobAction[retryArgs]       `cmd:"" help:"Deliver the pending grants now."`
	Erase       jobAction[eraseArgs]       `cmd:"" help:"Erase the players from every tier. This cannot be undone."`
	Show        jobShowCommand             `cmd:"" help:"Show one job, or list them."`
	Cancel      jobCancelCommand           `cmd:"" help:"Stop a job. What it has done stays done."`
}

type jobAction[A actionArgs] struct {
	Args      A      `embed:""`
	File      string `name:"players-file" env:"-" xor:"who" required:"" placeholder:"FILE" help:"One id a line, or CSV with a player column; - is standard input."`
	List      string `env:"-" xor:"who" required:"" placeholder:"NAME" help:"Those on an imported list for whom something is stored."`
	Everyone  bool   `env:"-" xor:"who" required:"" help:"Everyone for whom something is stored, sunk players too."`
	PerSecond int    `env:"-" placeholder:"N" help:"Players a second (default 200)."`
	Detach    bool   `env:"-" help:"Print the job's number, and do not wait for its end."`
	actionFlags
}

func (c *jobAction[A]) Run(ctx context.Context) (err error) {
	req := ops.JobRequest{Operation: c.Args.operation(), List: c.List, Everyone: c.Everyone, PerSecond: c.PerSecond}
	req.DryRun = c.DryRun
	if !c.Yes {
		req.Unless = []string{ops.SameJob, ops.SameAction, explain.TeamWarning, explain.StatisticWarning}
	}
	if c.File != "" {
		if req.Players, err = readJobPlayers(c.File); err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
	}
	job, err := ask[ops.Job](ctx, &c.remote, keyed(jobsPath, c.Key), req)
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok && problem.Code == fault.WrongState {
		return fmt.Errorf("%w Give --yes to start it all the same", err)
	} else if err != nil {
		return err
	}
	if !c.JSON {
		warn(job.Warnings)
	}
	if !c.Detach {
		if job, err = awaitJob(ctx, &c.remote, job); err != nil {
			return err
		}
	}
	if c.JSON {
		err = printIndented(job)
	} else {
		printJob(&job)
	}
	if job.State == ops.Cancelled || job.Failed > 0 {
		return errors.New("the job did not reach every player")
	}
	return err
}

func readJobPlayers(path string) (players []string, err error) {
	file, _, err := openInput(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ops.ReadPlayers(file)
}

func awaitJob(ctx context.Context, r *remote, job ops.Job) (_ ops.Job, err error) {
	id := job.ID
	bar := newBar(100, fmt.Sprintf("job %d", id))
	defer func() { _ = bar.Finish() }()
	for job.State == ops.Running {
		_ = bar.Set(job.Percent)
		time.Sleep(200 * time.Millisecond)
		req := apiclient.Request{Method: http.MethodGet, Path: fmt.Sprintf("%s/%d", jobsPath, id)}
		job, err = ask[ops.Job](ctx, r, req, nil)
		if err != nil {
			return job, fmt.Errorf("job %d goes on unwatched (see questd job show, and questd job cancel): %w", id, err)
		}
	}
	return job, nil
}

func jobTitle(j *ops.Job) string {
	title := string(j.Action)
	if j.Quest != nil {
		title += " " + questOrTask(*j.Quest, *cmp.Or(j.Task, new(uint32)))
	}
	if j.Period != "" {
		title += " of " + j.Period
	}
	switch {
	case j.Everyone:
		title += " for everyone"
	case j.List != "":
		title += " for list " + j.List
	default:
		title += " for " + count(j.Total, "player")
	}
	if j.DryRun {
		title += " (dry run)"
	}
	return title
}

func printJob(j *ops.Job) {
	sayf("Job %d, %s: %s, %d%%.", j.ID, jobTitle(j), j.State, j.Percent)
	sayf("%d changed, %d unchanged, %d met again, %d refused, %d failed.",
		j.Changed, j.Unchanged, j.Repeated, j.Refused, j.Failed)
	if len(j.Paid) > 0 {
		sayf("Grants: %s.", explain.Amounts(j.Paid))
	}
	if len(j.Dropped) > 0 {
		sayf("Pending grants dropped: %s.", explain.Amounts(j.Dropped))
	}
	if j.Unknown > 0 {
		sayf("Nothing was stored for %s. Ids are exact: 007 is not 7, and case and spaces count.", count(j.Unknown, "id"))
	}
	for _, e := range j.Examples {
		about := cmp.Or(explain.Amounts(e.Paid), "no grant")
		if e.Unknown {
			about += " (nothing stored)"
		}
		sayf("  %q: %s", e.Player, about)
	}
	if j.Stalled != "" {
		sayf("It is held up: %s", j.Stalled)
	}
	for _, f := range j.Failures {
		sayf("  %s: %s: %s", f.Player, f.Code, f.Detail)
	}
}

type jobShowCommand struct {
	ID int64 `arg:"" optional:"" help:"The job's number."`
	support
}

func (c *jobShowCommand) Run(ctx context.Context) error {
	if c.ID != 0 {
		req := apiclient.Request{Method: http.MethodGet, Path: fmt.Sprintf("%s/%d", jobsPath, c.ID)}
		return show(ctx, &c.support, req, nil, printJob)
	}
	req := apiclient.Request{Method: http.MethodGet, Path: jobsPath}
	return show(ctx, &c.support, req, nil, func(list *httpapi.JobList) {
		table := newTable("JOB", "STARTED", "STATE", "DONE", "CHANGED", "FAILED", "ACTION")
		for _, j := range list.Jobs {
			fmt.Fprintf(table, "%d\t%s\t%s\t%d%%\t%d\t%d\t%s\n",
				j.ID, j.Started.Format(time.RFC3339), j.State, j.Percent, j.Changed, j.Failed, harmless(jobTitle(&j)))
		}
		_ = table.Flush() // as fmt.Println's, its error has nowhere to go
	})
}

type jobCancelCommand struct {
	ID int64 `arg:"" help:"The job's number."`
	support
}

func (c *jobCancelCommand) Run(ctx context.Context) error {
	req := apiclient.Request{Method: http.MethodPost, Path: fmt.Sprintf("%s/%d/cancel", jobsPath, c.ID)}
	return show(ctx, &c.support, req, nil, printJob)
}
