package apiclient

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/facts/profiles"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/jsonout"
)

// backfillPatience rides out a restart of the server or of the data service.
const backfillPatience = 30 * time.Second

// Players lists everyone for whom the server stores something.
func (c *Client) Players(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for cursor := ""; ; {
			var page httpapi.PlayerPage
			req := Request{
				Method: http.MethodGet, Path: "/v1/admin/players",
				Query: url.Values{"cursor": {cursor}}, Patience: backfillPatience,
			}
			if err := c.Do(ctx, req, &page); err != nil {
				yield("", err)
				return
			}
			for _, player := range page.Players {
				if !yield(player, nil) {
					return
				}
			}
			cursor = page.Next
			if cursor == "" {
				return
			}
		}
	}
}

// Backfill has the server read attr again for each player, and stops at the first error.
func (c *Client) Backfill(
	ctx context.Context, attr string, players iter.Seq2[string, error], perSecond int, progress func(done int),
) (done int, err error) {
	// Ten requests a second keep the load on the data service even.
	size := min(max(perSecond/10, 1), httpapi.MaxBackfillPlayers)
	err = inBatches(ctx, players, size, perSecond, func(batch []string) error {
		body := jsonout.Must(httpapi.Backfill{Attr: attr, Players: batch})
		req := Request{Method: http.MethodPost, Path: "/v1/admin/backfill", Body: body, Patience: backfillPatience}
		if err := c.Do(ctx, req, &struct{}{}); err != nil {
			return err
		}
		done += len(batch)
		progress(done)
		return nil
	})
	return done, err
}

// WarmProfiles has the server cache each player's profile, and stops at the first error.
func (c *Client) WarmProfiles(
	ctx context.Context, players iter.Seq2[string, error], perSecond int, progress func(added int),
) (total profiles.Warmed, err error) {
	err = inBatches(ctx, players, min(perSecond, httpapi.MaxWarmPlayers), perSecond, func(batch []string) error {
		body := jsonout.Must(httpapi.WarmProfiles{Players: batch})
		req := Request{Method: http.MethodPost, Path: "/v1/admin/profiles/warm", Body: body, Patience: backfillPatience}
		var part profiles.Warmed
		if err := c.Do(ctx, req, &part); err != nil {
			return err
		}
		total.Add(part)
		progress(len(batch))
		return nil
	})
	return total, err
}

// inBatches hands the players to send, size at a time, at a limited rate. The last batch may be empty.
func inBatches(
	ctx context.Context, players iter.Seq2[string, error], size, perSecond int, send func([]string) error,
) error {
	pace := rate.NewLimiter(rate.Limit(perSecond), size)
	batch := make([]string, 0, size)
	flush := func() error {
		if err := pace.WaitN(ctx, len(batch)); err != nil {
			return err
		}
		return send(batch)
	}
	for player, err := range players {
		if err != nil {
			return err
		}
		batch = append(batch, player)
		if len(batch) < size {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
		batch = batch[:0]
	}
	return flush()
}
