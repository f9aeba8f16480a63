package apiclient

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/front/httpapi"
)

// backfillPatience rides out a restart of the server or of the data service.
const backfillPatience = 30 * time.Second

// Players lists everyone for whom the server stores something.
func (c *Client) Players(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for cursor := ""; ; {
			var page httpapi.PlayerPage
			req := Request{Method: http.MethodGet, Path: "/v1/admin/players", Query: url.Values{"cursor": {cursor}}, Patience: backfillPatience}
			if err := c.Do(ctx, req, &page); err != nil {
				yield("", err)
				return
			}
			for _, player := range page.Players {
				if !yield(player, nil) {
					return
				}
			}
			if cursor = page.Next; cursor == "" {
				return
			}
		}
	}
}

// Backfill has the server read attr again for each player, and stops at the first error.
func (c *Client) Backfill(ctx context.Context, attr string, players iter.Seq2[string, error], perSecond int, progress func(done int)) (done int, err error) {
	// Ten requests a second keep the load on the data service even.
	size := min(max(perSecond/10, 1), httpapi.MaxBackfillPlayers)
	pace := rate.NewLimiter(rate.Limit(perSecond), size)
	batch := make([]string, 0, size)
	flush := func() error {
		if err := pace.WaitN(ctx, len(batch)); err != nil {
			return err
		}
		body, err := json.Marshal(httpapi.Backfill{Attr: attr, Players: batch})
		if err != nil {
			return err
		}
		req := Request{Method: http.MethodPost, Path: "/v1/admin/backfill", Body: body, Patience: backfillPatience}
		if err := c.Do(ctx, req, &struct{}{}); err != nil {
			return err
		}
		done, batch = done+len(batch), batch[:0]
		progress(done)
		return nil
	}
	for player, err := range players {
		if err != nil {
			return done, err
		}
		if batch = append(batch, player); len(batch) == size {
			if err := flush(); err != nil {
				return done, err
			}
		}
	}
	err = flush()
	return done, err
}
