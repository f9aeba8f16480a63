package hfsm

import (
	"strconv"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/explain"
)

// action is one kind of action.
type action struct {
	def.ActionKind
	do func(at actionSite, a *def.Action)
	// questLocal says that it has no effect outside its quest, so it runs even when rewards are withheld.
	questLocal bool
}

func addAction(a *action) {
	a.Index = len(actions)
	actions = append(actions, a)
}

// actionSite says where an action is: in which rule of which run, and where in that rule. Reward ids and random
// draws are derived from it, so running the same input again gives the same ones.
type actionSite struct {
	q           *quest
	origin      effect.Origin
	path        string
	alreadyPaid bool // it ran before an operator's reset, or in the system that progress was imported from
}

func (at actionSite) run(do []*def.Action) {
	for i, a := range do {
		at.runOne(i, a)
	}
}

// runOne runs the action that has this place in its list.
func (at actionSite) runOne(place int, a *def.Action) {
	at.q.m.actionsRun++
	if a.By != nil {
		a = at.q.atPresentStep(a)
	}
	if a == nil {
		return
	}
	if kind := actions[a.Kind.Index]; (at.alreadyPaid || at.q.shadow) && !kind.questLocal {
		at.withhold(a)
	} else {
		kind.do(at.within(strconv.Itoa(place)), a)
	}
}

// atPresentStep returns the action with the amount that the player's value has reached, or nil if that is nothing.
func (q *quest) atPresentStep(a *def.Action) *def.Action {
	value, known := q.presentValue(a.By)
	if !known {
		q.m.refuseStale(q)
	}
	stepped := *a
	stepped.Amount = a.AmountAt(value)
	if !known || stepped.Amount == 0 {
		return nil
	}
	return &stepped
}

func (at actionSite) within(step string) actionSite {
	at.path += "/" + step
	return at
}

// withhold runs in place of an action that must have no effect outside its quest, in shadow mode or because it was
// paid before. It only reports what a reward would have been.
func (at actionSite) withhold(a *def.Action) {
	q, payout := at.q, explain.Payout{Item: a.Text, Amount: a.Amount, Withheld: "already_paid"}
	if !a.Kind.Reward {
		return
	}
	figure, name := def.ShadowItem, a.Text
	if a.Box != nil {
		figure, name, payout.Item, payout.Box = def.ShadowBox, a.Box.Name, a.Box.Item, a.Box.Name
	}
	if q.shadow {
		payout.Withheld = "shadow"
		q.addShadowFigure(figure, name, a.Amount)
	}
	if w := q.m.explainer; w != nil {
		w.paid(at.origin, payout)
	}
}
