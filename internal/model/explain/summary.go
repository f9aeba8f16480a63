package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/capped"
)

// Narrow keeps only what concerns one quest.
func (x *Explanation) Narrow(quest uint32) {
	x.Quests = slices.DeleteFunc(x.Quests, func(q QuestFinding) bool { return q.ID != quest })
	x.Moves = slices.DeleteFunc(x.Moves, func(m Transition) bool { return m.Quest != quest })
	x.Grants = slices.DeleteFunc(x.Grants, func(p Payout) bool { return p.Quest != quest })
}

// Summarize sets the summary from the rest.
func (x *Explanation) Summarize() {
	switch {
	case x.Outcome == Refused:
		x.Summary = "It is refused: " + x.Refusal.Detail + "."
	case x.Outcome == Duplicate:
		x.Summary = "An event with this id has been taken already, so this one changes nothing."
	case x.Outcome == Unwatched:
		x.Summary = "No quest watches this attribute and nothing remembers it, so the event is ignored."
	case x.Request != "":
		x.Summary = fmt.Sprintf("It makes %s%s.", count(len(x.Moves), "move"), x.paying(" and pays "))
	case x.Event == nil:
		x.Summary = x.standing()
	default:
		x.Summary = x.effect()
	}
}

func (x *Explanation) standing() string {
	if len(x.Quests) == 0 {
		return "The catalog has no quests."
	}
	text := fmt.Sprintf("Quest %d is %s. %s", x.Quests[0].ID, x.Quests[0].State, x.Quests[0].Why.Text)
	if len(x.Quests) > 1 {
		states := map[string]int{}
		for _, q := range x.Quests {
			states[q.State]++
		}
		var parts []string
		for _, state := range slices.Sorted(maps.Keys(states)) {
			parts = append(parts, fmt.Sprintf("%d %s", states[state], state))
		}
		text = fmt.Sprintf("Of %s: %s.", count(len(x.Quests), "quest"), strings.Join(parts, ", "))
	}
	if paying := x.paying(" The player's next query pays "); paying != "" {
		text += paying + "."
	}
	return text
}

func (x *Explanation) effect() string {
	counted, first := 0, ""
	for _, q := range x.Quests {
		if q.Counted {
			counted++
		} else if first == "" && len(q.Steps) > 0 {
			first = fmt.Sprintf(" In quest %d: %s", q.ID, q.Steps[0].Text)
		}
	}
	switch {
	case x.Outcome == Filtered:
		return "The event passes no quest's filters, so it is ignored." + first
	case counted == 0 && len(x.Moves) == 0:
		return "The event counts in no quest." + first
	default:
		return fmt.Sprintf("The event counts in %d of %s, and makes %s%s.",
			counted, count(len(x.Quests), "quest"), count(len(x.Moves), "move"), x.paying("; it pays "))
	}
}

// Paid sums the grants that are really made, by item.
func (e *Effects) Paid() map[string]int64 {
	sums := map[string]int64{}
	for _, p := range e.Grants {
		if p.ID != "" {
			sums[p.Item] = capped.Add(sums[p.Item], p.Amount)
		}
	}
	return sums
}

func (e *Effects) paying(lead string) string {
	if sums := e.Paid(); len(sums) > 0 {
		return lead + Amounts(sums)
	}
	return ""
}

// Amounts spells sums by item, as in "1 chest, 100 gold".
func Amounts(sums map[string]int64) string {
	var parts []string
	for _, item := range slices.Sorted(maps.Keys(sums)) {
		parts = append(parts, fmt.Sprintf("%d %s", sums[item], item))
	}
	return strings.Join(parts, ", ")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
