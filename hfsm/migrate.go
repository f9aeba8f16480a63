package hfsm

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// migrate moves a player from the catalog that they last ran with to the live one, as if they had been online at
// the publish: the old rules run up to the publish, and the new ones from there to atMs. It reports false if the
// caller has not supplied the old catalog.
func (m *Machine) migrate(atMs int64) bool {
	p, live := m.player, m.catalog
	old := live
	if p.Catalog != 0 && p.Catalog < live.Reconcile {
		old = m.facts.Old
		if old == nil || old.Version != p.Catalog {
			m.need.Old = true
			return false
		}
	}
	publishMs := max(min(live.ReconcileMs, m.wallMs), p.ClockMs)
	m.changed = true

	m.useCatalog(old)
	m.migratingTo = live
	if p.Format < record.Format {
		m.upgrade()
	}
	m.playDeadlines(publishMs)
	m.runQueued()
	m.unlockBeforeEdits(live)
	m.retire(live)

	m.migratingTo = nil
	m.changeCatalog(live)
	m.inheritEver()
	for _, q := range m.openStored() {
		q.inherit(old)
	}
	m.publishMs = publishMs
	for _, q := range m.openBegun() {
		q.reevaluate()
	}
	m.playDeadlines(max(atMs, publishMs))
	m.publishMs = 0
	m.startMetByValue(old.Version)
	return true
}

// changeCatalog closes the quests and switches catalogs. Emits and revisits that are still queued are kept if the
// next catalog has their attribute or quest.
func (m *Machine) changeCatalog(next *def.Catalog) {
	m.closeQuests()
	m.useCatalog(next)
	waiting, revisits := slices.Clone(m.queue[m.delivered:]), m.revisits
	m.queue, m.delivered, m.revisits = m.queue[:0], 0, nil
	for _, e := range waiting {
		if attr := next.Attr(e.attr.Name); attr != nil {
			m.queue = append(m.queue, emitted{attr: attr, delta: e.delta, timeMs: e.timeMs})
		}
	}
	for _, was := range revisits {
		if d := next.Quest(was.ID); d != nil {
			m.revisits = append(m.revisits, d)
		}
	}
}

// unlockBeforeEdits unlocks the quests whose `unlock` holds now, and may not once the publish has changed it, or
// once a rollback has brought back a quest that it removes.
func (m *Machine) unlockBeforeEdits(live *def.Catalog) {
	for _, d := range m.catalog.Quests {
		next := live.QuestOfField(d.Field)
		if d.Unlock != nil && (next == nil || next.EditedIn > m.catalog.Version) {
			m.open(d).unlock()
		}
	}
}

// inheritEver carries over the milestones that a quest reached in another epoch, so that restarting it does not lock
// those that need it.
func (m *Machine) inheritEver() {
	for _, d := range m.catalog.Quests {
		for _, epoch := range d.OtherEpochs {
			if other := m.player.Quest(d.FieldIn(epoch)); other.Shadow == 0 {
				m.inheritMilestone(d, other, everCompleted)
				m.inheritMilestone(d, other, everDone)
			}
		}
	}
}

func (m *Machine) inheritMilestone(d *def.Quest, other *record.Quest, which milestone) {
	if !which(other).Reached || which(m.record(d)).Before {
		return
	}
	rec := m.record(d)
	which(rec).Before, rec.Dirty = true, true
	for _, dependent := range d.Dependents {
		if dependent.Locks() && !m.record(dependent).Unlocked {
			m.revisits = append(m.revisits, dependent)
		}
	}
}

// inherit updates a record for the changes to its quest since the old catalog.
func (q *quest) inherit(old *def.Catalog) {
	was := old.QuestOfField(q.def.Field) // nil if the quest has come back
	q.forgetUnplayedPeriod()
	q.reopen(was)
	if was == nil || !q.rec.Begun() {
		return
	}
	for t := range q.tasks {
		if was.Task(t.def.ID) != nil {
			t.copySplitCounters(old.Version)
		} else if t.unfinished() && q.rec.Phase == record.Open {
			t.startFromTiers(old)
		}
	}
}

// forgetUnplayedPeriod follows the removal of a reset or a schedule. The period and the round are part of reward ids,
// which must not depend on whether the player once looked at the quest.
func (q *quest) forgetUnplayedPeriod() {
	rec := q.rec
	if rec.Played != 0 || rec.PlayedRound != 0 || rec.Begun() || wasRestarted(rec) {
		return
	}
	if q.def.Reset == def.NoReset && rec.Period != 0 {
		rec.Period = 0
		q.markDirty()
	}
	if !q.def.Recurs() && rec.Round != 0 {
		rec.Round, rec.RoundDay = 0, 0
		q.markDirty()
	}
}

