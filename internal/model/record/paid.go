package record

import (
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Paid is what a task had run when its quest was reset with no second reward, or its state ceased to show it.
// Those rules fire again, but pay and send nothing.
type Paid struct {
	Task  uint32
	Runs  int64 // that had ended
	Rules int64 // of the run after those: bit n is def.RuleName n
}

// WasPaid reports whether a rule of a run is noted as having fired.
func (q *Quest) WasPaid(task uint32, run int64, rule def.RuleName) bool {
	for _, paid := range q.Paid {
		if paid.Task == task {
			return run <= paid.Runs || run == paid.Runs+1 && paid.Rules&(1<<rule) != 0
		}
	}
	return false
}

// NotePaid keeps the further of what is noted and what is given.
func (q *Quest) NotePaid(paid Paid) {
	switch i := slices.IndexFunc(q.Paid, func(p Paid) bool { return p.Task == paid.Task }); {
	case i < 0:
		q.Paid = append(q.Paid, paid)
	case q.Paid[i].Runs == paid.Runs:
		q.Paid[i].Rules |= paid.Rules
	case q.Paid[i].Runs < paid.Runs:
		q.Paid[i] = paid
	}
}

func (w *writer) paid(all []Paid) {
	w.put('[')
	for _, paid := range all {
		w.list(int64(paid.Task), paid.Runs, paid.Rules)
	}
	w.put(']')
}

func (q *Quest) decodePaid(s *scanner) {
	for more := s.first('[', ']'); more; more = s.next(']') {
		s.expect('[')
		paid := Paid{Task: uint32(s.upTo(math.MaxUint32))}
		s.expect(',')
		paid.Runs = s.int()
		s.expect(',')
		paid.Rules = s.int()
		s.expect(']')
		q.Paid = append(q.Paid, paid)
	}
}
