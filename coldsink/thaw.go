package coldsink

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	thawWorkers = 4
	maxThaws    = 65_536 // that wait
	// thawPatience outlasts the lock of a node that died.
	thawPatience = store.LockTTL + time.Second
	// downFor is how long thaws fail without asking after MongoDB timed out, so that a queue empties at once.
	downFor = 500 * time.Millisecond
)

var (
	errTooManyThaws = fault.New(fault.Busy, "too many players wait to come back from the cold tier")
	errThawLocked   = fault.New(fault.Busy, "the player is locked by another writer; send it again")
)

type thawRequest struct {
	player string
	active bool
	queued time.Time
	done   chan error
}

// thawQueue lets the thaws that arrive together share their round trips.
type thawQueue struct {
	mu        sync.Mutex
	waiting   []thawRequest
	workers   int
	downUntil time.Time
	downBy    error
}

func (q *thawQueue) depth() int64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	return int64(len(q.waiting))
}

func (q *thawQueue) age() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		return 0
	}
	return time.Since(q.waiting[0].queued)
}

func (q *thawQueue) use() (inUse, size int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.workers, thawWorkers
}

// Thaw brings back a player whose read was Cold, or notes that there is nobody to bring. `active` says that
// the player asked, not a timer or an operator's walk, and so restarts the idle span.
func (t *Tier) Thaw(ctx context.Context, player string, active bool) error {
	ctx, cancel := context.WithTimeout(ctx, thawPatience)
	defer cancel()
	start := time.Now()
	err := t.thawInTurn(ctx, player, active)
	pause := 2 * time.Millisecond
	for errors.Is(err, errThawLocked) && span.Sleep(ctx, pause) {
		pause = min(2*pause, 100*time.Millisecond)
		err = t.thawInTurn(ctx, player, active)
	}
	t.thawStage.Observe(time.Since(start))
	if err == nil {
		return nil
	}
	t.thawFails.Inc()
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	return fault.New(fault.Unavailable, "the player cannot be read from the cold tier: %v", err)
}

func (t *Tier) thawInTurn(ctx context.Context, player string, active bool) error {
	q, request := &t.thaws, thawRequest{player, active, time.Now(), make(chan error, 1)}
	q.mu.Lock()
	if len(q.waiting) >= maxThaws {
		q.mu.Unlock()
		return errTooManyThaws
	}
	q.waiting = append(q.waiting, request)
	if q.workers < thawWorkers {
		q.workers++
		go t.serveThaws()
	}
	q.mu.Unlock()
	select {
	case err := <-request.done:
		return err
	case <-ctx.Done():
		return errors.New("no answer in time")
	}
}

func (t *Tier) serveThaws() {
	for q := &t.thaws; ; {
		q.mu.Lock()
		batch := q.waiting[:min(len(q.waiting), pageSize)]
		q.waiting = q.waiting[len(batch):]
		if len(batch) == 0 {
			q.waiting, q.workers = nil, q.workers-1
			q.mu.Unlock()
			return
		}
		q.mu.Unlock()
		var errs []error
		if err := rescue.Run("thawing", func() { _, errs = t.thaw(context.Background(), batch) }); err != nil {
			errs = slices.Repeat([]error{err}, len(batch))
		}
		for i, request := range batch {
			request.done <- errs[i]
		}
	}
}

// thaw locks, reads and restores. The lock comes first, so that no newer copy can be sunk behind the read.
func (t *Tier) thaw(ctx context.Context, batch []thawRequest) (thawed int, errs []error) {
	var name string
	err := t.withQuickTimeout(ctx, func(ctx context.Context) (err error) {
		name, err = t.attached(ctx)
		return err
	})
	if err != nil {
		return 0, slices.Repeat([]error{err}, len(batch))
	}
	token, byPlayer := rand.Text(), map[string]*store.Thawing{}
	var claimed []*store.Thawing
	for _, request := range batch {
		if byPlayer[request.player] == nil {
			byPlayer[request.player] = &store.Thawing{Copy: store.Copy{Player: request.player}}
			claimed = append(claimed, byPlayer[request.player])
		}
		if request.active {
			byPlayer[request.player].ActiveMs = t.opts.Now().UnixMilli()
		}
	}
	t.hot.Claim(ctx, name, token, claimed)
	claimed = slices.DeleteFunc(claimed, func(c *store.Thawing) bool {
		return c.Err != nil || c.Hindrance != store.Unhindered
	})

	failures := t.fetch(ctx, claimed)
	t.hot.Restore(ctx, token, claimed)
	for i, c := range claimed {
		if failures[i] != nil {
			c.Err = failures[i]
		} else if c.Err == nil && c.Hindrance == store.Unhindered && !c.Vacant {
			thawed++
		}
	}
	t.thawed.Add(float64(thawed))
	errs = make([]error, len(batch))
	for i, request := range batch {
		c := byPlayer[request.player]
		errs[i] = c.Err
		if c.Err == nil && c.Hindrance == store.IsLocked {
			errs[i] = errThawLocked
		}
	}
	return thawed, errs
}

// fetch fills in each player's copy, or says that there is none, or returns why neither can be done.
func (t *Tier) fetch(ctx context.Context, claimed []*store.Thawing) []error {
	players := make([]string, len(claimed))
	for i, c := range claimed {
		players[i] = c.Player
	}
	var docs []store.Archived
	err := t.withQuickTimeout(ctx, func(ctx context.Context) (err error) {
		docs, err = t.get(ctx, players...)
		return err
	})
	failures := slices.Repeat([]error{err}, len(claimed))
	for i := range docs {
		doc, c := &docs[i], claimed[i]
		failures[i] = documentError(doc)
		switch {
		case failures[i] != nil:
			t.verifyFailures.Inc()
		case doc.Live():
			c.Rev, c.Fields, c.ActiveMs = doc.Rev, doc.Fields, max(c.ActiveMs, doc.ActiveMs)
		default:
			c.Vacant = true
			t.needless.Inc()
		}
	}
	return failures
}

// withQuickTimeout bounds a call that players wait for, and skips it just after one has used up its time.
func (t *Tier) withQuickTimeout(ctx context.Context, ask func(context.Context) error) error {
	q, start := &t.thaws, time.Now()
	q.mu.Lock()
	down, err := start.Before(q.downUntil), q.downBy
	q.mu.Unlock()
	if down {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	if err = ask(ctx); err != nil && time.Since(start) > quickTimeout/2 {
		q.mu.Lock()
		q.downUntil, q.downBy = time.Now().Add(downFor), err
		q.mu.Unlock()
	}
	return err
}
