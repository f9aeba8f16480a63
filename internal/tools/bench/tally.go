package bench

import (
	"math/rand/v2"

	"github.com/questd/questd/client"
)

// A tally makes up a game's events, and keeps what each player has earned by them.
// Goroutines may share it as long as they share no player.
type tally struct {
	rules *rulebook
	// A player has a count for each subject. places[deed][0] is where the count of all its events is,
	// and places[deed][1+trait] where those of a trait's values begin.
	places   [][]int
	subjects int
	counts   []int32
	xp       []int
	earned   []purse
}

func newTally(rules *rulebook, players int) *tally {
	t := &tally{rules: rules, xp: make([]int, players), earned: make([]purse, players)}
	for _, d := range rules.deeds {
		places := []int{t.subjects}
		t.subjects++
		for _, trait := range d.traits {
			places = append(places, t.subjects)
			t.subjects += trait.values
		}
		t.places = append(t.places, places)
	}
	t.counts = make([]int32, players*t.subjects)
	return t
}

func deedKey(deed int) client.Key { return client.Key{3, 0, uint32(deed)} }

// draw fills in the key and tags of a player's next event, and counts it.
func (t *tally) draw(random *rand.Rand, player int, event *client.Event) {
	done := 0
	for roll := random.IntN(100); roll >= t.rules.deeds[done].percent; done++ {
		roll -= t.rules.deeds[done].percent
	}
	event.Key, event.Tags = new(deedKey(done)), event.Tags[:0]
	t.count(player, subject{deed: done, trait: anyTrait})
	for i, trait := range t.rules.deeds[done].traits {
		value := random.IntN(trait.values)
		event.Tags = append(event.Tags, client.Int(trait.tag, int64(value)))
		t.count(player, subject{done, i, value})
	}
}

func (t *tally) count(player int, s subject) {
	count := &t.counts[player*t.subjects+t.places[s.deed][1+s.trait]+s.value]
	*count++
	won, ok := t.rules.prizes[milestone{s, int(*count)}]
	if !ok {
		return
	}
	t.earned[player].add(won.purse)
	before := t.tiersOf(player)
	t.xp[player] += won.xp
	for _, pay := range t.rules.pass[before:t.tiersOf(player)] {
		t.earned[player].add(pay)
	}
}

func (t *tally) tiersOf(player int) int { return min(t.xp[player]/tierXP, len(t.rules.pass)) }
