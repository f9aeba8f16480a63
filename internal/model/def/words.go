package def

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/event"
)

// This file puts conditions, actions and models into words, for refusals, explanations and publish reports.
// It goes by what a kind declares, so a new kind needs nothing here.

// String names a condition and its target, without its filters or parts: "count kill at least 3".
// Players may read it, so it names no quest or task.
func (c *Cond) String() string {
	switch c.Kind.Arg {
	case DurationArg:
		return c.Kind.Name + " " + c.After.String()
	case AttrArg:
		return c.measureWords() + c.boundWords()
	case PartArg:
		return c.Kind.Name + " " + c.Parts[0].String()
	case QuestsArg, TasksArg:
		return fmt.Sprintf("%s at least %d of %d", c.Kind.Name, c.AtLeast, len(c.IDs))
	default:
		return c.Kind.Name
	}
}

// Sentence is String with the filters in prose: `count kill at least 3 where enemy is "wolf"`.
func (c *Cond) Sentence() string {
	switch {
	case c.Kind.Arg != AttrArg:
		return c.Words()
	case len(c.Where) == 0:
		return c.String()
	default:
		return c.String() + " where " + joinWords(c.Where, " and ", Test.Sentence)
	}
}

// Words gives the whole of a condition, with its filters, settings and parts.
func (c *Cond) Words() string {
	settings := c.Settings.words(c.Kind.Settings)
	switch c.Kind.Arg {
	case PartsArg:
		return c.Kind.Name + " of (" + ListWords(c.Parts, (*Cond).Words) + ")" + settings
	case PartArg:
		return c.Kind.Name + " (" + c.Parts[0].Words() + ")" + settings
	case QuestsArg, TasksArg:
		return c.listWords() + settings
	case AttrArg:
		return c.measureWords() + c.Where.Words() + c.boundWords() + settings + c.limitWords()
	default:
		return c.String() + settings
	}
}

func (c *Cond) measureWords() string {
	if c.Tag == "" {
		return c.Kind.Name + " " + c.Attr.Name
	}
	return c.Kind.Name + " " + c.Tag + " of " + c.Attr.Name
}

// listWords gives "done [1, 2, 3] at least 2", or "done [1, 2]" if all are needed.
func (c *Cond) listWords() string {
	text := c.Kind.Name + " [" + ListWords(c.IDs, func(id uint32) string { return fmt.Sprint(id) }) + "]"
	if c.AtLeast < int64(len(c.IDs)) {
		text += c.boundWords()
	}
	return text
}

func (c *Cond) limitWords() (text string) {
	if c.MaxPerDay > 0 {
		text += fmt.Sprintf(" with %d a day", c.MaxPerDay)
	}
	if c.MaxPerWeek > 0 {
		text += fmt.Sprintf(" with %d a week", c.MaxPerWeek)
	}
	if c.ResetOn != nil {
		text += " reset on " + c.ResetOn.Attr.Name + c.ResetOn.Where.Words()
	}
	return text
}

func (c *Cond) boundWords() (text string) {
	if c.AtLeast != math.MinInt64 {
		text += fmt.Sprintf(" at least %d", c.AtLeast)
	}
	if c.AtMost != math.MaxInt64 {
		text += fmt.Sprintf(" at most %d", c.AtMost)
	}
	return text
}

// Words gives a filter with a space before it, or nothing if it is empty: ` where {enemy: ["wolf"]}`.
func (w Where) Words() string {
	if len(w) == 0 {
		return ""
	}
	return " where {" + SetWords(w, func(t Test) string {
		switch {
		case t.Not:
			return t.Tag + ": not [" + SetWords(t.OneOf, ValueWords) + "]"
		case len(t.OneOf) > 0:
			return t.Tag + ": [" + SetWords(t.OneOf, ValueWords) + "]"
		default:
			return t.Tag + ": " + ValueWords(t.AtLeast) + ".." + ValueWords(t.AtMost)
		}
	}) + "}"
}

// Sentence says in prose what a test asks for: `enemy is "wolf" or "bear"`.
func (t Test) Sentence() string {
	switch {
	case t.Not:
		return t.Tag + " is anything but " + joinWords(t.OneOf, " or ", ValueWords)
	case len(t.OneOf) > 0:
		return t.Tag + " is " + joinWords(t.OneOf, " or ", ValueWords)
	case t.AtMost.Kind == event.Null:
		return fmt.Sprintf("%s is at least %s", t.Tag, t.AtLeast)
	case t.AtLeast.Kind == event.Null:
		return fmt.Sprintf("%s is at most %s", t.Tag, t.AtMost)
	default:
		return fmt.Sprintf("%s is from %s to %s", t.Tag, t.AtLeast, t.AtMost)
	}
}

// ValueWords quotes text, to show the difference between "5" and 5, which do not match. Null gives nothing.
func ValueWords(v event.Scalar) string {
	switch v.Kind {
	case event.Null:
		return ""
	case event.Text:
		return strconv.Quote(v.Text)
	default:
		return v.String()
	}
}

// ActionWords gives a list of actions: "grant gold 10, message welcome".
func ActionWords(actions []*Action) string { return ListWords(actions, (*Action).words) }

func (a *Action) words() string {
	text := a.Kind.Name + " "
	switch a.Kind.Arg {
	case AttrArg:
		text += a.Attr.Name
	case BoxArg:
		text += a.Box.Name
	case BranchesArg:
		text += "(" + ListWords(a.Branches, func(b Branch) string {
			return fmt.Sprintf("weight %d: [%s]", b.Weight, ActionWords(b.Do))
		}) + ")"
	default:
		text += a.Text
	}
	switch {
	case a.By != nil:
		step := func(s Step) string { return fmt.Sprintf("%d from %d", s.Amount, s.From) }
		text += " by " + a.By.Name + " (" + ListWords(a.Steps, step) + ")"
	case slices.Contains(a.Kind.Fields, "amount") || slices.Contains(a.Kind.Fields, "delta"):
		text += fmt.Sprintf(" %d", a.Amount)
	}
	if a.Meta != nil {
		text += " with meta " + string(a.Meta)
	}
	return text + a.Settings.words(a.Kind.Settings)
}

// ModelWords gives the quest's model with all its settings: "pool, pick 3, rerolls 0".
func (q *Quest) ModelWords() string {
	text := q.Model.Name
	for _, s := range q.Model.Settings {
		// A default below the least that can be written means that the setting is not in use.
		if s.Type != WholeSetting || q.Settings.Get(s).N >= s.Min {
			text += ", " + fmt.Sprintf(s.Words, q.Settings.plain(s))
		}
	}
	return text
}

// words gives the settings that differ from their defaults, each with a space before it.
func (values Settings) words(declared []*Setting) (text string) {
	for _, s := range declared {
		if values.Get(s) != s.Default {
			text += " " + fmt.Sprintf(s.Words, values.plain(s))
		}
	}
	return text
}

// ListWords joins the words of some items with commas, in order. No items give "none".
func ListWords[T any](items []T, words func(T) string) string {
	if len(items) == 0 {
		return "none"
	}
	return joinWords(items, ", ", words)
}

// SetWords joins the words of some items with commas, sorted and without repeats.
func SetWords[T any](items []T, words func(T) string) string {
	list := eachWords(items, words)
	slices.Sort(list)
	return strings.Join(slices.Compact(list), ", ")
}

func joinWords[T any](items []T, separator string, words func(T) string) string {
	return strings.Join(eachWords(items, words), separator)
}

func eachWords[T any](items []T, words func(T) string) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = words(item)
	}
	return list
}
