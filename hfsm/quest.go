package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// quest is one quest's record, opened for the length of one input.
type quest struct {
	m        *Machine
	def      *def.Quest
	rec      *record.Quest
	model    model
	scorer   scorer
	calendar def.Calendar // in the zone that applies to this player

	eligible    bool // the player is in its audience, and its window has started
	locked      bool
	wasLocked   bool // by the present event's time; the event that unlocks a quest does not count in it
	stale       bool // it read a remote value that could not be fetched
	stalled     bool // one of its deadlines needs such a value, so nothing in it may move
	caughtUp    bool // its overdue deadlines have been played, or are being played
	loggedLate  bool // history shows that the event came too late for it
	paused      bool // hidden, and nothing in it moves
	shadow      bool // in shadow mode: hidden, and its actions have no effect outside it
	newToShadow bool // this input is the player's first in this round of shadow mode

	playedMs      int64    // deadlines up to this time have been dealt with
	loops         []uint32 // the ids of the tasks that have looped since its last event
	repaired      []repairedStreak
	enablingEmits []int // indexes into m.queue; see noteEnablingEmits
	changeMs      int64 // when something that it waits for changed, if this input changed it

	current *quest  // if rec is an archived period, the quest in its present period
	replay  *replay // set during replayEnd
}

func (q *quest) task(i int) task { return task{q: q, def: q.def.Tasks[i], rec: &q.rec.Tasks[i]} }

// tasks yields the tasks that the player has, in catalog order. It skips those that a pool has not dealt and, in a
// replay, those added after the period ended.
func (q *quest) tasks(yield func(task) bool) {
	for i := range q.def.Tasks {
		t := q.task(i)
		addedSince := q.replay != nil && t.def.AddedMs >= q.replay.untilMs
		if !t.rec.Undealt && !addedSince && !yield(t) {
			return
		}
	}
}

func (q *quest) markDirty() { q.rec.Dirty, q.m.changed = true, true }

// progressMs is the time to record for the present step: when it would have happened, had every event come on
// time.
func (q *quest) progressMs() int64 {
	m := q.m
	if m.eventMs == 0 {
		return m.calendarMs()
	}
	atMs := max(m.eventMs, q.rec.LastMs)
	for _, attr := range q.def.Values {
		if attr.Remember {
			atMs = max(atMs, m.remembered(attr).ChangedMs)
		}
	}
	return min(atMs, m.calendarMs())
}

// running reports whether the quest's tasks move. If not, only claims can.
func (q *quest) running() bool { return q.eligible && !q.locked && q.rec.Phase == record.Open }

func (q *quest) state() string {
	switch {
	case q.rec.Done:
		return "done"
	case q.rec.Phase != record.Open:
		return "expired"
	case q.locked:
		return "locked"
	default:
		return "active"
	}
}

func (q *quest) origin(reason string) effect.Origin {
	return effect.Origin{
		TimeMs: q.m.nowMs, Quest: q.def.ID, Shadow: q.shadow, Epoch: q.def.Epoch, Period: q.period(), Reason: reason,
	}
}

func (q *quest) noteLoop(t task) {
	if !q.looped(t) {
		q.loops = append(q.loops, t.def.ID)
	}
}

func (q *quest) looped(t task) bool { return slices.Contains(q.loops, t.def.ID) }

// checkEligible sets calendar and eligible from the player's profile and the time.
func (q *quest) checkEligible() {
	q.calendar = q.m.calendarOf(q.def)
	q.eligible = q.admitted() && q.started()
}

// calendarOf is a quest's calendar, in the zone that applies to the player.
func (m *Machine) calendarOf(d *def.Quest) def.Calendar {
	calendar := d.Calendar
	if calendar.PlayerZone {
		if zone, ok := def.LoadZone(m.player.Profile.Get(def.ZoneField).Text); ok {
			calendar.Zone = zone
		}
	}
	return calendar
}

func (q *quest) admitted() bool {
	a, p := q.def.Audience, q.m.player
	return q.scorer.admits(q) && (a == nil || q.m.admittedByOperator(q.def) ||
		a.Profile.MatchProfile(p.Profile) && a.Admits(p.ID, q.m.facts.Lists))
}

// advanceToNow plays the quest's overdue deadlines, enters the present period and puts new tasks in their opening
// states.
func (q *quest) advanceToNow() {
	q.catchUp()
	q.checkEligible()
	q.unlock()
	if !q.eligible || q.stalled || q.paused {
		return
	}
	q.enterPeriod()
	q.model.prepare(q)
	if q.running() {
		for t := range q.tasks {
			t.start()
		}
	}
}

// evaluate fires the rules that need no event: those that values, the time and the catalog now allow.
func (q *quest) evaluate() {
	q.advanceToNow()
	if q.def.Model.Shared {
		q.recountEnded()
	}
	q.fireRules(nil)
}

