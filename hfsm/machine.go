package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/record"
)

const (
	// graceMs is how long a timer waits past a deadline, for events that are still on their way.
	graceMs = 60_000
	// stallMs is how long a timer waits for a data service that did not answer.
	stallMs = 30_000

	// Past either of these in one input, a task that keeps itself running is held for the timer to go on with.
	maxActions = 2_000
	maxMoves   = 40_000
	// maxLoggedMoves keeps years of idle retries out of the history. Runs that pay stay below it.
	maxLoggedMoves = 10_000
	// maxEmits refuses an input whose emits fan out beyond all reason.
	maxEmits = 100_000
)

var noValue event.Scalar

// Machine runs one player's inputs, in order, on records in memory. The zero value is ready for Start,
// and one Machine can serve many players in turn.
type Machine struct {
	catalog *def.Catalog
	player  *record.Player
	facts   *effect.Facts
	log     effect.Log
	need    effect.Need
	stalled bool
	witness *witness // nil unless the run is being explained

	input
	byIndex []*quest // the opened quests, by their place in the catalog
	spare   []*quest // spare[:len(opened)] are in use
	folding record.Counter
}

// input is the part of a Machine that lasts for one input.
type input struct {
	wallMs  int64 // the caller's clock
	nowMs   int64 // the player's
	eve     bool  // calendars read the instant before nowMs
	changed bool
	refusal *fault.Error // voids the run
	by      string       // if set, the reason of every move
	acted   bool         // an operator's action changed something

	opened      []*quest
	touched     []*quest
	queue       []followUp
	unlocks     []*def.Quest
	claimedOnce []*def.Task
	pushed      struct {
		attr  *def.Attr
		value int64
	}
	actionsRun, moves, emits int
}

// followUp is an emitted event.
type followUp struct {
	attr  *def.Attr
	delta int64
}

// Start turns the machine to a player, whose records it will change in place.
func (m *Machine) Start(catalog *def.Catalog, player *record.Player, facts *effect.Facts) {
	m.catalog, m.player, m.facts, m.witness = catalog, player, facts, nil
	m.log, m.need, m.stalled = effect.Log{Moves: m.log.Moves[:0]}, effect.Need{}, false
	if len(m.byIndex) < len(catalog.Quests) {
		m.byIndex = make([]*quest, len(catalog.Quests))
	}
}

// Effects returns what the inputs since Start did, and what they lacked. Both last until the next Start.
func (m *Machine) Effects() (*effect.Log, *effect.Need) { return &m.log, &m.need }

// WakeMs is when the player's timer should fire, or 0 if it need not.
func (m *Machine) WakeMs() int64 {
	p, at := m.player, def.Never
	if p.DueMs != 0 {
		at = p.DueMs + graceMs
	}
	if m.stalled {
		at = max(at, m.wallMs+stallMs)
	}
	if p.AgainMs != 0 {
		at = min(at, p.AgainMs)
	}
	return stored(at)
}

// Event applies an event whose time is set. After an error the records are void: start again without it.
func (m *Machine) Event(attr *def.Attr, ev *event.Event, wallMs int64) *fault.Error {
	if m.begin(ev.TimeMs, wallMs, false) {
		if attr.Source != "" && ev.HasValue && !m.late(ev) {
			m.pushed.attr, m.pushed.value = attr, ev.Value
		}
		m.deliver(attr, ev)
		m.drain()
	}
	return m.end()
}

// begin settles all that comes before an input. It reports whether the records at hand are enough to go on.
func (m *Machine) begin(atMs, wallMs int64, whole bool) bool {
	p := m.player
	m.input = input{wallMs: wallMs, nowMs: p.ClockMs, opened: m.opened[:0], touched: m.touched[:0], queue: m.queue[:0]}
	atMs = max(atMs, p.ClockMs)
	due := p.DueMs != 0 && p.DueMs <= atMs
	outdated := p.Stored && p.Catalog < m.catalog.Reconcile
	if (whole || due || outdated) && !p.Whole {
		m.need.Whole = true
		return false
	}
	if outdated {
		if m.retire(atMs); m.need.Old {
			return false
		}
	}
	if due || outdated {
		emitted := slices.Clone(m.queue)
		m.queue = m.queue[:0]
		m.settle(atMs)
		m.queue, m.claimedOnce = append(m.queue, emitted...), nil
	}
	m.nowMs = atMs
	if outdated {
		m.adopt()
	}
	m.drain()
	m.changed = m.changed || p.Stored && p.Catalog != m.catalog.Version
	return true
}

// end notes the clock and the timers, if the input changed anything, and closes the quests.
func (m *Machine) end() *fault.Error {
	p := m.player
	if m.changed {
		p.Dirty, p.Stored, p.ClockMs, p.Catalog = true, true, m.nowMs, m.catalog.Version
	}
	if m.changed || p.DueMs != 0 || p.AgainMs != 0 {
		m.arm()
	}
	for _, q := range m.opened {
		m.byIndex[q.def.Index] = nil
		if q.joins {
			q.join()
		}
		if !q.rec.Stored && !q.rec.Dirty {
			*q.rec = record.Quest{Tasks: q.rec.Tasks[:0]}
		}
	}
	return m.refusal
}

