package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// countStatistics adds an event to the statistics that count it, by the same code that counts for a task.
func (m *Machine) countStatistics(attr *def.Attr, ev *event.Event) {
	if len(attr.Feeds) == 0 {
		return
	}
	for statistic := range attr.Feeding(ev) {
		if ev.TimeMs < statistic.DatedFromMs {
			continue // on time, it would have come before the statistic was declared
		}
		v, c := m.remembered(statistic), statistic.Statistic
		n := &m.scratch
		*n = record.Counter{N: v.N, Seen: v.Seen}
		conditions[c.Kind.Index].count(task{}, c, n, ev)
		if n.N != v.N {
			v.Seen = n.Seen
			m.setValue(statistic, n.N, ev.TimeMs)
			m.log.Counts++
			if w := m.explainer; w != nil && !slices.Contains(w.statistics, statistic) {
				w.statistics = append(w.statistics, statistic)
			}
		}
	}
}

// setStatistic puts a statistic where an operator or an import says, for every quest that reads it. It reports
// whether that changed it.
func (m *Machine) setStatistic(statistic *def.Attr, n int64) bool {
	m.catchUpReaders(statistic)
	v := m.remembered(statistic)
	if n == v.N {
		return false
	}
	if n < v.N {
		v.Seen = "" // or the values that it has lost could never count again
	}
	m.setValue(statistic, n, m.nowMs)
	m.revisits = append(m.revisits, statistic.Watchers...)
	m.acted = true
	return true
}
