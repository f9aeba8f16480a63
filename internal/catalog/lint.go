package catalog

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// lint warns of what is legal but surely a mistake, in a valid and linked catalog.
func (p *parser) lint(top *value) {
	if len(p.quests) == 0 {
		p.warnf(top, "the catalog has no quests")
	}
	p.lintTranslations()
	emitted, stepsBy, filled := map[*def.Attr]bool{}, map[*def.Attr]bool{}, map[*def.Box]bool{}
	for _, q := range p.quests {
		p.lintQuest(q)
		q.walkActions(func(at *value, a *def.Action) {
			emitted[a.Attr], stepsBy[a.By], filled[a.Box] = true, true, true
			if a.Attr != nil && !isRead(a.Attr) {
				p.warnf(at, "emits %q, which nothing watches", a.Attr.Name)
			}
		})
	}
	for _, attr := range p.catalog.Attrs {
		switch at := p.attrs[attr.Name].at; {
		case attr.Remember && attr.Source != "":
			p.warnf(at.near("remember"), "remember keeps no value here: that comes from %q", attr.Source)
			attr.Remember = false
		case !isRead(attr) && !emitted[attr] && !stepsBy[attr]:
			p.warnf(at, "nothing reads attribute %q, so its events are ignored", attr.Name)
		}
	}
	for _, box := range p.catalog.Boxes {
		at := p.boxes[box.Name].at
		if !filled[box] {
			p.warnf(at, "nothing deposits into box %q", box.Name)
		}
		if box.OpensFrom > box.Cap {
			p.warnf(at.near("opens_from"), "opens_from is above cap, so the box can never be opened")
		}
	}
}

func isRead(attr *def.Attr) bool { return len(attr.Watchers)+len(attr.Feeds) > 0 || attr.Recorded() }

func (p *parser) lintQuest(q *quest) {
	p.lintShow(q)
	p.lintOrder(q)
	if q.Audience != nil && q.Audience.Experiment != nil && q.Audience.Experiment.From >= q.Audience.Experiment.Until {
		p.warnf(q.at.near("audience", "experiment"), "from is not below until, so the experiment admits nobody")
	}
	if q.Rerolls > 0 && q.Pick == len(q.tasks) {
		p.warnf(q.at.near("rerolls"), "every task is dealt, so there is none to swap for")
	}
	if q.Model.OneWinner && q.Need > 1 &&
		!slices.ContainsFunc(q.Tasks, func(t *def.Task) bool { return t.Rules[def.Loop] != nil }) {
		p.warnf(q.at.near("need"), "only one task of a race can be done, so the quest can never finish")
	}
	days, length := q.longestPeriod()
	for _, t := range q.tasks {
		p.lintTask(t, days, length)
	}
}

// longestPeriod is the most days that one period touches, and the longest that it lasts.
func (q *quest) longestPeriod() (days int64, length time.Duration) {
	const longestMonth = 31
	days = map[def.Reset]int64{def.Daily: 1, def.Weekly: 7, def.Monthly: longestMonth}[q.Reset]
	if days == 0 || q.Hold > 0 { // a held task outlasts the reset
		days = math.MaxInt64
	}
	days = min(days, q.windowDays())
	if days > maxDays {
		return days, math.MaxInt64
	}
	length = time.Duration(days) * day
	switch w := q.Window; {
	case q.Recurs():
		if lasts := cmp.Or(w.Lasts, w.Every); lasts.Months == 0 {
			length = min(length, lasts.Nominal())
		}
	case w != nil && !w.From.Time.IsZero() && !w.Until.Time.IsZero():
		length = min(length, time.UnixMilli(q.Calendar.At(w.Until, 0)).Sub(time.UnixMilli(q.Calendar.At(w.From, 0))))
	}
	return days, length
}

func (q *quest) windowDays() int64 {
	switch w, c := q.Window, &q.Calendar; {
	case w == nil:
	case w.FromEvent != nil:
		return int64(w.Days)
	case q.Recurs():
		const longestMonth = 31
		lasts := cmp.Or(w.Lasts, w.Every)
		length := time.Duration(lasts.Months*longestMonth+lasts.Days)*day + lasts.Rest
		return int64((length+day-1)/day) + 1 // it may begin in the middle of a day
	case !w.From.Time.IsZero() && !w.Until.Time.IsZero():
		return int64(c.DayOf(c.At(w.Until, 0)-1)-c.DayOf(c.At(w.From, 0))) + 1
	}
	return math.MaxInt64
}

func (p *parser) lintTask(t *task, days int64, length time.Duration) {
	q := t.quest
	if t.at.has("weight") && !q.Model.Deals {
		p.warnf(t.at.near("weight"), "weight does nothing outside a pool")
	}
	if window := q.windowDays(); int64(t.OpensDay) > window {
		p.warnf(t.at.near("opens_day"), "the window has only %d days, so the task never opens", window)
	} else if t.OpensDay > 1 && window != math.MaxInt64 {
		days = min(days, window-int64(t.OpensDay)+1)
	}
	if t.Times == 1 {
		p.warnf(t.at.near("loop", "times"), "times counts the first run too, so with 1 the task never loops")
	}
	if len(t.Options) > 1 && !t.mentions(def.Claim, def.ByPlayer) {
		p.warnf(t.at.near("claim", "options"), "the claim is not manual, so it always takes the first option")
	}
	if t.Rules[def.Timeout] != nil && !t.can(def.Timeout, func(c *def.Cond) bool { return c.Kind.Drive != def.ByPlayer }) {
		p.warnf(t.when(def.Timeout), "manual is never true for timeout; use abandon")
	}
	p.lintLoopFrom(t)
	p.lintCompletion(t, days, length)
}

