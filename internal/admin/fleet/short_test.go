//go:build !(unix && soak)

package fleet_test

const (
	players    = 24
	faultTurns = 1
)
