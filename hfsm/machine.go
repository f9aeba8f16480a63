package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

const (
	// graceMs is how long a timer waits past a deadline, for events that are still on their way.
	graceMs = 60_000
	// lateMs is how long, by the server's clock, a period that has ended stays open to events from inside it.
	lateMs = 24 * 60 * 60_000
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
	catalog   *def.Catalog
	player    *record.Player
	facts     *effect.Facts
	log       effect.Log
	need      effect.Need
	stalled   bool
	explainer *explainer // nil unless the run is being explained

	input
	byIndex []*quest // the opened quests, by their place in the catalog
	spare   []*quest // spare[:len(opened)] are in use
	found   []*def.Quest
	amounts []int64
	scratch record.Counter
}

// input is the part of a Machine that lasts for one input.
type input struct {
	instant
	wallMs      int64        // the caller's clock
	publishMs   int64        // a deadline that a publish has put before this time is played at it
	migratingTo *def.Catalog // the live catalog, while the player is being settled under an older one
	allRecords  bool         // it goes through all of the player's records
	changed     bool
	refusal     *fault.Error // voids the run
	moveReason  string       // if set, the reason of every move
	acted       bool         // an operator's action changed something
	arrivedMs   int64        // the time of the event that is the input
	tooLate     bool         // some quest would have counted the event but for its lateness

	opened      []*quest
	affected    []*quest
	queue       []emitted
	delivered   int  // how many of the queue
	inEmitted   bool // the event in hand was emitted
	unlocks     []*def.Quest
	claimedOnce []*def.Task
	pushed      reading // a remote value that came with the event

	actionsRun, moves, emits int
}

// instant is the time at which rules are running.
type instant struct {
	nowMs        int64 // on the player's clock
	justBefore   bool  // calendars read the instant before nowMs
	autoClaiming bool  // this follows from a claim that a reset, or the end of claims, made for the player
	eventMs      int64 // the time of the event that is being counted; 0 if none is
}

// reading is an attribute's value as an event gave it.
type reading struct {
	attr  *def.Attr
	value int64
}

// Start turns the machine to a player, whose records it will change in place.
func (m *Machine) Start(catalog *def.Catalog, player *record.Player, facts *effect.Facts) {
	m.player, m.facts, m.explainer = player, facts, nil
	m.log, m.need, m.stalled = effect.Log{Moves: m.log.Moves[:0]}, effect.Need{}, false
	m.useCatalog(catalog)
}

// useCatalog turns the machine to a catalog. No quest may be open.
func (m *Machine) useCatalog(catalog *def.Catalog) {
	m.catalog = catalog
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
		at = min(at, max(p.AgainMs, p.ReleaseMs)) // held runs wait for the rewards of earlier ones
	}
	if p.ReleaseMs != 0 {
		at = min(at, p.ReleaseMs)
	}
	if p.SweepMs != 0 {
		at = min(at, p.SweepMs+graceMs)
	}
	return toRecordMs(at)
}

// Event applies an event whose time is set. After an error the records are void: start again without it.
func (m *Machine) Event(attr *def.Attr, ev *event.Event, wallMs int64) *fault.Error {
	// What has closed by the server's clock has closed also for a player whose own clock lags.
	if m.begin(max(ev.TimeMs, wallMs-lateMs), wallMs, false) {
		m.arrivedMs = ev.TimeMs
		if attr.Source != "" && ev.HasValue && !m.late(ev) {
			m.pushed = reading{attr, ev.Value}
		}
		m.deliver(attr, ev, nil)
		m.runQueued()
	}
	return m.end()
}

// begin settles all that comes before an input. It reports whether the records at hand are enough to go on.
func (m *Machine) begin(atMs, wallMs int64, whole bool) bool {
	p := m.player
	m.input = input{wallMs: wallMs, opened: m.opened[:0], affected: m.affected[:0], queue: m.queue[:0]}
	m.nowMs = p.ClockMs
	if !p.Stored {
		p.Format, p.Catalog = record.Format, m.catalog.Version
	}
	atMs = max(atMs, p.ClockMs)
	due := p.DueMs != 0 && p.DueMs <= atMs
	outdated := p.Format < record.Format || p.Catalog < m.catalog.Reconcile
	m.allRecords = whole || due || outdated
	if m.allRecords && !p.Whole {
		m.need.Whole = true
		return false
	}
	switch {
	case outdated:
		if !m.migrate(atMs) {
			return false
		}
	case due:
		m.playDeadlines(atMs)
	default:
		m.nowMs = atMs
	}
	if m.allRecords && p.SweepMs != 0 && p.SweepMs <= wallMs {
		m.sweepEnded()
	}
	m.runQueued()
	m.changed = m.changed || p.Stored && p.Catalog != m.catalog.Version
	return true
}

