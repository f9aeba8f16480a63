package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/deliver/notices"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store/filestore"
)

// liveQuests has a quest for each way in which a view can change. A publish leaves out some of those from 10 on,
// shuffles them, and puts a number in place of N.
var liveQuests = []string{
	`{id: 1, name: {en: One, de: Eins}, class: a, tasks: [{id: 1, complete: {when: {count: win, at_least: N}}}]}`,
	`{id: 2, class: b, show: started, tasks: [{id: 1, complete: {when: {count: kill, at_least: 3}}}]}`,
	`{id: 3, window: {from: 2027-03-04, preview: 2d, until: 2027-03-07}, tasks: [KILLS]}`,
	`{id: 4, class: a, audience: {profile: {tier: gold}}, tasks: [KILLS]}`,
	`{id: 10, class: a, reset: day, tasks: [KILLS]}`,
	`{id: 11, class: b, name: Chapter N, requires: [1, 2, 3, 4], tasks: [KILLS]}`,
	`{id: 12, class: a, unlock: {all: [{value: level, at_least: 9}, {completed: [1, 2]}]}, tasks: [KILLS]}`,
	`{id: 13, tasks: [{id: 1, complete: {when: {done: [1, 2]}}}]}`,
	`{id: 14, class: b, tasks: [{id: 1, complete: {when: auto}, claim: {when: {all: [manual, {value: level, at_least: 6}]}}}]}`,
	`{id: 15, class: a, tasks: [{id: 1, complete: {when: {count: win, at_least: 99}},
	  claim: {do: [{grant: gold, amount: {by: level, steps: {2: N, 5: 50}}}]}}]}`,
	`{id: 16, class: b, tasks: [{id: 1, accept: {when: {count: win, at_least: 1}}, complete: {when: {after: 30h}}}]}`,
	`{id: 17, class: a, tasks: [{id: 1, complete: {when: {streak: win, at_least: 9}}}]}`,
	`{id: 18, class: b, model: team, tasks: [{id: 1, complete: {when: {count: kill, at_least: 900}}}]}`,
	`{id: 19, class: a, tasks: [{id: 1, complete: {when: {value: score, at_least: 900}}}]}`,
	`{id: 20, class: b, audience: {list: vip}, tasks: [KILLS]}`,
	`{id: 21, window: {from: 2027-03-01, every: 2d, lasts: 1d}, tasks: [KILLS]}`,
	`{id: 22, class: a, requires: [3], tasks: [KILLS]}`,
	`{id: 23, class: b, requires_any: [1, 2], tasks: [KILLS]}`,
	`{id: 4294967295, class: a, tasks: [{id: 1, complete: {when: {value: kills, at_least: 20}}}]}`,
}

func (g *liveGame) nextCatalog() string {
	random, quests := g.random, []string{}
	for i, quest := range liveQuests {
		if i >= 4 && g.nodes[0] != nil && random.IntN(12) == 0 {
			g.removals[i]++ // it may come back only in a new epoch
			continue
		}
		quests = append(quests, strings.NewReplacer(
			"N", fmt.Sprint(2+random.IntN(2)), "\t", "  ", "KILLS", "{id: 1, complete: {when: {count: kill, at_least: 4}}}",
			"tasks:", fmt.Sprintf("area: q%d, epoch: %d, tasks:", i, 1+g.removals[i]),
		).Replace(quest))
	}
	a, b := random.IntN(len(quests)), random.IntN(len(quests))
	quests[a], quests[b] = quests[b], quests[a]
	return "attributes: {win: {}, kill: {}, level: {}, kills: {count: kill}, score: {source: s}}\nquests:\n- " +
		strings.Join(quests, "\n- ")
}

type scoreboard struct{ score atomic.Int64 }

func (s *scoreboard) Values(context.Context, string, []*def.Attr) map[string]int64 {
	return map[string]int64{"score": s.score.Load()}
}

// liveGame is two nodes on one store. Inputs go to the first, and queries to either.
type liveGame struct {
	t        *testing.T
	random   *rand.Rand
	player   string
	nodes    [2]*rig
	hub      *notices.Hub
	scores   scoreboard
	removals map[int]int // by place in liveQuests
}

