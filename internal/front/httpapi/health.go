package httpapi

import (
	"net/http"
	"time"
)

type health struct {
	Status string `json:"status" enum:"ok"`
}

func (a *api) healthRoutes() {
	handle(a, route{
		role: Public, id: "health", pattern: "GET /healthz",
		summary: "Whether the process is alive", answer: jsonOf[health](),
	}, func(x *exchange, _ *struct{}) error {
		return x.reply(http.StatusOK, health{"ok"})
	})
	handle(a, route{
		role: Public, id: "ready", pattern: "GET /readyz",
		summary: "Whether this node should get traffic", answer: jsonOf[health](),
	}, func(x *exchange, _ *struct{}) error {
		if err := x.ready(); err != nil {
			return err
		}
		return x.reply(http.StatusOK, health{"ok"})
	})
	handle(a, route{
		role: ReadOnly, id: "metrics", pattern: "GET /metrics",
		summary: "Prometheus metrics", answer: content{textType: plainText},
	}, func(x *exchange, _ *struct{}) error {
		_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(writeTimeout))
		a.Metrics.ServeHTTP(x.w, x.r)
		return nil
	})
}

// ready says why this node should get no traffic.
func (x *exchange) ready() error {
	if x.api.Store != nil { // a router has none
		// First, since a store that is down is the cause of whatever else is wrong.
		if err := x.pingStore(); err != nil {
			return err
		}
	}
	return x.api.Ready()
}
