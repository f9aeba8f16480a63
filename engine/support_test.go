package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/admin/tracebook"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
	"github.com/questd/questd/internal/test/testenv"
)

const supportGame = `
attributes: {battle: {}, login: {}, level: {}, xp: {}, unused: {}, shop: {}}
boxes: {piggy: {item: gem, cap: 100}}
quests:
  - id: 1
    reset: day
    finish: {do: [{grant: chest}]}
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 2}, do: [{deposit: piggy, amount: 5}]}
        claim: {when: manual, do: [{grant: gold, amount: 100}, {emit: xp, delta: 20}]}
  - {id: 2, requires: [1], tasks: [{id: 1, complete: {when: {count: battle, where: {result: win}, at_least: 1}}}]}
  - {id: 3, audience: {profile: {platform: ios}}, tasks: [{id: 1, complete: {when: {count: shop, at_least: 1}}}]}
  - {id: 4, window: {from: "2027-04-01T00:00:00Z"}, tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}}]}
  - {id: 5, tasks: [{id: 1, accept: {when: manual}, complete: {when: {count: login, at_least: 3}}}]}
  - {id: 6, tasks: [{id: 1, complete: {when: {days: login, at_least: 3}}}, {id: 2, complete: {when: {count: login, max_per_day: 1, at_least: 3}}}]}
  - {id: 7, tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1000}}}]}
  - id: 8
    model: sequence
    finish: {do: [{grant: crown}]}
    tasks:
      - {id: 1, complete: {when: {value: level, at_least: 5}}, claim: {when: auto, do: [{grant: sword}]}}
      - {id: 2, complete: {when: {value: level, at_least: 0}}, claim: {when: auto, do: [{grant: shield}]}}
`

// supportRig speaks for the player p.
type supportRig struct{ *rig }

func eachSupportRig(t *testing.T, test func(*testing.T, supportRig)) {
	storetest.Each(t, func(t *testing.T, s store.Store) { test(t, supportRig{newRig(t, s, supportGame, engine.Options{})}) })
}

func battleOf(result string) event.Event {
	return event.Event{Player: "p", Attr: "battle", Tags: event.Tags{{Name: "result", Value: event.TextOf(result)}}}
}

func (r supportRig) win(times int) {
	for range times {
		r.mustPush(battleOf("win"), applied)
	}
}

func (r supportRig) explain(ev *event.Event) explain.Explanation {
	r.t.Helper()
	return ask[explain.Explanation](r.rig, call.Request{Op: call.Explain, Player: "p", Event: ev})
}

func (r supportRig) operate(op call.Operation, key string) explain.ActionResult {
	r.t.Helper()
	return ask[explain.ActionResult](r.rig, call.Request{Op: call.Operate, Player: "p", Operation: &op, DryRun: op.DryRun, Key: key})
}

func (r supportRig) claim() {
	r.t.Helper()
	ask[struct{}](r.rig, call.Request{Op: call.Claim, Player: "p", Quest: idOne, Task: 1})
}

func (r supportRig) setMode(quest uint32, mode def.ModeName) {
	if err := r.catalogs.SetMode(r.t.Context(), quest, mode); err != nil {
		r.t.Fatal(err)
	}
}

func (r supportRig) wantPaid(want string) {
	r.t.Helper()
	sums := map[string]int64{}
	for _, grant := range r.pending("p") {
		sums[grant.Item] += grant.Amount
	}
	if got := explain.Amounts(sums); got != want {
		r.t.Errorf("paid %q, want %q", got, want)
	}
}

func (r supportRig) wantSaid(answer any, texts ...string) {
	r.t.Helper()
	said := fmt.Sprintf("%+v", answer)
	for _, text := range texts {
		if !strings.Contains(said, text) {
			r.t.Errorf("%q is not in %s", text, said)
		}
	}
}

var idOne = new(uint32(1))

