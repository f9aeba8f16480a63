package catalog

import (
	"math"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/span"
)

// minEvery is the shortest schedule. Timers come a minute after a deadline.
const minEvery = time.Minute

var windowForm = checked(object(def.Window{}, table[def.Window]{
	optional("from", "Hidden before this time. A time without an offset is in the quest's zone.", momentForm,
		func(w *def.Window, m def.Moment) { w.From = m }),
	optional("until", "When tasks that are not yet claimable expire. With every: no occurrence begins from then on.",
		momentForm, func(w *def.Window, m def.Moment) { w.Until = m }),
	optional("claim_until", "When claims end. Default: until.", momentForm,
		func(w *def.Window, m def.Moment) { w.ClaimUntil = m }),
	optional("preview", "Shows the quest as locked this long before it opens.", spanForm,
		func(w *def.Window, s def.Span) { w.Preview = s }),
	optional("every", "It recurs from `from`: each month, or after a duration in which d is a calendar day.",
		monthOr(spanForm), func(w *def.Window, s def.Span) { w.Every = s }),
	optional("lasts", "With every: how long an occurrence is open. Default: every.", monthOr(spanForm),
		func(w *def.Window, s def.Span) { w.Lasts = s }),
	optional("claim_for", "With every: how long claims stay open after that. Default: 0.", zeroOr(spanForm),
		func(w *def.Window, s def.Span) { w.ClaimFor = s }),
	optional("from_event", "The attribute whose first event opens the player's own window.", eventRef,
		func(w *def.Window, attr *def.Attr) { w.FromEvent = attr }),
	optional("after_gap", "With from_event: only an event this long after the previous one opens it.", durationForm,
		func(w *def.Window, d time.Duration) { w.AfterGap = d }),
	optional("days", "With from_event: the window ends when this day of it does.", whole(1, maxDays),
		func(w *def.Window, n int) { w.Days = n }),
	optional("claim_days", "With from_event: how many days later claims end. Default: 0.", whole(0, maxDays),
		func(w *def.Window, n int) { w.ClaimDays = n }),
	optional("repeat", "With from_event: the next such event after claims end opens a new period.", boolForm,
		func(w *def.Window, repeat bool) { w.Repeat = repeat }),
}), (*parser).checkWindowFields)

// spanForm reads a duration, and keeps its days apart.
var spanForm = form[def.Span]{durationForm.schema, func(p *parser, v *value) def.Span {
	total := durationForm.read(p, v)
	if total == 0 {
		return def.Span{}
	}
	days := span.Days(v.text)
	return def.Span{Days: days, Rest: total - time.Duration(days)*day}
}}

func monthOr(f form[def.Span]) form[def.Span] {
	return form[def.Span]{schema{AnyOf: []schema{wordSchema("month"), f.schema}}, func(p *parser, v *value) def.Span {
		if strings.EqualFold(v.text, "month") {
			return def.Span{Months: 1}
		}
		return f.read(p, v)
	}}
}

func zeroOr(f form[def.Span]) form[def.Span] {
	return form[def.Span]{schema{AnyOf: []schema{whole(0, 0).schema, f.schema}}, func(p *parser, v *value) def.Span {
		if length, err := span.Parse(v.text); err == nil && length == 0 {
			return def.Span{}
		}
		return f.read(p, v)
	}}
}

// checkWindowFields refuses the fields that belong to another kind of window.
func (p *parser) checkWindowFields(v *value, w *def.Window) {
	refuse := func(why string, names ...string) {
		for _, name := range names {
			if at := v.get(name); at != nil {
				p.refusef(at, "%s %s", name, why)
			}
		}
	}
	if w.FromEvent != nil {
		refuse("cannot stand beside from_event: a window is fixed or per player",
			"from", "until", "claim_until", "preview", "every", "lasts", "claim_for")
		if w.Days == 0 {
			p.errorf(v, "days is missing; a window with from_event must say how long it lasts")
		}
		return
	}
	refuse("needs from_event", "days", "claim_days", "repeat", "after_gap")
	if w.From.Time.IsZero() {
		refuse("needs from, the time at which the window first opens", "preview", "every")
	}
	if !w.Every.IsZero() {
		refuse("cannot stand beside every; give claim_for", "claim_until")
		p.checkSchedule(v, w)
		return
	}
	refuse("needs every", "lasts", "claim_for")
	if w.ClaimUntil.Time.IsZero() {
		w.ClaimUntil = w.Until
	}
}

// checkSchedule sees that an occurrence and its claims end before the next begins.
func (p *parser) checkSchedule(v *value, w *def.Window) {
	every, room := w.Every.Nominal(), w.Every.String()
	if w.Every.Months > 0 {
		room = "the 28 days of the shortest month"
	}
	switch fills := w.Lasts.IsZero() || w.Lasts == w.Every; {
	case every < minEvery:
		p.refusef(v.near("every"), "every must be at least 1m")
	case !fills && (w.Lasts.Months > 0 || w.Lasts.Nominal() > every):
		p.refusef(v.near("lasts"), "lasts is longer than every: %s does not fit in %s", w.Lasts, room)
	case fills && !w.ClaimFor.IsZero():
		p.refusef(v.near("claim_for"), "claim_for must fit inside every; give a shorter lasts")
	case w.Lasts.Nominal()+w.ClaimFor.Nominal() > every:
		p.refusef(v.near("claim_for"), "lasts and claim_for are longer than every: %s and %s do not fit in %s",
			w.Lasts, w.ClaimFor, room)
	}
}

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
