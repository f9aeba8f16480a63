package node_test

import (
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/testenv"
)

// notTheNodes are the goroutines that run now, and those that are kept for good by the process and the fake broker.
// The broker's and the game's goroutines for each connection do count: they show one that was left open.
func notTheNodes() []goleak.Option {
	return []goleak.Option{
		goleak.IgnoreCurrent(),
		goleak.IgnoreAnyFunction("github.com/cloudwego/netpoll.(*defaultPoll).Wait"),
		goleak.IgnoreAnyFunction("github.com/twmb/franz-go/pkg/kfake.(*group).manage"),
	}
}

func (s *stack) testStopLeaksNothing(t *testing.T) {
	others := notTheNodes()
	n, api := s.start(t, s.config(t))
	s.exercise(t, api, "1")

	// A stream and a subscription are still open at the stop.
	stream, err := api.Open(http.MethodGet, "/v1/players/1/stream", "")
	if err != nil || stream.StatusCode != http.StatusOK {
		t.Fatal(stream, err)
	}
	defer stream.Body.Close()
	c, err := client.Dial(t.Context(), n.TCPAddr(), client.Options{Token: operatorToken, TLS: api.TLS})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Subscribe(t.Context(), "1"); err != nil {
		t.Error(err)
	}
	stop(t, n)
	_, _ = c.Close(), stream.Body.Close() // the server has gone
	testenv.NoLeaks(t, others...)
}

// The TCP port is bound after every tier is open, and before any job has run.
func (s *stack) testFailedStartLeaksNothing(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	others, config := notTheNodes(), s.config(t)
	config.TCP = taken.Addr().String()
	if _, err := node.Start(t.Context(), config, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), "--tcp") {
		t.Fatal("the start should fail at the TCP port:", err)
	}
	testenv.NoLeaks(t, others...)
}

func TestAnEmbeddedNodeLeavesNoGoroutine(t *testing.T) {
	others := notTheNodes()
	n, err := node.Start(t.Context(), node.Config{Data: t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	c, err := client.Dial(t.Context(), n.TCPAddr(), client.Options{}) // with no TLS, so through netpoll
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.PutProfile(t.Context(), "1", client.Profile{}); err != nil {
		t.Error(err)
	}
	if _, err := c.Subscribe(t.Context(), "1"); err != nil {
		t.Error(err)
	}
	stop(t, n)
	_ = c.Close() // the server has gone
	testenv.NoLeaks(t, others...)
}
