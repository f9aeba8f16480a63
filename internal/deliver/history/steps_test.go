//go:build !soak

package history_test

// killSteps are where the real MySQL is killed: with rows uncommitted, and committed but not acknowledged.
var killSteps = []string{"INSERT INTO questd_quest_states", "COMMIT"}
