//go:build !soak

package e2e

const scale = 1