func TestExplainNamesWhatStoppedAnEventAndStoresNothing(t *testing.T) {
	eachSupportRig(t, func(t *testing.T, r supportRig) {
		login := event.Event{Player: "p", Attr: "login"}
		r.wantSaid(r.explain(new(battleOf("lose"))), "Outcome:filtered", `result is "win", and the event has result "lose"`)
		r.wantSaid(r.explain(new(battleOf("win"))), "Outcome:changed", "goes from 0 to 1, of 2", "locked until the player has done quest 1")
		r.wantSaid(r.explain(&event.Event{Player: "p", Attr: "shop"}), `platform is "ios", and this one has no platform`)
		r.wantSaid(r.explain(&event.Event{Player: "p", Attr: "unused"}), "Outcome:unwatched")
		r.wantSaid(r.explain(&login), "It opens at 2027-04-01T00:00:00Z", "Code:not_accepted")
		r.wantSaid(r.explain(&event.Event{Player: "p", Attr: "level", HasValue: true, Value: 9}), "it pays 1 crown, 1 shield, 1 sword")
		r.wantSaid(r.explain(nil), "5 active, 2 hidden, 1 locked", "value level at least 5 (it is 0)", "once the task before it has been done")
		if code := r.code(call.Request{Op: call.Dump, Player: "p"}); code != fault.NotFound {
			t.Errorf("after explanations alone, the dump answers %q", code)
		}

		r.mustPush(login, applied)
		r.wantSaid(r.explain(&login), "Code:same_day", "Code:daily_limit")
		sent := battleOf("win")
		sent.ID = "b-1"
		r.mustPush(sent, applied)
		r.wantSaid(r.explain(&sent), "Outcome:duplicate")
		r.win(1)
		r.wantSaid(r.explain(new(battleOf("win"))), "was claimable, and does not count battle", "waits for the player to claim it")

		r.wait(24 * time.Hour)
		late := battleOf("win")
		late.TimeMs = r.nowMs.Load() - 20*time.Hour.Milliseconds()
		r.win(1)
		r.wantSaid(r.explain(&late), "Code:ended_period")

		r.wait(24 * time.Hour)
		late.ID = "b-2"
		r.wantSaid(r.explain(&late), "Outcome:refused", "ids of battle are kept for 24h")
		late.ID = ""
		r.wantSaid(r.explain(&late), "Code:too_late", "would have counted the event")
	})
}

func TestOperatorsActionsPayOnceUnlessToldOtherwise(t *testing.T) {
	eachSupportRig(t, func(t *testing.T, r supportRig) {
		r.operate(call.Operation{Action: call.SetProgress, Quest: idOne, Task: idOne, Progress: new(int64(1))}, "")
		r.wantProgress("p", 1)
		complete := call.Operation{Action: call.Complete, Quest: idOne, Claim: true, DryRun: true}
		r.wantSaid(r.operate(complete, ""), "Changed:true", "Item:gold")
		r.wantPaid("")
		complete.DryRun = false
		for _, move := range r.operate(complete, "").Moves {
			if move.Reason != "operator" {
				t.Errorf("%+v does not say that an operator did it", move)
			}
		}
		r.wantSaid(r.operate(complete, ""), "Changed:false")
		r.wantPaid("1 chest, 100 gold")
		ask[struct{}](r.rig, call.Request{Op: call.AckGrants, Player: "p", IDs: []string{r.pending("p")[0].ID, r.pending("p")[1].ID}})

		reset := call.Operation{Action: call.Reset, Quest: idOne, RewardsAgain: new(false)}
		r.operate(reset, "")
		r.wantProgress("p", 0)
		r.win(1)
		r.wantSaid(r.explain(new(battleOf("win"))), "Withheld:already_paid")
		r.win(1)
		r.claim()
		r.wantPaid("")
		r.wantSaid(r.explain(nil), "gain xp at least 1000 (it has 20)")
		r.wantSaid(ask[struct{ Boxes []client.Box }](r.rig, call.Request{Op: call.Boxes, Player: "p"}), "Amount:5 ")

		reset.RewardsAgain = new(true)
		r.operate(reset, "ticket-7")
		r.win(1)
		r.operate(reset, "ticket-7")
		r.win(1)
		r.claim()
		r.wantPaid("1 chest, 100 gold")

		reset.RewardsAgain = new(false)
		r.operate(reset, "")
		r.wait(24 * time.Hour)
		r.win(2)
		r.claim()
		r.wantPaid("2 chest, 200 gold")

		hidden := call.Operation{Action: call.Complete, Quest: new(uint32(3))}
		if code := r.code(call.Request{Op: call.Operate, Player: "p", Operation: &hidden}); code != fault.WrongState {
			t.Errorf("completing a hidden quest answers %q", code)
		}
	})
}

