package catalog

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	spins   = "nothing on its way round"
	ticks   = "on time alone"
	rings   = "emitted events could keep"
	reopens = "the window could repeat forever"
	endless = "endless"
	rests   = ""
)

// loop is a task that loops at once. Its claim is automatic, or by hand.
func loop(goal, do string) string {
	return "complete: {when: " + goal + "}, claim: {when: auto, do: [" + do + "]}, loop: {when: auto}"
}

func byHand(goal, do string) string {
	return strings.Replace(loop(goal, do), "when: auto", "when: manual", 1)
}

func edit(task, from, to string) string { return strings.Replace(task, from, to, 1) }

const (
	oneX, oneY = "{count: x, at_least: 1}", "{count: y, at_least: 1}"
	hasX       = "{value: x, at_least: 3}"
	second     = "}, {id: 2, "
	autoLoop   = "loop: {when: auto}"
	ownWindow  = "window: {from_event: x, days: 1, repeat: true}"
)

var loopCases = []struct{ name, catalog, want string }{
	{"value", withTask(loop(hasX, "")), spins},
	{"value under any", withTask(loop("{any: [manual, "+hasX+"]}", "")), spins},
	{"value with a reset", withTask(loop(hasX, ""), "reset: day"), spins},
	{"automatic hand-in: the emit waits for a rest", withTask(loop(hasX, "{emit: x, delta: -3}")), spins},
	{"abandon", withTask("complete: {when: " + oneX + "}, abandon: {when: auto}, " + autoLoop), spins},
	{"times", withTask(edit(loop(hasX, ""), autoLoop, "loop: {when: auto, times: 5}")), rests},
	{"too many times at once", withTask(edit(loop(hasX, ""), autoLoop, "loop: {when: auto, times: 20000}")), "would happen at once"},
	{"manual accept", withTask("accept: {when: manual}, " + loop(hasX, "")), rests},
	{"armed again when the value falls", withTask(edit(loop(hasX, ""), autoLoop, "loop: {when: {value: x, at_most: 2}}")), rests},
	{"swings its own value", withTask(edit(loop(hasX, "{emit: x, delta: -5}"), autoLoop, "loop: {when: {value: x, at_most: 2}, do: [{emit: x, delta: 5}]}")), rings},

	{"timer", withTask(loop("{after: 1h}", "{grant: gold}")), ticks},
	{"timer in an open window", withTask(loop("{after: 1h}", ""), "window: {from: 2027-01-01}"), ticks},
	{"timer with a reset", withTask(loop("{after: 1h}", ""), "reset: week"), rests},
	{"timer with an end", withTask(loop("{after: 1h}", ""), "window: {until: 2027-01-01}"), rests},
	{"timer up to a cap", withTask(loop("{all: [{after: 1h}, {value: x, at_most: 9}]}", "{emit: x}")), rests},
	{"retry", withTask(loop(oneX, "{grant: gold}") + ", timeout: {when: {after: 1h}}"), rests},
	{"retry that pays", withTask(loop(oneX, "") + ", timeout: {when: {after: 1h}, do: [{grant: gold}]}"), ticks},

	{"feeds itself", withTask(loop(oneX, "{emit: x}")), rings},
	{"feeds itself by chance", withTask(loop(oneX, "{random: [{}, {do: [{emit: x}]}]}")), rings},
	{"feeds itself by an option", withTask(edit(loop(oneX, ""), "do: []", "options: [{name: a, do: [{emit: x}]}]")), rings},
	{"feeds itself on a timer", withTask(edit(loop(oneX, "{emit: x}"), autoLoop, "loop: {when: {after: 1h}}")), rings},
	{"feed each other", withTask(loop(oneX, "{emit: y}") + second + loop(oneY, "{emit: x}")), "task 1/1, task 1/2 running"},
	{"thirds", withTask(loop("{count: x, at_least: 3}", "{emit: y}") + second + loop(oneY, "{emit: x}, {emit: x}, {emit: x}")), rings},
	{"gives what it takes", withTask(loop("{gain: x, at_least: 100}", "{emit: x, delta: 100}")), rings},
	{"gives less than it takes", withTask(loop("{gain: x, at_least: 100}", "{emit: x, delta: 99}")), rests},
	{"half each make a whole", withTask(loop("{gain: x, at_least: 2}", "{emit: x}") + second + loop("{gain: x, at_least: 2}", "{emit: x}")), rings},
	{"loss is no gain", withTask(loop("{gain: x, at_least: 1}", "{emit: x, delta: -1}")), rests},
	{"gain is no spend", withTask(loop("{spend: x, at_least: 1}", "{emit: x}")), rests},
	{"spend", withTask(loop("{spend: x, at_least: 1}", "{emit: x, delta: -1}")), rings},
	{"emits have no tags", withTask(loop("{count: x, where: {a: b}, at_least: 1}", "{emit: x}")), rests},
	{"emits have a delta", withTask(loop("{count: x, where: {delta: 1}, at_least: 1}", "{emit: x}")), rings},
	{"one rule is not fed", withTask("accept: {when: " + oneY + "}, " + loop(oneX, "{emit: x}")), rests},
	{"one way", withTask(loop(oneX, "{emit: y}") + second + loop(oneY, "{grant: gold}")), rests},

	{"window feeds itself", withTask("complete: {when: "+oneX+"}, claim: {do: [{emit: x}]}", ownWindow), reopens},
	{"window feeds itself by finish", withTask("complete: {when: auto}", ownWindow, "finish: {do: [{emit: x}]}"), reopens},
	{"window feeds itself in two steps", withTask("complete: {when: auto, do: [{emit: y}]}"+second+"complete: {when: "+oneY+", do: [{emit: x}]}", ownWindow), reopens},
	{"window needs other events", withTask("complete: {when: "+oneY+"}, claim: {do: [{emit: x}]}", ownWindow), rests},
	{"window drops its claims", withTask("complete: {when: auto}, claim: {do: [{emit: x}]}", ownWindow, "unclaimed: drop"), rests},

	{"claims on a value", withTask(byHand(hasX, "{grant: gold}")), endless},
	{"claims feed themselves", withTask(byHand(oneX, "{emit: x}")), endless},
	{"hand-in", withTask(byHand(hasX, "{emit: x, delta: -3}")), rests},
	{"hand-in of a remote value", withTask(byHand("{value: far, at_least: 3}", "{emit: far, delta: -3}")), endless},
	{"hand-in that is refunded", withTask(byHand(hasX, "{emit: x, delta: -3}, {emit: y}") + second + loop(oneY, "{emit: x, delta: 3}")), endless},
	{"claims on events", withTask(byHand(oneX, "{grant: gold}")), rests},
	{"claims on a timer", withTask(byHand("{after: 1h}", "{grant: gold}")), rests},
}

