package call

import (
	"container/list"
	"context"
	"sync"
	"time"
)

const (
	// FreeBytes need no room, so that small requests never wait for large ones. A connection costs as much.
	FreeBytes = 16 << 10
	// StepBytes is what a peer must move within stallAfter to keep its place in a room that is full.
	StepBytes  = 64 << 10
	stallAfter = 500 * time.Millisecond
	// Holds above modestBytes leave an eighth of a room to the others.
	modestBytes = 256 << 10

	// roomPatience is above stallAfter, so that whoever waits outlasts those who have stalled.
	roomPatience = 750 * time.Millisecond
	roomPoll     = 10 * time.Millisecond
)

// Room bounds the bytes that are in flight at once. When it is full, holders whose peer has stalled are evicted.
type Room struct {
	size int

	mu       sync.Mutex
	used     int
	awaiting list.List // of *Hold, the longest wait first
}

// NewRoom makes a room of so many bytes. One hold may be larger, while it is alone.
func NewRoom(bytes int) *Room { return &Room{size: bytes} }

// Hold is one user's part of a Room. Its methods are for one goroutine at a time.
type Hold struct {
	room *Room
	// The room's lock guards the rest.
	bytes   int
	since   time.Time
	place   *list.Element
	evict   func()
	evicted bool
}

// Hold returns a hold of no bytes.
func (r *Room) Hold() Hold { return Hold{room: r} }

// Try raises the hold to so many bytes, if there is room now.
func (h *Hold) Try(bytes int) bool {
	if bytes <= FreeBytes {
		return true
	}
	r := h.room
	size := r.size
	if bytes > modestBytes {
		size -= size / 8
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.used > h.bytes && r.used-h.bytes+bytes > size {
		if !r.evictStalled() {
			return false
		}
	}
	if h.evicted {
		return false
	}
	r.used += bytes - h.bytes
	h.bytes = bytes
	return true
}

// Take is Try, and waits less than a second for room.
func (h *Hold) Take(ctx context.Context, bytes int) bool {
	for began := time.Now(); !h.Try(bytes); time.Sleep(roomPoll) {
		if ctx.Err() != nil || time.Since(began) > roomPatience {
			return false
		}
	}
	return true
}

// Await begins a wait for the peer's next StepBytes. If that stalls while others need room, evict is called under
// the room's lock. It must make the holder give up, and must not block.
func (h *Hold) Await(evict func()) {
	r := h.room
	r.mu.Lock()
	defer r.mu.Unlock()
	h.leaveLine()
	if h.bytes > 0 {
		h.since, h.evict, h.place = time.Now(), evict, r.awaiting.PushBack(h)
	}
}

// Arrived ends the wait for the peer. It reports false if the hold was evicted first.
func (h *Hold) Arrived() bool {
	h.room.mu.Lock()
	defer h.room.mu.Unlock()
	h.leaveLine()
	return !h.evicted
}

// Release gives back all of the hold, which may then be used again. The zero Hold has nothing to give.
func (h *Hold) Release() {
	if h.room == nil {
		return
	}
	h.room.mu.Lock()
	defer h.room.mu.Unlock()
	h.empty()
	h.evicted = false
}

func (h *Hold) empty() {
	h.leaveLine()
	h.room.used -= h.bytes
	h.bytes = 0
}

func (h *Hold) leaveLine() {
	if h.place != nil {
		h.room.awaiting.Remove(h.place)
		h.place = nil
	}
}

func (r *Room) evictStalled() bool {
	first := r.awaiting.Front()
	if first == nil {
		return false
	}
	h, _ := first.Value.(*Hold)
	if time.Since(h.since) < stallAfter {
		return false
	}
	h.empty()
	h.evicted = true
	h.evict()
	return true
}
