package simulate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

const (
	// A regular player sends about this much more than the hardest task asks, and plays this share of days.
	headroom    = 1.25
	playedShare = 0.7
	// sumEvents a day bring in a sum, and maxPerDay bounds a count.
	sumEvents = 3
	maxPerDay = 20
	teamSize  = 25
)

// Derive fills in what was not given with players who can, with some effort, do what the catalogs ask.
// Each attribute is taken from the first catalog that watches it.
func (b *Behaviour) Derive(catalogs []Catalog, now time.Time) {
	if b.Start == (Date{}) {
		today := now.UTC().Truncate(24 * time.Hour)
		b.Start.ms = today.AddDate(0, 0, (8-int(today.Weekday()))%7).UnixMilli() // the coming Monday
	}
	if b.Groups == nil {
		b.Groups = []Group{
			{Name: "casual", Weight: 6, Plays: 0.45, Quits: 0.03, Pace: 0.6},
			{Name: "regular", Weight: 3, Plays: 0.8, Quits: 0.01, Pace: 1},
			{Name: "devoted", Weight: 1, Plays: 0.98, Pace: 2},
		}
		if gapDays := longestGap(catalogs).Hours() / 24; gapDays > 0 {
			// About a third of this group's absences are long enough for a comeback.
			plays := max(math.Round(100/(gapDays+1))/100, 0.01)
			b.Groups = append(b.Groups, Group{Name: "lapsing", Weight: 2, Plays: plays, Pace: 1})
		}
	}
	if b.Profile == nil {
		b.Profile = b.deriveProfile(catalogs)
	}
	if b.Events != nil || slices.ContainsFunc(b.Groups, func(g Group) bool { return g.Events != nil }) {
		return
	}
	b.Events = []Habit{}
	for _, c := range catalogs {
		stepped := steppedActions(c.Catalog)
		for _, attr := range c.Attrs {
			derived := slices.ContainsFunc(b.Events, func(h Habit) bool { return h.Attr == attr.Name })
			if !derived && attr.Statistic == nil && (attr.Key != nil || !attr.Emitted) {
				b.Events = append(b.Events, b.demandOf(attr, stepped[attr]).habits(attr.Name)...)
			}
		}
	}
}

// longestGap is the longest absence that a comeback asks for.
func longestGap(catalogs []Catalog) (gap time.Duration) {
	for _, c := range catalogs {
		for _, q := range c.Quests {
			if q.Window != nil {
				gap = max(gap, q.Window.AfterGap)
			}
		}
	}
	return gap
}

func (b *Behaviour) deriveProfile(catalogs []Catalog) map[string]Draw {
	named, teams := choices{}, map[string]bool{}
	for _, c := range catalogs {
		for _, q := range c.Quests {
			if q.Audience != nil {
				named.add(q.Audience.Profile)
			}
			if q.TeamBy != "" {
				teams[q.TeamBy] = true
			}
		}
	}
	profile := named.draws()
	for field := range teams {
		if profile[field].IsZero() {
			profile[field] = between(1, int64(max(b.Players/teamSize, 1)))
		}
	}
	return profile
}

// otherValue stands for what no test names.
var otherValue = event.TextOf("other")

// choices are, for each tag, values on both sides of every test.
type choices map[string][]event.Scalar

func (c choices) add(where def.Where) {
	for _, test := range where {
		values := slices.Clone(test.OneOf)
		if test.Not {
			values = append(values, otherValue)
		}
		for i, bound := range []event.Scalar{test.AtLeast, test.AtMost} {
			if outward := int64(2*i - 1); bound.Kind == event.Int {
				values = append(values, bound, event.IntOf(capped.Add(bound.Int, outward)))
			} else if bound.Kind == event.Float {
				values = append(values, bound, event.FloatOf(bound.Float+float64(outward)))
			}
		}
		for _, v := range values {
			if !slices.Contains(c[test.Tag], v) {
				c[test.Tag] = append(c[test.Tag], v)
			}
		}
	}
}

