package engine_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// candle pays 30 days after it is lit.
const candle = `
attributes: {light: {}}
quests:
  - id: 1
    tasks:
      - id: 1
        accept: {when: {count: light, at_least: 1}}
        complete: {when: {after: 30d}}
        claim: {when: auto, do: [{grant: wax}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {count: light, at_least: 99}}}]}`

func TestTheWalkAfterAPublishSkipsNobody(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		const players = 100
		r := newRig(t, s, candle, engine.Options{CacheBytes: 1}) // so that every settling reads
		wantPaid := func(when string, want int) {
			t.Helper()
			paid := 0
			for player := range players {
				paid += len(r.pending(strconv.Itoa(player)))
			}
			if paid != want {
				t.Fatalf("%s, %d players are paid; want %d", when, paid, want)
			}
		}
		for player := range players {
			r.mustPush(event.Event{Player: strconv.Itoa(player), Attr: "light"}, applied)
		}
		r.wait(48 * time.Hour)
		r.store.onLoad.Store(new(func(reads []*store.Read) {
			for _, read := range reads {
				if n, _ := strconv.Atoi(read.Player); n%4 == 0 {
					read.Err = errors.New("the shard is down")
				}
			}
		}))
		r.publish(strings.Replace(candle, "30d", "1d", 1))
		r.wait(59 * time.Second)
		wantPaid("within the first minute", 0)
		r.wait(time.Second)
		r.wait(time.Minute)
		wantPaid("while the store fails for some", 75)
		r.store.onLoad.Store(nil)
		r.wait(time.Minute)
		wantPaid("once the store is back", players)
	})
}

func TestATimerNeitherHidesNorRenewsActivity(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, candle, engine.Options{})
		light := func() { r.mustPush(event.Event{Player: "p", Attr: "light"}, applied) }
		noted := func(do func()) bool {
			activeMs := int64(-1)
			r.store.onCommit.Store(new(func(writes []*store.Write, commit func()) {
				activeMs = writes[0].ActiveMs
				commit()
			}))
			do()
			if activeMs < 0 {
				t.Fatal("nothing was committed")
			}
			return activeMs != 0
		}
		light()
		if noted(func() { r.wait(30*24*time.Hour + 5*time.Minute) }) {
			t.Error("the timer counted as activity")
		}
		if !noted(light) {
			t.Error("the timer hid the event that followed it")
		}
		if noted(light) {
			t.Error("activity was noted twice in one hour")
		}
	})
}
