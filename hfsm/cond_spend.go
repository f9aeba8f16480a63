package hfsm

import "math"

func init() {
	spent := func(delta int64) int64 { return max(-max(delta, -math.MaxInt64), 0) }
	addCondition(summing("spend", "The size of the sum of negative deltas.", spent,
		"of", "max_per_day", "max_per_week", "reset_on"))
}
