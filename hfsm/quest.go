package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/record"
)

// quest is one quest's record, opened for the length of one input.
type quest struct {
	m        *Machine
	def      *def.Quest
	rec      *record.Quest
	model    model
	calendar def.Calendar // in the zone that applies to this player

	inside    bool // of its audience, and past the start of its window
	locked    bool
	wasLocked bool // when the present event came; the event that unlocks a quest does not count in it
	stale     bool // it read a value whose data service did not answer
	stalled   bool // a deadline of it cannot be settled without such a value
	retired   bool // def is from the catalog that the player last ran with
	paused    bool // hidden, and nothing in it moves
	shadow    bool // hidden, and nothing in it is felt outside
	joins     bool // its record was not the shadow's before this input

	settledMs int64    // deadlines up to this time have been dealt with
	loops     []uint32 // the tasks that have looped since the last event was shown to it
}

func (q *quest) task(i int) task { return task{q: q, def: q.def.Tasks[i], rec: &q.rec.Tasks[i]} }

// tasks yields those in play, in file order.
func (q *quest) tasks(yield func(task) bool) {
	for i := range q.def.Tasks {
		if t := q.task(i); !t.rec.Out && !yield(t) {
			return
		}
	}
}

func (q *quest) change() { q.rec.Dirty, q.m.changed = true, true }

// running reports whether the quest's tasks move. If not, only claims can.
func (q *quest) running() bool { return q.inside && !q.locked && q.rec.Phase == record.Open }

func (q *quest) visible() bool {
	return !q.paused && !q.shadow && (q.inside || q.rec.Has(record.Claimable))
}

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
	return effect.Origin{TimeMs: q.m.nowMs, Quest: q.def.ID, Shadow: q.shadow, Epoch: q.def.Epoch, Period: q.period(), Reason: reason}
}

func (q *quest) noteLoop(t task) {
	if !q.looped(t) {
		q.loops = append(q.loops, t.def.ID)
	}
}

func (q *quest) looped(t task) bool { return slices.Contains(q.loops, t.def.ID) }

// place works out, from the profile and the time, how the player stands toward the quest.
func (q *quest) place() {
	m, d := q.m, q.def
	q.calendar = d.Calendar
	if d.Calendar.PlayerZone {
		if zone, ok := def.LoadZone(m.player.Profile.Get("zone").Text); ok {
			q.calendar.Zone = zone
		}
	}
	q.inside = q.admitted() && q.started()
}

func (q *quest) admitted() bool {
	a, p := q.def.Audience, q.m.player
	return q.model.admits(q) && (a == nil || a.Profile.MatchProfile(p.Profile) && a.Admits(p.ID, q.m.facts.Lists))
}

// unlock judges the prerequisites. Once met they stay met, whatever becomes of the quests they name.
func (q *quest) unlock() {
	d := q.def
	q.locked = false
	if len(d.Requires)+len(d.RequiresAny) == 0 || q.rec.Unlocked || q.rec.Begun() || q.paused {
		return
	}
	undone := func(required *def.Quest) bool { return !q.seesDone(required) }
	q.locked = slices.ContainsFunc(d.Requires, undone) ||
		len(d.RequiresAny) > 0 && !slices.ContainsFunc(d.RequiresAny, q.seesDone)
	if !q.locked {
		q.rec.Unlocked = true
		q.m.logMove(q.origin("unlock"), "locked", q.state())
		q.change()
	}
}

// touch settles the quest and starts it, if it has not started in this period.
func (q *quest) touch() {
	q.catchUp()
	q.place()
	q.unlock()
	if !q.inside || q.stalled || q.paused {
		return
	}
	q.enterPeriod()
	q.model.prepare(q)
	if q.running() {
		for t := range q.tasks {
			t.prime()
		}
	}
}

// judge is a touch with no event: it fires what the values, the time and the catalog now allow.
func (q *quest) judge() {
	q.touch()
	q.rest(nil)
}

