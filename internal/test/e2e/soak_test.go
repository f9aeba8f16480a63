//go:build soak

package e2e

const scale = 3 // times the events of the tests that stop a node under load
