package record

import (
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Paid is what a task had run when its quest was reset with no second reward, or its state ceased to show it.
// Those rules fire again, but pay and send nothing.
type Paid struct {
	Task       uint32
	Runs       int64 // that had ended
	Rules      int64 // of the run after those: bit n is def.RuleName n
	OnlyFailed bool  // there were such runs, and none of them earned the reward
}

// RewardRules has the bits of the rules whose actions make up a task's reward.
const RewardRules = 1<<def.Complete | 1<<def.Claim

// Fired reports whether a rule of a run is noted as having fired.
func (p Paid) Fired(run int64, rule def.RuleName) bool {
	if run <= p.Runs {
		return !p.OnlyFailed || RewardRules&(1<<rule) == 0
	}
	return run == p.Runs+1 && p.Rules&(1<<rule) != 0
}

// Rewarded reports whether a rule is part of the reward, and is noted as having fired in some run.
func (p Paid) Rewarded(rule def.RuleName) bool {
	return RewardRules&(1<<rule) != 0 && (p.Fired(p.Runs+1, rule) || p.Runs > 0 && p.Fired(p.Runs, rule))
}

// PaidFor returns what is noted of a task, which may be nothing.
func (q *Quest) PaidFor(task uint32) Paid {
	for _, paid := range q.Paid {
		if paid.Task == task {
			return paid
		}
	}
	return Paid{Task: task}
}

// NotePaid keeps the further of what is noted and what is given, and every reward that either has.
func (q *Quest) NotePaid(paid Paid) {
	i := slices.IndexFunc(q.Paid, func(p Paid) bool { return p.Task == paid.Task })
	if i < 0 {
		q.Paid = append(q.Paid, paid)
		return
	}
	further, other := q.Paid[i], paid
	if other.Runs > further.Runs {
		further, other = other, further
	}
	if other.Runs == further.Runs {
		further.Rules |= other.Rules
	} else if further.OnlyFailed {
		further.Rules |= other.Rules & RewardRules
	}
	further.OnlyFailed = further.OnlyFailed && (other.OnlyFailed || other.Runs == 0)
	q.Paid[i] = further
}

func (w *writer) paid(all []Paid) {
	w.put('[')
	for _, paid := range all {
		if paid.OnlyFailed {
			w.list(int64(paid.Task), paid.Runs, paid.Rules, 1)
		} else {
			w.list(int64(paid.Task), paid.Runs, paid.Rules)
		}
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
		paid.OnlyFailed = s.take(',') && s.flag()
		s.expect(']')
		q.Paid = append(q.Paid, paid)
	}
}
