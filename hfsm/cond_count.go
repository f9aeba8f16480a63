package hfsm

func init() {
	addCondition(summing("count", "The number of events.", func(int64) int64 { return 1 },
		"max_per_day", "max_per_week", "reset_on"))
}
