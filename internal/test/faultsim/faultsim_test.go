package faultsim

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 4, "how many seeds to run")
	replays   = flag.Uint64("replays", 1, "how many seeds to run twice")
	showTrace = flag.Bool("steps", false, "print every step of a run that fails")
)

const partitions = 2

// servers opens fresh stores: every fourth seed's are embedded, the others' in Redis.
type servers struct {
	redis, mongo *testenv.Server
	opened       int
}

// backend is a store, and how to open another client of it.
type backend struct {
	store.Store
	archive store.Archive
	reopen  func() store.Store // nil for the embedded store
}

// commitUnheard goes through a client of its own, since one that gets a reply later drops the receipt.
func (b backend) commitUnheard(ctx context.Context, token string, nowMs int64, writes []*store.Write) {
	s := b.Store
	if b.reopen != nil {
		s = b.reopen()
		defer s.Close()
	}
	s.Commit(ctx, token, nowMs, writes)
}

func (v *servers) open(t *testing.T, seed uint64) (b backend) {
	cryptotest.SetGlobalRandom(t, seed) // fixes the store's secret and the engines' names
	if v.opened++; seed%4 == 0 {
		b.Store = storetest.WithReceipts(must(filestore.Open(t.Context(), filestore.Options{Dir: t.TempDir(), Partitions: partitions})))
	} else {
		options := redisstore.Options{URL: v.redis.URL, Prefix: fmt.Sprint("s", v.opened), Partitions: partitions, Log: quiet}
		b.reopen = func() store.Store { return must(redisstore.Open(t.Context(), options)) }
		b.Store = b.reopen()
	}
	t.Cleanup(func() { b.Close() })
	return b
}

// withArchive gives a store in Redis its cold tier.
func (v *servers) withArchive(t *testing.T, b backend) backend {
	if hot, sinkable := b.Store.(store.Sinkable); sinkable {
		archive := must(mongostore.Open(fmt.Sprint(v.mongo.URL, v.opened), partitions, capture.New()))
		t.Cleanup(func() { archive.Close() })
		coldsink.New(t.Context(), coldsink.Options{Store: hot, Archive: archive, Log: quiet}) // pairs the two
		b.archive = archive
	}
	return b
}

func TestFaultsChangeNoOutcome(t *testing.T) {
	v, tallies := &servers{redis: testenv.Redis(t), mongo: testenv.Mongo(t)}, map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("replay it: go test ./internal/test/faultsim -run FaultsChange -seed %d -seeds 1 -steps", seed)
				}
			}()
			script := newScript(seed)
			want := plainRun(t, v.open(t, seed), script)
			p := faultyRun(t, v.withArchive(t, v.open(t, seed)), script, seed)
			if lost, extra := want.without(p.result), p.result.without(want); len(lost)+len(extra) > 0 {
				t.Errorf("only without faults:\n%s\nonly with faults:\n%s", strings.Join(lost, "\n"), strings.Join(extra, "\n"))
			}
			if t.Failed() && *showTrace {
				t.Log(strings.Join(p.trace, "\n"))
			}
			tallies["raid rewards"] += strings.Count(strings.Join(want, "\n"), " for 8/")
			for kind, n := range p.tallies {
				tallies[kind] += n
			}
		})
	}
	t.Log(tallies)
}

func TestASeedReplays(t *testing.T) {
	v := &servers{redis: testenv.Redis(t), mongo: testenv.Mongo(t)}
	for seed := *firstSeed; seed < *firstSeed+*replays; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			trace := func() []string { return faultyRun(t, v.withArchive(t, v.open(t, seed)), newScript(seed), seed).trace }
			first, second := trace(), trace()
			if slices.Equal(first, second) {
				return
			}
			at := 0
			for at < min(len(first), len(second))-1 && first[at] == second[at] {
				at++
			}
			t.Errorf("after\n%s\nstep %d was %q, and then %q", strings.Join(first[max(at-40, 0):at], "\n"), at, first[at], second[at])
		})
	}
}
