package def

import (
	"math"
	"time"
)

// week is seven days, but for the one that was running when `week_starts` moved.
type week struct{ first, next Day }

func plainWeek(starts time.Weekday, d Day) week {
	first := d - Day(d.date().Weekday()-starts+7)%7
	return week{first, first + 7}
}

// week returns the week that holds day d.
func (c *Calendar) week(d Day) week {
	moved := week{next: math.MinInt32} // the latest week that a move has made longer or shorter
	holding := func(starts time.Weekday, d Day) week {
		if d < moved.next {
			return moved
		}
		return plainWeek(starts, d)
	}
	for i, move := range c.WeekMoves {
		today := c.DayOf(move.AtMs)
		running := holding(move.Was, today)
		if d < running.first {
			return holding(move.Was, d)
		}
		starts := c.WeekStarts
		if i+1 < len(c.WeekMoves) {
			starts = c.WeekMoves[i+1].Was
		}
		moved = running.movedTo(starts, today)
	}
	return holding(c.WeekStarts, d)
}

// movedTo ends the week at the new start, after today, that is nearest to its end.
// A move back restores its seven days.
func (w week) movedTo(starts time.Weekday, today Day) week {
	if w.first.date().Weekday() == starts && w.first+7 > today {
		return week{w.first, w.first + 7}
	}
	nearest := plainWeek(starts, w.next+3).first
	return week{w.first, max(nearest, plainWeek(starts, today).next)}
}
