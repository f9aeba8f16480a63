package httpapi

import (
	"context"
	"net/http"

	"github.com/questd/questd/internal/store/switches"
)

// SwitchList is the answer that lists the switches.
type SwitchList struct {
	Switches []switches.Status `json:"switches"`
}

// SwitchMode is the body that sets a switch.
type SwitchMode struct {
	Mode switches.Mode `json:"mode" enum:"off,shadow,on"`
}

type switchInput struct {
	Name string `path:"name"`
}

func (a *api) switchRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-switches", pattern: "GET /v1/admin/switches",
		summary: "The switches and their modes", answer: jsonOf[SwitchList](),
	}, func(x *exchange, _ *struct{}) error {
		return x.job(func(ctx context.Context) error {
			if err := a.Switches.Refresh(ctx); err != nil {
				return err
			}
			return x.reply(http.StatusOK, SwitchList{a.Switches.List()})
		})
	})
	handle(a, route{
		role: Operator, id: "put-switch", pattern: "PUT /v1/admin/switches/{name}",
		summary: "Set a switch on all nodes", body: jsonOf[SwitchMode](), answer: jsonOf[switches.Status](),
	}, func(x *exchange, in *switchInput) error {
		var body SwitchMode
		if err := x.decode(&body); err != nil {
			return err
		}
		return x.job(func(ctx context.Context) error {
			status, err := a.Switches.Set(ctx, in.Name, body.Mode)
			if err != nil {
				return err
			}
			return x.reply(http.StatusOK, status)
		})
	})
}
