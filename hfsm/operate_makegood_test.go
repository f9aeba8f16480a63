package hfsm_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

const missable = `
attributes: {a: {}, ore: {remember: true}}
quests:
  - id: 1
    reset: day
    finish: {do: [{grant: chest}]}
    tasks: [{id: 1, complete: {when: {count: a, at_least: 1}}, claim: {when: auto, do: [{grant: gold}]}}]
  - id: 2
    audience: {profile: {platform: ios}}
    tasks: [{id: 1, complete: {when: {count: a, at_least: 1}}, claim: {when: auto, do: [{grant: apple}]}}]
  - id: 3
    requires: [2]
    tasks: [{id: 1, complete: {when: {count: a, at_least: 1}}, claim: {when: auto, do: [{grant: hat}]}}]
  - id: 4
    model: race
    tasks:
      - {id: 1, complete: {when: {value: ore, at_least: 9}}, claim: {when: auto, do: [{emit: ore, delta: -9}, {grant: ingot}]}}
      - {id: 2, complete: {when: {count: a, at_least: 2}}, claim: {when: auto, do: [{grant: ring}]}}
`

func (w *world) date(daysAgo int) string {
	return time.UnixMilli(w.nowMs).UTC().AddDate(0, 0, -daysAgo).Format(time.DateOnly)
}

// wantItems checks what an input pays.
func (w *world) wantItems(want string, ev *event.Event, op *call.Operation) {
	w.t.Helper()
	before := len(w.grants)
	if ev != nil {
		w.input(ev, nil)
	} else {
		w.input(nil, &call.Request{Op: call.Operate, Operation: op})
	}
	var items []string
	for _, grant := range w.grants[before:] {
		items = append(items, grant.Item)
	}
	if got := strings.Join(items, " "); got != want {
		w.t.Fatalf("it paid %q, want %q; %.200s", got, want, w.answers[len(w.answers)-1])
	}
}

func (w *world) eventAgo(ago time.Duration) *event.Event {
	return &event.Event{Player: "p", Attr: "a", TimeMs: w.nowMs - ago.Milliseconds()}
}

func TestAMissedDayIsMadeGoodOnceAsItWouldHaveBeenPaid(t *testing.T) {
	onTime := newWorld(t, missable, true)
	onTime.wantItems("gold chest", onTime.eventAgo(0), nil)
	for _, verb := range []call.Verb{call.Complete, call.GrantReward} {
		w := newWorld(t, missable, true)
		w.leaveAlone(24 * time.Hour)
		yesterday := &call.Operation{Action: verb, Quest: new(uint32(1)), Period: w.date(1)}
		w.wantItems("gold chest", nil, yesterday)
		if !slices.Equal(w.paid(), onTime.paid()) {
			t.Errorf("%s paid %q, and play on time %q", verb, w.paid(), onTime.paid())
		}
		w.wantItems("", nil, yesterday)
		w.wantItems("", w.eventAgo(24*time.Hour), nil)
		w.wantItems("gold chest ring", w.eventAgo(0), nil)

		w.leaveAlone(24 * time.Hour)
		w.wantItems("", nil, &call.Operation{Action: verb, Quest: new(uint32(1)), Period: w.date(1)})
		w.wantItems("", nil, yesterday)
		w.wantLastAnswer("nothing tells whether it was paid")
	}
}

func TestAQuestIsOpenedOrRewardedForOnePlayerAndPaysOnce(t *testing.T) {
	w := newWorld(t, missable, true)
	on := func(verb call.Verb, quest uint32) *call.Operation {
		return &call.Operation{Action: verb, Quest: &quest}
	}
	w.wantItems("", nil, on(call.Unlock, 3))
	w.wantItems("ingot", nil, on(call.GrantReward, 4))
	w.wantItems("", nil, on(call.GrantReward, 4))
	w.wantItems("gold chest hat", w.eventAgo(0), nil)
	w.wantItems("", nil, on(call.GrantReward, 1))
	if ore := string(w.fields["v:ore"]); ore != "" {
		t.Errorf("the reward took its price: %s", ore)
	}

	w.wantItems("", nil, on(call.Admit, 2))
	w.wantItems("apple", w.eventAgo(0), nil) // and no ring, although its task wins the race

	outside := newWorld(t, missable, true)
	outside.wantItems("apple", nil, on(call.GrantReward, 2))
	outside.wantItems("", nil, on(call.Admit, 2))
	outside.wantItems("gold chest", outside.eventAgo(0), nil)
}

func (w *world) wantLastAnswer(words string) {
	w.t.Helper()
	if answer := w.answers[len(w.answers)-1]; !strings.Contains(answer, words) {
		w.t.Errorf("want %q, got %.200s", words, answer)
	}
}

func TestNoFixPaysASecondWinnerOfARace(t *testing.T) {
	w := newWorld(t, missable, true)
	w.wantItems("gold chest", w.eventAgo(0), nil)
	w.wantItems("ring", w.eventAgo(0), nil)
	for _, verb := range []call.Verb{call.Complete, call.GrantReward} {
		op := &call.Operation{Action: verb, Quest: new(uint32(4)), Claim: verb == call.Complete}
		w.wantItems("", nil, op)
		op.Task = new(uint32(1))
		w.wantItems("", nil, op)
		w.wantLastAnswer("another task has won the race")
	}
}

func TestARewardThatComesToNothingIsNotUsedUp(t *testing.T) {
	w := newWorld(t, `
attributes: {a: {}, level: {remember: true}}
quests:
  - id: 1
    finish: {do: [{grant: chest, amount: {by: level, steps: {9: 1}}}]}
    tasks:
      - id: 1
        complete: {when: {count: a, at_least: 1}}
        claim: {do: [{grant: gem, amount: {by: level, steps: {5: 100}}}]}
`, true)
	level := func(n int64) *event.Event {
		return &event.Event{Player: "p", Attr: "level", HasValue: true, Value: n, TimeMs: w.nowMs}
	}
	whole := &call.Operation{Action: call.GrantReward, Quest: new(uint32(1))}
	w.wantItems("", nil, whole)
	w.wantLastAnswer("task 1/1 goes by steps")
	w.wantItems("", level(5), nil)
	w.wantItems("", nil, whole)
	w.wantLastAnswer("finishing quest 1 goes by steps")
	w.wantItems("", level(9), nil)
	w.wantItems("gem chest", nil, whole)
}
