package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	coin = "coin"
	// linger is how long a reward too many has to show up after the last one that is due. It is not timed.
	linger = 200 * time.Millisecond
)

// A purse is what one player has earned, or been paid.
type purse struct {
	grants int
	coins  int64
}

func (p *purse) add(more purse) {
	p.grants += more.grants
	p.coins += more.coins
}

func grantsIn(purses []purse) (grants int) {
	for _, p := range purses {
		grants += p.grants
	}
	return grants
}

// A receiver stands in for the game at the server's --reward-url. Like a game, it pays each grant's id once.
type receiver struct {
	server http.Server
	prefix string

	mu   sync.Mutex
	seen map[string]struct{}
	paid []purse
	// When the first and the last new grant came.
	first, latest time.Time
}

func (r *run) receive(ctx context.Context) (*receiver, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", r.Rewards)
	if err != nil {
		return nil, fmt.Errorf("--rewards: %w", err)
	}
	rewards := &receiver{prefix: r.prefix, seen: map[string]struct{}{}, paid: make([]purse, r.players)}
	rewards.server.Handler, rewards.server.ReadHeaderTimeout = rewards, giveUpAfter
	go func() { _ = rewards.server.Serve(listener) }() // a failure shows as rewards that do not come
	return rewards, nil
}

// close lets the last answers out, or the server would take the receiver for down when the next run begins.
func (v *receiver) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, linger)
	defer cancel()
	_ = v.server.Shutdown(ctx)
	_ = v.server.Close()
}

func (v *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var body struct {
		Grants []struct {
			ID     string `json:"id"`
			Player string `json:"player"`
			Item   string `json:"item"`
			Amount int64  `json:"amount"`
		} `json:"grants"`
	}
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, grant := range body.Grants {
		player, ours := v.numberOf(grant.Player)
		_, repeated := v.seen[grant.ID]
		if !ours || repeated {
			continue
		}
		v.seen[grant.ID], v.latest = struct{}{}, time.Now()
		if v.first.IsZero() {
			v.first = v.latest
		}
		v.paid[player].grants++
		if grant.Item == coin {
			v.paid[player].coins += grant.Amount
		}
	}
}

// numberOf is false for the players of an earlier run, whose rewards may still be coming.
func (v *receiver) numberOf(player string) (int, bool) {
	digits, ours := strings.CutPrefix(player, v.prefix)
	n, err := strconv.Atoi(digits)
	return n, ours && err == nil && n >= 0 && n < len(v.paid)
}

func (v *receiver) arrived() (grants int, latest time.Time) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.seen), v.latest
}

func (v *receiver) firstCame() time.Time {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.first
}

// awaitRewards returns when the last grant came, once as many have as were earned or they have stopped coming.
func (r *run) awaitRewards(ctx context.Context, rewards *receiver, earned int) (time.Time, error) {
	began := time.Now()
	for {
		grants, latest := rewards.arrived()
		stalled := min(time.Since(began), time.Since(latest)) > r.Patience
		switch {
		case grants >= earned, stalled && grants > 0:
			return latest, nil
		case stalled:
			return latest, fmt.Errorf("no reward came in %s; start the server with --reward-url http://%s/",
				r.Patience, r.Rewards)
		}
		if err := sleep(ctx, 10*time.Millisecond); err != nil {
			return latest, err
		}
	}
}

// checkRewards compares what every player was paid with what they earned.
func (r *run) checkRewards(ctx context.Context, rewards *receiver, earned []purse) error {
	if err := sleep(ctx, linger); err != nil {
		return err
	}
	rewards.mu.Lock()
	defer rewards.mu.Unlock()
	r.result.ReadBack = len(earned)
	for player, paid := range rewards.paid {
		if due := earned[player]; paid != due {
			r.differs("player %s was paid %d coins in %d grants, but earned %d in %d",
				r.player(player), paid.coins, paid.grants, due.coins, due.grants)
		}
	}
	return nil
}

func sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-time.After(span):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
