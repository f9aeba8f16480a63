package ops

import (
	"fmt"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
)

// keptOfAKind is how many players a job names: of those refused, those failed, and a dry run's known and unknown.
const keptOfAKind = 20

// count adds one player, and names the result.
func (t *JobTally) count(player string, result *explain.ActionResult, err error) string {
	one, name := JobTally{Unchanged: 1}, "unchanged"
	switch refusal := fault.From(err); {
	case refusal != nil:
		one, name = JobTally{Refused: 1}, "refused"
		if refusal.Code.Retry() {
			one, name = JobTally{Failed: 1}, "failed"
		}
		one.Failures = []JobFailure{{player, refusal.Code, fmt.Sprintf("%.300s", refusal.Detail)}}
	case result.Uncounted:
		one, name = JobTally{Changed: 1, Paid: result.PaidBefore}, "changed"
	case result.Repeat:
		one, name = JobTally{Repeated: 1}, "repeated"
	case result.Changed:
		one, name = JobTally{Changed: 1, Paid: result.Paid(), Dropped: result.Dropped}, "changed"
	}
	if result != nil && result.Unknown {
		one.Unknown = 1
	}
	if result != nil && result.DryRun && one.Changed+one.Unknown > 0 {
		one.Examples = []JobExample{{player, result.Unknown, one.Paid}}
	}
	t.add(&one)
	return name
}

func (t *JobTally) add(more *JobTally) {
	t.Changed, t.Unchanged, t.Repeated = t.Changed+more.Changed, t.Unchanged+more.Unchanged, t.Repeated+more.Repeated
	t.Refused, t.Failed, t.Unknown = t.Refused+more.Refused, t.Failed+more.Failed, t.Unknown+more.Unknown
	t.Paid, t.Dropped = addAmounts(t.Paid, more.Paid), addAmounts(t.Dropped, more.Dropped)
	t.Failures = keepFirst(t.Failures, more.Failures, func(f JobFailure) bool { return f.Code.Retry() })
	t.Examples = keepFirst(t.Examples, more.Examples, func(e JobExample) bool { return e.Unknown })
}

func addAmounts(sums, more map[string]int64) map[string]int64 {
	for item, amount := range more {
		if sums == nil {
			sums = map[string]int64{}
		}
		sums[item] = capped.Add(sums[item], amount)
	}
	return sums
}

// keepFirst appends to kept, up to keptOfAKind of each kind.
func keepFirst[T any](kept, more []T, kindOf func(T) bool) []T {
	for _, one := range more {
		alike := 0
		for _, other := range kept {
			if kindOf(other) == kindOf(one) {
				alike++
			}
		}
		if alike < keptOfAKind {
			kept = append(kept, one)
		}
	}
	return kept
}
