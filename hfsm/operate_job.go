package hfsm

import (
	"maps"
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/record"
)

// markJob stores, with a job's changes, that it has been applied and what it paid.
func (m *Machine) markJob(job *call.JobMark, result *explain.ActionResult) {
	applied := record.AppliedJob{Number: job.Number, Turn: job.Turn, Unknown: result.Unknown}
	paid := result.Paid()
	for _, item := range slices.Sorted(maps.Keys(paid)) {
		applied.Paid = append(applied.Paid, record.Amount{Item: item, N: paid[item]})
	}
	m.player.Jobs.Put(applied, job.Floor)
}

// meetJobAgain changes no quest. If the job's totals lack what it did here, it reports that, and moves the mark to
// the turn that will now count it.
func (m *Machine) meetJobAgain(job *call.JobMark, result *explain.ActionResult) {
	applied := m.player.Jobs.Find(job.Number)
	result.Repeat = applied != nil || !job.CountOnly
	if applied == nil || applied.Turn != job.Turn && !slices.Contains(job.Lost, applied.Turn) {
		return
	}
	result.Uncounted, result.Unknown, result.PaidBefore = true, applied.Unknown, map[string]int64{}
	for _, paid := range applied.Paid {
		result.PaidBefore[paid.Item] = paid.N
	}
	if moved := *applied; moved.Turn != job.Turn {
		moved.Turn = job.Turn
		m.player.Jobs.Put(moved, job.Floor)
		m.changed = true
	}
}