// end notes the clock and the timers, if the input changed anything, and closes the quests.
func (m *Machine) end() *fault.Error {
	p := m.player
	if m.changed {
		p.Dirty, p.Stored = true, true
		p.Format, p.Catalog, p.ClockMs = record.Format, m.catalog.Version, m.nowMs
	}
	if m.changed || p.DueMs != 0 || p.AgainMs != 0 {
		m.setTimers()
	}
	m.closeQuests()
	return m.refusal
}

func (m *Machine) closeQuests() {
	for _, q := range m.opened {
		m.byIndex[q.def.Index] = nil
		q.noteIdle()
		if q.newToShadow {
			q.countShadowPlayer()
		}
		if !q.rec.Stored && !q.rec.Dirty {
			*q.rec = record.Quest{Tasks: q.rec.Tasks[:0]}
		}
	}
	m.opened, m.affected = m.opened[:0], m.affected[:0]
}

// setTimers works out the player's next deadline. Having seen only some quests it can only bring it forward.
func (m *Machine) setTimers() {
	p := m.player
	dueMs, againMs := def.Never, def.Never
	if m.allRecords {
		m.openBegun()
	} else {
		dueMs, againMs = fromRecordMs(p.DueMs), fromRecordMs(p.AgainMs)
	}
	for _, q := range m.opened {
		againMs = min(againMs, q.nextPollMs())
		if q.paused {
			dueMs = min(dueMs, q.pausedDue())
			continue
		}
		if !q.stalled {
			q.playedMs = m.nowMs // a rule whose time came and found its other parts unmet waits for those
		}
		if q.def.HasEffects {
			_, armedMs := q.deadlines()
			dueMs = min(dueMs, armedMs)
		}
		m.stalled = m.stalled || q.stalled
	}
	if p.AgainMs != 0 && againMs != def.Never {
		againMs = min(againMs, p.AgainMs) // only the timer itself puts it off
	}
	if toRecordMs(dueMs) != p.DueMs || toRecordMs(againMs) != p.AgainMs {
		p.DueMs, p.AgainMs, p.Dirty = toRecordMs(dueMs), toRecordMs(againMs), true
	}
}

// toRecordMs and unstored convert between the two spellings of "no time": 0 in a record, def.Never elsewhere.
func toRecordMs(ms int64) int64 {
	if ms == def.Never {
		return 0
	}
	return ms
}

func fromRecordMs(ms int64) int64 { return cmp.Or(ms, def.Never) }

func (m *Machine) calendarMs() int64 {
	if m.justBefore {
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
	if m.moveReason != "" {
		origin.Reason = m.moveReason
	}
	if m.explainer != nil {
		m.explainer.moved(origin, from, to)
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
	rec := m.record(d)
	*q = quest{m: m, def: d, rec: rec, loops: q.loops[:0], repaired: q.repaired[:0]}
	if len(m.facts.Modes) > 0 || rec.Shadow != 0 {
		q.enterMode(m.facts.Modes[d.ID])
	}
	q.align()
	return q
}

// align fits the record to the quest's tasks, and places the player.
func (q *quest) align() {
	d, rec := q.def, q.rec
	q.model, q.playedMs = models[d.Model.Index].model, always
	rec.Align(d.Tasks)
	for i := range rec.Tasks {
		// What is not stored must not outlast its input. Where tasks are dealt, one with no record was not.
		if t := &rec.Tasks[i]; !t.Persistent {
			*t = record.Task{ID: t.ID, Undealt: d.Pick > 0, Counters: t.Counters[:0]}
		}
	}
	q.checkEligible()
}

// openBegun opens the quests in which something has happened, and returns those that are not paused, in file order.
func (m *Machine) openBegun() []*quest {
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
