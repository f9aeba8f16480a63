package registry

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// The functions here put definitions into words.

const none = "none"

func spellEach[T any](items []T, spell func(T) string) string {
	if len(items) == 0 {
		return none
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = spell(item)
	}
	return strings.Join(words, ", ")
}

func spellSet[T any](items []T, spell func(T) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = spell(item)
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), ", ")
}

func spellWhen(rule *def.Rule) string {
	if rule == nil {
		return "never"
	}
	return spellCond(rule.When)
}

func spellCond(c *def.Cond) string {
	text := c.Kind.Name
	switch c.Kind.Arg {
	case def.PartsArg:
		return text + " of (" + spellEach(c.Parts, spellCond) + ")"
	case def.DurationArg:
		return text + " " + c.After.String()
	case def.AttrArg:
		text += " " + c.Attr.Name + spellWhere(c.Where)
	default:
		return text
	}
	if c.AtLeast != math.MinInt64 {
		text += fmt.Sprintf(" at least %d", c.AtLeast)
	}
	if c.AtMost != math.MaxInt64 {
		text += fmt.Sprintf(" at most %d", c.AtMost)
	}
	if c.Grace > 0 {
		text += fmt.Sprintf(" with grace %d", c.Grace)
	}
	if c.MaxPerDay > 0 {
		text += fmt.Sprintf(" with %d a day", c.MaxPerDay)
	}
	if c.ResetOn != nil {
		text += " reset on " + c.ResetOn.Attr.Name + spellWhere(c.ResetOn.Where)
	}
	return text
}

func spellWhere(where def.Where) string {
	if len(where) == 0 {
		return ""
	}
	return " where {" + spellSet(where, func(t def.Test) string {
		if len(t.OneOf) > 0 {
			return t.Tag + ": [" + spellSet(t.OneOf, spellScalar) + "]"
		}
		return t.Tag + ": " + spellScalar(t.AtLeast) + ".." + spellScalar(t.AtMost)
	}) + "}"
}

func spellScalar(s event.Scalar) string {
	switch s.Kind {
	case event.Null:
		return ""
	case event.Text:
		return fmt.Sprintf("%q", s.Text)
	default:
		return s.String()
	}
}

func spellDo(rule *def.Rule) string {
	if rule == nil {
		return none
	}
	return spellActions(rule.Do)
}

func spellActions(actions []*def.Action) string {
	return spellEach(actions, func(a *def.Action) string {
		text := a.Kind.Name + " "
		switch a.Kind.Arg {
		case def.AttrArg:
			text += a.Attr.Name
		case def.BoxArg:
			text += a.Box.Name
		case def.BranchesArg:
			text += "(" + spellEach(a.Branches, func(b def.Branch) string {
				return fmt.Sprintf("weight %d: [%s]", b.Weight, spellActions(b.Do))
			}) + ")"
		default:
			text += a.Text
		}
		if slices.Contains(a.Kind.Fields, "amount") || slices.Contains(a.Kind.Fields, "delta") {
			text += fmt.Sprintf(" %d", a.Amount)
		}
		if a.To != nil {
			text += " to " + string(a.To)
		}
		return text
	})
}

func spellOptions(options []def.Option) string {
	return spellEach(options, func(o def.Option) string { return o.Name + ": [" + spellActions(o.Do) + "]" })
}

func spellCalendar(q *def.Quest) string {
	c := q.Calendar
	zone := c.Zone.String()
	if c.PlayerZone {
		zone = "the player's zone, else " + zone
	}
	text := fmt.Sprintf("days from %s in %s", time.Time{}.Add(c.DayStarts).Format(time.TimeOnly), zone)
	if q.Reset == def.Weekly {
		text += ", weeks from " + c.WeekStarts.String()
	}
	return text
}

func spellReset(q *def.Quest) string {
	return [...]string{def.NoReset: none, def.Daily: "day", def.Weekly: "week", def.Monthly: "month"}[q.Reset]
}

func spellWindow(q *def.Quest) string {
	switch w := q.Window; {
	case w == nil:
		return none
	case w.FromEvent != nil:
		return fmt.Sprintf("%d days from %s, %d claim days, repeat %t", w.Days, w.FromEvent.Name, w.ClaimDays, w.Repeat)
	default:
		return fmt.Sprintf("from %s until %s, claims until %s", spellMoment(w.From), spellMoment(w.Until), spellMoment(w.ClaimUntil))
	}
}

func spellMoment(m def.Moment) string {
	switch {
	case m.Time.IsZero():
		return "any time"
	case m.Local:
		return m.Time.Format("2006-01-02T15:04:05.999")
	default:
		return m.Time.UTC().Format(time.RFC3339Nano)
	}
}

func spellUnclaimed(q *def.Quest) string {
	if q.Drop {
		return "drop"
	}
	return "grant"
}

func spellModel(q *def.Quest) string {
	text := q.Model.Name
	for _, field := range q.Model.Fields {
		switch field {
		case "pick":
			text += fmt.Sprintf(", pick %d", q.Pick)
		case "rerolls":
			text += fmt.Sprintf(", rerolls %d", q.Rerolls)
		case "team_by":
			text += fmt.Sprintf(", team_by %q", q.TeamBy)
		case "min_contribution":
			text += fmt.Sprintf(", min_contribution %d", q.MinContribution)
		}
	}
	return text
}

func spellAudience(q *def.Quest) string {
	a, text := q.Audience, "everyone"
	if a == nil {
		return text
	}
	text += spellWhere(a.Profile)
	if e := a.Experiment; e != nil {
		text += fmt.Sprintf(" in buckets %d to %d of experiment %q", e.From, e.Until-1, e.Name)
	}
	if a.List != "" {
		text += fmt.Sprintf(" on list %q", a.List)
	}
	return text
}

func spellRequires(q *def.Quest) string {
	id := func(q *def.Quest) string { return fmt.Sprint(q.ID) }
	var parts []string
	if len(q.Requires) > 0 {
		parts = append(parts, "all of "+spellSet(q.Requires, id))
	}
	if len(q.RequiresAny) > 0 {
		parts = append(parts, "one of "+spellSet(q.RequiresAny, id))
	}
	return spellEach(parts, strings.Clone)
}

func spellNeed(q *def.Quest) string {
	if q.Need == 0 {
		return "the default"
	}
	return fmt.Sprint(q.Need)
}

func spellAttr(a *def.Attr) string {
	key, source := none, "local"
	if a.Key != nil {
		key = fmt.Sprint(*a.Key)
	}
	if a.Source != "" {
		source = a.Source
	}
	return fmt.Sprintf("key %s, dedupe %s, source %s, remembered %t", key, a.Dedupe, source, a.Remember)
}

func spellBox(b *def.Box) string {
	return fmt.Sprintf("item %s, cap %d, opens from %d", b.Item, b.Cap, b.OpensFrom)
}

func spellLoop(t *def.Task) string {
	if t.Times == 0 {
		return fmt.Sprintf("unlimited, carry %t", t.Carry)
	}
	return fmt.Sprintf("%d times, carry %t", t.Times, t.Carry)
}
