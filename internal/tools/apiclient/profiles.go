package apiclient

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/facts/profiles"
	"github.com/questd/questd/internal/front/httpapi"
)

// WarmProfiles has the server cache each player's profile, and stops at the first error.
func (c *Client) WarmProfiles(ctx context.Context, players iter.Seq2[string, error], perSecond int, progress func(added int)) (total profiles.Warmed, err error) {
	size := min(perSecond, httpapi.MaxWarmPlayers)
	pace := rate.NewLimiter(rate.Limit(perSecond), size)
	batch := make([]string, 0, size)
	flush := func() error {
		if err := pace.WaitN(ctx, len(batch)); err != nil {
			return err
		}
		body, err := json.Marshal(httpapi.WarmProfiles{Players: batch})
		if err != nil {
			return err
		}
		var part profiles.Warmed
		req := Request{Method: http.MethodPost, Path: "/v1/admin/profiles/warm", Body: body, Patience: backfillPatience}
		if err := c.Do(ctx, req, &part); err != nil {
			return err
		}
		total.Add(part)
		progress(len(batch))
		batch = batch[:0]
		return nil
	}
	for player, err := range players {
		if err != nil {
			return total, err
		}
		if batch = append(batch, player); len(batch) == size {
			if err := flush(); err != nil {
				return total, err
			}
		}
	}
	err = flush()
	return total, err
}
