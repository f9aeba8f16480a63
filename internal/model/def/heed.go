package def

import (
	"fmt"
	"math"

	"github.com/questd/questd/internal/model/event"
)

// Heeds reports whether an event of an attribute that the quest watches can matter to it, whatever
// the player's state. One that no `where` matches still can, if it starts the quest's clocks.
func (q *Quest) Heeds(attr *Attr, ev *event.Event) bool {
	if q.Eager {
		return true
	}
	for i := range q.triggers {
		if t := &q.triggers[i]; t.Attr == attr && t.Where.MatchEvent(ev) {
			return true
		}
	}
	return false
}

// String names a condition in a refusal or an explanation.
func (c *Cond) String() string {
	text := c.Kind.Name
	switch c.Kind.Arg {
	case DurationArg:
		return text + " " + c.After.String()
	case AttrArg:
		text += " " + c.Attr.Name
		if c.AtLeast != math.MinInt64 {
			text += fmt.Sprintf(" at least %d", c.AtLeast)
		}
		if c.AtMost != math.MaxInt64 {
			text += fmt.Sprintf(" at most %d", c.AtMost)
		}
	default:
	}
	return text
}
