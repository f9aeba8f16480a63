package notices

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
)

// air is a Bus that can lose everything, and a store in which every player has one revision.
type air struct {
	store.Store
	mu        sync.Mutex
	listeners map[string][]func([]byte)
	nodes     []string
	losing    bool
	sent      int
	rev       int64
}

func (a *air) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *air) Publish(_ context.Context, topic string, message []byte) error {
	var listeners []func([]byte)
	a.with(func() {
		if a.sent++; !a.losing {
			listeners = a.listeners[topic]
		}
	})
	for _, hear := range listeners {
		hear(message)
	}
	return nil
}

func (a *air) Listen(_ context.Context, hear func([]byte), topics ...string) {
	a.with(func() {
		for _, topic := range topics {
			a.listeners[topic] = append(a.listeners[topic], hear)
		}
	})
}

func (a *air) Info() store.Info { return store.Info{Partitions: 1} }

func (a *air) Load(_ context.Context, reads []*store.Read) {
	for _, read := range reads {
		a.with(func() { read.Rev = a.rev })
	}
}

func (a *air) Submit(_ *call.Request, done func(call.Answer)) {
	done(call.Answer{Body: []byte(`{"quests":[{"id":1}]}`)})
}

func (a *air) join(t *testing.T, node string) *Hub {
	a.with(func() { a.nodes = append(a.nodes, node) })
	hub, err := New(Options{Metrics: capture.New(), Relay: &RelayOptions{Bus: a, Store: a, Node: node, Others: func() (others []string) {
		a.with(func() { others = slices.DeleteFunc(slices.Clone(a.nodes), func(n string) bool { return n == node }) })
		return others
	}}})
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		hub.Run(t.Context(), struct {
			pushless
			*air
		}{air: a})
	})
	t.Cleanup(running.Wait)
	return hub
}

type pushless struct{ call.Service }

func TestRelayRecoversFromLostMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const settle = 10 * time.Second
		a := &air{listeners: map[string][]func([]byte){}}
		watching, notices := a.join(t, "watching"), make(chan []byte, 16)
		for i := range 2*streamsInBulletin + 1 {
			if _, err := watching.Subscribe(strconv.Itoa(i), call.Style{}, func([]byte) {}); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(settle)
		if a.with(func() {}); a.sent > 0 {
			t.Errorf("a node that is alone sent %d messages", a.sent)
		}

		writing := a.join(t, "writing")
		if _, err := writing.OnlineAnywhere([]string{"0"}); err == nil {
			t.Error("a new node claims to know who is online")
		}
		time.Sleep(settle)
		if online, err := writing.OnlineAnywhere([]string{"0", "20000", "ann"}); !slices.Equal(online, []bool{true, true, false}) {
			t.Fatalf("online: %v, %v", online, err)
		}
		if allocs := testing.AllocsPerRun(100, func() { writing.Wants("ann") }); allocs > 0 {
			t.Errorf("a player with no stream costs %v allocations", allocs)
		}

		// The news of a stream is lost, and with it a change.
		a.with(func() { a.losing = true })
		if _, err := watching.Subscribe("ann", call.Style{}, func(notice []byte) { notices <- notice }); err != nil {
			t.Fatal(err)
		}
		time.Sleep(settle)
		if writing.Wants("ann") || len(notices) > 0 {
			t.Fatal("something got through")
		}
		a.with(func() { a.losing, a.rev = false, time.Now().UnixMilli() })
		time.Sleep(settle)
		if !writing.Wants("ann") || len(notices) == 0 {
			t.Errorf("afterwards the stream is known: %v; it has %d notices", writing.Wants("ann"), len(notices))
		}

		a.with(func() { a.losing, a.nodes = true, []string{"writing"} })
		time.Sleep(settle)
		if writing.Wants("ann") {
			t.Error("a dead node's streams are remembered")
		}
	})
}