// receive counts an event in the period that its time belongs to, and fires the rules that follow.
func (q *quest) receive(attr *def.Attr, ev *event.Event) {
	if q.countFast(attr, ev) {
		return
	}
	q.advanceToNow()
	switch {
	case q.stalled || q.eligible && q.locked && q.stale: // without the value, nobody can tell whether the event counts
		q.m.refuseStale(q)
	case !q.eligible || q.wasLocked || q.paused:
		if w := q.m.explainer; w != nil {
			w.stopped(q)
		}
		q.fireRules(nil)
	case q.isPast(ev):
		q.receiveLate(attr, ev)
		q.countInHeld(attr, ev)
		q.fireRules(nil)
	default:
		q.countEvent(attr, ev)
	}
}

// countEvent counts an event in the period that q.rec holds, and fires the rules that follow.
func (q *quest) countEvent(attr *def.Attr, ev *event.Event) {
	w := q.m.explainer
	q.loops, q.m.eventMs = q.loops[:0], ev.TimeMs
	for t := range q.tasks {
		// As when a query starts the quest, an automatic accept comes before the event.
		// In shadow mode the player cannot see the quest, so it accepts and claims for them.
		if t.rec.State == record.Available && (q.shadow || t.def.Rules[def.Accept].When.Kind.Drive == def.Always) {
			t.asked = q.shadow
			t.step()
			t.asked = false
		}
		if w != nil {
			w.unexplained[t.def] = t.rec.State
		}
		t.count(attr, ev)
	}
	q.fireRules(func(accepted task) {
		if ev.TimeMs >= accepted.rec.FromMs {
			accepted.countFor(def.Complete, attr, ev)
		}
	})
	q.noteValueProgress(attr)
	q.m.eventMs = 0
	if w != nil {
		w.received(q, attr, ev)
	}
}

// fireRules fires rules until none is ready, and then finishes the quest if it can. Each task goes as far as it
// can before the next one moves. If accepted is not nil, it is called for each task that was available at the
// start and is accepted in the first pass, so that the event that accepts a task can also count toward it.
func (q *quest) fireRules(accepted func(task)) {
	if q.stalled || q.paused {
		return
	}
	var waiting []int
	if accepted != nil {
		for t := range q.tasks {
			if t.rec.State == record.Available {
				waiting = append(waiting, t.def.Index)
			}
		}
	}
	for moved := true; moved; waiting = nil {
		moved = false
		for t := range q.tasks {
			if t.rec.State == record.Available && slices.Contains(waiting, t.def.Index) && t.step() {
				accepted(t)
				moved = true
			}
			for t.step() || q.shadow && t.claimForPlayer("claim") {
				moved = true
			}
		}
	}
	q.finish()
	q.noteShown()
}

// tally counts the tasks done in this period, and those needed.
func (q *quest) tally() (done, need int) { return q.tallyOf(wasDone) }

func wasDone(rec *record.Task) bool { return rec.WasDone }

// wasClaimable reports whether a task has been claimable in this period, whatever has become of it.
func wasClaimable(rec *record.Task) bool {
	return rec.WasDone || stateBeforeEnd(rec) == record.Claimable
}

// hasEnough reports whether as many tasks as the quest needs have come so far.
func (q *quest) hasEnough(counts func(*record.Task) bool) bool {
	done, need := q.tallyOf(counts)
	return done >= need && done > 0
}

func (q *quest) tallyOf(counts func(*record.Task) bool) (done, need int) {
	for t := range q.tasks {
		need++
		if counts(t.rec) {
			done++
		}
	}
	stated := q.def.Need
	if stated == 0 && q.def.Model.OneWinner {
		stated = 1
	}
	if stated == 0 {
		return done, need
	}
	// With an explicit `need`, a task that was done still counts after a publish has removed it.
	for _, removed := range q.rec.Tasks[len(q.def.Tasks):] {
		if removed.WasDone {
			done, need = done+1, need+1
		}
	}
	return done, min(stated, need)
}

// finish marks the quest done and runs its `finish` actions, if enough of its tasks are done.
func (q *quest) finish() {
	if q.rec.Done || q.rec.Phase == record.Over {
		return
	}
	if !q.rec.Completed && q.hasEnough(wasClaimable) {
		q.rec.Completed = true
		q.markDirty()
		q.noteStep(effect.Completed, 0)
		q.reach(everCompleted)
	}
	if !q.hasEnough(wasDone) {
		return
	}
	at := actionSite{q: q, origin: q.origin("finish"), path: "finish", alreadyPaid: q.rec.PaidFinish}
	q.m.logMove(at.origin, q.state(), "done")
	q.noteStep(effect.Done, 0)
	q.rec.Done = true
	q.markDirty()
	q.reach(everDone)
	at.run(q.def.Finish)
	if q.shadow {
		q.addShadowFigure(def.ShadowFinished, "", 1)
	}
}
