package hfsm_test

import (
	"fmt"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// The start is two days before New York's clocks go back.
var startMs = time.Date(2027, 11, 5, 10, 0, 0, 0, time.UTC).UnixMilli()

// dice writes random catalogs and inputs over so few names that they keep meeting.
type dice struct {
	t *rapid.T
	// alwaysPays leaves out `unclaimed: drop` and claim conditions, by which a claimable task may go unpaid.
	alwaysPays bool
}

func (d dice) upTo(n int) int { return rapid.IntRange(0, n).Draw(d.t, "n") }

func (d dice) one(of ...string) string { return of[d.upTo(len(of)-1)] }

func (d dice) attr() string { return d.one("a", "b", "c") }

func (d dice) counter() string {
	measure := fmt.Sprintf(d.one("count: %s", "gain: %s", "spend: %s", "gain: %s, of: damage"), d.attr())
	return fmt.Sprintf("{%s, at_least: %d%s}", measure, 1+d.upTo(3),
		d.one("", "", "", "", ", where: {win: true}", ", max_per_day: 2", ", where: {hero: {not: 1}}", ", max_per_week: 3"))
}

// gate is a condition on values and on quest 1, which every catalog has.
func (d dice) gate() string {
	leaf := func() string {
		return d.one("{value: a, at_least: 3}", "{value: b, at_most: 2}", "{value: wins, at_least: 2}", "{done: [1]}", "{completed: [1]}")
	}
	return d.one(leaf(), leaf(), "{not: "+leaf()+"}", "{all: ["+leaf()+", {not: "+leaf()+"}]}")
}

func (d dice) cond(depth int) string {
	switch n := d.upTo(13); {
	case n <= 3:
		return d.counter()
	case n == 10:
		return fmt.Sprintf(d.one("{sum: %s, at_least: 4}", "{distinct: %s, tag: hero, at_least: 2}"), d.attr())
	case n == 11:
		return d.gate()
	case n == 12:
		return d.one("{task_done: [1]}", "{not: {task_done: [1]}}", "{value: heroes, at_least: 2}")
	case n == 4:
		return fmt.Sprintf("{value: %s, %s}", d.attr(), d.one("at_least: 3", "at_most: -1"))
	case n == 5:
		return fmt.Sprintf("{%s: %s, at_least: 2}", d.one("days", "streak", "largest"), d.attr())
	case n == 6:
		return "{count: a, reset_on: {attr: b}, at_least: 2}"
	case n == 7 || depth == 0:
		return "{after: " + d.one("30m", "5h", "2d") + "}"
	default:
		return fmt.Sprintf("{%s: [%s, %s]}", d.one("all", "any"), d.cond(depth-1), d.cond(depth-1))
	}
}

func (d dice) do() string {
	return d.one("[{grant: gold}]", "[]", "[{grant: gem}, {emit: "+d.attr()+", delta: 2}]", "[{deposit: pot}, {message: hi}, {set: k, to: 1}]",
		"[{grant: coin, amount: {by: c, steps: {-9: 1, 4: 7}}, meta: {why: steps}}]",
		"[{random: [{weight: 1, do: [{grant: x}]}, {weight: 2, do: [{grant: y}, {grant: z}]}]}]")
}

func (d dice) task(id int, team, window bool) string {
	goal, lone := d.counter(), true
	if !team && d.upTo(1) == 1 {
		goal, lone = d.cond(1), false
	}
	claim := d.one("manual", "auto", "manual")
	if !d.alwaysPays {
		claim = d.one(claim, claim, claim, "{after: 5h}", "{all: [manual, {value: c, at_least: 1}]}", claim, "{all: [manual, {task_done: [1]}]}")
	}
	text := fmt.Sprintf("{id: %d, complete: {when: %s}, claim: {when: %s, do: %s}", id, goal, claim, d.do())
	for _, rule := range []string{"accept", "timeout", "abandon"} {
		if d.upTo(4) == 4 {
			text += fmt.Sprintf(", %s: {when: %s, do: %s}", rule, d.one("manual", "{after: 5h}", d.cond(0)), d.do())
		}
	}
	if !team && d.upTo(2) == 2 {
		text += fmt.Sprintf(", loop: {when: %s%s, carry: %t}", d.one("auto", "{after: 30m}"), d.one(", times: 4", "", ", from: [expired, abandoned]"), lone && d.upTo(1) == 1)
	}
	if window && d.upTo(3) == 3 {
		text += ", opens_day: 2"
	}
	text += d.show()
	return text + "}"
}

func (d dice) show() string {
	return d.one("", "", "", "", "", ", show: unlocked", ", show: started", ", show: completed")
}

func (d dice) tiers() (tasks []string) {
	counting := d.one("count: a", "gain: b", "gain: a, where: {win: true}")
	for tier := range 1 + d.upTo(2) {
		counting = d.one(counting, counting, "count: b")
		tasks = append(tasks, fmt.Sprintf("{id: %d, complete: {when: {%s, at_least: %d}}, claim: {when: %s, do: %s}}",
			tier+1, counting, 2+3*tier, d.one("auto", "manual"), d.do()))
	}
	return tasks
}

func (d dice) quest(id int) string {
	model := d.one("parallel", "sequence", "race", "pool, pick: 1, rerolls: 2", "team, team_by: guild", "pool, pick: 1, hold: 2, rerolls: 1")
	window := d.one("", "", "", ", window: {from: 2027-11-05T12:00:00, until: 2027-11-08T00:00:00, claim_until: 2027-11-09T00:00:00}",
		", window: {from_event: a, days: 2, claim_days: 1, repeat: true}", ", window: {from_event: a, after_gap: 6h, days: 1, repeat: true}",
		", window: {from: 2027-11-05T09:00:00, every: 2d, lasts: 30h, claim_for: 6h, preview: 8h}", ", window: {from: 2027-11-01, every: 1d}")
	team := strings.HasPrefix(model, "team")
	if team && strings.Contains(window, "from_event") {
		window = ""
	}
	var tasks []string
	for task := range 1 + d.upTo(2) {
		tasks = append(tasks, d.task(task+1, team, window != ""))
	}
	if d.upTo(3) == 3 {
		model, tasks = "parallel", d.tiers()
	}
	text := fmt.Sprintf("{id: %d, model: %s%s%s%s%s, finish: {do: %s}, tasks: [%s]", id, model, window,
		d.one("", ", reset: day", ", reset: day, zone: player", ", reset: week"), d.one("", "", "", ", epoch: 2"),
		d.one("", "", "", ", audience: {profile: {guild: red}}"), d.do(), strings.Join(tasks, ", "))
	if !d.alwaysPays {
		text += d.one("", "", ", unclaimed: drop")
	}
	if id > 1 && d.upTo(3) == 3 {
		text += fmt.Sprintf(", requires: [%d]", 1+d.upTo(id-2))
	}
	if id > 1 && d.upTo(3) == 3 {
		text += ", unlock: " + d.gate()
	}
	return text + d.show() + "}"
}

func parse(text string) (*def.Catalog, error) {
	parsed, err := catalog.Parse([]catalog.File{{Name: "random.yaml", Data: []byte(text)}})
	if err != nil {
		return nil, err
	}
	return parsed.Catalog, nil
}

const declarations = `attributes: {a: {}, b: {}, c: {}, points: {}, wins: {count: a, where: {win: true}}, heroes: {distinct: b, tag: hero}}
boxes: {pot: {item: gem, cap: 3}}
`

func (d dice) catalog() string { return d.catalogOf(d.quest) }

// catalogOf draws until the parser accepts one, so whatever it accepts must behave.
func (d dice) catalogOf(quest func(id int) string) string {
	for {
		var quests []string
		for id := range 1 + d.upTo(3) {
			quests = append(quests, quest(id+1))
		}
		text := "zone: America/New_York\nday_starts: \"01:30\"\n" + declarations + "quests:\n- " + strings.Join(quests, "\n- ")
		if _, err := parse(text); err == nil {
			d.t.Log(text)
			return text
		}
	}
}

func (d dice) event() *event.Event {
	tags := event.Tags{
		{Name: "win", Value: event.BoolOf(d.upTo(1) == 0)},
		{Name: "hero", Value: event.IntOf(int64(d.upTo(3)))},
		{Name: "damage", Value: event.IntOf(int64(d.upTo(4) - 1))},
	}
	return &event.Event{Player: "p", Attr: d.attr(), HasDelta: true, Delta: int64(d.upTo(9) - 2), Tags: tags}
}

// step is a wait and then an event, a request or a publish.
type step struct {
	waitMs  int64
	lateMs  int64
	event   *event.Event
	request *call.Request
	publish string
}

func (d dice) step() step {
	s := step{waitMs: []time.Duration{0, 0, time.Minute, 3 * time.Hour, 20 * time.Hour}[d.upTo(4)].Milliseconds()}
	quest := uint32(1 + d.upTo(3))
	switch n := d.upTo(39); {
	case n < 22:
		s.event = d.event()
		s.lateMs = []time.Duration{0, 0, 0, 4 * time.Hour, 23 * time.Hour}[d.upTo(4)].Milliseconds()
	case n < 36:
		op := d.one("claim", "claim", "accept", "abandon", "reroll", "quest")
		s.request = &call.Request{Op: call.Op(op), Quest: &quest, Task: uint32(1 + d.upTo(2))}
		if n > 31 {
			s.request = &call.Request{Op: call.Op(d.one("quests", "claim_all", "open_box")), Box: "pot"}
		}
	case n < 39:
		s.request = &call.Request{Op: call.PatchProfile, Profile: event.Tags{
			{Name: "guild", Value: event.TextOf(d.one("red", "blue"))},
			{Name: "zone", Value: event.TextOf(d.one("Asia/Tokyo", "America/Los_Angeles"))},
		}}
	default:
		s.publish = d.catalog()
	}
	return s
}
