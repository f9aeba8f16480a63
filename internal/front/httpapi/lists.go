package httpapi

import (
	"bytes"
	"context"
	"net/http"

	"github.com/questd/questd/internal/catalog/registry"
)

const maxListBytes = 256 << 20

// ListIndex is the answer that names the imported lists.
type ListIndex struct {
	Lists []registry.ListInfo `json:"lists"`
}

type listInput struct {
	Name string `path:"name"`
}

func (a *api) listRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-lists", pattern: "GET /v1/admin/lists",
		summary: "The imported lists of players", answer: jsonOf[ListIndex](),
	}, func(x *exchange, _ *struct{}) error {
		return x.job(func(ctx context.Context) error {
			if err := a.Registry.Refresh(ctx); err != nil {
				return err
			}
			return x.reply(http.StatusOK, ListIndex{orEmpty(a.Registry.Lists())})
		})
	})
	handle(a, route{
		role: Designer, id: "put-list", pattern: "PUT /v1/admin/lists/{name}",
		summary: "Import or replace a list of player ids",
		body:    content{textType: plainText, "text/csv": plainText}, answer: jsonOf[registry.ListInfo](),
	}, a.putList)
	handle(a, route{
		role: Designer, id: "delete-list", pattern: "DELETE /v1/admin/lists/{name}",
		summary: "Delete a list", answer: content{jsonType: freeObject},
	}, func(x *exchange, in *listInput) error {
		return x.job(func(ctx context.Context) error {
			if err := a.Registry.DeleteList(ctx, in.Name); err != nil {
				return err
			}
			return x.reply(http.StatusOK, struct{}{})
		})
	})
}

func (a *api) putList(x *exchange, in *listInput) error {
	body, err := x.read(maxListBytes)
	if err != nil {
		return err
	}
	return x.job(func(ctx context.Context) error {
		info, err := a.Registry.PutList(ctx, in.Name, bytes.NewReader(body))
		if err != nil {
			return err
		}
		return x.reply(http.StatusOK, info)
	})
}
