package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/internal/tools/apiclient"
)

// postEvents is how many events one request of the http workload holds.
const postEvents = 1000

// posts is the write workload through POST /v1/events, as JSON Lines.
func (r *run) posts(ctx context.Context) error {
	var (
		began     = time.Now()
		mu        sync.Mutex
		hits      []hit
		latencies []time.Duration
		applied   int
	)
	group, groupCtx := errgroup.WithContext(ctx)
	for conn := range r.Conns {
		group.Go(func() error {
			random := rand.NewPCG(rand.Uint64(), rand.Uint64())
			for sent := 0; sent == 0 || time.Since(began) < r.Duration; {
				var body []byte
				var sampled []hit
				for range postEvents {
					h := draw(random, r.players, uint32(r.Quests))
					body = fmt.Appendf(body, `{"id":"%d-%d","player":"%s","attr":"a%d"}`+"\n",
						conn, sent, r.player(int(h.player)), h.quest)
					sent++
					if h.player < samplePlayers {
						sampled = append(sampled, h)
					}
				}
				var answer struct{ Applied, Duplicate int }
				asked, post := time.Now(), apiclient.Request{
					Method: http.MethodPost, Path: "/v1/events", Body: body, Patience: giveUpAfter,
				}
				if err := r.server.Do(groupCtx, post, &answer); err != nil {
					return err
				}
				mu.Lock()
				hits, latencies = append(hits, sampled...), append(latencies, time.Since(asked))
				applied += answer.Applied + answer.Duplicate
				mu.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if sent := len(latencies) * postEvents; applied != sent {
		r.differs("%d events were applied, not %d", applied, sent)
	}
	r.measured(applied, time.Since(began), latencies)
	return r.readBack(ctx, r.expected(hits))
}

// start sends each player one event for each of the first r.Started quests. They have no ids, so that
// runs differ only in the quests started.
func (r *run) start(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(r.Conns)
	for first, all := 0, r.players*r.Started; first < all && groupCtx.Err() == nil; first += postEvents {
		group.Go(func() error {
			var body []byte
			for n := first; n < min(first+postEvents, all); n++ {
				body = fmt.Appendf(body, `{"player":"%s","attr":"a%d"}`+"\n", r.player(n/r.Started), 1+n%r.Started)
			}
			return r.server.Do(groupCtx, apiclient.Request{Method: http.MethodPost, Path: "/v1/events", Body: body}, &struct{}{})
		})
	}
	return group.Wait()
}
