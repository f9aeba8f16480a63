package edit

import (
	"math"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// Edge is when a window's edge passes for the first player and for the last, whose zones may differ.
type Edge struct{ FirstMs, LastMs int64 }

// Begins is when the quest's fixed window begins. Without one, it always has.
func Begins(q *def.Quest) Edge { return edge(q, windowOf(q).From, math.MinInt64) }

// Ends is when the quest's fixed window or its last occurrence ends, or def.Never.
func Ends(q *def.Quest) Edge {
	if q.Recurs() {
		return lastEdge(q, func(o def.Occurrence) int64 { return o.UntilMs })
	}
	until, claims := edge(q, windowOf(q).Until, def.Never), ClaimsEnd(q)
	return Edge{min(until.FirstMs, claims.FirstMs), min(until.LastMs, claims.LastMs)}
}

// ClaimsEnd is when the claims of that window end, or def.Never.
func ClaimsEnd(q *def.Quest) Edge {
	if q.Recurs() {
		return lastEdge(q, func(o def.Occurrence) int64 { return o.ClaimsMs })
	}
	return edge(q, windowOf(q).ClaimUntil, def.Never)
}

// lastEdge picks an edge of the last occurrence, in the zones that reach it first and last.
func lastEdge(q *def.Quest, pick func(def.Occurrence) int64) Edge {
	if q.Window.Until.Time.IsZero() {
		return Edge{def.Never, def.Never}
	}
	in := func(zone *time.Location) int64 {
		calendar := q.Calendar
		if calendar.PlayerZone {
			calendar.Zone = zone
		}
		s := def.Schedule{Window: q.Window, Calendar: &calendar}
		return pick(s.Occurrence(s.Latest(def.Never)))
	}
	first := in(time.FixedZone("", int(furthestEast/time.Second)))
	last := in(time.FixedZone("", -int(furthestWest/time.Second)))
	return Edge{min(first, last), max(first, last)}
}

const furthestEast, furthestWest = 14 * time.Hour, 12 * time.Hour

// Ended reports whether the quest's window is over for every player. Claims may still be open.
func Ended(q *def.Quest, nowMs int64) bool { return Ends(q).LastMs <= nowMs }

func windowOf(q *def.Quest) def.Window {
	if q.Window == nil {
		return def.Window{}
	}
	return *q.Window
}

func edge(q *def.Quest, m def.Moment, absent int64) Edge {
	if m.Local && q.Calendar.PlayerZone {
		return Edge{m.Time.Add(-furthestEast).UnixMilli(), m.Time.Add(furthestWest).UnixMilli()}
	}
	at := q.Calendar.At(m, absent)
	return Edge{at, at}
}

// Crossing is what a publish does to an edge, as seen from its own time.
type Crossing uint8

// The crossings.
const (
	Uncrossed     Crossing = iota
	PassedForSome          // it was ahead and is now behind, in some players' zones
	Passed                 // it was ahead, and is now behind for all
	Ahead                  // it was behind, for some players at least, and is now ahead for them
)

// Crossed compares one edge of a quest's window before and after the publish.
func (c *Comparison) Crossed(q Versions[def.Quest], edgeOf func(*def.Quest) Edge) Crossing {
	was, is := edgeOf(q.Was), edgeOf(q.Is)
	switch {
	case was.LastMs > c.NowMs && is.LastMs <= c.NowMs:
		return Passed
	case was.LastMs > c.NowMs && is.FirstMs <= c.NowMs && is.FirstMs < was.FirstMs:
		return PassedForSome
	case was.FirstMs <= c.NowMs && is.LastMs > c.NowMs && is.LastMs > was.LastMs:
		return Ahead
	default:
		return Uncrossed
	}
}

// EndsPeriod reports whether the period that was running is over by the new `reset` or calendar.
// With `zone: player` it answers for the players who have no zone of their own.
func (c *Comparison) EndsPeriod(q Versions[def.Quest]) bool {
	was, is := &q.Was.Calendar, q.Is.Calendar
	if q.Was.Reset == def.NoReset || q.Is.Reset == def.NoReset || Ended(q.Is, c.NowMs) ||
		Begins(q.Was).FirstMs > c.NowMs {
		return false
	}
	if q.Was.Reset == def.Weekly && q.Is.Reset == def.Weekly && was.WeekStarts != is.WeekStarts {
		return false // the running week ends at a new start that is still ahead
	}
	running := was.Period(q.Was.Reset, was.DayOf(c.NowMs))
	return is.Start(is.NextPeriod(q.Is.Reset, running)) <= c.NowMs
}
