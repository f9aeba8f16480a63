package simulate

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
)

// The sample game is played twice: by the simulator, and by a client of the real engine that shares no code with it.
func TestTotalsAreTheEngines(t *testing.T) {
	files, catalogs := sample(t)
	events := bursts(madeUp(t, "{players: 4, days: 9, start: 2027-03-25, seed: 3}", catalogs).Inputs)
	var text []byte
	for i := range events {
		text = append(intake.AppendJSON(text, &events[i]), '\n')
	}
	for claims, leastSources := range []int{8, 16} {
		t.Run(fmt.Sprint("claims ", claims), func(t *testing.T) {
			simulated := map[string]int64{}
			for _, item := range replay(t, string(text), fmt.Sprint("claims: ", claims), catalogs).Results[0].Items {
				for _, s := range item.Sources {
					simulated[sourceName(item.Item, s.Quest, s.Box)] += s.Total
				}
			}
			g := newGame(t, files, events[0].TimeMs)
			paid := g.play(events, claims == 1)
			if same(t, "paid", simulated, paid); len(paid) < leastSources {
				t.Errorf("only %d sources paid: %v", len(paid), paid)
			}
		})
	}
}

func sourceName(item string, quest *uint32, box string) string {
	if item == "sword" || item == "bow" {
		item = "weapon" // the choice is the player's
	}
	if box != "" {
		return item + " from " + box
	}
	return fmt.Sprint(item, " from ", *quest)
}

// bursts packs events into moments 40 minutes apart, so that each moment is a session. Some are sent twice,
// and all players come back at the end to see what their teams did.
func bursts(in *Inputs) (events []event.Event) {
	const apartMs = 40 * 60 * 1000
	for s := range in.steps {
		ev := s.Clone()
		ev.TimeMs, ev.ID = ev.TimeMs/apartMs*apartMs, fmt.Sprint("e", len(events))
		if events = append(events, ev); len(events)%7 == 0 {
			events = append(events, ev)
		}
	}
	for i := range in.players {
		events = append(events, event.Event{Player: fmt.Sprint("p", i+1), Attr: "unknown", TimeMs: in.endMs + 3*dayMs})
	}
	return events
}

// seeded gives the store the secret that the simulator takes from seed 1.
type seeded struct{ *filestore.Store }

func (s seeded) Info() store.Info {
	info := s.Store.Info()
	info.Secret = binary.BigEndian.AppendUint64(nil, 1)
	return info
}

type game struct {
	t      *testing.T
	store  seeded
	engine *engine.Engine
	nowMs  atomic.Int64
}

func newGame(t *testing.T, files []catalog.File, startMs int64) *game {
	t.Helper()
	file, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	must(t, err)
	g := &game{t: t, store: seeded{file}}
	g.nowMs.Store(startMs)
	log, now := slog.New(slog.DiscardHandler), func() time.Time { return time.UnixMilli(g.nowMs.Load()) }
	catalogs, err := registry.Open(t.Context(), registry.Options{Docs: file, Log: log, Now: now})
	must(t, err)
	_, err = catalogs.Publish(t.Context(), registry.Publish{Files: files})
	must(t, err)
	g.engine = engine.New(engine.Options{Store: g.store, Catalogs: catalogs, Metrics: capture.New(), Log: log, Now: now, Lanes: 1})
	t.Cleanup(func() {
		must(t, g.engine.Close(context.Background()))
		must(t, file.Close())
	})
	return g
}

type receipt chan *fault.Error

func (r receipt) Settled(_ int, _ call.Outcome, err *fault.Error) { r <- err }

func (g *game) play(events []event.Event, claims bool) map[string]int64 {
	t, lastMs := g.t, map[string]int64{}
	for _, ev := range events {
		if g.nowMs.Swap(ev.TimeMs) != ev.TimeMs || lastMs[ev.Player] != ev.TimeMs {
			must(t, g.engine.CatchUp(t.Context()))
		}
		if ev.Attr == recorder.ProfileAttr {
			_, err := call.Do(t.Context(), g.engine, &call.Request{Op: call.PutProfile, Player: ev.Player, Profile: ev.Tags})
			must(t, err)
			continue
		}
		if lastMs[ev.Player] != ev.TimeMs {
			lastMs[ev.Player] = ev.TimeMs
			g.visit(ev.Player, claims)
		}
		settled := make(receipt, 1)
		outcome, refusal := g.engine.Push(&ev, settled, 0)
		if outcome == call.Queued {
			refusal = <-settled
		}
		if refusal != nil {
			t.Fatal(refusal)
		}
		if claims {
			g.visit(ev.Player, true)
		}
	}
	paid := map[string]int64{}
	for player := range lastMs {
		pending, err := g.store.Pending(t.Context(), player)
		must(t, err)
		for _, stored := range pending {
			var grant client.Grant
			must(t, json.Unmarshal(stored.JSON, &grant))
			paid[sourceName(grant.Item, &grant.Quest, grant.Box)] += grant.Amount
		}
	}
	return paid
}

// visit presses every button in the lobby, until none does anything.
func (g *game) visit(player string, claims bool) {
	for again := true; again; {
		body, err := call.Do(g.t.Context(), g.engine, &call.Request{Op: call.Quests, Player: player})
		must(g.t, err)
		if !claims {
			return
		}
		var lobby client.Lobby
		must(g.t, json.Unmarshal(body, &lobby))
		buttons := []call.Request{{Op: call.OpenBox, Box: "piggy"}}
		for _, q := range lobby.Quests {
			for _, task := range q.Tasks {
				button := call.Request{Op: call.Claim, Quest: &q.ID, Task: task.ID}
				if len(task.Options) > 0 {
					button.Option = task.Options[0].Name
				}
				if task.State == "available" {
					button.Op, button.Option = call.Accept, ""
				}
				if slices.Contains([]string{"available", "claimable"}, task.State) {
					buttons = append(buttons, button)
				}
			}
		}
		again = false
		for _, button := range buttons {
			button.Player = player
			_, err := call.Do(g.t.Context(), g.engine, &button)
			again = again || err == nil
		}
	}
}
