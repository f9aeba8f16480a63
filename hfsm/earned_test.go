package hfsm_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

var (
	lobby    = &call.Request{Op: call.Quests}
	claimAll = &call.Request{Op: call.ClaimAll}
	joinRed  = &call.Request{Op: call.PatchProfile, Profile: event.Tags{{Name: "guild", Value: event.TextOf("red")}}}
)

// orderFreeTask has none of what the order of events decides for good: a value, a timeout, a race or an unlock.
func (d dice) orderFreeTask(id int, team bool, reward string) string {
	goal, claim, loop := d.counter(), d.one("manual", "auto"), ""
	switch n := d.upTo(9); {
	case team:
	case n == 0:
		goal = fmt.Sprintf("{%s: %s, at_least: %d}", d.one("days", "streak", "largest"), d.attr(), 2+d.upTo(2))
	case n == 1:
		goal = fmt.Sprintf("{streak: %s, grace: 1, at_least: 3}", d.attr())
	case n == 2:
		goal = fmt.Sprintf("{%s: [%s, %s]}", d.one("all", "any"), d.counter(), d.counter())
	case n == 3:
		loop = ", loop: {when: auto, times: 5, carry: true}"
	case n == 5:
		goal = fmt.Sprintf("{distinct: %s, tag: hero, at_least: %d}", d.attr(), 2+d.upTo(1))
	case n == 6 && id > 1:
		claim = "{all: [manual, {task_done: [1]}]}"
	case n == 4:
		goal, loop = fmt.Sprintf("{count: %s, at_least: 2}", d.attr()), ", loop: {when: auto}"
	}
	return fmt.Sprintf("{id: %d, complete: {when: %s}, claim: {when: %s, do: %s}%s}", id, goal, claim, reward, loop)
}

// orderFreeQuest makes the first quest count the points that daily ones emit.
func (d dice) orderFreeQuest(id int) string {
	reset := d.one(", reset: day", "", ", reset: day", ", reset: week")
	if id == 1 {
		return fmt.Sprintf("{id: 1%s, tasks: [{id: 1, complete: {when: {gain: points, at_least: 2}}, "+
			"claim: {do: [{grant: chest}]}, loop: {when: auto, times: 9, carry: true}}]}", reset)
	}
	model := d.one("parallel", "pool, pick: 1", "team, team_by: guild")
	window := d.one("", "", ", window: {until: 2027-11-08T01:30:00}",
		", window: {from: 2027-11-06T01:30:00, until: 2027-11-08T01:30:00, claim_until: 2027-11-08T09:00:00}",
		", window: {from: 2027-11-01T01:30:00, every: 2d}", ", window: {from: 2027-11-02T01:30:00, every: 3d, lasts: 2d, claim_for: 8h}")
	reward := "[{grant: gold}]"
	if reset == ", reset: day" && window == "" {
		reward = "[{grant: gold}, {emit: points}]"
	}
	var tasks []string
	for task := range 1 + d.upTo(2) {
		tasks = append(tasks, d.orderFreeTask(task+1, strings.HasPrefix(model, "team"), reward))
	}
	return fmt.Sprintf("{id: %d, model: %s%s%s%s, finish: {do: [{grant: gem}]}, tasks: [%s]}",
		id, model, reset, window, d.one("", "", ", unclaimed: drop"), strings.Join(tasks, ", "))
}

