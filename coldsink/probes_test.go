package coldsink_test

import (
	"bytes"
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/test/testenv"
)

func gauge(t *testing.T, metrics *capture.Metrics, name, label string) float64 {
	t.Helper()
	families, err := metrics.Gatherer().Gather()
	must(t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "questd_"+name && series.GetLabel()[0].GetValue() == label {
				return series.GetGauge().GetValue()
			}
		}
	}
	t.Fatalf("there is no %s of %s", name, label)
	return 0
}

// gatedStore keeps each thaw from its first step until the gate is closed.
type gatedStore struct {
	store.Sinkable
	arrived, gate chan struct{}
}

func (s gatedStore) Claim(ctx context.Context, archive, token string, thawings []*store.Thawing) {
	s.arrived <- struct{}{}
	<-s.gate
	s.Sinkable.Claim(ctx, archive, token, thawings)
}

func theProbes(t *testing.T, s servers) {
	const workers, waiting = 4, 3
	w := s.world(t)
	gated := gatedStore{arrived: make(chan struct{}, workers+waiting), gate: make(chan struct{})}
	n := w.node(func(o *coldsink.Options) { gated.Sinkable = o.Store; o.Store = gated })
	wantGauge := func(metrics *capture.Metrics, name, label string, want float64) {
		t.Helper()
		testenv.Eventually(t, name+" of "+label, func() bool { return gauge(t, metrics, name, label) == want })
	}
	var thawing sync.WaitGroup
	for i := range workers + waiting {
		thawing.Go(func() { _ = n.Thaw(t.Context(), "p"+strconv.Itoa(i), true) }) // it may run out of patience
		if i < workers {
			<-gated.arrived
		}
	}
	wantGauge(n.metrics, "queue_depth", "thaw", waiting)
	wantGauge(n.metrics, "pool_in_use", "thaw", workers)
	equal(t, "the queue has an age", gauge(t, n.metrics, "queue_age_seconds", "thaw") > 0, true)
	close(gated.gate)
	thawing.Wait()
	wantGauge(n.metrics, "pool_in_use", "thaw", 0)
	wantGauge(n.metrics, "queue_age_seconds", "thaw", 0)

	metrics, toMongo, inUse := capture.New(), newWire(t, s.mongo.Addr, true, new(atomic.Pointer[trap])), make(chan float64, 1)
	archive, err := mongostore.Open("mongodb://"+toMongo.addr+"/"+w.database+"?directConnection=true&maxPoolSize=7", partitions, metrics)
	must(t, err)
	defer archive.Close()
	toMongo.hold.Store(new(func(request []byte) {
		if bytes.Contains(request, []byte("partition")) {
			inUse <- gauge(t, metrics, "pool_in_use", "mongo")
		}
	}))
	testenv.Eventually(t, "MongoDB answers", func() bool { _, err := archive.List(t.Context(), 0, "", 1); return err == nil })
	equal(t, "connections in use during a query", <-inUse, 1)
	wantGauge(metrics, "pool_in_use", "mongo", 0)
	wantGauge(metrics, "pool_size", "mongo", 7)
}
