// Package e2e tests the questd binary as its users run it, on real stores.
package e2e
