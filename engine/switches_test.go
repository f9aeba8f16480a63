package engine_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/test/storetest"
)

func set(t *testing.T, board *switches.Board, mode switches.Mode, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := board.Set(t.Context(), name, mode); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNodesThatDifferOnEverySwitchStayExact(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		random := rand.New(rand.NewPCG(1, 2))
		var rigs []*rig
		var boards []*switches.Board
		for range 3 {
			// No board polls, but Set adopts what all have stored, so they differ by when they last set one.
			boards = append(boards, switches.New(s, capture.New()))
			rigs = append(rigs, newRig(t, s, hunt, engine.Options{Switches: boards[len(boards)-1]}))
		}
		const rounds, burst, players = 40, 12, 3
		for round := range rounds {
			board := boards[random.IntN(len(boards))]
			for _, status := range board.List() {
				set(t, board, []switches.Mode{switches.Off, switches.Shadow, switches.On, switches.On}[random.IntN(4)], status.Name)
			}
			ended := make(endings, burst)
			for i := range burst {
				ev := event.Event{ID: strconv.Itoa(round*burst + i), Player: strconv.Itoa(i % players), Attr: "wolf"}
				if outcome, err := rigs[random.IntN(len(rigs))].Push(&ev, ended, 0); outcome != call.Queued {
					t.Fatal(err)
				}
			}
			for range burst {
				if end := <-ended; end != applied {
					t.Fatalf("an event ended as %+v", end)
				}
			}
		}
		for player := range players {
			rigs[player].wantProgress(strconv.Itoa(player), rounds*burst/players)
		}
	})
}

func TestEveryShadowComparesAndFindsNoDifference(t *testing.T) {
	const game = `{attributes: {wolf: {}, pelt: {}, score: {source: s}}, quests: [
      {id: 1, tasks: [{id: 1, complete: {when: {count: wolf, where: {big: true}, at_least: 1}}, claim: {when: auto, do: [{emit: pelt}]}},
                      {id: 2, complete: {when: {count: wolf, where: {big: true}, at_least: 9}}}]},
      {id: 2, tasks: [{id: 1, complete: {when: {count: pelt, at_least: 9}}}]},
      {id: 3, tasks: [{id: 1, complete: {when: {value: score, at_least: 9}}}]},
      {id: 4, tasks: [{id: 1, complete: {when: {value: score, at_least: 9}}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		board, source := switches.New(s, capture.New()), &service{}
		shadowed := board.List()[1:] // cold_sink is not the engine's
		for _, status := range shadowed {
			set(t, board, switches.Shadow, status.Name)
		}
		r := newRig(t, s, game, engine.Options{Switches: board, Sources: source})
		for range 3 {
			r.mustPush(event.Event{Player: "p", Attr: "wolf", Tags: event.Tags{{Name: "big", Value: event.BoolOf(true)}}}, applied)
		}
		r.mustPush(wolf, applied)
		if ask[client.Lobby](r, call.Request{Op: call.Quests, Player: "p"}); source.calls.Load() != 2 {
			t.Errorf("the old way made %d calls for two quests", source.calls.Load())
		}
		for _, status := range board.List()[1:] {
			if status.Compared == 0 || status.Differed != 0 {
				t.Errorf("%+v", status)
			}
		}
	})
}