func TestDelayingEventsByLessThanADayChangesNoGrant(t *testing.T) {
	type arrival struct {
		atMs  int64
		event event.Event
	}
	paid := 0
	rapid.Check(t, func(t *rapid.T) {
		d := dice{t: t}
		game := d.catalogOf(d.orderFreeQuest)
		var prompt, delayed []arrival
		timeMs := startMs
		for range 5 + d.upTo(30) {
			timeMs += []time.Duration{time.Minute, 2 * time.Hour, 9 * time.Hour}[d.upTo(2)].Milliseconds()
			delay := []time.Duration{0, 5 * time.Hour, 15 * time.Hour, 24*time.Hour - time.Second}[d.upTo(3)]
			ev := *d.event()
			ev.TimeMs = timeMs
			prompt, delayed = append(prompt, arrival{timeMs, ev}), append(delayed, arrival{timeMs + delay.Milliseconds(), ev})
		}
		slices.SortStableFunc(delayed, func(a, b arrival) int { return cmp.Compare(a.atMs, b.atMs) })

		play := func(arrivals []arrival) *world {
			w := newWorld(t, game, true)
			w.input(nil, joinRed)
			for _, a := range arrivals {
				w.leaveAlone(time.Duration(a.atMs-w.nowMs) * time.Millisecond)
				if d.upTo(2) == 2 {
					w.input(nil, lobby)
				}
				w.input(&a.event, nil)
			}
			w.leaveAlone(time.Duration(timeMs-w.nowMs)*time.Millisecond + 10*24*time.Hour)
			w.input(nil, claimAll)
			return w
		}
		onTime, late := play(prompt), play(delayed)
		if !slices.Equal(onTime.paid(), late.paid()) {
			t.Fatalf("%+v\non time:\n%s\nlate:\n%s", delayed, onTime.paid(), late.paid())
		}
		if late.late > 0 {
			t.Fatalf("%d events were called too late", late.late)
		}
		for name := range late.fields {
			if strings.HasPrefix(name, "e:") {
				t.Fatalf("the ended period %s was not dropped: %s", name, late.fields[name])
			}
		}
		paid += len(late.grants)
	})
	if paid < 100 {
		t.Errorf("only %d grants in all, so the runs prove little", paid)
	}
}

// meddle does what an operator might between two steps.
func (w *world) meddle(d dice) {
	switch id := uint32(1 + d.upTo(3)); d.upTo(9) {
	case 1:
		w.modes[id] = def.Mode{Name: def.ModeName(d.one("paused", "shadow")), SinceMs: w.nowMs}
	case 2:
		delete(w.modes, id)
	case 3:
		w.rollBack(1 + d.upTo(len(w.catalogs)-1))
	case 4:
		w.publish(d.catalog(), nil)
	}
}

func TestNoClaimableTaskVanishesUnpaid(t *testing.T) {
	type task struct {
		quest, id uint32
		epoch     int64
	}
	claimed := 0
	rapid.Check(t, func(t *rapid.T) {
		d := dice{t: t, alwaysPays: true}
		first, steps := d.script()
		w := newWorld(t, first, true)
		w.modes = def.Modes{}
		for _, s := range steps {
			w.play(s)
			w.meddle(d)
		}
		w.play(step{publish: "quests: []"})
		w.leaveAlone(time.Hour)

		owed := map[task]int{}
		for _, move := range w.moves {
			if move.To == "claimable" && move.From != "expired" {
				owed[task{move.Quest, move.Task, move.Epoch}]++
			}
			if move.From == "claimable" && move.To == "done" {
				owed[task{move.Quest, move.Task, move.Epoch}]--
				claimed++
			}
		}
		for _, c := range w.catalogs {
			for _, q := range c.Quests {
				for _, endless := range q.Tasks {
					if endless.Endless { // it is claimable again as soon as it is claimed
						delete(owed, task{q.ID, endless.ID, q.Epoch})
					}
				}
			}
		}
		for task, n := range owed {
			if n != 0 {
				t.Fatalf("%+v is owed %d claims\n%+v\n%s", task, n, w.moves, w.fields)
			}
		}
	})
	if claimed < 100 {
		t.Errorf("only %d claims in all, so the runs prove little", claimed)
	}
}

