// Package storetest runs tests on every kind of store. Its own tests hold them to package store's contract.
package storetest

import (
	"log/slog"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/testenv"
)

// Each runs test as a subtest on a fresh store of each kind.
func Each(t *testing.T, test func(t *testing.T, s store.Store)) {
	t.Helper()
	EachWith(t, Options{}, test)
}

// Options are what all stores can be opened with. Zero values mean the defaults.
type Options struct {
	Partitions int
	Limits     store.Limits
}

// EachWith is Each for stores with other than the default options.
func EachWith(t *testing.T, opts Options, test func(t *testing.T, s store.Store)) {
	t.Helper()
	run := func(t *testing.T, s store.Store, err error) {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			if err := s.Close(); err != nil {
				t.Error(err)
			}
		})
		test(t, s)
	}
	t.Run("file", func(t *testing.T) {
		options := filestore.Options{Dir: t.TempDir(), Partitions: opts.Partitions, Limits: opts.Limits}
		s, err := filestore.Open(t.Context(), options)
		run(t, s, err)
	})
	t.Run("redis", func(t *testing.T) {
		s, err := redisstore.Open(t.Context(), redisstore.Options{
			URL: testenv.Redis(t).URL, Partitions: opts.Partitions, Limits: opts.Limits, Log: slog.New(slog.DiscardHandler),
		})
		run(t, s, err)
	})
}
