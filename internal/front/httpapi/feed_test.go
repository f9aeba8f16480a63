package httpapi

import (
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// slowQueue has room for so many events, and ends each a second after it came.
type slowQueue struct {
	call.Service
	room, most int64
	held       atomic.Int64
	taken      []int
	end        func(slot int) *fault.Error // nil never ends any
}

func (q *slowQueue) Push(_ *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	if q.held.Load() >= q.room {
		return call.Refused, fault.New(fault.Busy, "full")
	}
	q.most, q.taken = max(q.most, q.held.Add(1)), append(q.taken, slot)
	if q.end == nil {
		return call.Queued, nil
	}
	time.AfterFunc(time.Second, func() {
		q.held.Add(-1)
		if err := q.end(slot); to != nil && err != nil {
			to.Settled(slot, call.Refused, err)
		} else if to != nil {
			to.Settled(slot, call.Applied, nil)
		}
	})
	return call.Queued, nil
}

func applyAll(int) *fault.Error { return nil }

func TestFeedKeepsOrderAndItsWindowHoweverLongItTakes(t *testing.T) {
	for _, room := range []int64{100, 1_000_000} {
		for _, await := range []bool{true, false} {
			t.Run(strconv.FormatInt(room, 10)+"/"+strconv.FormatBool(await), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					const events = 8 * feedWindow
					queue := &slowQueue{room: room, end: applyAll}
					tally, err := feed(t.Context(), queue, make([]intake.Item, events), await)
					if err != nil || tally.Applied+tally.Queued != events || (tally.Queued == 0) != await {
						t.Fatalf("%+v, %v", tally, err)
					}
					for i, slot := range queue.taken {
						if slot != i {
							t.Fatalf("event %d was pushed as number %d", slot, i)
						}
					}
					if await && queue.most > feedWindow {
						t.Errorf("%d events were in flight", queue.most)
					}
				})
			})
		}
	}
}

func TestFeedGivesUp(t *testing.T) {
	failSeventh := func(slot int) *fault.Error {
		if slot == 7 {
			return fault.New(fault.Unavailable, "down")
		}
		return nil
	}
	for name, c := range map[string]struct {
		queue *slowQueue
		want  fault.Code
	}{
		"never any room":  {&slowQueue{}, fault.Busy},
		"never an answer": {&slowQueue{room: 10}, fault.Unavailable},
		"one event fails": {&slowQueue{room: 10, end: failSeventh}, fault.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				_, err := feed(t.Context(), c.queue, make([]intake.Item, 1000), true)
				if err == nil || fault.From(err).Code != c.want || time.Since(began) >= 5*time.Second {
					t.Errorf("%v after %v, want %s within 5 s", err, time.Since(began), c.want)
				}
			})
		})
	}
}

// choosy has no room for the players whose ids begin with "full", and fails those who begin with "fail".
type choosy struct {
	call.Service
	taken []string
}

func (c *choosy) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	switch ev.Player[:4] {
	case "full":
		return call.Refused, fault.New(fault.Busy, "full")
	case "fail":
		to.Settled(slot, call.Refused, fault.New(fault.Unavailable, "damaged"))
	default:
		to.Settled(slot, call.Applied, nil)
	}
	c.taken = append(c.taken, ev.Player)
	return call.Queued, nil
}

func TestFeedAppliesEveryoneElsesEventsAndNamesThoseInTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var items []intake.Item
		for _, player := range []string{"full1", "fail", "good", "full2", "full3", "fail", "full1", "good"} {
			items = append(items, intake.Item{Event: event.Event{Player: player}})
		}
		service, began := new(choosy), time.Now()
		_, err := feed(t.Context(), service, items, true)
		got := problemOf(err)
		if got.Code != fault.Busy || got.Detail != `player "full1" and 3 more: full` ||
			!slices.Equal(got.Players, []string{"full1", "fail", "full2", "full3"}) {
			t.Errorf("%+v", got)
		}
		if !slices.Equal(service.taken, []string{"fail", "good", "good"}) || time.Since(began) > 3*time.Second {
			t.Errorf("%v were taken in %v", service.taken, time.Since(began))
		}
	})
}