func TestAJobsMarkKeepsItFromApplyingTwice(t *testing.T) {
	eachSupportRig(t, func(_ *testing.T, r supportRig) {
		reset := func(job, floor int64) explain.ActionResult {
			op := call.Operation{Action: call.Reset, Quest: idOne, RewardsAgain: new(true)}
			return ask[explain.ActionResult](r.rig, call.Request{Op: call.Operate, Player: "p", Operation: &op, Job: &call.JobMark{Number: job, Floor: floor}})
		}
		r.win(1)
		r.wantSaid(reset(4, 4), "Changed:true")
		r.wait(72 * time.Hour) // past any idempotency key
		r.win(1)
		r.wantSaid(reset(4, 4), "Repeat:true")
		r.wantProgress("p", 1)
		r.wantSaid(reset(5, 5), "Changed:true")
		r.win(1)
		r.wantSaid(reset(4, 4), "Repeat:true") // from a node that does not know that the job has ended
	})
}

func TestAPausedQuestStandsStillAndThenPaysWhatItOwed(t *testing.T) {
	eachSupportRig(t, func(t *testing.T, r supportRig) {
		r.win(2)
		r.setMode(1, def.Paused)
		if code := r.code(call.Request{Op: call.Claim, Player: "p", Quest: idOne, Task: 1}); code != fault.NotFound {
			t.Errorf("a claim answers %q", code)
		}
		r.wait(24 * time.Hour)
		r.win(1)
		r.wait(time.Hour)
		r.wantSaid(r.explain(new(battleOf("win"))), "Code:paused")
		r.wantPaid("")

		r.setMode(1, def.Live)
		r.wait(17 * time.Minute)
		r.wantPaid("1 chest, 100 gold")
		r.wantProgress("p", 0)
	})
}

func TestAShadowedQuestReportsAndThenStartsAfresh(t *testing.T) {
	eachSupportRig(t, func(t *testing.T, r supportRig) {
		veteran := battleOf("win")
		veteran.Player = "veteran"
		r.mustPush(veteran, applied)
		r.setMode(1, def.Shadow)
		r.mustPush(veteran, applied)
		r.win(1)
		r.wantSaid(r.explain(new(battleOf("win"))), "Withheld:shadow")
		r.win(2)
		r.wait(0)
		r.wantPaid("")
		r.wantSaid(r.explain(nil), "Code:requires", "gain xp at least 1000 (it has 0)")
		if code := r.code(call.Request{Op: call.Quest, Player: "p", Quest: idOne}); code != fault.NotFound {
			t.Errorf("a query answers %q", code)
		}
		round := r.catalogs.Live().Modes()[1].Round()
		sums, err := r.store.Sums(t.Context(), []string{
			def.ShadowSum(1, round, def.ShadowPlayers, ""), def.ShadowSum(1, round, def.ShadowFinished, ""),
			def.ShadowSum(1, round, def.ShadowItem, "gold"), def.ShadowSum(1, round, def.ShadowBox, "piggy"),
		})
		if want := []int64{1, 1, 100, 5}; err != nil || !slices.Equal(sums, want) {
			t.Errorf("the report is %v, want %v: %v", sums, want, err)
		}

		r.setMode(1, def.Live)
		r.wantProgress("veteran", 1)
		r.wantProgress("p", 0)
		r.wantSaid(r.explain(nil), "Code:requires")
		r.win(2)
		r.claim()
		r.wantPaid("1 chest, 100 gold")
	})
}

