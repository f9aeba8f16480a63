package catalog

import (
	"math"

	"github.com/questd/questd/internal/model/def"
)

var windowForm = checked(object(def.Window{}, table[def.Window]{
	optional("from", "Hidden before this time. A time without an offset is in the quest's zone.", momentForm,
		func(w *def.Window, m def.Moment) { w.From = m }),
	optional("until", "When tasks that are not yet claimable expire.", momentForm,
		func(w *def.Window, m def.Moment) { w.Until = m }),
	optional("claim_until", "When claims end. Default: until.", momentForm,
		func(w *def.Window, m def.Moment) { w.ClaimUntil = m }),
	optional("from_event", "The attribute whose first event opens the player's own window.", attrRef,
		func(w *def.Window, attr *def.Attr) { w.FromEvent = attr }),
	optional("days", "With from_event: the window ends when this day of it does.", whole(1, maxDays),
		func(w *def.Window, n int) { w.Days = n }),
	optional("claim_days", "With from_event: how many days later claims end. Default: 0.", whole(0, maxDays),
		func(w *def.Window, n int) { w.ClaimDays = n }),
	optional("repeat", "With from_event: the next such event after claims end opens a new period.", boolForm,
		func(w *def.Window, repeat bool) { w.Repeat = repeat }),
}), func(p *parser, v *value, w *def.Window) {
	foreign, why := []string{"days", "claim_days", "repeat"}, "needs from_event"
	if w.FromEvent != nil {
		foreign = []string{"from", "until", "claim_until"}
		why = "cannot stand beside from_event: a window is fixed or per player"
		if w.Days == 0 {
			p.errorf(v, "days is missing; a window with from_event must say how long it lasts")
		}
	}
	for _, name := range foreign {
		if at := v.get(name); at != nil {
			p.refusef(at, "%s %s", name, why)
		}
	}
	if w.ClaimUntil.Time.IsZero() {
		w.ClaimUntil = w.Until
	}
})

// checkWindow applies the rules that need the quest's zone or its tasks.
func (p *parser) checkWindow(q *quest) {
	at := q.at.near("window")
	hasStart := q.Window != nil && (at.get("from") != nil || at.get("from_event") != nil)
	for _, t := range q.tasks {
		if t.OpensDay > 0 && !hasStart {
			p.errorf(t.at.near("opens_day"), "opens_day needs a window with from or from_event, to count days from")
		}
	}
	if q.Window == nil {
		return
	}
	from, until := q.Calendar.At(q.Window.From, math.MinInt64), q.Calendar.At(q.Window.Until, def.Never)
	switch claimUntil := q.Calendar.At(q.Window.ClaimUntil, def.Never); {
	case until <= from:
		p.refusef(at.near("until"), "until must be after from")
	case claimUntil < until && until != def.Never:
		p.refusef(at.near("claim_until"), "claim_until must not be before until")
	case claimUntil <= from:
		p.refusef(at.near("claim_until"), "claim_until must be after from")
	}
}