// receive shows the quest an event, and fires what follows.
func (q *quest) receive(attr *def.Attr, ev *event.Event) {
	w := q.m.witness
	opened := !q.paused && q.openWindow(attr, ev)
	q.touch()
	q.loops = q.loops[:0]
	if q.stalled {
		q.m.refuseStale(q)
		return
	}
	if !q.inside || q.wasLocked || q.paused || !opened && q.tooLate(ev) {
		if w != nil {
			w.stopped(q, ev)
		}
		q.rest(nil)
		return
	}
	for t := range q.tasks {
		// As when a query starts the quest, an automatic accept comes before the event.
		// In the shadow nobody can ask, so the player is taken to accept and to claim all that can be.
		if t.rec.State == record.Available && (q.shadow || t.def.Rules[def.Accept].When.Kind.Drive == def.Always) {
			t.asked = q.shadow
			t.step()
			t.asked = false
		}
		if w != nil {
			w.silent[t.def] = t.rec.State
		}
		t.count(attr, ev)
	}
	q.rest(func(accepted task) {
		if ev.TimeMs >= accepted.rec.AcceptedMs {
			accepted.countFor(def.Complete, attr, ev)
		}
	})
	if w != nil {
		w.received(q, attr, ev)
	}
}

// rest fires rules until none can. Each task goes as far as it can before the next one moves.
// If accepted is set, it hears of each task that was waiting for this input to accept it.
func (q *quest) rest(accepted func(task)) {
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
			for t.step() || q.shadow && t.claimFor("claim") {
				moved = true
			}
		}
	}
	q.finish()
}

// tally counts the tasks done in this period, and those needed.
func (q *quest) tally() (done, need int) {
	for t := range q.tasks {
		need++
		if t.rec.Did {
			done++
		}
	}
	stated := q.def.Need
	if stated == 0 {
		stated = q.model.need()
	}
	if stated == 0 {
		return done, need
	}
	// Toward a stated number, what was done stays done even if a publish has removed the task.
	for _, removed := range q.rec.Tasks[len(q.def.Tasks):] {
		if removed.Did {
			done, need = done+1, need+1
		}
	}
	return done, min(stated, need)
}

func (q *quest) finish() {
	if q.rec.Done || q.rec.Phase == record.Over {
		return
	}
	if done, need := q.tally(); done < need || done == 0 {
		return
	}
	at := place{q: q, origin: q.origin("finish"), path: "finish", paid: q.rec.PaidFinish}
	q.m.logMove(at.origin, q.state(), "done")
	first := !q.rec.Ever
	q.rec.Done, q.rec.Ever = true, true
	q.change()
	at.run(q.def.Finish)
	if q.shadow {
		q.report(def.ShadowFinished, "", 1)
	}
	if first && !q.retired {
		q.m.unlocks = append(q.m.unlocks, q.def.Dependents...)
	}
}

// value reads an attribute. A remote one is unknown until the engine has fetched it, or if it could not.
func (q *quest) value(attr *def.Attr) (n int64, known bool) {
	m := q.m
	if attr.Source == "" {
		return m.remembered(attr).N, true
	}
	if m.pushed.attr == attr {
		return m.pushed.value, true
	}
	remote := effect.Remote{Attr: attr}
	if m.facts.PerQuest {
		remote.Quest = q.def.ID
	}
	reading, fetched := m.facts.Values[remote]
	if !fetched && !slices.Contains(m.need.Values, remote) {
		m.need.Values = append(m.need.Values, remote)
	}
	q.stale = q.stale || !reading.OK
	return reading.N, reading.OK
}

// unsure reports whether `ready` says no only for lack of a remote value.
func (t task) unsure(name def.RuleName) bool {
	if !t.may(name) || t.ready(name) {
		return false
	}
	return t.def.Rules[name].When.Can(func(leaf *def.Cond) bool {
		if leaf.Kind.Drive == def.ByValue {
			if _, known := t.q.value(leaf.Attr); !known {
				return true
			}
		}
		return t.holds(leaf)
	})
}
