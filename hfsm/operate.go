package hfsm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// The reasons that history shows for every move that an operator's action or an import brings about.
const (
	byOperator = "operator"
	byImport   = "import"
)

// operate performs an operator's action. If that is part of a bulk job, the job's number is stored with the
// changes, so that it cannot apply twice.
func (m *Machine) operate(req *call.Request) (result *explain.ActionResult, refusal *fault.Error) {
	if m.explainer == nil {
		m.Watch()
	}
	result = &explain.ActionResult{Player: m.player.ID, DryRun: req.DryRun, Unknown: !m.player.Stored}
	var quests []*quest
	switch job := req.Job; {
	case job != nil && (m.player.Jobs.Has(job.Number) || job.CountOnly):
		result.Unknown = false
		m.meetJobAgain(job, result)
	case req.Reissue != nil:
		m.reissue(req.Reissue)
	case req.Operation == nil:
		quests, refusal = m.importStandings(req.Standings)
	default:
		quests, refusal = m.applyOperation(req.Operation, result)
	}
	if refusal != nil {
		return nil, refusal
	}
	result.Changed = m.acted
	result.Quests, result.Effects = m.describe(quests), m.Witnessed()
	if m.acted && req.Job != nil {
		m.markJob(req.Job, result)
	}
	return result, nil
}

// CheckOperation refuses an action on a quest that could apply to no player.
func CheckOperation(catalog *def.Catalog, op *call.Operation) (refusal *fault.Error) {
	switch d := catalog.Quest(*op.Quest); {
	case d == nil:
		refusal = fault.New(fault.NotFound, "the catalog has no quest %d", *op.Quest)
	case op.Task != nil && d.Task(*op.Task) == nil:
		refusal = fault.New(fault.NotFound, "quest %d has no task %d", d.ID, *op.Task)
	case op.Period != "" && d.Reset == def.NoReset && d.Window == nil:
		refusal = fault.New(fault.InvalidRequest, "quest %d has no reset or window, and so no period to name", d.ID)
	case op.Action == call.GrantReward && d.Hold > 0:
		refusal = fault.New(fault.InvalidRequest,
			"quest %d holds its tasks into later periods, where they would pay again; complete it instead", d.ID)
	case op.Action == call.SetProgress:
		_, refusal = goalCounter(d.ID, d.Task(*op.Task), op.Part)
	}
	return refusal
}

func (m *Machine) applyOperation(op *call.Operation, result *explain.ActionResult) ([]*quest, *fault.Error) {
	if refusal := CheckOperation(m.catalog, op); refusal != nil {
		return nil, refusal
	}
	d := m.catalog.Quest(*op.Quest)
	// A reset must not first pay what it is about to take away, so it only plays overdue deadlines.
	q := m.open(d)
	if op.Action == call.Reset {
		q.catchUp()
		q.unlock()
	} else {
		q.evaluate()
	}
	m.runQueued()
	if q.stalled {
		m.refuseStale(q)
		return nil, m.refusal
	}

	m.moveReason = byOperator
	var refusal *fault.Error
	switch {
	case m.facts.Modes[d.ID].Name == def.Shadow:
		refusal = q.notOpenError()
	case op.Action == call.Reset:
		refusal = q.restart(*op.RewardsAgain)
	case q.paused:
		refusal = q.notOpenError()
	case op.Action == call.Admit:
		refusal = q.admit()
	case op.Action == call.Unlock:
		q.unlockForPlayer()
	default:
		q, refusal = q.operateInPeriod(op, result)
	}
	if op.Action != call.Reset {
		m.runQueued()
	}
	return []*quest{q}, refusal
}

// operateInPeriod does an action that may name a period, and returns the quest in that period.
func (q *quest) operateInPeriod(op *call.Operation, result *explain.ActionResult) (in *quest, refusal *fault.Error) {
	rewards := op.Action == call.GrantReward
	if !q.started() || !rewards && (!q.eligible || q.locked || q.rec.Phase == record.Over && op.Period == "") {
		return q, q.notOpenError()
	}
	if !q.eligible {
		q.enterPeriod()
	}
	in, refusal = q.periodNamed(op.Period)
	if refusal != nil {
		return q, refusal
	}
	ended := op.Period != "" && in.rec.Phase != record.Open
	switch {
	case rewards:
		refusal = in.grantReward(op.Task)
	case ended:
		refusal = in.advanceAtItsEnd(op, result)
	default:
		refusal = in.advance(op, result)
	}
	if ended && q.m.acted {
		q.noteMadeGood(op.Period)
	}
	return in, refusal
}

// advance sets progress, or completes.
func (q *quest) advance(op *call.Operation, result *explain.ActionResult) (refusal *fault.Error) {
	if op.Task == nil {
		q.completeAll(op.Claim)
	} else {
		refusal = q.task(q.def.Task(*op.Task).Index).advance(op, result)
	}
	if q.m.acted {
		q.resume()
	}
	return refusal
}

func (t task) advance(op *call.Operation, result *explain.ActionResult) *fault.Error {
	switch {
	case t.rec.Undealt:
		return t.undealtError()
	case t.lostRace():
		return t.q.raceWonError()
	case t.movedOn():
		return fault.New(fault.WrongState, "task %d/%d was held, and has ended in the present period", t.q.def.ID, t.def.ID)
	case op.Action == call.SetProgress && t.openedAfterEnd():
		return fault.New(fault.WrongState,
			"task %d/%d opened only when its period ended, so it counts nothing; complete it instead", t.q.def.ID, t.def.ID)
	case op.Action == call.SetProgress:
		result.Warnings = t.q.sharedWarnings(op)
		return t.setProgress(op.Part, *op.Progress)
	default:
		t.force(op.Claim)
		return nil
	}
}

