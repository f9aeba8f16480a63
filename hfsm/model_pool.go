package hfsm

import (
	"cmp"
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

const maxRerolls = 1_000

func init() {
	pick := &def.Setting{
		Name: "pick", Doc: "In a pool: how many tasks a player is dealt each period.",
		Min: 1, Max: def.MaxTasks, Words: "pick %d",
	}
	rerolls := &def.Setting{
		Name: "rerolls", Doc: "In a pool: how many unfinished tasks a player may swap each period. Default: 0.",
		Max: maxRerolls, Words: "rerolls %d",
	}
	hold := &def.Setting{
		Name: "hold", Doc: "In a pool with a reset: unfinished tasks stay, and each period deals `pick` more, up to so many.",
		Min: 1, Max: def.MaxTasks, Words: "hold %d",
	}
	addModel(def.ModelKind{
		Name: "pool", Doc: "Each period a player is dealt `pick` tasks by weight, and may swap `rerolls` of them.",
		Settings: []*def.Setting{pick, rerolls, hold}, Deals: true,
		Configure: func(q *def.Quest) {
			q.Pick = int(q.Settings.Get(pick).N)
			q.Hold = int(q.Settings.Get(hold).N)
			q.Rerolls = int(q.Settings.Get(rerolls).N)
		},
	}, pool{})
}

type pool struct{ parallel }

// prepare deals tasks until the player's hand is full. The deal depends only on the player and the period, so a
// hand without progress need not be stored, unless it is to be held.
func (p pool) prepare(q *quest) {
	held := 0
	for i := range q.rec.Tasks {
		rec := &q.rec.Tasks[i]
		rec.Undealt = rec.Undealt || !rec.Persistent
		if removed := i >= len(q.def.Tasks); !rec.Undealt && (!removed || rec.WasDone) {
			held++
		}
	}
	if held >= q.handSize() {
		return
	}
	dealt := p.deck(q, func(rec *record.Task) bool { return !rec.Persistent })
	for _, t := range dealt[:min(q.handSize()-held, len(dealt))] {
		t.deal(q.periodStart())
		if q.rec.Begun() || q.def.Hold > 0 && q.running() {
			t.persist()
		}
	}
}

// persistHand stores the whole hand, so that a publish of other weights cannot change it mid-period.
func (pool) persistHand(q *quest) {
	for t := range q.tasks {
		t.rec.Persistent = true
	}
}

// freshHand copies a pool's stored hand, without its progress.
func (q *quest) freshHand() (hand []record.Task) {
	for _, rec := range q.rec.Tasks[:len(q.def.Tasks)] {
		if q.def.Model.Deals && rec.Persistent {
			hand = append(hand, record.Task{ID: rec.ID, Undealt: rec.Undealt, DealtMs: rec.DealtMs, Persistent: true})
		}
	}
	return hand
}

// deck lists the chosen tasks in the order of dealing. Each task draws its own key from an exponential
// distribution. Sorting by it deals by weight, and adding a task changes few players' hands.
func (pool) deck(q *quest, chosen func(*record.Task) bool) []task {
	var deck []task
	keys := make([]float64, len(q.def.Tasks))
	for i, d := range q.def.Tasks {
		if t := q.task(i); chosen(t.rec) && d.Weight > 0 {
			at := actionSite{q: q, path: "deal", origin: effect.Origin{Quest: q.def.ID, Epoch: q.def.Epoch, Task: d.ID}}
			keys[i] = -math.Log(float64(at.draw()>>11+1)/(1<<53)) / float64(d.Weight)
			deck = append(deck, t)
		}
	}
	slices.SortStableFunc(deck, func(a, b task) int { return cmp.Compare(keys[a.def.Index], keys[b.def.Index]) })
	return deck
}

// reroll swaps a task for one not yet seen or, failing that, one swapped away before.
func (p pool) reroll(t task) *fault.Error {
	q := t.q
	switch {
	case t.rec.WasDone || t.rec.State == record.Claimable || !q.running():
		return t.wrongState("rerolled")
	case t.wasPaid(def.Complete):
		return fault.New(fault.WrongState, "task %d/%d has been paid, so it cannot be rerolled", q.def.ID, t.def.ID)
	case q.rec.Rerolls >= q.def.Rerolls:
		return fault.New(fault.ConditionUnmet, "quest %d has no rerolls left", q.def.ID)
	}
	deck := p.deck(q, func(rec *record.Task) bool { return rec.Undealt && !rec.Persistent })
	if len(deck) == 0 {
		deck = p.deck(q, func(rec *record.Task) bool { return rec.Undealt })
	}
	if len(deck) == 0 {
		return fault.New(fault.ConditionUnmet, "quest %d has no other task to deal", q.def.ID)
	}
	t.persist()
	q.m.logMove(t.origin("reroll"), t.rec.State.String(), "swapped")
	t.rec.Undealt, t.rec.Counters, t.rec.SinceMs = true, nil, 0
	deck[0].deal(q.m.nowMs)
	deck[0].persist()
	q.rec.Rerolls++
	return nil
}

var _ dealer = pool{}
