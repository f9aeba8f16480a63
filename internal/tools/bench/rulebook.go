package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// A deed is something that players do. Each of its events has a value for every trait, as a tag.
type deed struct {
	attr    string
	percent int // of all events
	traits  []trait
}

type trait struct {
	tag    string
	values int
}

var (
	gameDeeds = []deed{
		{"kill", 50, []trait{{"weapon", 12}, {"enemy", 20}, {"headshot", 2}}},
		{"loot", 25, []trait{{"item", 20}, {"rarity", 4}}},
		{"match", 20, []trait{{"result", 2}, {"mode", 4}, {"hero", 20}}},
		{"purchase", 5, []trait{{"shop", 3}, {"item", 10}}},
	}
	veteranDeeds = []deed{{"kill", 100, gameDeeds[0].traits}}
)

// A subject is the events that a task counts: all of a deed's, or those with one value of a trait.
type subject struct{ deed, trait, value int }

const (
	anyTrait = -1
	// outOfReach is a target that no run gets to.
	outOfReach = 1_000_000_000
	passTiers  = 60
	tierXP     = 50
)

// A step is a task that pays once its subject has been counted so often.
type step struct {
	subject subject
	target  int
	xp      int
}

// A milestone is a count of a subject at which some tasks complete.
type milestone struct {
	subject subject
	count   int
}

type prize struct {
	purse
	xp int
}

// A rulebook is a game in two forms: quests for the server, and tables from which the benchmark
// works out the rewards without the engine.
type rulebook struct {
	deeds  []deed
	quests []string // the YAML fields of quest 1, 2…
	prizes map[milestone]prize
	pass   []purse // what each tier pays
}

// gameRules has 300 quests: 10 dailies, 10 weeklies, 219 achievements, a pass and 60 chapters of a story.
func gameRules(random *rand.Rand) *rulebook {
	b := &rulebook{deeds: gameDeeds, prizes: map[milestone]prize{}}
	some := func(target, xp int) step { return step{b.drawSubject(random), target, xp} }
	for range 10 {
		b.addQuest("class: daily, reset: day", some(3, 20), some(8, 20), some(20, 40))
		b.addQuest("class: weekly, reset: week", some(25, 100), some(60, 100), some(150, 200))
	}
	for range 219 {
		var tiers []step
		counted := b.drawSubject(random)
		for _, target := range []int{10, 50, 250, 1000, 5000} {
			tiers = append(tiers, step{subject: counted, target: target})
		}
		b.addQuest("class: achievement", tiers...)
	}
	b.addPass()
	// The first chapter is never finished, so the others stay locked.
	fields := "class: story"
	for range 60 {
		b.addQuest(fields, some(outOfReach, 0), some(outOfReach, 0))
		fields = fmt.Sprintf("class: story, requires: [%d]", len(b.quests))
	}
	return b
}

// veteranRules has quests that every event matches and a player's first `within` events finish.
// Eleven more go on for ever, so that each later event has the same work to do.
func veteranRules(random *rand.Rand, finished, within int) *rulebook {
	b := &rulebook{deeds: veteranDeeds, prizes: map[milestone]prize{}}
	everyKill := subject{trait: anyTrait}
	for n := range finished {
		b.addQuest("class: achievement", step{subject: everyKill, target: 1 + n%within})
	}
	b.addQuest("class: achievement", step{subject: everyKill, target: outOfReach})
	for range 10 {
		b.addQuest("class: achievement", step{subject: b.drawSubject(random), target: outOfReach})
	}
	return b
}

// addDormant adds quests that watch the game's deeds for values that no event has.
func (b *rulebook) addDormant(quests int) {
	const firstUnused = 100
	for n := range quests {
		b.addQuest("class: achievement", step{subject: subject{deed: n % len(b.deeds), value: firstUnused + n}, target: 10})
	}
}

// drawSubject favours traits with many values: a game has more quests for one hero than for any win.
func (b *rulebook) drawSubject(random *rand.Rand) subject {
	s := subject{deed: random.IntN(len(b.deeds)), trait: anyTrait}
	if random.IntN(100) < 5 {
		return s
	}
	traits := b.deeds[s.deed].traits
	for range 2 {
		drawn := random.IntN(len(traits))
		if s.trait == anyTrait || traits[drawn].values > traits[s.trait].values {
			s.trait = drawn
		}
	}
	s.value = random.IntN(traits[s.trait].values)
	return s
}

func (b *rulebook) addQuest(fields string, steps ...step) {
	var tasks []string
	for i, s := range steps {
		counted := b.deeds[s.subject.deed]
		when := fmt.Sprintf("count: %s, at_least: %d", counted.attr, s.target)
		if s.subject.trait != anyTrait {
			when += fmt.Sprintf(", where: {%s: %d}", counted.traits[s.subject.trait].tag, s.subject.value)
		}
		task, pay := b.task(i+1, when, s.xp)
		tasks = append(tasks, task)

		at := milestone{s.subject, s.target}
		sum := b.prizes[at]
		sum.add(pay)
		sum.xp += s.xp
		b.prizes[at] = sum
	}
	b.addTasks(fields, tasks)
}

func (b *rulebook) addPass() {
	var tasks []string
	for tier := 1; tier <= passTiers; tier++ {
		task, pay := b.task(tier, fmt.Sprintf("gain: xp, at_least: %d", tier*tierXP), 0)
		tasks, b.pass = append(tasks, task), append(b.pass, pay)
	}
	b.addTasks("class: pass", tasks)
}

// task spells a task of the next quest. No two pay the same amount, so a reward from the wrong one shows.
func (b *rulebook) task(id int, when string, xp int) (text string, pay purse) {
	pay = purse{grants: 1, coins: int64((len(b.quests)+1)*100 + id)}
	actions := fmt.Sprintf("{grant: %s, amount: %d}", coin, pay.coins)
	if xp > 0 {
		actions += fmt.Sprintf(", {emit: xp, delta: %d}", xp)
	}
	return fmt.Sprintf("{id: %d, complete: {when: {%s}}, claim: {when: auto, do: [%s]}}", id, when, actions), pay
}

func (b *rulebook) addTasks(fields string, tasks []string) {
	b.quests = append(b.quests, fmt.Sprintf("%s, tasks: [%s]", fields, strings.Join(tasks, ", ")))
}

func (b *rulebook) catalogText(epoch int64) []byte {
	var text bytes.Buffer
	// The next reset is half a day away, so that none falls in a run.
	fmt.Fprintf(&text, "day_starts: %q\n", time.Now().UTC().Add(12*time.Hour).Format("15:04"))
	text.WriteString("attributes:\n  xp: {}\n")
	for i, d := range b.deeds {
		key := deedKey(i)
		fmt.Fprintf(&text, "  %s: {key: [%d, %d, %d]}\n", d.attr, key[0], key[1], key[2])
	}
	text.WriteString("quests:\n")
	for i, fields := range b.quests {
		fmt.Fprintf(&text, "  - {id: %d, name: Quest %d, epoch: %d, %s}\n", i+1, i+1, epoch, fields)
	}
	return text.Bytes()
}