// lostRace reports whether only one of the quest's tasks may pay, and another has come so far.
func (t task) lostRace() bool {
	won := func(rec record.Task) bool { return wasClaimable(&rec) }
	return t.q.def.Model.OneWinner && !won(*t.rec) && slices.ContainsFunc(t.q.rec.Tasks, won)
}

func (q *quest) raceWonError() *fault.Error {
	return fault.New(fault.WrongState, "another task has won the race of quest %d", q.def.ID)
}

func (t task) undealtError() *fault.Error {
	return fault.New(fault.WrongState, "task %d/%d was not dealt to this player", t.q.def.ID, t.def.ID)
}

func (q *quest) notOpenError() *fault.Error {
	return fault.New(fault.WrongState, "quest %d is not open to this player. %s", q.def.ID, q.why().Text)
}

// goalCounter picks one of the counters of a task's goal or, after those, a statistic that it reads.
// Parts count from 1, and 0 asks for the only one.
func goalCounter(quest uint32, t *def.Task, part int) (*def.Cond, *fault.Error) {
	counters := slices.Clip(t.Rules[def.Complete].Counters)
	t.Rules[def.Complete].When.Walk(func(c *def.Cond) {
		if readsStatistic(c) {
			counters = append(counters, c)
		}
	})
	switch {
	case len(counters) == 0:
		return nil, fault.New(fault.InvalidRequest,
			"task %d/%d counts no events, so it has no progress to set; send the value, or complete it", quest, t.ID)
	case part > len(counters) || part == 0 && len(counters) > 1:
		parts := make([]string, len(counters))
		for i, c := range counters {
			parts[i] = fmt.Sprintf("%d (%s)", i+1, c)
		}
		return nil, fault.New(fault.InvalidRequest, "task %d/%d needs a part: %s", quest, t.ID, strings.Join(parts, ", "))
	}
	return counters[max(part-1, 0)], nil
}

func readsStatistic(c *def.Cond) bool { return c.Kind.Drive == def.ByValue && c.Attr.Statistic != nil }

func (t task) setProgress(part int, progress int64) *fault.Error {
	c, refusal := goalCounter(t.q.def.ID, t.def, part)
	switch {
	case refusal != nil:
		return refusal
	case t.q.rec.Phase != record.Open:
		return t.q.notOpenError()
	case t.rec.State == record.Available:
		t.acceptForPlayer()
	case t.rec.State != record.Active:
		return t.wrongState("given progress")
	}
	if t.setCounter(c, progress) {
		t.q.m.logMove(t.origin(byOperator), "active", "active")
		t.q.noteProgress()
	}
	return nil
}

// setCounter sets a counter, and reports whether that changed it. A rise is added to a team's sum, but a fall is
// not taken from it.
func (t task) setCounter(c *def.Cond, progress int64) bool {
	if readsStatistic(c) {
		return t.q.m.setStatistic(c.Attr, progress)
	}
	before := t.rec.Counter(c.Key)
	n := before
	n.N = progress
	if n.N < before.N {
		n.Seen = "" // or the values that it has lost could never count again
	}
	if c.Kind.ByDay && progress > 0 {
		n.Day = max(n.Day, t.q.today()-1) // a streak is alive, and today can still count
	}
	if n.Equal(&before) {
		return false
	}
	if c.Kind.ByDay && n.Day != 0 {
		n.Days, n.Broken = record.AllDays, nil // nothing says which days the number stands for
	}
	t.rec.SetCounter(n)
	t.persist()
	t.q.m.acted = true
	if n.N > before.N {
		t.q.scorer.counted(t, n.N-before.N)
	}
	return true
}

func (t task) acceptForPlayer() {
	t.fire(def.Accept, def.Accept.String(), nil)
	t.q.m.acted = true
}

// force completes a task whatever its conditions say, also one that timed out or was abandoned.
func (t task) force(claim bool) {
	if t.rec.State <= record.Available {
		t.acceptForPlayer()
	}
	if !t.reached() {
		t.fire(def.Complete, def.Complete.String(), nil)
		t.q.m.acted = true
	}
	if claim && t.claimForPlayer(def.Claim.String()) {
		t.q.m.acted = true
	}
}

// completeAll forces as many tasks as the quest needs, in catalog order, counting those that are there already.
func (q *quest) completeAll(claim bool) {
	done, need := q.tally()
	for t := range q.tasks {
		if !t.rec.WasDone && t.rec.State == record.Claimable {
			done++
			t.force(claim)
		}
	}
	for t := range q.tasks {
		if done < need && !q.rec.Done && !t.rec.WasDone && !t.reached() {
			done++
			t.force(claim)
		}
	}
}

// reissue sends an earlier grant again, exactly as it was. It is not a new reward, so it is not among the log's
// grants.
func (m *Machine) reissue(g *call.OldGrant) {
	origin := effect.Origin{TimeMs: m.nowMs, Quest: g.Quest, Task: g.Task, Run: g.Run, Reason: byOperator}
	m.log.Reissued = append(m.log.Reissued, effect.Reissue{ID: g.ID, JSON: g.JSON})
	m.logMove(origin, "granted", "reissued")
	origin.Reason = g.Reason
	m.explainer.paid(origin, explain.Payout{ID: g.ID, Item: g.Item, Amount: g.Amount, Box: g.Box})
	m.changed, m.acted = true, true
}
