package capped

import (
	"math"
	"testing"
)

func TestAddStopsAtBothLimits(t *testing.T) {
	for _, c := range [][3]int64{
		{2, -3, -1},
		{math.MaxInt64 - 1, 2, math.MaxInt64},
		{math.MinInt64 + 1, -2, math.MinInt64},
		{math.MaxInt64, math.MinInt64, -1},
	} {
		if got := Add(c[0], c[1]); got != c[2] {
			t.Errorf("%d + %d is %d, not %d", c[0], c[1], got, c[2])
		}
	}
}
