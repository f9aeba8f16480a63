package notices

import (
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/storetest"
)

type mailbox struct {
	mu       sync.Mutex
	accepted []string
}

func say(t *testing.T, s store.Store, ids ...string) {
	t.Helper()
	partition, token := store.PartitionOf("p", s.Info().Partitions), rand.Text()
	lock := &store.Lock{Player: "p", Partition: partition}
	s.Lock(t.Context(), token, []*store.Lock{lock})
	write := &store.Write{Player: "p", Partition: partition, OldRev: lock.Rev, Rev: lock.Rev + 1, ActiveMs: 1}
	for _, id := range ids {
		write.Outbox[store.MessageOutbox] = append(append(write.Outbox[store.MessageOutbox], item(id)[0]...), '\n')
	}
	if s.Commit(t.Context(), token, 1, []*store.Write{write}); write.Result != store.Committed {
		t.Fatal(write.Result, write.Err)
	}
}

// drain runs messengers until the outbox is empty, and returns what the receiver accepted.
func drain(t *testing.T, s store.Store, nodes int, status func(ids []string) int) []string {
	t.Helper()
	var box mailbox
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []client.Message }
		_ = json.NewDecoder(r.Body).Decode(&body)
		var ids []string
		for _, message := range body.Messages {
			ids = append(ids, message.ID)
		}
		box.mu.Lock()
		defer box.mu.Unlock()
		code := status(ids)
		if w.WriteHeader(code); code == http.StatusOK {
			box.accepted = append(box.accepted, ids...)
		}
	}))
	t.Cleanup(server.Close)
	for range nodes {
		m, err := NewMessenger(MessengerOptions{Store: s, URL: server.URL, Metrics: capture.New(), Log: slog.New(slog.DiscardHandler)})
		if err != nil {
			t.Fatal(err)
		}
		m.backoff = func(int) time.Duration { return 0 }
		background(t, m.Run)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if backlog, err := s.Backlog(t.Context(), 1); err == nil && backlog.Outbox[store.MessageOutbox] == 0 {
			box.mu.Lock()
			defer box.mu.Unlock()
			return slices.Clone(box.accepted)
		}
	}
	t.Fatal("the outbox never emptied")
	return nil
}

func TestMessagesOutlastAFailingReceiver(t *testing.T) {
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusTooManyRequests, http.StatusUnauthorized} {
		storetest.Each(t, func(t *testing.T, s store.Store) {
			say(t, s, "a", "b")
			say(t, s, "c")
			var requests atomic.Int64
			got := drain(t, s, 2, func([]string) int {
				// With 401: one batch, then five rounds of three messages.
				if requests.Add(1) <= 16 {
					return status
				}
				return http.StatusOK
			})
			if want := []string{"a", "b", "c"}; !slices.Equal(got, want) {
				t.Errorf("after %d: got %v, want %v", status, got, want)
			}
		})
	}
}

func TestRefusedMessageBlocksNoOther(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound} {
		storetest.Each(t, func(t *testing.T, s store.Store) {
			say(t, s, "a", "bad", "b")
			say(t, s, "c")
			got := drain(t, s, 1, func(ids []string) int {
				if slices.Contains(ids, "bad") {
					return status
				}
				return http.StatusOK
			})
			if want := []string{"a", "b", "c"}; !slices.Equal(got, want) {
				t.Errorf("with %d: got %v, want %v", status, got, want)
			}
		})
	}
}
