package registry

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/span"
)

// The functions here put the fields of quests and tasks into words. Conditions, actions and models word themselves.

const none = "none"

func spellWhen(rule *def.Rule) string {
	if rule == nil {
		return "never"
	}
	return rule.When.Words()
}

func spellDo(rule *def.Rule) string {
	if rule == nil {
		return none
	}
	return def.ActionWords(rule.Do)
}

func spellOptions(options []def.Option) string {
	return def.ListWords(options, func(o def.Option) string { return o.Name + ": [" + def.ActionWords(o.Do) + "]" })
}

func spellCalendar(q *def.Quest) string {
	c := q.Calendar
	zone := c.Zone.String()
	if c.PlayerZone {
		zone = "the player's zone, else " + zone
	}
	text := fmt.Sprintf("days from %s in %s", time.Time{}.Add(c.DayStarts).Format(time.TimeOnly), zone)
	if q.Weekly {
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
		opener := w.FromEvent.Name
		if w.AfterGap > 0 {
			opener += " after a gap of " + span.Span(w.AfterGap).String()
		}
		return fmt.Sprintf("%d days from %s, %d claim days, repeat %t", w.Days, opener, w.ClaimDays, w.Repeat)
	case q.Recurs():
		return fmt.Sprintf("every %s from %s until %s, lasts %s, claims for %s",
			w.Every, spellMoment(w.From), spellMoment(w.Until), cmp.Or(w.Lasts, w.Every), w.ClaimFor)
	default:
		return fmt.Sprintf("from %s until %s, claims until %s",
			spellMoment(w.From), spellMoment(w.Until), spellMoment(w.ClaimUntil))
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

func spellAudience(q *def.Quest) string {
	a, text := q.Audience, "everyone"
	if a == nil {
		return text
	}
	text += a.Profile.Words()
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
		parts = append(parts, "all of "+def.SetWords(q.Requires, id))
	}
	if len(q.RequiresAny) > 0 {
		parts = append(parts, "one of "+def.SetWords(q.RequiresAny, id))
	}
	if q.Unlock != nil {
		parts = append(parts, "unlock on "+q.Unlock.Words())
	}
	return def.ListWords(parts, strings.Clone)
}

func spellShow(q *def.Quest) string {
	if q.Window != nil && !q.Window.Preview.IsZero() {
		return fmt.Sprintf("%s, from %s before it opens", q.Show, q.Window.Preview)
	}
	return q.Show.String()
}

func spellNeed(q *def.Quest) string {
	if q.Need == 0 {
		return "the default"
	}
	return fmt.Sprint(q.Need)
}

func spellAttr(a *def.Attr) string {
	if a.Statistic != nil {
		return a.Statistic.Words()
	}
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
	times := "unlimited"
	if t.Times > 0 {
		times = fmt.Sprintf("%d times", t.Times)
	}
	if from := spellLoopFrom(t); from != "" {
		times += " from " + from
	}
	return fmt.Sprintf("%s, carry %t", times, t.Carry)
}

// spellLoopFrom is empty for a task that loops from every state.
func spellLoopFrom(t *def.Task) string {
	if t.Final == [def.RuleCount]bool{} {
		return ""
	}
	var states []string
	for name, state := range [def.RuleCount]string{def.Claim: "done", def.Timeout: "expired", def.Abandon: "abandoned"} {
		if state != "" && !t.Final[name] {
			states = append(states, state)
		}
	}
	return strings.Join(states, " or ")
}