func TestImportedProgressPaysOnlyWhatWasOwed(t *testing.T) {
	eachSupportRig(t, func(_ *testing.T, r supportRig) {
		rows := []call.Standing{
			{Quest: 8, Task: idOne, State: "done"}, // which would set off the next task, were that not imported with it
			{Quest: 8, Task: new(uint32(2)), State: "done"},
			{Quest: 1, Task: idOne, State: "claimable", Period: "2027-03-01"},
			{Quest: 1, Task: idOne, State: "done", Period: "2027-02-28"},
			{Quest: 6, Task: idOne, Progress: 2},
		}
		r.wantSaid(ask[explain.ActionResult](r.rig, call.Request{Op: call.Operate, Player: "p", Standings: rows}), "Changed:true", "Reason:import")
		r.mustPush(event.Event{Player: "p", Attr: "level", HasValue: true, Value: 9}, applied)
		r.wantPaid("")
		r.claim()
		r.wantSaid(ask[explain.ActionResult](r.rig, call.Request{Op: call.Operate, Player: "p", Standings: rows}), "Changed:false")
		r.wantPaid("1 chest, 100 gold")
		r.wantSaid(r.explain(&event.Event{Player: "p", Attr: "login"}), "days login goes from 2 to 3")
	})
}

func TestATraceHoldsEveryInputUntilItsTimeIsUp(t *testing.T) {
	eachSupportRig(t, func(t *testing.T, r supportRig) {
		ask[explain.Trace](r.rig, call.Request{Op: call.SetTrace, Player: "p", TraceFor: time.Minute})
		read := func() explain.Trace { return ask[explain.Trace](r.rig, call.Request{Op: call.GetTrace, Player: "p"}) }
		sent, entries := battleOf("win"), 0
		sent.ID = "b-1"
		for _, c := range []struct {
			ev   event.Event
			want string
		}{
			{battleOf("lose"), "Outcome:filtered"},
			{event.Event{Player: "p", Attr: "unused"}, "Outcome:unwatched"},
			{event.Event{Player: "p", Attr: "shop"}, "Code:audience_profile"},
			{event.Event{Player: "p", Attr: "login", TimeMs: r.nowMs.Load() + 3_600_000}, "Outcome:refused"},
			{sent, "goes from 0 to 1"},
			{sent, "Outcome:duplicate"},
		} {
			r.push(c.ev)
			entries++
			testenv.Eventually(t, c.want, func() bool { return len(read().Entries) == entries })
			r.wantSaid(read().Entries[entries-1], c.want)
		}
		r.code(call.Request{Op: call.Claim, Player: "p", Quest: idOne, Task: 1})
		r.wantSaid(read().Entries[entries], "Request:claim 1/1", "so it cannot be claimed")
		r.wantProgress("p", 1)

		for range tracebook.MaxEntries {
			r.mustPush(event.Event{Player: "p", Attr: "xp"}, applied)
		}
		r.wait(time.Minute)
		r.win(1)
		if trace := read(); trace.Active || len(trace.Entries) != tracebook.MaxEntries || trace.Dropped != entries+1 {
			t.Errorf("active %v, %d entries, %d dropped", trace.Active, len(trace.Entries), trace.Dropped)
		}
		other := battleOf("lose")
		other.Player = "q"
		ask[explain.Trace](r.rig, call.Request{Op: call.SetTrace, Player: "p", TraceFor: time.Minute})
		if allocs := testing.AllocsPerRun(100, func() { _, _ = r.Push(&other, nil, 0) }); allocs > 0 {
			t.Errorf("another player's ignored event costs %v allocations", allocs)
		}
		ask[struct{}](r.rig, call.Request{Op: call.Erase, Player: "p"})
		if trace := read(); trace.Active || len(trace.Entries) > 0 {
			t.Errorf("the trace outlived an erase: %+v", trace)
		}
	})
}
