package httpapi

import (
	"context"

	"github.com/questd/questd/internal/admin/funnel"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

type funnelInput struct {
	Quest      uint32 `path:"quest"`
	Since      string `query:"since" doc:"The first day, by the quest's calendar, such as 2027-03-01."`
	Until      string `query:"until" doc:"The first day that is left out."`
	Epoch      int64  `query:"epoch" minimum:"1" doc:"Default: the live one."`
	Experiment string `query:"experiment" doc:"The one whose arms to give. Default: that of the quest's audience."`
}

func (a *api) funnelRoutes() {
	handle(a, route{
		role: ReadOnly, id: "get-funnel", pattern: "GET /v1/admin/quests/{quest}/funnel",
		summary: "How far players come in a quest, by day and by experiment arm, and what it paid",
		answer:  jsonOf[funnel.Funnel](),
	}, a.questFunnel)
}

func (a *api) questFunnel(x *exchange, in *funnelInput) (err error) {
	q := funnel.Query{Quest: in.Quest, Epoch: in.Epoch, Experiment: in.Experiment}
	if q.Since, err = funnelDay("since", in.Since); err != nil {
		return err
	}
	if q.Until, err = funnelDay("until", in.Until); err != nil {
		return err
	}
	return readHistory(x, func(ctx context.Context) (*funnel.Funnel, error) {
		if err := a.Registry.Refresh(ctx); err != nil {
			return nil, err
		}
		return funnel.Read(ctx, a.History, a.Registry.Live().Catalog(), q)
	})
}

func funnelDay(name, text string) (def.Day, error) {
	if text == "" {
		return 0, nil
	}
	day, err := def.ParseDay(text)
	if err != nil {
		return 0, fault.New(fault.InvalidRequest, "%s must be a date such as 2027-03-01, not %.64q", name, text)
	}
	return day, nil
}
