package httpapi

import (
	"context"

	"github.com/questd/questd/internal/catalog/registry"
)

// ScheduledList is the answer that lists scheduled publishes.
type ScheduledList struct {
	Scheduled []registry.Scheduled `json:"scheduled" nullable:"false" doc:"Those that wait, soonest first; then the last 50 that ended, newest first."`
}

type scheduleInput struct {
	Publishing
	At    string `query:"at" required:"true" doc:"RFC 3339; or 2027-01-08 18:00 Europe/Berlin; or a span from now, such as +2h. Write + as %2B."`
	After int64  `query:"after" minimum:"0" doc:"The scheduled publish whose files these began from."`
}

type scheduledInput struct {
	ID int64 `path:"id"`
}

func (a *api) scheduledRoutes() {
	const path = " /v1/admin/catalog/scheduled"
	handle(a, route{
		role: Designer, id: "schedule-publish", pattern: "POST" + path, dryRun: inQuery,
		summary: "Publish a catalog's changes later", body: catalogBody, answer: jsonOf[registry.Report](),
	}, a.schedule)

	handle(a, route{
		role: ReadOnly, id: "list-scheduled", pattern: "GET" + path,
		summary: "The scheduled publishes", answer: jsonOf[ScheduledList](),
	}, func(x *exchange, _ *struct{}) error {
		return answerWith(x, func(ctx context.Context) (list ScheduledList, err error) {
			list.Scheduled, err = a.Registry.Scheduled(ctx)
			return list, err
		})
	})

	handle(a, route{
		role: ReadOnly, id: "get-scheduled-files", pattern: "GET" + path + "/{id}/files",
		summary: "The files that a publish was scheduled with, and the version that they began from",
		answer:  jsonOf[VersionedFolder](),
	}, func(x *exchange, in *scheduledInput) error {
		return answerWith(x, func(ctx context.Context) (VersionedFolder, error) {
			base, files, err := a.Registry.ScheduledFiles(ctx, in.ID)
			if err != nil {
				return VersionedFolder{}, err
			}
			return folderOf(base, files)
		})
	})

	handle(a, route{
		role: Designer, id: "cancel-scheduled", pattern: "DELETE" + path + "/{id}",
		summary: "Cancel a scheduled publish", answer: jsonOf[registry.Scheduled](),
	}, func(x *exchange, in *scheduledInput) error {
		return answerWith(x, func(ctx context.Context) (registry.Scheduled, error) { return a.Registry.Cancel(ctx, in.ID) })
	})
}

func (a *api) schedule(x *exchange, in *scheduleInput) error {
	req, err := x.readPublish(in.Publishing)
	if err != nil {
		return err
	}
	return x.changeCatalog(in.Guarded, func(ctx context.Context, ifMatch *int64) (*registry.Report, error) {
		at, err := registry.ParseTime(in.At, a.Registry.Now())
		if err != nil {
			return nil, err
		}
		req.IfMatch = ifMatch
		return a.Registry.Schedule(ctx, registry.Schedule{Publish: req, At: at, After: in.After, By: x.caller().Name})
	})
}
