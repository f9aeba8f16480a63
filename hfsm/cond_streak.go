package hfsm

import (
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/record"
)

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "streak", Doc: "Consecutive days with an event; `grace` forgives gaps of up to that many days.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where", "grace"}, Drive: def.ByEvents,
		},
		byDay: true,
		progress: func(t task, c *def.Cond) effect.Progress {
			return toward(streakOn(c, t.rec.Counter(c.Key), t.q.today()), c.AtLeast)
		},
		fold: func(c *def.Cond, n *record.Counter, _ *event.Event, day def.Day) {
			if day > n.Day {
				n.N, n.Day = streakOn(c, *n, day)+1, day
			}
		},
	})
}

// streakOn is the streak as it stands on a day that may still bring its event.
func streakOn(c *def.Cond, n record.Counter, day def.Day) int64 {
	if missed := int(day-n.Day) - 1; missed > c.Grace {
		return 0
	}
	return n.N
}
