package hfsm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

// These tests hold support's fixes and rollbacks to paying once where tasks stand in for each other, or are tried again.

// counting is a task that pays g and its id for so many events of an attribute.
func counting(id int, attr string, target int, more ...string) string {
	return fmt.Sprintf("{id: %d, complete: {when: {count: %s, at_least: %d}}, claim: {when: auto, do: [{grant: g%[1]d}]}, %[4]s}",
		id, attr, target, strings.Join(more, ", "))
}

func questWith(fields string, tasks ...string) string {
	return fmt.Sprintf("{attributes: {a: {}, b: {}, c: {}}, quests: [{id: 1, tasks: [%s], %s}]}", strings.Join(tasks, ", "), fields)
}

func (w *world) wantPays(want, attr string) {
	w.t.Helper()
	w.wantItems(want, &event.Event{Player: "p", Attr: attr, TimeMs: w.nowMs}, nil)
}

func (w *world) wantFixPays(want string, op call.Operation) {
	w.t.Helper()
	op.Quest = new(uint32(1))
	w.wantItems(want, nil, &op)
}

var (
	resetOnce = call.Operation{Action: call.Reset, RewardsAgain: new(false)}
	reward    = call.Operation{Action: call.GrantReward}
)

const likely = "weight: 1000000"

func TestARaceHasOneWinnerWhateverIsPublishedOrFixed(t *testing.T) {
	first, second, third := counting(1, "a", 2), counting(2, "b", 1), counting(3, "c", 1)
	race := func(tasks ...string) string { return questWith("model: race", tasks...) }
	for name, play := range map[string]func(*world){
		"a loser comes back": func(w *world) {
			w.wantPays("", "a")
			w.publish(race(second), nil)
			w.wantPays("g2", "b")
			w.rollBack(1)
			w.wantPays("", "a")
		},
		"another wins after a reset": func(w *world) {
			w.wantPays("g2", "b")
			w.wantFixPays("", resetOnce)
			w.wantPays("", "a")
			w.wantPays("", "a")
		},
		"a new task wins after a reward": func(w *world) {
			w.wantFixPays("g1", reward)
			w.publish(race(first, second, third), nil)
			w.wantPays("", "c")
		},
		"the winner is removed before a reward": func(w *world) {
			w.wantPays("g2", "b")
			w.publish(race(first, third), nil)
			w.wantFixPays("", reward)
		},
	} {
		t.Run(name, func(t *testing.T) { play(newWorld(t, race(first, second), true)) })
	}
}

func TestARetryPaysItsSuccessOnceAndOnlyThen(t *testing.T) {
	retry := questWith("", counting(1, "a", 2, "timeout: {when: {after: 1h}}", "loop: {when: auto, from: [expired]}"))
	fail := func(w *world) {
		w.wantPays("", "a")
		w.leaveAlone(90 * time.Minute)
	}
	succeed := func(w *world, pays string) {
		w.wantPays("", "a")
		w.wantPays(pays, "a")
	}
	for name, play := range map[string]func(*world){
		"rewarded, and then a later try succeeds": func(w *world) {
			w.wantFixPays("g1", reward)
			fail(w)
			w.wantFixPays("", reward)
			succeed(w, "")
		},
		"paid and reset, and then a later try succeeds": func(w *world) {
			succeed(w, "g1")
			w.wantFixPays("", resetOnce)
			fail(w)
			w.wantFixPays("", resetOnce)
			succeed(w, "")
		},
		"reset after failures alone": func(w *world) {
			fail(w)
			fail(w)
			w.wantFixPays("", resetOnce)
			succeed(w, "g1")
			w.wantFixPays("", resetOnce)
			succeed(w, "")
		},
	} {
		t.Run(name, func(t *testing.T) { play(newWorld(t, retry, true)) })
	}
}

func TestAFixLeavesAPoolsHandAsItIs(t *testing.T) {
	reroll := func(w *world, task uint32) {
		w.input(nil, &call.Request{Op: call.Reroll, Quest: new(uint32(1)), Task: task})
	}
	daily := questWith("model: pool, pick: 1, rerolls: 1, reset: day", counting(1, "a", 1, likely), counting(2, "a", 1))

	w := newWorld(t, daily, true)
	reroll(w, 1)
	w.wantPays("g2", "a")
	w.wantFixPays("", resetOnce)
	reroll(w, 2)
	w.wantLastAnswer("has been paid")
	w.wantPays("", "a")

	w = newWorld(t, daily, true)
	w.wantFixPays("g1", reward)
	w.publish(questWith("model: pool, pick: 1, rerolls: 1, reset: day", counting(1, "a", 1), counting(2, "a", 1, likely)), nil)
	w.wantPays("", "a")

	w = newWorld(t, questWith("model: pool, pick: 1, hold: 2, reset: day", counting(1, "a", 2, likely), counting(2, "b", 1)), true)
	w.wantPays("", "a")
	w.leaveAlone(24 * time.Hour)
	w.wantPays("g1", "a")
	w.wantFixPays("", call.Operation{Action: call.Complete, Task: new(uint32(1)), Claim: true, Period: w.date(1)})
	w.wantLastAnswer("has ended in the present period")
	w.wantFixPays("", resetOnce)
	w.wantItems("", w.eventAgo(24*time.Hour), nil)
	w.wantPays("g2", "b")
}

func TestADateInTwoOccurrencesNamesTheOneThatHasEnded(t *testing.T) {
	from := time.UnixMilli(startMs).UTC().Add(time.Minute).Format(time.RFC3339)
	w := newWorld(t, questWith("window: {every: 7d, from: "+from+"}", counting(1, "a", 1)), true)
	w.leaveAlone(7*24*time.Hour + 2*time.Minute)
	w.wantFixPays("g1", call.Operation{Action: call.Complete, Claim: true, Period: w.date(0)})
	w.wantPays("g1", "a")
}