// lintCompletion warns of a task that can never complete.
func (p *parser) lintCompletion(t *task, days int64, length time.Duration) {
	const never = "the task can never complete: "
	for _, name := range []def.RuleName{def.Accept, def.Complete} {
		bounds := map[*def.Attr]bound{}
		narrow(bounds, t.Rules[name].When)
		for attr, b := range bounds {
			// One condition that is empty by itself has its own warning.
			if b.empty() && t.can(name, func(c *def.Cond) bool { return c.AtLeast <= c.AtMost }) {
				p.warnf(t.when(name), never+"no value of %q meets every part", attr.Name)
			}
		}
		if !t.can(name, func(c *def.Cond) bool { return daysNeeded(c) <= days }) {
			p.warnf(t.when(name), never+"it needs more days than the %d that it has in a period or window", days)
		}
		inOneWeek := t.quest.Reset == def.Weekly && t.quest.Hold == 0
		if inOneWeek && !t.can(name, func(c *def.Cond) bool { return c.MaxPerWeek == 0 || c.AtLeast <= c.MaxPerWeek }) {
			p.warnf(t.when(name), never+"max_per_week is below the target, and the quest resets each week")
		}
		if !t.can(name, func(c *def.Cond) bool { return c.After <= length }) {
			p.warnf(t.when(name), never+"after is longer than the period or window")
		}
	}
	for _, name := range []def.RuleName{def.Timeout, def.Abandon} {
		if t.Rules[name] == nil {
			continue
		}
		limit, bounded := latest(t.Rules[name].When)
		inTime := func(c *def.Cond) bool {
			// Two days can be touched in a moment, and n days in just over n-2. Clocks may take an hour off.
			return c.After <= limit && daysNeeded(c)-2 <= int64((limit+time.Hour)/day) &&
				(limit > 0 || c.Kind.Drive.Standing())
		}
		if bounded && !t.can(def.Complete, inTime) {
			p.warnf(t.when(name), never+"%s always fires first", name)
		}
	}
}

// latest is the time by which a condition is sure to hold, if there is one.
func latest(c *def.Cond) (by time.Duration, bounded bool) {
	switch c.Kind.Drive {
	case def.Always, def.ByTime:
		return c.After, true
	case def.ByAllParts:
		for _, part := range c.Parts {
			at, ok := latest(part)
			if !ok {
				return 0, false
			}
			by = max(by, at)
		}
		return by, true
	case def.ByAnyPart:
		for _, part := range c.Parts {
			if at, ok := latest(part); ok && (!bounded || at < by) {
				by, bounded = at, true
			}
		}
		return by, bounded
	default:
		return 0, false
	}
}

// lintCondition looks at one condition, as it is read.
func (p *parser) lintCondition(v *value, c *def.Cond) {
	if c.AtLeast > c.AtMost {
		p.warnf(v, "at_least is above at_most, so this is never met")
	}
	if c.ResetOn != nil && c.ResetOn.Attr == c.Attr &&
		(len(c.ResetOn.Where) == 0 || reflect.DeepEqual(c.ResetOn.Where, c.Where)) {
		p.warnf(v.near("reset_on"), "every event that counts also resets the counter; give reset_on another where")
	}
	if c.Kind.Drive == def.ByValue && c.Attr != nil && c.Attr.Statistic != nil {
		if most := c.Attr.Statistic.Kind.MaxTarget; most > 0 && c.AtLeast > most {
			p.warnf(v.near("at_least"), "%q stops at %d, so this is never met", c.Attr.Name, most)
		}
	}
	for _, test := range c.Where {
		listed := int64(len(test.OneOf))
		if c.Kind.Amount == nil && test.Tag == c.Tag && !test.Not && listed > 0 && listed < c.AtLeast {
			p.warnf(v.near("at_least"), "where admits only %d values of %q, so this is never met", listed, c.Tag)
		}
	}
	sign := c.Kind.DeltaSign()
	for _, test := range c.Where {
		if test.Tag != def.DeltaTag || test.Not || sign == 0 || c.Kind.Falls() || c.Tag != "" {
			continue
		}
		edge := test.AtMost
		if sign < 0 {
			edge = test.AtLeast
		}
		counts := func(n event.Scalar) bool { return !n.IsNumber() || n.Compare(event.IntOf(0)) == sign }
		if !counts(edge) || len(test.OneOf) > 0 && !slices.ContainsFunc(test.OneOf, counts) {
			p.warnf(v.near("where", def.DeltaTag), "%s counts only %s deltas, and this keeps none of them",
				c.Kind.Name, map[int]string{1: "positive", -1: "negative"}[sign])
		}
	}
}
