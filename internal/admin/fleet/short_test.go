//go:build !(unix && soak)

package fleet_test

import "time"

const (
	players    = 12
	faultTurns = 1
	restFor    = 150 * time.Millisecond
)