func (c choices) draws() map[string]Draw {
	draws := map[string]Draw{}
	for tag, values := range c {
		if len(values) == 1 && values[0] != otherValue {
			values = append(values, otherValue)
		}
		draws[tag] = Draw{oneOf: values}
	}
	return draws
}

// demand is the most that any condition asks of one attribute on a day of play.
type demand struct {
	watched, daily      bool
	count, gain, spend  float64
	largest, largestOut float64 // of one event, up and down
	tags                choices
	opensWindow         bool
	measured            map[string]float64 // by tag: what an event must carry in it, on average
	varied              map[string]int64   // by tag: how many different values it must take
}

// demandOf also takes the actions whose amounts go by the attribute.
func (b *Behaviour) demandOf(attr *def.Attr, stepped []*def.Action) *demand {
	d := &demand{tags: choices{}, measured: map[string]float64{}, varied: map[string]int64{}}
	d.watched = len(attr.Watchers) > 0
	for _, read := range append([]*def.Attr{attr}, attr.Feeds...) {
		for _, gate := range read.Gates {
			d.take(asCounted(gate.Value), b.daysPlayed(), false)
			d.watched = true
		}
	}
	for _, a := range stepped {
		highest := &def.Cond{Kind: valueKind, Attr: a.By, AtLeast: a.Steps[len(a.Steps)-1].From}
		d.take(asCounted(highest), b.daysPlayed(), false)
	}
	for _, q := range attr.Watchers {
		if w := q.Window; w != nil && w.FromEvent == attr {
			d.opensWindow = d.opensWindow || !w.Repeat && w.AfterGap == 0
			d.daily = d.daily || w.AfterGap > 0
		}
		eachCond(q, func(_ *def.Task, c *def.Cond) {
			if c.ResetOn != nil && c.ResetOn.Attr == attr {
				d.tags.add(c.ResetOn.Where)
			}
			switch {
			case c.Attr == attr:
				d.take(c, b.effort(q), q.Reset != def.NoReset || q.Recurs())
			case c.Attr.SentAs() == attr:
				d.take(asCounted(c), b.daysPlayed(), false)
			}
		})
	}
	for _, delta := range d.tags[def.DeltaTag] {
		if n := float64(delta.Int) + delta.Float; n < 0 {
			d.largestOut = max(d.largestOut, -n)
		} else {
			d.largest = max(d.largest, n)
		}
	}
	return d
}

var valueKind = &def.CondKind{Drive: def.ByValue}

// asCounted turns a condition on a statistic's value into the counting that it asks for.
func asCounted(c *def.Cond) *def.Cond {
	if c.Attr.Statistic == nil {
		return c
	}
	counted := *c.Attr.Statistic
	counted.AtLeast = max(c.AtLeast, 1)
	return &counted
}

func (b *Behaviour) daysPlayed() float64 { return max(float64(b.Days)*playedShare, 1) }

var resetDays = map[def.Reset]float64{def.Daily: 1, def.Weekly: 7, def.Monthly: 30}

// windowDays is how long a player's own window, or an occurrence, is open. It is 0 for any other quest.
func windowDays(q *def.Quest) float64 {
	switch {
	case q.Window == nil:
		return 0
	case q.Recurs():
		return cmp.Or(q.Window.Lasts, q.Window.Every).Nominal().Hours() / 24
	default:
		return float64(q.Window.Days)
	}
}

// effort is how many days of play, by anyone, go into one period of a quest.
func (b *Behaviour) effort(q *def.Quest) float64 {
	days := float64(b.Days)
	if window := windowDays(q); window > 0 {
		days = window
	}
	if reset := resetDays[q.Reset]; reset > 0 {
		days = min(reset, cmp.Or(windowDays(q), reset))
	}
	days = max(days*playedShare, 1)
	switch {
	case !q.Model.Shared:
		return days
	case q.TeamBy != "":
		return days * float64(min(teamSize, b.Players)) / 2
	default:
		return days * float64(b.Players) / 2
	}
}