// reopen reopens an ended window if a publish has moved its end into the future, and resumes the tasks that the
// end interrupted.
func (q *quest) reopen(was *def.Quest) {
	m, rec := q.m, q.rec
	oldUntil, oldClaims := always, always
	if was != nil {
		before := quest{m: m, def: was, rec: rec, calendar: m.calendarOf(was)}
		oldUntil, oldClaims = before.ends()
	}
	if q.def.Recurs() && rec.Begun() && (rec.Round == 0 || was != nil && !was.Recurs()) {
		q.adoptRound(oldUntil)
	}
	switch until, claims := q.ends(); {
	case rec.Phase != record.Open && until > max(oldUntil, m.nowMs):
		rec.Phase, rec.Summed, rec.Outside = record.Open, false, false
		q.markDirty()
	case rec.Phase == record.Over && claims > max(oldClaims, m.nowMs):
		rec.Phase = record.ClaimsOnly
		q.markDirty()
	}
	for t := range q.tasks {
		if t.undoInterrupt() {
			m.logMove(t.origin("window"), record.Expired.String(), t.rec.State.String())
			q.markDirty()
		}
		if t.rec.StoppedMs != 0 && !stoppedIn(rec.Phase, stateBeforeEnd(t.rec)) {
			t.rec.SinceMs += m.nowMs - t.rec.StoppedMs
			t.rec.StoppedMs = 0
			q.markDirty()
		}
		if rec.Phase == record.Open && (t.rec.ClaimedLate || t.rec.OpenedLate) {
			t.rec.ClaimedLate, t.rec.OpenedLate = false, false
			q.markDirty()
		}
	}
}

// copySplitCounters handles parts of a condition that shared one counter in the given catalog version, and have
// their own now. Each starts from a copy of the shared one.
func (t task) copySplitCounters(version int64) {
	for _, rule := range t.def.Rules {
		for _, c := range rule.Counting() {
			key := c.SharedIn(version)
			shared := slices.IndexFunc(t.rec.Counters, func(n record.Counter) bool { return n.Key == key })
			if shared >= 0 {
				t.takeOver(c, t.rec.Counters[shared])
			}
		}
	}
}

// startFromTiers starts a task that a publish added from the highest count among its tiers: the quest's other
// tasks that count the same thing to another target.
func (t task) startFromTiers(old *def.Catalog) {
	counts := t.tierCounts(old)
	if len(counts) == 0 {
		return
	}
	highest := slices.MaxFunc(counts, func(a, b record.Counter) int { return cmp.Compare(a.N, b.N) })
	own := t.rec.Count(t.goal().Key)
	if highest.N == own || highest.N < own && !t.goal().Kind.Falls() {
		return
	}
	if t.rec.State != record.Active {
		t.rec.State = record.Available
		t.fire(def.Accept, def.Accept.String(), nil)
	}
	t.takeOver(t.goal(), highest)
}

// tierCounts lists the counts of a task's tiers. That of a complete tier has stopped, and has missed any refund or
// loss since. So where a count can fall, it is left out as long as another tier still counts.
func (t task) tierCounts(old *def.Catalog) []record.Counter {
	var all, running []record.Counter
	for _, tier := range t.q.def.Tiers(t.def, old) {
		i := slices.IndexFunc(t.q.rec.Tasks, func(rec record.Task) bool { return rec.ID == tier.ID })
		if i < 0 {
			continue
		}
		rec := &t.q.rec.Tasks[i]
		n := rec.Counter(tier.Rules[def.Complete].When.Key)
		all = append(all, n)
		if rec.State == record.Active {
			running = append(running, n)
		}
	}
	if canFall := t.goal().Kind.Falls() || t.goal().ResetOn != nil; canFall && len(running) > 0 {
		return running
	}
	return all
}

func (t task) takeOver(c *def.Cond, n record.Counter) {
	n.Key = c.Key
	t.rec.SetCounter(n)
	t.persist()
}

// reevaluate applies what a publish added to a begun quest, such as a reset or an `after`, and fires the rules
// that now hold. Tasks with no progress are left alone unless some rule fires.
func (q *quest) reevaluate() {
	if q.stalled {
		return
	}
	if q.eligible {
		q.enterPeriod()
		q.model.prepare(q)
	}
	fires := false
	for t := range q.tasks {
		if t.rec.Persistent {
			t.startClock()
			fires = fires || slices.ContainsFunc(t.exitRules(), t.ready)
		}
	}
	if fires {
		q.resume()
	}
	q.finish()
	q.recountEnded()
}

// startMetByValue evaluates the quests that were edited since a catalog version, if a task with no progress now
// meets its goal by how things stand. Quests that reset are skipped: they pay nothing for a period in which the
// player did nothing. It also judges an edited `unlock`.
func (m *Machine) startMetByValue(version int64) {
	for _, d := range m.catalog.Quests {
		if d.EditedIn <= version {
			continue
		}
		if d.Unlock != nil && !m.record(d).Unlocked {
			m.revisits = append(m.revisits, d)
		}
		if len(d.Values) == 0 && !d.ReadsQuests || d.Reset != def.NoReset || d.Recurs() {
			continue
		}
		q := m.open(d)
		for t := range q.tasks {
			if !t.rec.Persistent && t.holds(t.goal()) {
				q.evaluate()
				break
			}
		}
	}
}
