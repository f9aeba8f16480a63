package httpapi

import (
	"context"
	"net/http"

	"github.com/questd/questd/internal/admin/fleet"
)

// Fleet is what these routes drive.
type Fleet interface {
	Nodes(ctx context.Context) ([]fleet.Node, error)
}

// NodeList is the answer that lists the live nodes, oldest first.
type NodeList struct {
	Nodes []fleet.Node `json:"nodes" nullable:"false"`
}

func (a *api) fleetRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-nodes", pattern: "GET /v1/admin/nodes",
		summary: "The nodes that serve this store", answer: jsonOf[NodeList](),
	}, func(x *exchange, _ *struct{}) error {
		ctx, cancel := x.quick()
		defer cancel()
		nodes, err := a.Fleet.Nodes(ctx)
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, NodeList{nodes})
	})
}
