//go:build soak

package engine_test

import "testing"

func TestManyLiveCopies(t *testing.T) { playLiveCopies(t, 6, 300) }
