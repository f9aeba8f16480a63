package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// importStandings brings in progress from another system. It puts every task in its state, without running
// actions, before any rule fires, so nothing that the other system paid is paid again. It never lowers progress,
// so it can be repeated.
func (m *Machine) importStandings(standings []call.Standing) ([]*quest, *fault.Error) {
	for i := range standings {
		if refusal := CheckStanding(m.catalog, m.facts.Modes, &standings[i]); refusal != nil {
			return nil, refusal
		}
	}
	var quests []*quest
	for _, s := range standings {
		q := m.open(m.catalog.Quest(s.Quest))
		if !slices.Contains(quests, q) {
			quests = append(quests, q)
			q.catchUp()
		}
	}
	m.moveReason = byImport
	for _, s := range standings {
		q := m.open(m.catalog.Quest(s.Quest))
		if q.stalled {
			m.refuseStale(q)
		}
		if !q.enterImported(s.Period) {
			continue
		}
		if s.Task != nil {
			q.task(q.def.Task(*s.Task).Index).importStanding(s)
		} else {
			q.importDone()
		}
	}
	if !m.acted {
		return quests, nil
	}
	for _, q := range quests {
		if q.rec.Begun() {
			q.noteProgress()
			q.model.prepare(q)
			q.finishPaid()
		}
	}
	for _, q := range quests {
		q.evaluate()
	}
	m.runQueued()
	return quests, nil
}

var importedStates = map[string]record.State{
	"": record.Active, "active": record.Active, "claimable": record.Claimable, "done": record.Done,
}

// CheckStanding refuses what the catalog has no place for, and what leaves open whether a reward was paid.
func CheckStanding(catalog *def.Catalog, modes def.Modes, s *call.Standing) *fault.Error {
	d := catalog.Quest(s.Quest)
	state, known := importedStates[s.State]
	_, badDate := def.ParseDay(s.Period)
	switch {
	case d == nil:
		return fault.New(fault.NotFound, "the catalog has no quest %d", s.Quest)
	case modes[d.ID].Name == def.Shadow:
		return fault.New(fault.WrongState, "quest %d is in shadow mode, whose progress is not kept", d.ID)
	case !known:
		return fault.New(fault.InvalidRequest,
			"state %.32q is not active, claimable (complete, not yet paid) or done (paid)", s.State)
	case s.Period != "" && badDate != nil:
		return fault.New(fault.InvalidRequest, "period %.32q is not a date such as 2027-03-01", s.Period)
	case s.Progress < 0 || s.Run < 0 || s.Part < 0:
		return fault.New(fault.InvalidRequest, "progress, run and part cannot be negative")
	case s.Task == nil && (state != record.Done || s.Progress != 0 || s.Run != 0):
		return fault.New(fault.InvalidRequest,
			"a row with no task stands for a whole quest, and can only say that its state is done")
	case s.Task == nil:
		return nil
	}
	t := d.Task(*s.Task)
	switch {
	case t == nil:
		return fault.New(fault.NotFound, "quest %d has no task %d", d.ID, *s.Task)
	case s.Run > 1 && (t.Rules[def.Loop] == nil || t.Times > 0 && s.Run > t.Times):
		return fault.New(fault.InvalidRequest, "task %d/%d has no run %d", d.ID, t.ID, s.Run)
	case state != record.Active || s.Progress == 0:
		return nil
	}
	c, refusal := goalCounter(d.ID, t, s.Part)
	if refusal == nil && s.Progress >= c.AtLeast && s.State == "" {
		return fault.New(fault.InvalidRequest,
			"progress %d reaches the target of task %d/%d; give its state: done if it was paid, claimable if not",
			s.Progress, d.ID, t.ID)
	}
	return refusal
}

// enterImported reports whether an imported row is for the quest's present period. If the player's own window has
// not opened, it opens on the row's date, or else today.
func (q *quest) enterImported(period string) bool {
	day, err := def.ParseDay(period)
	if err != nil {
		day = q.today()
	}
	if q.ownWindow() && q.rec.Opened == 0 {
		q.rec.Opened, q.m.acted = min(day, q.today()), true
		q.markDirty()
		q.checkEligible()
		return true // even if it has ended: the next input closes it
	}
	if q.ownWindow() && q.def.Reset == def.NoReset {
		return q.rec.Phase == record.Open && (period == "" || day >= q.rec.Opened)
	}
	q.enterPeriod()
	if q.def.Recurs() && !q.enterImportedRound(day, period != "") {
		return false
	}
	return q.def.Reset == def.NoReset || q.calendar.Period(q.def.Reset, day) == q.rec.Period
}

// enterImportedRound reports whether a row is for the latest occurrence or, before there is any, for the first.
func (q *quest) enterImportedRound(day def.Day, dated bool) bool {
	if s := q.schedule(); !s.Takes(q.rec.Round) {
		q.setRound(s.First())
		q.rec.Phase = record.Open
		return !dated || day >= q.today()
	}
	return !dated || day >= q.rec.RoundDay || q.def.Reset != def.NoReset
}

func (t task) importStanding(s call.Standing) {
	q, rec, state, loops := t.q, t.rec, importedStates[s.State], max(s.Run, 1)-1
	asFar := rec.State == record.Done || rec.State == record.Claimable && state != record.Done
	if rec.Loops > loops || rec.Loops == loops && asFar {
		return
	}
	// In a pool the imported tasks stay in the hand, and prepare fills the rest of it afterwards.
	from, fresh := rec.State, !rec.Persistent || rec.Undealt
	rec.Persistent, rec.Undealt = true, false
	if q.def.Model.Shared {
		q.model.prepare(q)
	}
	if rec.Loops < loops {
		rec.State, rec.Loops, rec.Counters, rec.WasDone, fresh = record.Available, loops, nil, true, true
	}
	if fresh || rec.State != state && (t.unfinished() || state != record.Active) {
		q.m.logMove(t.origin(byImport), from.String(), state.String())
		t.enter(state)
		q.m.acted = true
		q.markDirty()
	}
	c, refusal := goalCounter(q.def.ID, t.def, s.Part)
	if refusal == nil && t.rises(c, s.Progress) {
		t.setCounter(c, s.Progress)
	}
	if t.reached() {
		q.model.completed(t)
	}
}

// rises reports whether imported progress is to replace a count. A statistic goes on when its task is complete.
func (t task) rises(c *def.Cond, progress int64) bool {
	if readsStatistic(c) {
		return progress > max(t.q.m.remembered(c.Attr).N, 0)
	}
	return t.rec.State == record.Active && progress > max(t.rec.Count(c.Key), 0)
}

// importDone marks every task as paid, since the row does not say which were.
func (q *quest) importDone() {
	if q.rec.Done {
		return
	}
	q.model.prepare(q)
	for t := range q.tasks {
		if !t.rec.WasDone && t.rec.State != record.Done {
			t.move(record.Done, byImport)
		}
	}
	q.m.acted = true
}

// finishPaid finishes a quest whose tasks are done, without the rewards: the other system will have paid them.
func (q *quest) finishPaid() {
	paid, phase := q.rec.PaidFinish, q.rec.Phase
	q.rec.PaidFinish, q.rec.Phase = true, record.Open // one that has ended may still be required by others
	q.finish()
	q.rec.PaidFinish, q.rec.Phase = paid, phase
}
