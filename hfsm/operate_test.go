package hfsm_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/explain"
)

func (d dice) operation(c *def.Catalog, nowMs int64) *call.Request {
	q := c.Quests[d.upTo(len(c.Quests)-1)]
	task := &q.Tasks[d.upTo(len(q.Tasks)-1)].ID
	req := &call.Request{Op: call.Operate}
	switch d.upTo(11) {
	case 0:
		req.Operation = &call.Operation{Action: call.SetProgress, Quest: &q.ID, Task: task, Progress: new(int64(d.upTo(6))), Part: 1}
	case 1:
		req.Operation = &call.Operation{Action: call.Complete, Quest: &q.ID, Task: task, Claim: d.upTo(1) == 0}
	case 2:
		req.Operation = &call.Operation{Action: call.Complete, Quest: &q.ID, Claim: d.upTo(1) == 0}
	case 3:
		req.Standings = []call.Standing{{Quest: q.ID, Task: task, State: d.one("active", "claimable", "done"), Run: int64(d.upTo(2))}}
	case 4:
		req.Standings = []call.Standing{{Quest: q.ID, State: "done"}}
	case 5:
		req.Operation = &call.Operation{Action: call.Verb(d.one("admit", "unlock")), Quest: &q.ID}
	case 6:
		req.Operation = &call.Operation{Action: call.GrantReward, Quest: &q.ID}
	case 7:
		req.Operation = &call.Operation{Action: call.GrantReward, Quest: &q.ID, Task: task}
	case 8, 9:
		day := time.UnixMilli(nowMs).UTC().AddDate(0, 0, -d.upTo(3)).Format(time.DateOnly)
		req.Operation = &call.Operation{Action: call.Verb(d.one("complete", "grant_reward")), Quest: &q.ID, Period: day}
	default:
		req.Operation = &call.Operation{Action: call.Reset, Quest: &q.ID, RewardsAgain: new(d.upTo(2) == 0)}
	}
	return req
}

func TestNoActionOrModeMakesARewardTwice(t *testing.T) {
	paid := 0
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		d, w := dice{t: t}, newWorld(t, first, true)
		w.modes = def.Modes{}
		for _, s := range steps {
			w.play(s)
			switch live := w.index.Catalog(); d.upTo(5) {
			case 0, 1, 2:
				w.input(nil, d.operation(live, w.nowMs))
			case 3:
				id := live.Quests[d.upTo(len(live.Quests)-1)].ID
				if delete(w.modes, id); d.upTo(1) == 0 {
					w.modes[id] = def.Mode{Name: def.ModeName(d.one("paused", "shadow")), SinceMs: w.nowMs}
				}
			}
		}
		w.leaveAlone(2 * 24 * time.Hour)
		ids := map[string]effect.Grant{}
		for _, grant := range w.grants {
			if twin, seen := ids[grant.ID]; seen {
				t.Fatalf("paid twice:\n%+v\n%+v", twin, grant)
			}
			ids[grant.ID] = grant
		}
		paid += len(ids)
	})
	if paid < 100 {
		t.Errorf("only %d grants in all, so the runs prove little", paid)
	}
}

