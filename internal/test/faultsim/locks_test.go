package faultsim

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/internal/store"
)

// lockClock expires locks by the virtual clock, where the store would use its own. It frees them with
// an empty commit. That uses up the token, so the engine's token then stands for another, which holds nothing.
type lockClock struct {
	now     time.Time
	renewed time.Time // on the real clock
	held    []heldLock
	expired map[string]int
	fixed   map[string]bool // tokens that have a receipt, which a resend must find
}

type heldLock struct {
	token string
	lock  store.Lock
	until time.Time
}

func (c *lockClock) current(token string) string {
	return token + "." + strconv.Itoa(c.expired[token])
}

func (c *lockClock) taken(token, player string, partition int) {
	c.held = append(c.held, heldLock{token, store.Lock{Player: player, Partition: partition}, c.now.Add(store.LockTTL)})
}

func (c *lockClock) fix(token string) string {
	c.fixed[token] = true
	return c.current(token)
}

// spend notes that a commit frees these players' locks.
func (c *lockClock) spend(token string, writes []*store.Write) string {
	c.held = slices.DeleteFunc(c.held, func(h heldLock) bool {
		return h.token == token && slices.ContainsFunc(writes, func(w *store.Write) bool { return w.Player == h.lock.Player })
	})
	return c.fix(token)
}

// advance expires what is due, and keeps the store's own clock from expiring the rest on a slow machine.
func (c *lockClock) advance(ctx context.Context, s backend, now time.Time) {
	for c.now = now; len(c.held) > 0 && !now.Before(c.held[0].until); {
		token := c.held[0].token
		var writes []*store.Write
		c.held = slices.DeleteFunc(c.held, func(h heldLock) bool {
			if h.token == token && !slices.ContainsFunc(writes, func(w *store.Write) bool { return w.Player == h.lock.Player }) {
				writes = append(writes, &store.Write{Player: h.lock.Player, Partition: h.lock.Partition})
			}
			return h.token == token
		})
		if s.commitUnheard(ctx, c.current(token), now.UnixMilli(), writes); !c.fixed[token] {
			c.expired[token]++
		}
	}
	if time.Since(c.renewed) > store.LockTTL/8 {
		c.renewed = time.Now()
		for _, h := range c.held {
			s.Lock(ctx, c.current(h.token), []*store.Lock{&h.lock})
		}
	}
}