func newLiveGame(t *testing.T, seed uint64) *liveGame {
	s, err := filestore.Open(t.Context(), filestore.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	g := &liveGame{t: t, random: rand.New(rand.NewPCG(seed, 0)), player: "p", removals: map[int]int{}}
	g.hub, err = notices.New(notices.Options{Span: time.Microsecond, Metrics: capture.New(), Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	text := g.nextCatalog()
	g.nodes[0] = newRig(t, s, text, engine.Options{Sources: &g.scores, Observer: g.hub, Lanes: 1})
	g.nodes[1] = newRig(t, s, text, engine.Options{Sources: &g.scores, Lanes: 1})
	var running sync.WaitGroup
	running.Go(func() { g.hub.Run(t.Context(), g.nodes[0]) })
	t.Cleanup(running.Wait)
	return g
}

func (g *liveGame) must(err error) {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
}

// step does one random thing, and reports whether notices must tell all that it changed.
func (g *liveGame) step() (what string, noticed bool) {
	r, ctx, pick := g.nodes[0], g.t.Context(), g.random.IntN
	switch roll := pick(20); {
	case roll < 6:
		ev := event.Event{Player: g.player, Attr: []string{"win", "kill"}[pick(2)]}
		r.push(ev)
		return ev.Attr, true
	case roll < 8:
		r.push(event.Event{Player: g.player, Attr: "level", HasValue: true, Value: int64(pick(11))})
		return "level", true
	case roll < 9:
		r.code(call.Request{Op: call.ClaimAll, Player: g.player, Class: []string{"a", "b"}[pick(2)]})
		return "claim", true
	case roll < 10:
		tier := event.Tag{Name: "tier", Value: event.TextOf([]string{"gold", "tin"}[pick(2)])}
		r.code(call.Request{Op: call.PutProfile, Player: g.player, Profile: event.Tags{tier}})
		return "profile", true
	case roll < 11 && pick(2) == 0:
		ask[struct{}](r, call.Request{Op: call.Erase, Player: g.player})
		return "erase", true
	case roll < 15:
		r.nowMs.Add(int64(pick(14 * 3600_000)))
		return "time", false
	case roll < 16:
		r.publish(g.nextCatalog())
		return "publish", false
	case roll < 17:
		g.must(r.catalogs.SetMode(ctx, uint32(1+pick(2)), []def.ModeName{def.Live, def.Live, def.Paused}[pick(3)]))
		return "mode", false
	case roll < 18:
		_, err := r.catalogs.PutList(ctx, "vip", strings.NewReader([]string{g.player, "other"}[pick(2)]))
		g.must(err)
		return "list", false
	case roll < 19:
		g.scores.score.Add(1)
		return "score", false
	default:
		r.push(event.Event{Player: "mate", Attr: "kill"})
		r.wait(0)
		return "team", false
	}
}

// query asks either node.
func (g *liveGame) query(req call.Request) (lobby client.Lobby, answer call.Answer) {
	g.t.Helper()
	g.nodes[1].nowMs.Store(g.nodes[0].nowMs.Load())
	g.must(g.nodes[1].catalogs.Refresh(g.t.Context()))
	req.Op, req.Player = call.Quests, g.player
	answer = call.Await(g.t.Context(), g.nodes[g.random.IntN(2)], &req)
	body, err := answer.Result()
	g.must(err)
	if body != nil {
		g.must(json.Unmarshal(body, &lobby))
	}
	return lobby, answer
}

// drain returns the notices of all that has happened so far: a message that is sent after them marks their end.
func (g *liveGame) drain(heard <-chan []byte) (all []client.Notice) {
	g.hub.Changed(call.Change{Player: g.player, Messages: [][]byte{[]byte("{}")}})
	for {
		var notice client.Notice
		g.must(json.Unmarshal(<-heard, &notice))
		if all = append(all, notice); len(notice.Messages) > 0 {
			return all
		}
	}
}

func byID(quests []client.Quest) map[uint32]client.Quest {
	found := map[uint32]client.Quest{}
	for _, quest := range quests {
		found[quest.ID] = quest
	}
	return found
}

func (g *liveGame) wantSame(what string, got, want map[uint32]client.Quest) {
	g.t.Helper()
	for _, id := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if !reflect.DeepEqual(got[id], want[id]) {
			g.t.Fatalf("%s: quest %d is\n%+v, but the lobby has\n%+v", what, id, got[id], want[id])
		}
	}
}

// liveCopy is a client's copy of one scope of the lobby.
type liveCopy struct {
	asks  call.Request
	lobby client.Lobby
	tag   string
}

func (g *liveGame) newCopy(asks call.Request) *liveCopy {
	lobby, answer := g.query(asks)
	return &liveCopy{asks, lobby, answer.Tag}
}

// sync asks for the changes, and holds them to the full lobby: nothing less, and nothing more.
func (g *liveGame) sync(what string, c *liveCopy) {
	g.t.Helper()
	req := c.asks
	req.Since, req.Known = c.lobby.Cursor, []string{c.tag}
	changes, answer := g.query(req)
	full, _ := g.query(c.asks)
	unchanged := full.Catalog == c.lobby.Catalog && reflect.DeepEqual(full.Quests, c.lobby.Quests)
	if unchanged != (answer.Body == nil) {
		g.t.Fatalf("%s: unchanged is %v, but the answer is %s", what, unchanged, answer.Body)
	}
	if unchanged {
		return
	}
	held := byID(c.lobby.Quests)
	if changes.Full || slices.ContainsFunc(changes.Quests, func(q client.Quest) bool { return reflect.DeepEqual(q, held[q.ID]) }) {
		g.t.Fatalf("%s: the answer has quests that did not change: %s", what, answer.Body)
	}
	c.lobby.Apply(changes)
	c.tag = answer.Tag
	g.wantSame(what+", by cursor", byID(c.lobby.Quests), byID(full.Quests))
	if !reflect.DeepEqual(c.lobby, full) {
		g.t.Fatalf("%s: the copy differs in its order or its head: %s", what, answer.Body)
	}
}

func (g *liveGame) play(style call.Style, steps int) {
	heard := make(chan []byte, 64)
	if _, err := g.hub.Subscribe(g.player, style, func(notice []byte) { heard <- notice }); err != nil {
		g.t.Fatal(err)
	}
	eager := g.newCopy(call.Request{Lang: style.Lang, View: style.View})
	seldom := g.newCopy(call.Request{Class: "a,b"})
	for i := range steps {
		g.drain(heard)
		shown := byID(eager.lobby.Quests)
		what, noticed := g.step()
		what = fmt.Sprintf("step %d, %s", i, what)
		for _, notice := range g.drain(heard) {
			if notice.Full {
				clear(shown)
			}
			maps.Copy(shown, byID(notice.Quests))
			maps.DeleteFunc(shown, func(id uint32, _ client.Quest) bool { return slices.Contains(notice.Hidden, id) })
		}
		g.sync(what, eager)
		if noticed {
			g.wantSame(what+", by notices", shown, byID(eager.lobby.Quests))
		}
		if g.random.IntN(8) == 0 {
			g.sync(what, seldom)
		}
	}
}

func TestALiveCopyIsAlwaysExactlyTheLobby(t *testing.T) { playLiveCopies(t, 0, 6) }

// In a whole lobby, one quest that changes hides another whose change a node's note would miss. So each is asked alone.
func TestAnETagEndsWithAChangeThatLeavesTheRecordAlone(t *testing.T) {
	g := newLiveGame(t, 0)
	r := g.nodes[0]
	r.push(event.Event{Player: g.player, Attr: "win"})
	g.query(call.Request{})
	var copies []*liveCopy
	for i := range liveQuests {
		copies = append(copies, g.newCopy(call.Request{Area: fmt.Sprint("q", i)}))
	}
	aDay := func() { r.nowMs.Add(24 * time.Hour.Milliseconds()) }
	list := func() {
		_, err := r.catalogs.PutList(t.Context(), "vip", strings.NewReader(g.player))
		g.must(err)
	}
	team := func() {
		r.push(event.Event{Player: "mate", Attr: "kill"})
		r.wait(0)
	}
	for i, change := range []func(){list, team, func() { g.scores.score.Add(1) }, aDay, aDay, aDay} {
		g.query(call.Request{})
		for _, c := range copies {
			for _, node := range g.nodes {
				ask[client.Lobby](node, call.Request{Op: call.Quests, Player: g.player, Area: c.asks.Area})
			}
		}
		change()
		// Backwards, so that no quest whose reset rewrites the record comes before the others.
		for _, c := range slices.Backward(copies) {
			g.sync(fmt.Sprint("change ", i, ", area ", c.asks.Area), c)
		}
	}
}

func playLiveCopies(t *testing.T, firstSeed, count uint64) {
	styles := []call.Style{{}, {Lang: "de"}, {View: call.ProgressView}}
	for seed := firstSeed; seed < firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			newLiveGame(t, seed).play(styles[seed%3], 120)
		})
	}
}
