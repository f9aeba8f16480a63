package engine_test

import (
	"context"
	"errors"
	"strconv"
	"testing"

	"go.uber.org/goleak"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// Received events would wait half an hour for the store, and keep their lanes alive for as long.
func TestACloseThatRunsOutOfTimeLeavesNoGoroutine(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		before := goleak.IgnoreCurrent()
		r := newRig(t, s, `{attributes: {wolf: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}]}`, engine.Options{})
		r.store.onLoad.Store(new(func(reads []*store.Read) {
			for _, read := range reads {
				read.Err = errors.New("the store is down")
			}
		}))
		for player := range 100 {
			if outcome, err := r.Push(&event.Event{Player: strconv.Itoa(player), Attr: "wolf", Delta: 1}, nil, 0); outcome != call.Queued {
				t.Fatal(outcome, err)
			}
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if r.Close(ctx) == nil {
			t.Error("Close hid that events were left")
		}
		testenv.NoLeaks(t, before)
	})
}
