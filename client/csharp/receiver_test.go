package csharp

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/questd/questd/internal/test/testenv"
)

// receiver keeps what questd posts to the reward URL. It refuses all of it, so that grants stay pending.
type receiver struct {
	*httptest.Server
	mu         sync.Mutex
	deliveries []delivery
}

type delivery struct {
	ID        string `json:"webhook-id"`
	Timestamp string `json:"webhook-timestamp"`
	Signature string `json:"webhook-signature"`
	Body      []byte `json:"body"`
}

func newReceiver(t *testing.T) *receiver {
	rc := &receiver{}
	rc.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		rc.mu.Lock()
		defer rc.mu.Unlock()
		rc.deliveries = append(rc.deliveries, delivery{
			r.Header.Get("webhook-id"), r.Header.Get("webhook-timestamp"), r.Header.Get("webhook-signature"), body,
		})
	}))
	t.Cleanup(rc.Close)
	return rc
}

// deliveryOf waits for a delivery that holds the grant, and returns it as JSON.
func (rc *receiver) deliveryOf(t *testing.T, grant string) string {
	t.Helper()
	var found []byte
	testenv.Eventually(t, "the grant to be pushed", func() bool {
		rc.mu.Lock()
		defer rc.mu.Unlock()
		for _, one := range rc.deliveries {
			if bytes.Contains(one.Body, []byte(grant)) {
				found, _ = json.Marshal(one) // text and bytes only
			}
		}
		return found != nil
	})
	return string(found)
}
