package registry

import (
	"fmt"
	"math"

	"github.com/questd/questd/internal/model/def"
)

// timings is when each quest runs, by the live catalog and the publishes that wait. It keeps no catalog alive.
type timings struct {
	quests []*timing // in file order, then as they are added
	byID   map[uint32]*timing
}

type timing struct {
	CalendarQuest
	class, area string
	stretches   []stretch
}

// stretch is a time in which no publish changes a quest's window, reset or calendar.
type stretch struct {
	fromMs, untilMs int64
	times           *def.Quest // only those three are set
	words           string
}

func newTimings(live *def.Catalog) *timings {
	t := &timings{byID: map[uint32]*timing{}}
	t.add(live, math.MinInt64)
	return t
}

// add records that a catalog is live from a time on.
func (t *timings) add(c *def.Catalog, atMs int64) {
	for _, known := range t.quests {
		last, q := &known.stretches[len(known.stretches)-1], c.Quest(known.ID)
		if last.untilMs == def.Never && (q == nil || spellTiming(q) != last.words) {
			last.untilMs = atMs
		}
	}
	for _, q := range c.Quests {
		known := t.byID[q.ID]
		if known == nil {
			known = &timing{CalendarQuest: CalendarQuest{q.ID, q.Name.Default}, class: q.Class, area: q.Area}
			t.byID[q.ID], t.quests = known, append(t.quests, known)
		} else if known.stretches[len(known.stretches)-1].untilMs == def.Never {
			continue
		}
		known.stretches = append(known.stretches, stretch{atMs, def.Never, timesOf(q), spellTiming(q)})
	}
}

func timesOf(q *def.Quest) *def.Quest {
	times := &def.Quest{Reset: q.Reset, Calendar: q.Calendar}
	if q.Window != nil {
		window := *q.Window
		window.FromEvent = nil
		times.Window = &window
	}
	return times
}

// spellTiming says when a quest runs. Quests for which it says the same do run alike.
func spellTiming(q *def.Quest) string {
	switch {
	case q.Window == nil && q.Reset == def.NoReset:
		return alwaysOpen
	case q.Window == nil:
		return fmt.Sprintf("resets each %s; %s", spellReset(q), spellCalendar(q))
	case q.Reset == def.NoReset:
		return fmt.Sprintf("%s; %s", spellWindow(q), spellCalendar(q))
	default:
		return fmt.Sprintf("%s; resets each %s; %s", spellWindow(q), spellReset(q), spellCalendar(q))
	}
}

const alwaysOpen = "always open"
