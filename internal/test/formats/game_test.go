package formats

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/configs"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

var (
	quiet   = slog.New(slog.DiscardHandler)
	start   = time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
	players = []string{"7", "玩家"}
)

const partitions = 2

// extra has what the sample game lacks: a list, a record long enough to be compressed, and a quest to pause.
var extra = `quests:
  - id: 9
    audience: {list: testers}
    tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}, do: [{set: tale, to: ` + strings.Repeat("la", 300) + `}]}}]
  - id: 10
    tasks: [{id: 1, complete: {when: {count: battle, at_least: 9}}}]`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// game is an engine on a virtual clock, and what it has been seen to do.
type game struct {
	*engine.Engine
	t        *testing.T
	store    store.Store
	catalogs *registry.Registry
	switches *switches.Board
	elapsed  atomic.Int64
	seen     strings.Builder
}

func newGame(t *testing.T, s store.Store) *game {
	g := &game{t: t, store: s}
	now := func() time.Time { return start.Add(time.Duration(g.elapsed.Load())) }
	g.catalogs = must(registry.Open(t.Context(), registry.Options{Docs: s, Log: quiet, Now: now}))
	g.switches = switches.New(s, capture.New())
	g.Engine = engine.New(engine.Options{Store: s, Catalogs: g.catalogs, Switches: g.switches, Log: quiet, Now: now, History: true,
		Messages: func() bool { return true }})
	t.Cleanup(func() { g.Close(context.Background()) })
	return g
}

type settled chan call.Outcome

func (s settled) Settled(_ int, outcome call.Outcome, _ *fault.Error) { s <- outcome }

func (g *game) push(player, id, attr string, delta int64) call.Outcome {
	won, heard := event.Tags{{Name: "result", Value: event.TextOf("win")}}, make(settled, 1)
	if outcome, _ := g.Push(&event.Event{Player: player, ID: id, Attr: attr, HasDelta: true, Delta: delta, Tags: won}, heard, 0); outcome != call.Queued {
		return outcome
	}
	return <-heard
}

func ask[T any](g *game, req call.Request) (answer T) {
	if err := json.Unmarshal(must(call.Do(g.t.Context(), g, &req)), &answer); err != nil {
		g.t.Fatal(err)
	}
	return answer
}

func (g *game) claim(player string) []client.Grant {
	return ask[client.Result](g, call.Request{Op: call.Claim, Player: player, Quest: new(uint32(1001)), Task: 1, Key: "k"}).Grants
}

func (g *game) catchUp() {
	if err := g.CatchUp(g.t.Context()); err != nil {
		g.t.Fatal(err)
	}
}

// play leaves something of every kind in the store.
func (g *game) play() {
	ctx, files := g.t.Context(), []catalog.File{{Name: "extra.yaml", Data: []byte(extra)}}
	for _, name := range must(fs.Glob(configs.FS, "catalog/*.*")) {
		files = append(files, catalog.File{Name: name, Data: must(configs.FS.ReadFile(name))})
	}
	must(g.catalogs.PutList(ctx, "testers", strings.NewReader("7\n")))
	must(g.catalogs.Publish(ctx, registry.Publish{Files: files[1:], Note: "first"}))
	must(g.catalogs.Publish(ctx, registry.Publish{Files: files, Note: "second"}))
	for n := range 300 { // more ids than a ledger holds
		g.push(players[1], fmt.Sprint("l", n), "lantern", 1)
	}
	for _, player := range players {
		ask[json.RawMessage](g, call.Request{Op: call.PutProfile, Player: player, Profile: event.Tags{{Name: "guild", Value: event.TextOf("oak")}}})
		for _, attr := range []string{"signup", "login", "level", "pay", "xp", "damage"} {
			g.push(player, "first", attr, 1500)
		}
		for battle := range 3 {
			g.push(player, fmt.Sprint("b", battle), "battle", 1)
		}
		g.claim(player)
		g.catchUp()
		g.push(player, "second", "damage", 30_000) // stays in the outbox
		must(g.switches.Set(ctx, "short_names", switches.Off))
	}
	if err := g.catalogs.SetMode(ctx, 10, def.Paused); err != nil {
		g.t.Fatal(err)
	}
	without := registry.Publish{Files: files[1:], Note: "third"}
	must(g.catalogs.Schedule(ctx, registry.Schedule{Publish: without, At: start.AddDate(1, 0, 0)}))
}

func (g *game) note(format string, args ...any) { fmt.Fprintf(&g.seen, format+"\n", args...) }

func (g *game) noteGrants(what string, grants []client.Grant) {
	for _, grant := range grants {
		g.note("%s: %d %s as %s", what, grant.Amount, grant.Item, grant.ID)
	}
}

// look reads everything back, and plays on. It names only what a later release must still show.
func (g *game) look() string {
	ctx := g.t.Context()
	for _, v := range must(g.catalogs.Versions(ctx)) {
		g.note("version %d, %q, has %d quests", v.Version, v.Note, v.Quests)
	}
	for _, s := range must(g.catalogs.Scheduled(ctx)) {
		g.note("%s is %s: %s%s", s, s.State, s.Changes, s.Problem)
	}
	for quest, mode := range g.catalogs.Live().Modes() {
		g.note("quest %d is %s", quest, mode.Name)
	}
	if err := g.switches.Refresh(ctx); err != nil {
		g.t.Fatal(err)
	}
	g.note("short names: %s", g.switches.ShortNames.Mode())
	for _, outbox := range []store.Outbox{store.HistoryOutbox, store.TeamOutbox, store.MessageOutbox} {
		g.note("%s: %d entries", outbox, len(must(g.store.ReadOutbox(ctx, outbox, []int{0, 1}, 1000))))
	}
	g.catchUp()
	for _, player := range players {
		g.note("\nplayer %s: %s", player, ask[json.RawMessage](g, call.Request{Op: call.GetProfile, Player: player}))
		g.note("sent again: %v, %v", g.push(player, "b1", "battle", 1) == call.Duplicate, g.push(player, "first", "pay", 1) == call.Duplicate)
		g.noteGrants("claimed again", g.claim(player))
		g.push(player, "new", "level", 1)
		for _, q := range ask[client.Lobby](g, call.Request{Op: call.Quests, Player: player}).Quests {
			var tasks []string
			for _, task := range q.Tasks {
				tasks = append(tasks, fmt.Sprintf("%d %s %d in run %d", task.ID, task.State, task.Progress, task.Run))
			}
			g.note("%d %s %s, %d bytes of data: %s", q.ID, q.State, q.Period, len(must(json.Marshal(q.Data))), strings.Join(tasks, "; "))
		}
		g.note("piggy: %d", ask[struct{ Boxes []client.Box }](g, call.Request{Op: call.Boxes, Player: player}).Boxes[0].Amount)
	}
	g.elapsed.Store(int64(40 * 24 * time.Hour))
	g.catchUp()
	g.note("\nafter the timers")
	for _, player := range players {
		pending := ask[client.Result](g, call.Request{Op: call.Grants, Player: player}).Grants
		slices.SortFunc(pending, func(a, b client.Grant) int { return strings.Compare(a.ID, b.ID) })
		g.noteGrants("pending", pending)
	}
	return g.seen.String()
}
