package hfsm

func init() {
	addCondition(summing("sum", "The net sum of the deltas, so that a refund takes back. Below 0 it shows as 0.",
		func(delta int64) int64 { return delta }, "of"))
}
