package hfsm_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/record"
	"github.com/questd/questd/internal/store"
)

func TestMain(m *testing.M) {
	// Defaults only: the command line, read later, can ask for other seeds and more runs.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// world is one player, with a map for a store.
type world struct {
	t        *rapid.T
	reloads  bool // between inputs, and then only the fields that the index names
	catalogs []*def.Catalog
	index    *index.Index
	nowMs    int64
	wakeMs   int64

	fields  map[string][]byte
	sums    map[string]int64
	modes   def.Modes
	player  record.Player
	machine hfsm.Machine

	grants  []effect.Grant
	answers []string
}

func newWorld(t *rapid.T, first *def.Catalog, reloads bool) *world {
	w := &world{t: t, reloads: reloads, nowMs: startMs, fields: map[string][]byte{}, sums: map[string]int64{}}
	w.publish(first)
	w.load(nil)
	return w
}

func (w *world) publish(c *def.Catalog) { w.catalogs, w.index = append(w.catalogs, c), index.New(c) }

func (w *world) load(names []string) {
	read := store.Read{Player: "p", Names: names, All: names == nil, Rev: int64(len(w.fields))}
	for _, name := range slices.Sorted(maps.Keys(w.fields)) {
		if read.All || slices.Contains(names, name) {
			read.Fields = append(read.Fields, store.Field{Name: name, Value: w.fields[name]})
		}
	}
	if err := w.player.Load(&read); err != nil {
		w.t.Fatalf("a stored record does not decode: %v", err)
	}
}

// input runs one event or request as the engine would, and returns how many grants it made.
func (w *world) input(ev *event.Event, req *call.Request) int {
	var names []string
	var attr *def.Attr
	if ev != nil {
		if attr = w.index.Attr(ev); attr == nil || !w.index.Matters(attr, ev, nil) {
			return 0
		}
		var candidates index.Candidates
		candidates.Reset(w.index, true)
		candidates.AddEvent(attr, ev, nil)
		names = candidates.AppendFields(nil)
	}
	for ; ; names = nil {
		if w.reloads {
			w.load(names)
		}
		facts := effect.Facts{Secret: []byte("s"), Sums: w.sums, Modes: w.modes, Old: w.catalogs[max(w.player.Catalog-1, 0)]}
		w.machine.Start(w.index.Catalog(), &w.player, &facts)
		answer := w.apply(attr, ev, req)
		// A sum that was missing read as 0, which is what it is.
		if log, need := w.machine.Effects(); !need.Whole {
			w.answers = append(w.answers, answer)
			w.store(log)
			return len(log.Grants)
		}
	}
}

func (w *world) apply(attr *def.Attr, ev *event.Event, req *call.Request) string {
	if ev != nil {
		if err := w.machine.Event(attr, ev, w.nowMs); err != nil {
			w.t.Fatalf("the event did not come to rest: %v", err)
		}
		return ""
	}
	reply, err := w.machine.Request(req, w.nowMs)
	if err != nil {
		w.t.Fatalf("%s did not come to rest: %v", req.Op, err)
	}
	return fmt.Sprintf("%s %v %s", req.Op, reply.Refusal, w.index.Views().Lobby(reply.Quests))
}

func (w *world) store(log *effect.Log) {
	if len(log.Moves) > 2000 {
		w.t.Fatalf("one input made %d moves", len(log.Moves))
	}
	if !w.player.Dirty && len(log.Grants)+len(log.Moves)+len(log.Shares) > 0 {
		w.t.Fatalf("effects with no commit: %+v", log)
	}
	w.grants, w.wakeMs = append(w.grants, log.Grants...), w.machine.WakeMs()
	for _, share := range log.Shares {
		w.sums[share.Sum] += share.Amount
	}
	if w.player.Dirty {
		fields, _ := w.player.Changes(nil, nil, record.Style{LongNames: len(w.answers)%2 == 0})
		for _, field := range fields {
			w.fields[field.Name] = field.Value
		}
	}
	w.player.Dirty = false
}

func (w *world) play(s step) {
	w.nowMs += s.waitMs
	switch {
	case s.event != nil:
		ev := *s.event
		ev.TimeMs = w.nowMs - s.lateMs
		w.input(&ev, nil)
	case s.request != nil:
		w.input(nil, s.request)
	default:
		w.publish(s.publish)
		w.input(nil, &call.Request{Op: call.Settle}) // as the walk after a publish does
	}
}

// leaveAlone lets time pass with nothing but the player's timer.
func (w *world) leaveAlone(span time.Duration) {
	endMs := w.nowMs + span.Milliseconds()
	for fired := 0; w.wakeMs != 0 && w.wakeMs <= endMs; fired++ {
		if fired > 5000 {
			w.t.Fatalf("the timer never stops: %s", w.fields)
		}
		w.nowMs = max(w.nowMs, w.wakeMs)
		w.input(nil, &call.Request{Op: call.Settle})
	}
	w.nowMs = endMs
}

func script(t *rapid.T) (first *def.Catalog, steps []step) {
	d, version := dice{t}, int64(1)
	first = d.catalog(version)
	for range 5 + d.upTo(40) {
		steps = append(steps, d.step(&version))
	}
	return first, steps
}

func TestEveryInputComesToRestAndNoRewardIsMadeTwice(t *testing.T) {
	paid := 0
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		w := newWorld(t, first, true)
		for _, s := range steps {
			w.play(s)
		}
		w.leaveAlone(10 * 24 * time.Hour)
		ids := map[string]effect.Grant{}
		for _, grant := range w.grants {
			if twin, seen := ids[grant.ID]; seen {
				t.Fatalf("paid twice:\n%+v\n%+v", twin, grant)
			}
			ids[grant.ID] = grant
		}
		paid += len(ids)
	})
	if paid < 100 {
		t.Errorf("only %d grants in all, so the runs prove little", paid)
	}
}

func TestStoringAndReloadingChangesNoResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		kept, reloaded := newWorld(t, first, false), newWorld(t, first, true)
		for i, s := range append(steps, step{request: &call.Request{Op: call.Quests}}) {
			kept.play(s)
			reloaded.play(s)
			if !slices.Equal(kept.grants, reloaded.grants) {
				t.Fatalf("step %d\nin memory: %+v\nreloaded:  %+v", i, kept.grants, reloaded.grants)
			}
			kept.grants, reloaded.grants = nil, nil
			if last := len(kept.answers) - 1; last >= 0 && kept.answers[last] != reloaded.answers[last] {
				t.Fatalf("step %d\nin memory: %s\nreloaded:  %s", i, kept.answers[last], reloaded.answers[last])
			}
		}
	})
}

func TestTimersPayAllThatTimeBrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		w := newWorld(t, first, true)
		for _, s := range steps {
			w.play(s)
		}
		w.leaveAlone([]time.Duration{time.Hour, 26 * time.Hour, 200 * time.Hour}[dice{t}.upTo(2)])
		// Claim that a deadline is overdue, so that every record is gone through whether armed or not.
		if w.load(nil); !w.player.Stored {
			return
		}
		before := fmt.Sprintf("%s", w.fields)
		w.player.DueMs, w.reloads = 1, false
		clear(w.sums) // a team's sum is polled at a falling rate, which is not what is tested here
		if missed := w.input(nil, &call.Request{Op: call.Settle}); missed > 0 {
			t.Fatalf("no timer was armed for %+v\n%s", w.grants[len(w.grants)-missed:], before)
		}
	})
}
