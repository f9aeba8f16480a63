package edit

import (
	"iter"
	"math"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// Phase is where a quest stands in its window.
type Phase string

// The phases.
const (
	Upcoming Phase = "upcoming" // it has not opened yet
	Open     Phase = "open"     // for some player, at least
	Claims   Phase = "claims"   // nothing new counts, but what was earned can be claimed
	Between  Phase = "between"  // it recurs, and will open again
	Over     Phase = "ended"
)

// Openings lists the quest's openings whose claims end after a time, in order, by the quest's own zone.
// With no fixed window there is one, which has no beginning and no end.
func Openings(q *def.Quest, afterMs int64) iter.Seq[def.Occurrence] {
	return openingsIn(q, &q.Calendar, afterMs)
}

func openingsIn(q *def.Quest, calendar *def.Calendar, afterMs int64) iter.Seq[def.Occurrence] {
	return func(yield func(def.Occurrence) bool) {
		if !q.Recurs() {
			w := windowOf(q)
			claimsMs := calendar.At(w.ClaimUntil, def.Never)
			only := def.Occurrence{
				StartMs: calendar.At(w.From, math.MinInt64), UntilMs: min(calendar.At(w.Until, def.Never), claimsMs),
				ClaimsMs: claimsMs,
			}
			if claimsMs > afterMs {
				yield(only)
			}
			return
		}
		s := def.Schedule{Window: q.Window, Calendar: calendar}
		for number := max(s.Latest(afterMs), s.First()); s.Takes(number); number++ {
			if one := s.Occurrence(number); one.ClaimsMs > afterMs && !yield(one) {
				return
			}
		}
	}
}

// PhaseAt is the quest's phase at a time. Where players' zones differ, the one in which most can be done decides.
func PhaseAt(q *def.Quest, nowMs int64) Phase {
	claims, ahead := false, false
	for calendar := range calendarsOf(q) {
		for next := range openingsIn(q, calendar, nowMs) {
			if next.StartMs <= nowMs && nowMs < next.UntilMs {
				return Open
			}
			claims = claims || next.StartMs <= nowMs
			ahead = ahead || next.StartMs > nowMs
			break
		}
	}
	switch {
	case claims:
		return Claims
	case !ahead:
		return Over
	case nowMs < Begins(q).FirstMs:
		return Upcoming
	default:
		return Between
	}
}

// calendarsOf gives the quest's calendar and, if its window follows the player's zone, one for each hour of the globe.
func calendarsOf(q *def.Quest) iter.Seq[*def.Calendar] {
	return func(yield func(*def.Calendar) bool) {
		if !yield(&q.Calendar) || !q.Calendar.PlayerZone || q.Window == nil {
			return
		}
		for offset := -furthestWest; offset <= furthestEast; offset += time.Hour {
			calendar := q.Calendar
			calendar.Zone = time.FixedZone("", int(offset/time.Second))
			if !yield(&calendar) {
				return
			}
		}
	}
}
