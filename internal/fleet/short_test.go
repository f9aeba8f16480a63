//go:build unix && !soak

package fleet_test

const faultTurns = 1
