// Package recorder copies the events of a sample of players as they arrive, for the simulator.
package recorder

import (
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

const (
	maxRecordings = 4
	// What a recording holds for a reader who is behind. Past either, it drops events.
	bufferLines = 1 << 15
	bufferBytes = 8 << 20
)

// Tap is a call.Service that passes everything on. With no recording that costs one atomic load.
type Tap struct {
	next              call.Service
	now               func() time.Time
	recorded, dropped prometheus.Counter

	mu   sync.Mutex
	open atomic.Pointer[[]*Recording] // nil if there is none
}

// NewTap wraps a service.
func NewTap(next call.Service, now func() time.Time, metrics *capture.Metrics) *Tap {
	return &Tap{
		next:     next,
		now:      now,
		recorded: metrics.Counter("recorded_events_total", "Events and profiles copied to a recording."),
		dropped: metrics.Counter("recording_dropped_total",
			"Events and profiles that a recording's reader was too slow for."),
	}
}

// Push implements call.Service. A refused event is left out: it is either wrong, or sent again.
// So is one that a reader would take for a profile or a note.
func (t *Tap) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	outcome, refusal := t.next.Push(ev, to, slot)
	if open := t.open.Load(); open != nil && refusal == nil && ev.Attr != ProfileAttr && ev.Attr != NoteAttr {
		t.copy(*open, ev)
	}
	return outcome, refusal
}

// Submit implements call.Service.
func (t *Tap) Submit(req *call.Request, done func(call.Answer)) {
	if t.open.Load() == nil || req.Op != call.PutProfile && req.Op != call.PatchProfile {
		t.next.Submit(req, done)
		return
	}
	profile := &event.Event{Player: strings.Clone(req.Player), Attr: ProfileAttr}
	t.next.Submit(req, func(answer call.Answer) {
		if open := t.open.Load(); open != nil && answer.Err == nil && profile.Tags.UnmarshalJSON(answer.Body) == nil {
			t.copy(*open, profile)
		}
		done(answer)
	})
}

// place is where a player stands in every sample, from 0 to below 1. It is the same on all nodes and days.
func place(player string) float64 {
	const scatter = 0x9e3779b97f4a7c15 // or the sample would follow other uses of the hash
	return math.Ldexp(float64(xxhash.Sum64String(player)*scatter>>11), -53)
}

func (t *Tap) copy(open []*Recording, ev *event.Event) {
	at := place(ev.Player)
	var l line
	for _, r := range open {
		if at >= r.opts.Sample || ev.Attr == ProfileAttr && !r.opts.Profiles {
			continue
		}
		if l.text == nil {
			timed := *ev
			if nowMs := t.now().UnixMilli(); timed.TimeMs == 0 || timed.TimeMs > nowMs {
				timed.TimeMs = nowMs
			}
			l = line{
				strings.Clone(ev.Player), timed.TimeMs, ev.Attr == ProfileAttr, append(intake.AppendJSON(nil, &timed), '\n'),
			}
		}
		if r.offer(l) {
			t.recorded.Inc()
		} else {
			t.dropped.Inc()
		}
	}
}

// Start begins a recording, which the caller must Stop.
func (t *Tap) Start(opts Options) (*Recording, *fault.Error) {
	if !(opts.Sample > 0 && opts.Sample <= 1) {
		return nil, fault.New(fault.InvalidRequest,
			"sample must be above 0 and at most 1, such as 0.01 for one player in a hundred")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	open := t.list()
	if len(open) == maxRecordings {
		return nil, fault.New(fault.Busy, "this node is making %d recordings already", maxRecordings)
	}
	r := &Recording{tap: t, opts: opts, lines: make(chan line, bufferLines), met: map[uint64]struct{}{}}
	t.open.Store(new(append(open, r)))
	return r, nil
}

// Stop may be called again.
func (r *Recording) Stop() {
	t := r.tap
	t.mu.Lock()
	defer t.mu.Unlock()
	if open := slices.DeleteFunc(t.list(), func(other *Recording) bool { return other == r }); len(open) > 0 {
		t.open.Store(&open)
	} else {
		t.open.Store(nil)
	}
}

func (t *Tap) list() []*Recording {
	if open := t.open.Load(); open != nil {
		return slices.Clone(*open)
	}
	return nil
}