func (d *demand) take(c *def.Cond, days float64, resets bool) {
	d.tags.add(c.Where)
	perDay := float64(c.AtLeast) / days
	if len(c.Where) > 0 {
		perDay *= 2 // about half of the events will match
	}
	switch {
	case c.Kind.Drive == def.ByValue:
		d.gain = max(d.gain, perDay)
		if c.AtMost < 0 {
			d.spend = max(d.spend, -float64(c.AtMost)/days)
		}
	case c.Tag != "" && c.Kind.Amount == nil:
		d.count = max(d.count, 2*perDay) // some values will come again
		d.varied[c.Tag] = max(d.varied[c.Tag], c.AtLeast)
	case c.Tag != "":
		d.measure(c, perDay)
	case c.Kind.Amount == nil:
		d.daily = true
	case !c.Kind.Sums:
		d.largest = max(d.largest, float64(c.AtLeast))
	case c.Kind.DeltaSign() > 0:
		d.gain = max(d.gain, perDay)
	case c.Kind.DeltaSign() < 0:
		d.spend = max(d.spend, perDay)
	default:
		if c.AtLeast > 1 || len(c.Where) > 0 {
			d.count = max(d.count, perDay)
		}
		d.daily = d.daily || resets
	}
}

// measure asks for a few events a day, with enough in the tag that the condition reads in place of the delta.
func (d *demand) measure(c *def.Cond, perDay float64) {
	mean := perDay / sumEvents
	if !c.Kind.Sums {
		mean = float64(c.AtLeast) / 2
	}
	d.count = max(d.count, sumEvents)
	if mean >= math.Abs(d.measured[c.Tag]) {
		d.measured[c.Tag] = mean * float64(c.Kind.DeltaSign())
	}
}

// tagDraws gives each tag the values that tests name or, if it is measured or told apart, a range of numbers.
func (d *demand) tagDraws() map[string]Draw {
	for tag, kinds := range d.varied {
		for n := int64(len(d.tags[tag])); n < kinds+kinds/4+1; n++ {
			d.tags[tag] = append(d.tags[tag], event.IntOf(n+1))
		}
	}
	delete(d.tags, def.DeltaTag)
	draws := d.tags.draws()
	for tag, mean := range d.measured {
		top := int64(min(max(2*math.Abs(mean)*1.1, 1), 1<<62))
		draws[tag] = between(1, top)
		if mean < 0 {
			draws[tag] = between(-top, -1)
		}
	}
	return draws
}

func (d *demand) habits(attr string) (habits []Habit) {
	tags := d.tagDraws()
	sum := func(perDay, largest float64) (Habit, int64) {
		events := min(max(d.count*headroom, min(perDay*headroom, sumEvents), 0.1), maxPerDay)
		top := max(2*perDay*headroom/events-1, largest*1.1, 1)
		if perDay > 0 && d.count == 0 && !d.daily {
			events = 2 * perDay * headroom / (top + 1) // large events must be rare
		}
		return Habit{Attr: attr, PerDay: max(math.Round(events*100)/100, 0.01), Tags: tags}, int64(min(top, 1<<62))
	}
	if d.gain > 0 || d.largest > 0 {
		h, top := sum(d.gain, d.largest)
		h.Delta = between(1, top)
		habits = append(habits, h)
	}
	if d.spend > 0 || d.largestOut > 0 {
		h, top := sum(d.spend, d.largestOut)
		h.Delta = between(-top, -1)
		habits = append(habits, h)
	}
	switch {
	case habits != nil || !d.watched:
		return habits
	case d.count > 0 && (!d.daily || d.count*headroom > 1):
		h, _ := sum(0, 0)
		return []Habit{h}
	case d.opensWindow && !d.daily:
		return []Habit{{Attr: attr, Once: onceEver, Tags: tags}}
	default:
		return []Habit{{Attr: attr, Once: onceADay, Tags: tags}}
	}
}

// steppedActions finds the actions whose amount each attribute's events bear on.
func steppedActions(c *def.Catalog) map[*def.Attr][]*def.Action {
	stepped := map[*def.Attr][]*def.Action{}
	for _, q := range c.Quests {
		q.WalkActions(func(a *def.Action) {
			if a.By != nil {
				stepped[a.By.SentAs()] = append(stepped[a.By.SentAs()], a)
			}
		})
	}
	return stepped
}
