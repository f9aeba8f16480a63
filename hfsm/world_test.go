package hfsm_test

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"
	"pgregory.net/rapid"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// world is one player, with a map for a store.
type world struct {
	t        rapid.TB
	reloads  bool // between inputs, and then only the fields that the index names
	watched  bool // by a witness, for which the machine takes no short cut
	texts    []string
	catalogs []*def.Catalog
	index    *index.Index
	nowMs    int64
	wakeMs   int64

	fields  storedFields
	idle    *bitset.BitSet // if set, inputs open the stored fields, and keep this set, as a cached player's do
	sums    map[string]int64
	modes   def.Modes
	player  record.Player
	machine hfsm.Machine

	grants  []effect.Grant
	moves   []effect.Move
	steps   []effect.Step
	late    int
	answers []string
}

type storedFields map[string][]byte

func (f storedFields) Field(name string) []byte { return f[name] }

func (f storedFields) Names() iter.Seq[string] { return maps.Keys(f) }

func newWorld(t rapid.TB, first string, reloads bool) *world {
	w := &world{t: t, reloads: reloads, nowMs: startMs, fields: map[string][]byte{}, sums: map[string]int64{}}
	w.publish(first, nil)
	w.load(nil)
	return w
}

func (w *world) publish(text string, rolledBackTo *def.Catalog) {
	next, err := parse(text)
	if err != nil {
		w.t.Fatal(err)
	}
	next.Version = int64(len(w.catalogs) + 1)
	var live *def.Catalog
	if w.index != nil {
		live = w.index.Catalog()
	}
	former := slices.Clone(w.catalogs)
	slices.Reverse(former)
	edit.Follow(live, next, rolledBackTo, w.nowMs, former...)
	if w.idle != nil {
		w.idle.ClearAll()
	}
	w.texts, w.catalogs, w.index = append(w.texts, text), append(w.catalogs, next), index.New(next)
}

func (w *world) rollBack(version int) { w.publish(w.texts[version-1], w.catalogs[version-1]) }

func (w *world) facts() *effect.Facts {
	facts := &effect.Facts{
		Secret: []byte("s"), Sums: w.sums, SummedMs: w.nowMs, Modes: w.modes, Idle: w.idle,
	}
	if version := w.player.Catalog; version > 0 && version < int64(len(w.catalogs)) {
		facts.Old = w.catalogs[version-1]
	}
	return facts
}

func (w *world) load(names []string) {
	if w.idle != nil {
		if err := w.player.Open("p", w.fields); err != nil {
			w.t.Fatal(err)
		}
		return
	}
	read := store.Read{Player: "p", Names: names, All: names == nil, Rev: int64(len(w.fields))}
	for _, name := range slices.Sorted(maps.Keys(w.fields)) {
		if read.All || slices.Contains(names, name) {
			read.Fields = append(read.Fields, store.Field{Name: name, Value: w.fields[name]})
		}
	}
	if err := w.player.Load(read.Records()); err != nil {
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
		w.machine.Start(w.index.Catalog(), &w.player, w.facts())
		if w.watched {
			w.machine.Watch()
		}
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
	return fmt.Sprintf("%s %v %s", req.Op, reply.Refusal, view.Prepare(w.index.Catalog()).Lobby(reply.Quests))
}

func (w *world) store(log *effect.Log) {
	if len(log.Moves) > 2000 {
		w.t.Fatalf("one input made %d moves", len(log.Moves))
	}
	if !w.player.Dirty && len(log.Grants)+len(log.Moves)+len(log.Shares)+len(log.Steps) > 0 {
		w.t.Fatalf("effects with no commit: %+v", log)
	}
	w.grants, w.wakeMs = append(w.grants, log.Grants...), w.machine.WakeMs()
	w.moves, w.late = append(w.moves, log.Moves...), w.late+log.Late
	w.steps = append(w.steps, log.Steps...)
	for _, share := range log.Shares {
		w.sums[share.Sum] += share.Amount
	}
	if w.player.Dirty {
		fields, _ := w.player.Changes(nil, nil, record.Style{LongNames: len(w.answers)%2 == 0})
		for _, field := range fields {
			w.fields[field.Name] = field.Value
		}
		maps.DeleteFunc(w.fields, func(_ string, value []byte) bool { return len(value) == 0 })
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
		w.publish(s.publish, nil)
		w.walk()
	}
}

// walk reaches the player after a publish, if the engine would.
func (w *world) walk() {
	if live := w.index.Catalog(); live.Rearm == live.Version {
		w.input(nil, &call.Request{Op: call.Settle})
	}
}

// paid lists the grants so far, in an order that does not depend on when they were made.
func (w *world) paid() []string {
	var paid []string
	for _, g := range w.grants {
		paid = append(paid, fmt.Sprintf("%d/%d %s run %d: %s %s\n", g.Quest, g.Task, g.Period, g.Run, g.Item, g.ID))
	}
	slices.Sort(paid)
	return paid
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
