package simulate

import (
	"container/heap"
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// player is kept encoded, as a store would keep it, which takes a tenth of the memory.
type player struct {
	id      string
	fields  []store.Field // by name
	remote  map[*def.Attr]int64
	wakeMs  int64
	lastMs  int64 // of the last event
	staleMs int64 // when the lobby that the player last saw has a reset
	claims  bool  // in this session
	tracks
}

// world is one catalog's run.
type world struct {
	opts    *Options
	catalog *def.Catalog
	index   *index.Index
	players []player
	timers  timers
	ids     map[seenID]int64 // until when
	idRoom  int
	nowMs   int64
	tally   *tally
	manner

	sawProfile bool
	refusal    *fault.Error // the first
	damage     error

	facts      effect.Facts
	machine    hfsm.Machine
	record     record.Player
	candidates index.Candidates
	read       store.Read
	changes    []store.Field
	buf        []byte
}

type seenID struct {
	id           uint64
	player, attr int32
}

func newWorld(catalog *def.Catalog, opts *Options) *world {
	return &world{
		opts: opts, catalog: catalog, index: index.New(catalog), players: make([]player, opts.Inputs.players),
		ids: map[seenID]int64{}, tally: newTally(catalog, opts.Inputs), manner: mannerOf(catalog),
		facts: effect.Facts{
			Secret: binary.BigEndian.AppendUint64(nil, opts.Behaviour.Seed), Lists: opts.Lists,
			ShowAll: true, // or a quest that is hidden until it is complete would seem to be completed by all who try
			Sums:    map[string]int64{}, Values: map[effect.Remote]effect.Reading{},
		},
	}
}

func (w *world) play(ctx context.Context, progress func(float64)) error {
	const checkEvery = 4096
	in, steps := w.opts.Inputs, 0
	for s := range in.steps {
		steps++
		if steps%checkEvery == 0 {
			progress(float64(s.TimeMs-in.startMs) / float64(max(in.endMs-in.startMs, 1)))
		}
		if err := w.advance(ctx, s.TimeMs); err != nil {
			return err
		}
		p := &w.players[s.player]
		if p.id == "" {
			p.id = s.Player
			w.tally.enrol(&p.tracks)
		}
		if s.Attr == recorder.ProfileAttr {
			w.sawProfile = w.sawProfile || len(s.Tags) > 0
			w.request(p, &call.Request{Op: call.PutProfile, Profile: w.usable(s.Tags)})
		} else {
			w.act(p, s)
		}
	}
	return w.advance(ctx, in.endMs)
}

// usable leaves out a zone that the catalog would refuse. A recorded profile stands for a stored one,
// whose other fields count all the same.
func (w *world) usable(profile event.Tags) event.Tags {
	if w.catalog.CheckProfile(profile) == nil {
		return profile
	}
	return profile.Merge(event.Tags{{Name: def.ZoneField}})
}

// advance fires the timers that are due by then.
func (w *world) advance(ctx context.Context, toMs int64) error {
	for len(w.timers) > 0 && w.timers[0].atMs <= toMs && ctx.Err() == nil {
		due, _ := heap.Pop(&w.timers).(timer)
		if p := due.player; p.wakeMs == due.atMs {
			p.wakeMs, w.nowMs = 0, max(w.nowMs, due.atMs)
			w.request(p, &call.Request{Op: call.Settle})
		}
	}
	w.nowMs = toMs
	if w.damage != nil {
		return w.damage
	}
	return context.Cause(ctx)
}

// push reports whether the state machines took the event.
func (w *world) push(p *player, s *step) (applied bool) {
	ev := &s.Event
	w.tally.events.Total++
	attr := w.index.Attr(ev)
	switch {
	case attr == nil || attr.Source == "" && !w.index.Matters(attr, ev, w.opts.Lists):
		w.tally.events.Ignored++
		return false
	case s.id != 0 && w.seen(seenID{s.id, s.player, int32(attr.Index)}, attr):
		w.tally.events.Duplicate++
		return false
	case attr.Source != "":
		p.follow(attr, ev)
	}
	w.candidates.Reset(w.index, true)
	w.candidates.AddEvent(attr, ev, w.opts.Lists)
	if !w.run(p, false, func() *fault.Error { return w.machine.Event(attr, ev, w.nowMs) }) {
		w.tally.events.Refused++
		return false
	}
	return true
}

func (w *world) seen(id seenID, attr *def.Attr) bool {
	if w.ids[id] > w.nowMs {
		return true
	}
	if len(w.ids) >= w.idRoom {
		maps.DeleteFunc(w.ids, func(_ seenID, untilMs int64) bool { return untilMs <= w.nowMs })
		w.idRoom = 2*len(w.ids) + 1024
	}
	w.ids[id] = w.nowMs + attr.Dedupe.Milliseconds()
	return false
}

// follow stands in for a data service.
func (p *player) follow(attr *def.Attr, ev *event.Event) {
	if p.remote == nil {
		p.remote = map[*def.Attr]int64{}
	}
	p.remote[attr] = capped.Add(p.remote[attr], ev.Change())
	if ev.HasValue {
		p.remote[attr] = ev.Value
	}
}

// request returns a reply that lasts until the next input.
func (w *world) request(p *player, req *call.Request) (reply hfsm.Reply) {
	req.Player = p.id
	if !w.run(p, true, func() (refusal *fault.Error) {
		reply, refusal = w.machine.Request(req, w.nowMs)
		return refusal
	}) {
		return hfsm.Reply{Refusal: w.refusal}
	}
	return reply
}

// run is the engine's loop: an input runs again from the stored records until it lacks nothing.
func (w *world) run(p *player, whole bool, input func() *fault.Error) (applied bool) {
	clear(w.facts.Values)
	w.facts.SummedMs = w.nowMs // a contribution reaches its sum as it is committed
	for {
		if err := w.load(p, whole); err != nil {
			w.damage = err
			return false
		}
		w.machine.Start(w.catalog, &w.record, &w.facts)
		refusal := input()
		log, need := w.machine.Effects()
		switch {
		case need.Any():
			whole = whole || need.Whole
			w.facts.SummedMs = max(w.facts.SummedMs, need.SummedMs)
			for _, name := range need.Sums {
				w.facts.Sums[name] = 0
			}
			for _, remote := range need.Values {
				w.facts.Values[remote] = effect.Reading{N: p.remote[remote.Attr], OK: true}
			}
		case refusal != nil:
			if w.refusal == nil {
				w.refusal = refusal
			}
			return false
		default:
			w.commit(p, log)
			return true
		}
	}
}

func (p *player) find(name string) (int, bool) {
	return slices.BinarySearchFunc(p.fields, name, func(f store.Field, name string) int {
		return strings.Compare(f.Name, name)
	})
}

// put stores a copy of a field, or deletes it if its value is nil.
func (p *player) put(field store.Field) {
	i, found := p.find(field.Name)
	switch {
	case field.Value == nil && found:
		p.fields = slices.Delete(p.fields, i, i+1)
	case found:
		p.fields[i].Value = append(p.fields[i].Value[:0], field.Value...)
	case field.Value != nil:
		p.fields = slices.Insert(p.fields, i, store.Field{Name: field.Name, Value: slices.Clone(field.Value)})
	}
}

func (w *world) load(p *player, whole bool) error {
	r := &w.read
	r.Player, r.All, r.Rev, r.Fields = p.id, whole, int64(len(p.fields)), r.Fields[:0]
	if whole {
		r.Fields = append(r.Fields, p.fields...)
		return w.record.Load(r.Records())
	}
	r.Names = w.candidates.AppendFields(r.Names[:0])
	for _, name := range r.Names {
		if i, found := p.find(name); found {
			r.Fields = append(r.Fields, p.fields[i])
		}
	}
	return w.record.Load(r.Records())
}

func (w *world) commit(p *player, log *effect.Log) {
	if w.record.Dirty {
		w.changes, w.buf = w.record.Changes(w.changes[:0], w.buf[:0], record.Style{Uncompressed: true})
		for _, field := range w.changes {
			p.put(field)
		}
	}
	for _, share := range log.Shares {
		w.facts.Sums[share.Sum] = capped.Add(w.facts.Sums[share.Sum], scale(share.Amount, w.opts.Inputs.Sample))
	}
	w.tally.note(&p.tracks, log)
	if wakeMs := w.machine.WakeMs(); wakeMs != 0 && (p.wakeMs == 0 || wakeMs < p.wakeMs) {
		p.wakeMs = max(wakeMs, w.nowMs+1) // a timer that turns out early only sets the next
		heap.Push(&w.timers, timer{p.wakeMs, p})
	}
}

// scale estimates, from a sample's amount, everyone's.
func scale(amount int64, sample float64) int64 {
	scaled := math.Round(float64(amount) / sample)
	switch {
	case sample == 1:
		return amount
	case scaled >= math.MaxInt64:
		return math.MaxInt64
	default:
		return int64(scaled)
	}
}

type timer struct {
	atMs   int64
	player *player
}

type timers []timer

func (t *timers) Len() int           { return len(*t) }
func (t *timers) Less(i, j int) bool { return (*t)[i].atMs < (*t)[j].atMs }
func (t *timers) Swap(i, j int)      { (*t)[i], (*t)[j] = (*t)[j], (*t)[i] }

func (t *timers) Push(x any) {
	added, _ := x.(timer)
	*t = append(*t, added)
}

func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}
