package sources

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

const (
	// DefaultBackfillRate is in players a second.
	DefaultBackfillRate = 200

	refreshesAtOnce = 64
	// An outage stops a backfill after about three seconds; a busy engine only slows it.
	maxUnavailable  = 6
	refreshPause    = 100 * time.Millisecond // doubles
	maxRefreshPause = 2 * time.Second
)

// Backfill evaluates each player's quests again by the attribute's value at its source. It stops at the
// first failure, and is safe to repeat. progress, which may be nil, is called one at a time.
func Backfill(
	ctx context.Context, service call.Service, players iter.Seq2[string, error],
	attr string, perSecond int, progress func(done int),
) (done int, err error) {
	if perSecond <= 0 {
		perSecond = DefaultBackfillRate
	}
	// A burst of 10 ms keeps high rates from being capped by the timer's resolution.
	limiter := rate.NewLimiter(rate.Limit(perSecond), max(perSecond/100, 1))
	refreshes, working := errgroup.WithContext(ctx)
	refreshes.SetLimit(refreshesAtOnce)
	var counting sync.Mutex
	for player, unread := range players {
		if err = unread; err == nil {
			err = limiter.Wait(working)
		}
		if err != nil {
			break
		}
		player = strings.Clone(player)
		refreshes.Go(func() error {
			if err := refresh(working, service, limiter, player, attr); err != nil {
				return fmt.Errorf("player %q: %w", player, err)
			}
			counting.Lock()
			defer counting.Unlock()
			done++
			if progress != nil {
				progress(done)
			}
			return nil
		})
	}
	if failed := refreshes.Wait(); failed != nil {
		err = failed
	}
	return done, err
}

func refresh(ctx context.Context, service call.Service, limiter *rate.Limiter, player, attr string) error {
	unavailable := 0
	for pause := refreshPause; ; pause = min(2*pause, maxRefreshPause) {
		_, err := call.Do(ctx, service, &call.Request{Op: call.Refresh, Player: player, Attr: attr})
		if err == nil {
			return nil
		}
		code := fault.From(err).Code
		if code == fault.Unavailable {
			unavailable++
		}
		if !code.Retry() || unavailable == maxUnavailable || !span.Sleep(ctx, pause) || limiter.Wait(ctx) != nil {
			return err
		}
	}
}
