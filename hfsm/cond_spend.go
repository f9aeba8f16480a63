package hfsm

import (
	"math"
)

func init() {
	addCondition(summing("spend", "The size of the sum of negative deltas.", func(delta int64) int64 {
		return max(-max(delta, -math.MaxInt64), 0)
	}))
}
