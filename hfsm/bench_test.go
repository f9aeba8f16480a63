package hfsm_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

const weapons = 20

// tieredGame has achievements of five tiers for each weapon, a pass that they feed, and quests that nobody meets.
func tieredGame(b *testing.B, dormant int) *def.Catalog {
	var quests []string
	add := func(counting, reward string, targets ...int) {
		var tasks []string
		for i, target := range targets {
			tasks = append(tasks, fmt.Sprintf(
				"{id: %d, complete: {when: {%s, at_least: %d}}, claim: {when: auto, do: [{grant: coin}%s]}}",
				i+1, counting, target, reward))
		}
		quests = append(quests, fmt.Sprintf("{id: %d, tasks: [%s]}", len(quests)+1, strings.Join(tasks, ", ")))
	}
	for i := range 10 * weapons {
		add(fmt.Sprintf("count: kill, where: {weapon: %d}", i%weapons), ", {emit: xp}", 3+i/weapons, 50, 250, 1000, 5000)
	}
	var tiers []int
	for tier := range 60 {
		tiers = append(tiers, 10*(tier+1))
	}
	add("gain: xp", "", tiers...)
	for i := range dormant {
		add(fmt.Sprintf("count: kill, where: {weapon: %d}", weapons+i), "", 10)
	}
	c, err := parse("attributes: {kill: {}, xp: {}}\nquests: [" + strings.Join(quests, ", ") + "]")
	if err != nil {
		b.Fatal(err)
	}
	c.Version = 1
	return c
}

// BenchmarkEvent decodes, runs and encodes events that move ten quests each.
func BenchmarkEvent(b *testing.B) {
	for _, dormant := range []int{0, 3000} {
		b.Run(fmt.Sprint("dormant=", dormant), func(b *testing.B) {
			game, rng := tieredGame(b, dormant), rand.New(rand.NewPCG(1, 1))
			players := make([]storedFields, 500)
			for i := range players {
				players[i] = storedFields{}
			}
			var player record.Player
			var machine hfsm.Machine
			var fields []store.Field
			var buf []byte
			facts, kill, counts := &effect.Facts{}, game.Attr("kill"), 0
			ev := event.Event{TimeMs: startMs, Tags: event.Tags{{Name: "weapon"}}}
			b.ReportAllocs()
			for b.Loop() {
				stored := players[rng.IntN(len(players))]
				if err := player.Open("p", stored); err != nil {
					b.Fatal(err)
				}
				ev.Tags[0].Value = event.IntOf(rng.Int64N(weapons))
				machine.Start(game, &player, facts)
				if err := machine.Event(kill, &ev, startMs); err != nil {
					b.Fatal(err)
				}
				log, _ := machine.Effects()
				counts += log.Counts
				fields, buf = player.Changes(fields[:0], buf[:0], record.Style{})
				for _, field := range fields {
					stored[field.Name] = append(stored[field.Name][:0], field.Value...)
				}
			}
			if counts < 10*b.N {
				b.Fatalf("%d events changed only %d counters", b.N, counts)
			}
		})
	}
}
