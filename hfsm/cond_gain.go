package hfsm

func init() {
	addCondition(summing("gain", "The sum of positive deltas.", func(delta int64) int64 { return max(delta, 0) },
		"of", "max_per_day", "max_per_week", "reset_on"))
}
