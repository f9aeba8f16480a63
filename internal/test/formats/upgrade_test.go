package formats

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/admin/fleet"
	"github.com/questd/questd/internal/admin/transfer"
	"github.com/questd/questd/internal/admin/upgrade"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func eachFormat1(t *testing.T, test func(t *testing.T, open func() store.Store)) {
	for _, from := range []source{embedded, oneRedis} {
		t.Run(from.name, func(t *testing.T) { test(t, from.load(t, 1)) })
	}
}

// wantTooOld sends a new event that happened some time after the start.
func (g *game) wantTooOld(want bool, attr string, after time.Duration) {
	g.t.Helper()
	ev := &event.Event{Player: "7", ID: fmt.Sprint(after, g.elapsed.Load()), Attr: attr, TimeMs: start.Add(after).UnixMilli()}
	heard := make(settled, 1)
	outcome, refusal := g.Push(ev, heard, 0)
	if outcome == call.Queued {
		<-heard
	}
	if (refusal != nil) != want || want && refusal.Code != fault.TooOld {
		g.t.Errorf("%s at %v, sent at %v: got %v", attr, after, time.Duration(g.elapsed.Load()), refusal)
	}
}

func TestEventsFromBeforeTheUpgradeKeepTheirWindow(t *testing.T) {
	eachFormat1(t, func(t *testing.T, open func() store.Store) {
		first := open()
		raise(t, first)
		first.Close()
		g := newGame(t, open())
		g.wantTooOld(false, "battle", -29*time.Minute)
		g.wantTooOld(true, "battle", -31*time.Minute)
		g.elapsed.Store(int64(12 * time.Hour))
		g.wantTooOld(true, "battle", -time.Minute)
		g.wantTooOld(true, "battle", 4*time.Minute) // a sender's clock may have been ahead
		g.wantTooOld(false, "battle", 6*time.Minute)
		g.wantTooOld(false, "pay", -20*24*time.Hour) // its window was stated
	})
}

func TestEveryIDOfFormat1IsStillADuplicate(t *testing.T) {
	eachFormat1(t, func(t *testing.T, open func() store.Store) {
		s := open()
		raise(t, s)
		g := newGame(t, s)
		for n := range 300 {
			if outcome := g.push(players[1], fmt.Sprint("l", n), "lantern", 1); outcome != call.Duplicate {
				t.Fatalf("id %d: got %v", n, outcome)
			}
		}
	})
}

func TestAnEraseFindsTheAnswersOfFormat1(t *testing.T) {
	for _, converted := range []bool{false, true} {
		server := testenv.Redis(t)
		replay(t, 1, server.Admin())
		s := openRedis(t, server.URL)
		raise(t, s)
		g := newGame(t, s)
		for _, player := range players {
			if converted {
				g.push(player, "new", "battle", 1)
			}
			must(call.Do(t.Context(), g, &call.Request{Op: call.Erase, Player: player}))
			if left := server.Admin().Keys(t.Context(), "*:"+player).Val(); len(left) > 0 {
				t.Errorf("converted %v: left %q", converted, left)
			}
		}
	}
}

func TestAnExportRaisesNothingAndItsImportKnowsTheOldWindow(t *testing.T) {
	eachFormat1(t, func(t *testing.T, open func() store.Store) {
		var file bytes.Buffer
		old := open()
		must(transfer.Export(t.Context(), transfer.Source{Store: old.(store.Movable)}, &file))
		old.Close()
		if format := open().Info().Format; format != 1 {
			t.Errorf("the export left format %d", format)
		}
		for range 2 { // and so does the import of its export
			into := openEmbedded(t, t.TempDir()).(store.Movable)
			must(transfer.Import(t.Context(), &file, into, func(int) {}))
			former := into.Info().FormerDedupe
			attrs := strings.Join(former.Attrs, " ")
			if former.WindowMs != 30*60_000 || former.UntilMs == 0 || !strings.Contains(attrs, "battle") || strings.Contains(attrs, "pay") {
				t.Errorf("got %+v", former)
			}
			must(transfer.Export(t.Context(), transfer.Source{Store: into}, &file))
		}
	})
}

func TestALiveOldNodeKeepsTheFormat(t *testing.T) {
	open := loadRedis(t, 1)
	s, late := open(), open()
	beat := func(span time.Duration) {
		record := []byte(`{"format":1,"id":"x","name":"old-1","http":"127.0.0.1:1"}`)
		must(s.(fleet.Register).Heartbeat(t.Context(), "x", record, span))
	}
	beat(time.Hour)
	err := upgrade.Raise(t.Context(), s, time.Now)
	if !errors.Is(err, store.ErrInUse) || !strings.Contains(err.Error(), "old-1 at 127.0.0.1:1") || open().Info().Format != 1 {
		t.Fatalf("got %v", err)
	}
	beat(300 * time.Millisecond) // it is killed
	raise(t, s)

	beat(time.Hour) // now a new node's, which keeps out no other that starts beside it
	err = upgrade.Raise(t.Context(), late, time.Now)
	if info := late.Info(); err != nil || info.Format != store.Format || info.FormerDedupe.UntilMs != start.UnixMilli() {
		t.Errorf("got %v, format %d, %+v", err, info.Format, info.FormerDedupe)
	}
}
