package httpapi

import (
	"context"

	"github.com/questd/questd/internal/catalog/registry"
)

type calendarInput struct {
	From string `query:"from" doc:"The first day, such as 2027-01-08. By default today."`
	Days int    `query:"days" default:"28" minimum:"1" maximum:"366"`
	Zone string `query:"zone" default:"UTC" doc:"The zone of the days and times, such as Europe/Berlin."`
	Find string `query:"find" doc:"Only quests with this in their id, name, class or area."`
}

func (a *api) calendarRoutes() {
	handle(a, route{
		role: ReadOnly, id: "calendar", pattern: "GET /v1/admin/calendar",
		summary: "Windows, resets and scheduled publishes on a time line", answer: jsonOf[registry.Calendar](),
	}, func(x *exchange, in *calendarInput) error {
		return answerWith(x, func(ctx context.Context) (registry.Calendar, error) {
			return a.Registry.Calendar(ctx, registry.CalendarRequest{From: in.From, Days: in.Days, Zone: in.Zone, Find: in.Find})
		})
	})
}