func TestLoops(t *testing.T) {
	for _, c := range loopCases {
		t.Run(c.name, func(t *testing.T) {
			if c.want != rests && c.want != endless {
				refused(t, c.want, c.catalog)
				return
			}
			parsed := mustParse(t, c.catalog)
			marked, warned := parsed.Catalog.Quest(1).Task(1).Endless, strings.Contains(Errors(parsed.Warnings).Error(), "without end")
			if want := c.want == endless; marked != want || warned != want {
				t.Errorf("marked %v and warned %v, want %v", marked, warned, want)
			}
		})
	}
}

func TestEmitChainLimit(t *testing.T) {
	chain := func(links int, claim string) string {
		attrs, tasks := "a0: {}", ""
		for i := 1; i <= links; i++ {
			attrs += fmt.Sprintf(", a%d: {}", i)
			tasks += fmt.Sprintf("{id: %d, complete: {when: {count: a%d, at_least: 1}}, claim: {when: %s, do: [{emit: a%[1]d}]}},", i, i-1, claim)
		}
		return "attributes: {" + attrs + "}\nquests: [{id: 1, tasks: [" + tasks + "]}]"
	}
	mustParse(t, chain(maxEmitChain, "auto"))
	mustParse(t, chain(100, "manual"))
	refused(t, "quests[0].tasks[0]: a chain of more than 32 emits", chain(maxEmitChain+1, "auto"))
}

func TestWarnings(t *testing.T) {
	const goal = "complete: {when: " + oneX + "}"
	const threeDays = "window: {from: 2027-03-01, until: 2027-03-04}"
	for _, c := range [][2]string{
		{"quests: []", "has no quests"},
		{withTask(goal), `nothing reads attribute "y"`},
		{withTask(goal), `nothing deposits into box "piggy"`},
		{"boxes: {b: {item: a, cap: 1, opens_from: 2}}", "never be opened"},
		{withTask(goal + ", claim: {do: [{emit: y}]}"), `emits "y", which nothing watches`},
		{withTask(goal + ", loop: {times: 3}"), "loop has no when"},
		{withTask(goal + ", weight: 2"), "outside a pool"},
		{withTask(goal + ", timeout: {when: manual}"), "never true for timeout"},
		{withTask(goal + ", timeout: {when: auto}"), "timeout always fires first"},
		{withTask("complete: {when: {after: 2h}}, timeout: {when: {after: 1h}}"), "timeout always fires first"},
		{withTask("complete: {when: {days: x, at_least: 7}}, timeout: {when: {after: 3d}}"), "timeout always fires first"},
		{withTask(goal+", opens_day: 4", threeDays), "only 3 days"},
		{withTask("complete: {when: {streak: x, at_least: 4}}", threeDays), "more days than the 3"},
		{withTask("complete: {when: {count: x, max_per_day: 2, at_least: 15}}", "reset: week"), "more days than the 7"},
		{withTask("complete: {when: {after: 2d}}", "reset: day"), "after is longer"},
		{withGoal("{value: x, at_least: 2, at_most: 1}"), "never met"},
		{withGoal("{all: [{value: x, at_least: 2}, {value: x, at_most: 1}]}"), "meets every part"},
		{withGoal("{count: x, at_least: 1, where: {a: {at_least: 2, at_most: 1}}}"), "never matches"},
		{withGoal("{spend: x, at_least: 1, where: {delta: {at_least: 5}}}"), "only negative deltas"},
		{withGoal("{count: x, at_least: 2, reset_on: {attr: x}}"), "also resets"},
		{withQuest("audience: {experiment: {name: a, from: 5, until: 5}}"), "admits nobody"},
		{withQuest("model: pool, pick: 1, rerolls: 1"), "none to swap for"},
	} {
		warnings := mustParse(t, c[0]).Warnings
		if !slices.ContainsFunc(warnings, func(w Problem) bool { return w.Line > 0 && strings.Contains(w.Message, c[1]) }) {
			t.Errorf("%s\n got: %v\nwant: %s", c[0], Errors(warnings), c[1])
		}
	}
}
