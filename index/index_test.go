package index_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

func TestCandidatesAreThoseThatAPlainScanFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	one := func(of ...string) string { return of[rng.IntN(len(of))] }
	var quests []string
	for id := range 200 {
		var tasks []string
		for task := range 1 + rng.IntN(3) {
			where := one("mode: ranked", "mode: [casual, caf\u00e9]", "mode: 5", "delta: 2", "delta: {at_least: 2}") +
				one("", ", hero: 1", ", hero: [2, 3]", ", hero: {at_most: 2}", ", hero: true")
			when := fmt.Sprintf("{count: %s, where: {%s}, at_least: 9}", one("kill", "loot"), where)
			if rng.IntN(20) == 0 {
				when = one("{count: kill, at_least: 9}", "{all: [{after: 1h}, "+when+"]}")
			}
			tasks = append(tasks, fmt.Sprintf("{id: %d, complete: {when: %s}}", task+1, when))
		}
		quests = append(quests, fmt.Sprintf("{id: %d, tasks: [%s]}", id+1, strings.Join(tasks, ", ")))
	}
	text := "attributes: {kill: {}, loot: {}}\nquests: [" + strings.Join(quests, ", ") + "]"
	parsed, err := catalog.Parse([]catalog.File{{Name: "game.yaml", Data: []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	x := index.New(parsed.Catalog)

	modes := []event.Scalar{{}, event.TextOf("ranked"), event.TextOf("cafe\u0301"), event.TextOf("5"), event.IntOf(5)}
	heroes := []event.Scalar{{}, event.IntOf(1), event.IntOf(3), event.FloatOf(1.5), event.BoolOf(true)}
	var candidates index.Candidates
	for range 500 {
		ev := &event.Event{Player: "p", Attr: one("kill", "loot"), HasDelta: true, Delta: rng.Int64N(4), Tags: event.Tags{
			{Name: "mode", Value: modes[rng.IntN(len(modes))]}, {Name: "hero", Value: heroes[rng.IntN(len(heroes))]},
		}}
		attr, want := x.Attr(ev), []string{record.HeaderField}
		for _, q := range attr.Watchers {
			if q.Heeds(attr, ev) {
				want = append(want, q.Field)
			}
		}
		candidates.Reset(x, true)
		candidates.AddEvent(attr, ev, nil)
		got := candidates.AppendFields(nil)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || x.Matters(attr, ev, nil) != (len(want) > 1) {
			t.Fatalf("%+v: found %v, but a scan finds %v", ev, got, want)
		}
	}
}
