package filestore

import (
	"maps"
	"sync"
	"time"
)

// lockTable holds players' locks, or leases. Memory is enough: they mean nothing once the process is gone.
type lockTable struct {
	mu   sync.Mutex
	held map[string]hold
}

type hold struct {
	owner  string
	until  time.Time
	pinned bool // by a commit on its way to disk, until which nobody else may lock and read
}

func (h hold) live(now time.Time) bool { return h.pinned || now.Before(h.until) }

// take takes or renews name, if it is free or the owner's.
func (t *lockTable) take(name, owner string, ttl time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, h := time.Now(), t.held[name]
	if h.live(now) && h.owner != owner {
		return false
	}
	t.set(name, hold{owner: owner, until: now.Add(ttl), pinned: h.pinned})
	return true
}

// pinOwn keeps the owner's lock from expiring, and says whether the owner holds it.
func (t *lockTable) pinOwn(name, owner string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h := t.held[name]; !h.live(time.Now()) || h.owner != owner {
		return false
	}
	t.set(name, hold{owner: owner, pinned: true})
	return true
}

// pinFree takes a lock that does not expire, if nobody holds it.
func (t *lockTable) pinFree(name, owner string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held[name].live(time.Now()) {
		return false
	}
	t.set(name, hold{owner: owner, pinned: true})
	return true
}

func (t *lockTable) set(name string, h hold) {
	if t.held == nil {
		t.held = map[string]hold{}
	}
	t.held[name] = h
}

func (t *lockTable) free(name, owner string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.held[name].owner == owner {
		delete(t.held, name)
	}
}

func (t *lockTable) sweep(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.held, func(_ string, h hold) bool { return !h.live(now) })
}
