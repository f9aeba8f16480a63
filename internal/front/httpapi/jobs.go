package httpapi

import (
	"cmp"
	"context"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/front/access"
)

const maxJobBytes = 64 << 20

type jobInput struct {
	ID int64 `path:"id"`
}

func (a *api) jobRoutes() {
	handle(a, route{
		role: Operator, id: "start-job", pattern: "POST /v1/admin/jobs", dryRun: inBody,
		summary: "Start an action for given players, a list or everyone",
		body:    jsonOf[ops.JobRequest](), answer: jsonOf[ops.Job](),
	}, a.startJob)

	handle(a, route{
		role: ReadOnly, id: "list-jobs", pattern: "GET /v1/admin/jobs",
		summary: "The running jobs, and the latest that have ended", answer: jsonOf[JobList](),
	}, func(x *exchange, _ *struct{}) error {
		return answerWith(x, func(ctx context.Context) (list JobList, err error) {
			list.Jobs, err = a.Ops.Jobs(ctx)
			return list, err
		})
	})

	handle(a, route{
		role: ReadOnly, id: "get-job", pattern: "GET /v1/admin/jobs/{id}",
		summary: "A job's progress", answer: jsonOf[ops.Job](),
	}, func(x *exchange, in *jobInput) error {
		return answerWith(x, func(ctx context.Context) (ops.Job, error) { return a.Ops.Job(ctx, in.ID) })
	})

	handle(a, route{
		role: Operator, id: "cancel-job", pattern: "POST /v1/admin/jobs/{id}/cancel",
		summary: "Stop a job; what it has done stays done", answer: jsonOf[ops.Job](),
	}, func(x *exchange, in *jobInput) error {
		return answerWith(x, func(ctx context.Context) (ops.Job, error) { return a.Ops.CancelJob(ctx, in.ID) })
	})
}

// auditedJob is a job's request without its players, and the number that the job got.
type auditedJob struct {
	ops.JobRequest
	Players int   `json:"players,omitempty"`
	Job     int64 `json:"job,omitempty"`
}

func (a *api) startJob(x *exchange, in *Repeatable) error {
	var req ops.JobRequest
	body, err := x.read(maxJobBytes)
	err = cmp.Or(err, decodeObject(body, &req))
	gist := &auditedJob{JobRequest: req, Players: len(req.Players)}
	gist.PlayersText = ""
	x.auditAs(gist)
	if err == nil {
		err = x.allow(access.Operator, req.DryRun)
	}
	if err == nil {
		err = x.allow(access.Operator, req.DryRun)
	}
	if err != nil {
		return err
	}
	return answerWith(x, func(ctx context.Context) (ops.Job, error) {
		job, err := a.Ops.StartJob(ctx, req, in.Key)
		if err == nil {
			gist.Job, gist.Players = job.ID, job.Total
		}
		return job, err
	})
}
