//go:build soak

package history_test

var killSteps = writeSteps