// quietCatalog has no quest that merely looking at it would start a clock in, or pay from.
func (d dice) quietCatalog() string {
	return d.catalogOf(func(id int) string {
		for {
			quest := d.quest(id)
			others := "{id: 1, tasks: &any [{id: 1, complete: {when: manual}}]}, {id: 2, tasks: *any}, {id: 3, tasks: *any}"
			alone := strings.Replace(quest, fmt.Sprintf("{id: %d,", id), "{id: 9,", 1)
			c, err := parse(declarations + "quests: [" + others + ", " + alone + "]")
			if err == nil && !c.Quest(9).Eager {
				return quest
			}
		}
	})
}

func TestAPlayerWhoIsAwayIsPaidAsOneWhoKeepsLooking(t *testing.T) {
	paid := 0
	rapid.Check(t, func(t *rapid.T) {
		d := dice{t: t}
		first := d.quietCatalog()
		away, looking := newWorld(t, first, true), newWorld(t, first, true)
		for range 5 + d.upTo(40) {
			s := d.step()
			s.lateMs = 0 // a cooldown or a timeout that a look has let fire is final
			if s.publish != "" {
				s.publish = d.quietCatalog()
			}
			away.play(s)
			looking.play(s)
			looking.input(nil, lobby)
		}
		for _, w := range []*world{away, looking} {
			w.leaveAlone(3 * 24 * time.Hour)
			w.input(nil, claimAll)
		}
		if !slices.Equal(away.paid(), looking.paid()) {
			t.Fatalf("away:\n%s\nlooking:\n%s\n%+v\n%+v", away.paid(), looking.paid(), away.moves, looking.moves)
		}
		paid += len(away.grants)
	})
	if paid < 100 {
		t.Errorf("only %d grants in all, so the runs prove little", paid)
	}
}

func TestAPublishAndItsRollbackLeaveAPlayerAsTheyWere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := dice{t: t}
		first, steps := d.script()
		undisturbed, disturbed := newWorld(t, first, true), newWorld(t, first, true)
		mistakeRecurred := false
		for _, s := range steps {
			if s.publish != "" && mistakeRecurred {
				break // a new schedule must skip the round numbers that were once live, which changes ids and draws
			}
			s.lateMs = 0 // a publish moves the player's clock to its own time
			undisturbed.play(s)
			disturbed.play(s)
			if d.upTo(5) != 5 {
				continue
			}
			live := len(disturbed.catalogs)
			mistake := d.mistake(disturbed.index.Catalog())
			mistakeRecurred = mistakeRecurred || strings.Contains(mistake, "every:")
			disturbed.publish(mistake, nil)
			disturbed.rollBack(live)
			disturbed.walk()
			if want, got := undisturbed.shown(), disturbed.shown(); got != want {
				t.Fatalf("before: %s\nafter:  %s", want, got)
			}
		}
		if !slices.Equal(undisturbed.paid(), disturbed.paid()) {
			t.Fatalf("left alone:\n%s\nrolled back:\n%s", undisturbed.paid(), disturbed.paid())
		}
	})
}

// mistake is a catalog that brings back no earlier epoch, as only a rollback can.
func (d dice) mistake(live *def.Catalog) string {
	return d.catalogOf(func(id int) string {
		quest, epoch := strings.Replace(d.quest(id), ", epoch: 2", "", 1), int64(9)
		if was := live.Quest(uint32(id)); was != nil && d.upTo(3) < 3 {
			epoch = was.Epoch
			if was.Model.Shared && strings.Contains(quest, "model: team") {
				epoch = 9 // a member who meets a team's lowered goal stays qualified when it is raised again
			}
		}
		return fmt.Sprintf("{epoch: %d, %s", epoch, quest[1:])
	})
}

// shown is the player's lobby, without the catalog's version.
func (w *world) shown() string {
	w.input(nil, lobby)
	_, quests, found := strings.Cut(w.answers[len(w.answers)-1], `"quests":`)
	if !found {
		w.t.Fatalf("the lobby is %s", w.answers[len(w.answers)-1])
	}
	return quests
}
