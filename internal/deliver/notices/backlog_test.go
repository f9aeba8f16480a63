package notices

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/testenv"
)

// shown reads a queue's depth and age in seconds as a scrape would.
func shown(t *testing.T, metrics *capture.Metrics, queue string) (depth, age float64) {
	t.Helper()
	families, err := metrics.Gatherer().Gather()
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if labels := m.GetLabel(); len(labels) == 1 && labels[0].GetValue() == queue {
				values[family.GetName()] = m.GetGauge().GetValue()
			}
		}
	}
	if err != nil || len(values) != 2 {
		t.Fatalf("the queue %s shows as %v: %v", queue, values, err)
	}
	return values["questd_queue_depth"], values["questd_queue_age_seconds"]
}

// stuckBus holds every message until it is closed.
type stuckBus chan struct{}

func (b stuckBus) Publish(context.Context, string, []byte) error { <-b; return nil }

func (stuckBus) Listen(context.Context, func([]byte), ...string) {}

func TestStuckStreamsAndRelayShowTheirDepthAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		metrics, gate := capture.New(), make(stuckBus)
		relay := &RelayOptions{Bus: gate, Store: &air{}, Node: "here", Others: func() []string { return nil }}
		hub := startHub(t, Options{Metrics: metrics, Relay: relay}, lobby{before: func() *fault.Error { <-gate; return nil }})
		want := func(depth, age float64) {
			t.Helper()
			for _, queue := range []string{"notices:streams", "notices:relay"} {
				if d, a := shown(t, metrics, queue); d != depth || a != age {
					t.Errorf("%s holds %v, for %v s; want %v, for %v s", queue, d, a, depth, age)
				}
			}
		}
		want(0, 0)
		listen(t, hub, "a")
		time.Sleep(time.Second) // for the news of the stream to be dealt with
		for range 2 {           // the first is taken in hand, and the second waits behind it
			change := call.Change{Player: "a", Quests: []uint32{1}}
			hub.Changed(change)
			hub.relay.out.addChange("there", change)
			time.Sleep(time.Second)
		}
		want(2, 2)
		close(gate)
		time.Sleep(time.Second)
		want(0, 0)
	})
}

func TestAStuckProgressURLShowsItsDepthAndAge(t *testing.T) {
	metrics := capture.New()
	stuck, release := context.WithCancel(t.Context())
	defer release()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-stuck.Done() }))
	t.Cleanup(server.Close)
	hub := startHub(t, Options{Metrics: metrics, ProgressURL: server.URL, Span: time.Millisecond}, lobby{})
	for _, player := range []string{"a", "b", "c"} {
		hub.Changed(call.Change{Player: player, Quests: []uint32{1}})
	}
	testenv.Eventually(t, "three notices to wait for the URL", func() bool {
		depth, age := shown(t, metrics, "notices:posts")
		making, _ := shown(t, metrics, "notices:progress")
		return depth == 3 && age > 0.05 && making == 0
	})
	release()
	testenv.Eventually(t, "the queue to empty", func() bool {
		depth, age := shown(t, metrics, "notices:posts")
		return depth == 0 && age == 0
	})
}
