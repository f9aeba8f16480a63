package overview

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

func TestTheStoresQueuesHaveDepthAndAge(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		const players = 40
		start := time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
		for i := range players {
			player, at := strconv.Itoa(i), start.Add(-time.Duration(i)*time.Minute)
			w := &store.Write{
				Player: player, Partition: store.PartitionOf(player, s.Info().Partitions), Fence: store.Unchanged,
				Rev: 1, Fields: []store.Field{{Name: "h", Value: []byte("{}")}}, ActiveMs: 1, SetWake: true, WakeMs: at.UnixMilli(),
				Grants: []store.Grant{{ID: "g", JSON: fmt.Appendf(nil, `{"time":%q}`, at.Format(time.RFC3339))}}, MaxPending: 1,
			}
			w.Outbox[store.MessageOutbox] = []byte("line\n")
			if s.Commit(t.Context(), "token"+player, start.UnixMilli(), []*store.Write{w}); w.Result != store.Committed {
				t.Fatal(w.Result, w.Err)
			}
		}
		m := capture.New()
		b := NewBacklog(s, time.Now, m)
		want := func(queue string, depth float64, age time.Duration) {
			t.Helper()
			r := read(m.Gatherer(), start)
			if d, a := r.values["queue_depth"][queue], r.values["queue_age_seconds"][queue]; d != depth || a != age.Seconds() {
				t.Errorf("%s: depth %v and age %v s, want %v and %v", queue, d, a, depth, age)
			}
		}
		for range players { // enough to go round those who are owed
			b.poll(t.Context(), start)
		}
		b.poll(t.Context(), start.Add(time.Minute))
		want("timers", players, players*time.Minute)
		want("owed", players, players*time.Minute)
		want("outbox:messages", players, time.Minute)
		want("outbox:teams", 0, 0)

		for partition := range s.Info().Partitions {
			if err := s.TrimOutbox(t.Context(), store.MessageOutbox, map[int]int64{partition: players}); err != nil {
				t.Fatal(err)
			}
		}
		b.poll(t.Context(), start.Add(time.Minute))
		want("outbox:messages", 0, 0)

		s.Close()
		if b.poll(t.Context(), start); read(m.Gatherer(), start).sum("store_up") != 0 {
			t.Error("a closed store is up")
		}
		want("timers", players, players*time.Minute)
	})
}
