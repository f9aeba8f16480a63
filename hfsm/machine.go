package hfsm

import (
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

	// Once an input passes either limit, further runs of looping tasks are deferred to the timer.
	maxActions = 2_000
	maxMoves   = 40_000
	// maxLoggedMoves bounds one input's history, when years of timeouts and retries are played at once.
	// Runs that pay reach maxActions first, so they are all logged.
	maxLoggedMoves = 10_000
	// maxEmits bounds the events that one input may emit. Past it the input is refused.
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
	byIndex []*quest // the opened quests by def.Quest.Index; nil for the others
	spare   []*quest // allocated quests, for reuse; the first len(opened) are in use

	// Buffers that save allocations.
	found   []*def.Quest
	amounts []int64
	scratch record.Counter
}

// input is the part of a Machine that is cleared for each input.
type input struct {
	instant
	wallMs      int64        // the caller's clock
	publishMs   int64        // while migrating: a deadline that the publish moved into the past is played then
	migratingTo *def.Catalog // the live catalog, while migrate runs the old one
	allRecords  bool         // this input needs all of the player's records
	changed     bool
	refusal     *fault.Error // the input has failed, and the records must be discarded
	moveReason  string       // if set, history gives this as the reason for every change of state
	acted       bool         // an operator's action changed something
	arrivedMs   int64        // the time of the event that is the input
	tooLate     bool         // some quest would have counted the event but for its lateness

	opened      []*quest
	affected    []*quest // those whose deadlines may have changed, for playDeadlines
	queue       []emitted
	delivered   int          // how many events of the queue have been delivered
	inEmitted   bool         // the event being delivered came from an emit
	revisits    []*def.Quest // quests that have been unlocked, or that name one which has reached a milestone
	claimedOnce []*def.Task  // see claimForPlayer
	pushed      reading      // a remote value that came with the event

	actionsRun, moves, emits int
}

// instant is the time at which rules are running.
type instant struct {
	nowMs        int64 // on the player's clock
	justBefore   bool  // a period that ends at nowMs has not ended yet
	autoClaiming bool  // what is running was caused by autoClaim
	eventMs      int64 // the time of the event that is being counted; 0 if none is
}

// reading is an attribute's value, as an event gave it.
type reading struct {
	attr  *def.Attr
	value int64
}

// Start points the machine at a player, whose records it will change in place. It clears the effects.
func (m *Machine) Start(catalog *def.Catalog, player *record.Player, facts *effect.Facts) {
	m.player, m.facts, m.explainer = player, facts, nil
	m.log, m.need, m.stalled = effect.Log{Moves: m.log.Moves[:0], Steps: m.log.Steps[:0]}, effect.Need{}, false
	m.useCatalog(catalog)
}

// useCatalog sets the catalog. No quest may be open.
func (m *Machine) useCatalog(catalog *def.Catalog) {
	m.catalog = catalog
	if len(m.byIndex) < len(catalog.Quests) {
		m.byIndex = make([]*quest, len(catalog.Quests))
	}
}

// Effects returns what the inputs since Start did, and what they lacked. Both last until the next Start.
func (m *Machine) Effects() (*effect.Log, *effect.Need) { return &m.log, &m.need }

// Event applies an event, whose TimeMs must be set. After an error the records are half changed: discard them, and
// run again without this event.
func (m *Machine) Event(attr *def.Attr, ev *event.Event, wallMs int64) *fault.Error {
	if refusal := attr.CheckSent(); refusal != nil {
		return refusal
	}
	// The player's clock follows event times, but lags the server's by at most lateMs.
	// Otherwise old events could keep a long-ended period open.
	if m.begin(max(ev.TimeMs, wallMs-lateMs), wallMs, false) {
		m.arrivedMs = ev.TimeMs
		if attr.Source != "" && ev.HasValue && !m.late(ev) {
			m.pushed = reading{attr, ev.Value}
		}
		m.deliver(attr, ev, arrival{})
		m.runQueued()
	}
	return m.end()
}

// begin does all that must come before an input: it moves the player to the live catalog, and plays the deadlines
// up to atMs. It reports false if that needs records or a catalog that the caller has not supplied.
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

// end finishes an input: it updates the player's clock and timers, and closes the quests.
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

// calendarMs is the time by which days, periods and windows are looked up. See instant.justBefore.
func (m *Machine) calendarMs() int64 {
	if m.justBefore {
		return m.nowMs - 1
	}
	return m.nowMs
}

func (m *Machine) late(ev *event.Event) bool { return ev.TimeMs < m.calendarMs() }

// exhausted reports whether this input has done so much that looping tasks must be deferred.
func (m *Machine) exhausted() bool { return m.actionsRun >= maxActions || m.moves >= maxMoves }

func (m *Machine) logMove(origin effect.Origin, from, to string) {
	m.moves++
	if m.moves > maxLoggedMoves {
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

// refuseStale fails the input, because the quest needs a remote value that could not be fetched.
func (m *Machine) refuseStale(q *quest) {
	if q.shadow {
		return // a trial must not block the player's live quests
	}
	m.refusal = fault.New(fault.Unavailable, "quest %d needs a value from a data service that did not answer", q.def.ID)
}