// arm works out the player's next deadline. With only some quests at hand it can only bring it forward.
func (m *Machine) arm() {
	p := m.player
	dueMs, againMs := def.Never, def.Never
	if p.Whole {
		m.begun()
	} else {
		dueMs, againMs = unstored(p.DueMs), unstored(p.AgainMs)
	}
	for _, q := range m.opened {
		if q.paused {
			dueMs = min(dueMs, q.pausedDue())
			continue
		}
		if !q.stalled {
			q.settledMs = m.nowMs // a rule whose time came and found its other parts unmet waits for those
		}
		if q.def.Acts {
			_, armedMs := q.deadlines()
			dueMs = min(dueMs, armedMs)
		}
		againMs = min(againMs, q.again())
		m.stalled = m.stalled || q.stalled
	}
	if p.AgainMs != 0 && againMs != def.Never {
		againMs = min(againMs, p.AgainMs) // only the timer itself puts it off
	}
	if stored(dueMs) != p.DueMs || stored(againMs) != p.AgainMs {
		p.DueMs, p.AgainMs, p.Dirty = stored(dueMs), stored(againMs), true
	}
}

// stored and unstored convert between the two spellings of "no time": 0 in a record, def.Never elsewhere.
func stored(ms int64) int64 {
	if ms == def.Never {
		return 0
	}
	return ms
}

func unstored(ms int64) int64 { return cmp.Or(ms, def.Never) }

func (m *Machine) calendarMs() int64 {
	if m.eve {
		return m.nowMs - 1
	}
	return m.nowMs
}

func (m *Machine) late(ev *event.Event) bool { return ev.TimeMs < m.calendarMs() }

func (m *Machine) exhausted() bool { return m.actionsRun >= maxActions || m.moves >= maxMoves }

func (m *Machine) logMove(origin effect.Origin, from, to string) {
	if m.moves++; m.moves > maxLoggedMoves {
		return
	}
	if m.by != "" {
		origin.Reason = m.by
	}
	if m.witness != nil {
		m.witness.moved(origin, from, to)
	}
	if !origin.Shadow {
		m.log.Moves = append(m.log.Moves, effect.Move{Origin: origin, From: from, To: to})
	}
}

func (m *Machine) refuseStale(q *quest) {
	if q.shadow {
		return // it must not hold up the live quests
	}
	m.refusal = fault.New(fault.Unavailable, "quest %d needs a value from a data service that did not answer", q.def.ID)
}

func byFileOrder(a, b *quest) int { return cmp.Compare(a.def.Index, b.def.Index) }

// open returns the player's side of a quest.
func (m *Machine) open(d *def.Quest) *quest {
	if q := m.byIndex[d.Index]; q != nil {
		return q
	}
	if len(m.opened) == len(m.spare) {
		m.spare = append(m.spare, new(quest))
	}
	q := m.spare[len(m.opened)]
	m.byIndex[d.Index], m.opened = q, append(m.opened, q)
	m.wrap(q, d, m.record(d))
	return q
}

func (m *Machine) wrap(q *quest, d *def.Quest, rec *record.Quest) {
	*q = quest{m: m, def: d, rec: rec, model: models[d.Model.Index].model, settledMs: always, loops: q.loops[:0]}
	if len(m.facts.Modes) > 0 || rec.Shadow != 0 {
		q.enterMode(m.facts.Modes[d.ID])
	}
	rec.Align(d.Tasks)
	for i := range rec.Tasks {
		// What is not stored must not outlast its input. Where tasks are dealt, one with no record was not.
		if t := &rec.Tasks[i]; !t.Kept {
			*t = record.Task{ID: t.ID, Out: d.Pick > 0, Counters: t.Counters[:0]}
		}
	}
	q.place()
}

// begun opens the quests in which something has happened, and returns those that are not paused, in file order.
func (m *Machine) begun() []*quest {
	var quests []*quest
	for field, rec := range m.player.Quests() {
		if d := m.catalog.QuestOfField(field); d != nil && rec.Begun() {
			if q := m.open(d); !q.paused {
				quests = append(quests, q)
			}
		}
	}
	slices.SortFunc(quests, byFileOrder)
	return quests
}

// record and remembered stand in a blank for what was not read: the run is void then, but it goes on
// to find all else that it needs.
func (m *Machine) record(d *def.Quest) *record.Quest {
	if rec := m.player.Quest(d.Field); rec != nil {
		return rec
	}
	m.need.Whole = true
	return new(record.Quest)
}

func (m *Machine) remembered(attr *def.Attr) *record.Value {
	if v := m.player.Value(attr.Name); v != nil {
		return v
	}
	m.need.Whole = true
	return new(record.Value)
}