func TestARevivedTaskIsPaidForItsEndingOnce(t *testing.T) {
	const game = `
attributes: {a: {}}
quests:
  - id: 1
    model: pool
    pick: 1
    rerolls: 1
    tasks:
      - id: 1
        weight: 1000000
        accept: {when: manual}
        complete: {when: {count: a, at_least: 9}}
        timeout: {when: {after: 1h}, do: [{grant: refund}]}
        abandon: {when: manual, do: [{grant: refund}]}
      - {id: 2, weight: 1, complete: {when: {count: a, at_least: 9}}}
`
	id := new(uint32(1))
	rapid.Check(t, func(t *rapid.T) {
		d, w := dice{t: t}, newWorld(t, game, true)
		abandons, again := d.upTo(1) == 0, d.upTo(1)
		end := func() {
			if w.input(nil, &call.Request{Op: call.Accept, Quest: id, Task: 1}); abandons {
				w.input(nil, &call.Request{Op: call.Abandon, Quest: id, Task: 1})
			}
			w.leaveAlone(2 * time.Hour)
		}
		end()
		imported := &call.Request{Op: call.Operate, Standings: []call.Standing{{Quest: 1, Task: id, State: "claimable"}}}
		for _, revival := range [][]*call.Request{
			{{Op: call.Operate, Operation: &call.Operation{Action: call.Complete, Quest: id, Task: id}}},
			{imported},
			{{Op: call.Reroll, Quest: id, Task: 1}, imported},
			{{Op: call.Operate, Standings: []call.Standing{{Quest: 1, State: "done"}}}},
		}[d.upTo(3)] {
			w.input(nil, revival)
		}
		w.input(nil, &call.Request{Op: call.Operate, Operation: &call.Operation{Action: call.Reset, Quest: id, RewardsAgain: new(again == 1)}})
		if end(); len(w.grants) != 1+again {
			t.Fatalf("want %d grants, got %+v", 1+again, w.grants)
		}
	})
}

func TestAShadowedQuestIsFeltNoMoreThanAPausedOne(t *testing.T) {
	reported := 0
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		paused, shadowed := newWorld(t, first, true), newWorld(t, first, true)
		id := uint32(1 + dice{t: t}.upTo(len(paused.catalogs[0].Quests)-1))
		paused.modes, shadowed.modes = def.Modes{id: {Name: def.Paused, SinceMs: 1}}, def.Modes{id: {Name: def.Shadow, SinceMs: 1}}
		for _, s := range steps {
			s.lateMs = 0 // whether an event is late depends on when the player last changed
			paused.play(s)
			shadowed.play(s)
		}
		paid := func(w *world) (ids []string) {
			w.leaveAlone(3 * 24 * time.Hour)
			for _, grant := range w.grants {
				if ids = append(ids, grant.ID); grant.Quest == id {
					t.Fatalf("it paid %+v", grant)
				}
			}
			return slices.Sorted(slices.Values(ids))
		}
		if !slices.Equal(paid(paused), paid(shadowed)) {
			t.Fatalf("paused: %+v\nshadowed: %+v", paused.grants, shadowed.grants)
		}
		if shadowed.sums[def.ShadowSum(id, 1, def.ShadowPlayers, "")] == 1 {
			reported++
		}
	})
	if reported < 30 {
		t.Errorf("the shadow counted in only %d runs", reported)
	}
}

func TestAWitnessSeesWhatHappensAndAccountsForEveryWatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first, steps := script(t)
		w := newWorld(t, first, true)
		for _, s := range steps {
			var attr *def.Attr
			if s.event != nil {
				attr = w.index.Attr(s.event)
			}
			if attr == nil || !w.index.Matters(attr, s.event, nil) {
				w.play(s)
				continue
			}
			ev, nowMs := *s.event, w.nowMs+s.waitMs
			ev.TimeMs = nowMs - s.lateMs
			w.nowMs, s.waitMs = nowMs, 0
			w.load(nil)
			w.machine.Start(w.index.Catalog(), &w.player, w.facts())
			w.machine.Watch()
			w.apply(attr, &ev, nil)
			var told []string
			for _, payout := range w.machine.Witnessed().Grants {
				if payout.ID != "" {
					told = append(told, payout.ID)
				}
			}
			findings := w.machine.Findings(false, nowMs)
			for _, q := range attr.Watchers {
				if !slices.ContainsFunc(findings, func(f explain.QuestFinding) bool { return f.ID == q.ID && len(f.Steps) > 0 }) {
					t.Fatalf("nothing is said of quest %d: %+v\n%s", q.ID, findings, w.fields)
				}
			}

			w.grants = nil
			if w.play(s); !slices.EqualFunc(told, w.grants, func(id string, g effect.Grant) bool { return id == g.ID }) {
				t.Fatalf("told %v, paid %+v", told, w.grants)
			}
		}
	})
}
