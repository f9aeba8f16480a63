// Package capped adds amounts without wrapping around.
package capped

import "math"

// Add stops at the limits of int64.
func Add(a, b int64) int64 {
	switch sum := a + b; {
	case b > 0 && sum < a:
		return math.MaxInt64
	case b < 0 && sum > a:
		return math.MinInt64
	default:
		return sum
	}
}
