package def

import (
	"errors"
	"math"
	"time"
)

// Never is a time, in Unix milliseconds, that does not come.
const Never int64 = math.MaxInt64

const dayMs = 24 * 60 * 60 * 1000

// Day is a local date, as days since 1970-01-01. Periods are named by it.
type Day int32

func (d Day) String() string { return d.date().Format(time.DateOnly) }

func (d Day) date() time.Time { return time.UnixMilli(int64(d) * dayMs).UTC() }

// Reset is how often a quest begins again.
type Reset uint8

// The resets.
const (
	NoReset Reset = iota
	Daily
	Weekly
	Monthly
)

// Calendar says when a quest's days and weeks begin.
type Calendar struct {
	Zone       *time.Location // with PlayerZone, the fallback: the catalog's
	PlayerZone bool
	DayStarts  time.Duration
	WeekStarts time.Weekday
	WeekMoves  []WeekMove // oldest first; the publisher sets it
}

// WeekMove is a publish that changed WeekStarts.
type WeekMove struct {
	AtMs int64
	Was  time.Weekday
}

// Start is when a day begins, in Unix milliseconds.
func (c *Calendar) Start(d Day) int64 {
	return c.firstAt(int64(d)*dayMs + c.DayStarts.Milliseconds())
}

// DayOf is the last day that has begun by the given time. It never falls as time rises.
func (c *Calendar) DayOf(ms int64) Day {
	_, offset := time.UnixMilli(ms).In(c.Zone).Zone()
	wall := ms + int64(offset)*1000 - c.DayStarts.Milliseconds()
	d := Day(wall / dayMs)
	if wall%dayMs < 0 { // division rounds up before 1970
		d--
	}
	// In a repeated hour the clock reads earlier than a start that has already passed.
	if c.Zone != time.UTC && c.Start(d+1) <= ms {
		d++
	}
	return d
}

// Period names the period that holds day d.
func (c *Calendar) Period(reset Reset, d Day) Day {
	switch reset {
	case Weekly:
		return c.week(d).first
	case Monthly:
		return d - Day(d.date().Day()-1)
	default:
		return d
	}
}

// NextPeriod names the first period that begins after day d.
func (c *Calendar) NextPeriod(reset Reset, d Day) Day {
	const longestMonth = 31
	switch reset {
	case Weekly:
		return c.week(d).next
	case Monthly:
		return c.Period(reset, c.Period(reset, d)+longestMonth)
	default:
		return d + 1
	}
}

// At resolves a window's edge to Unix milliseconds, or returns `absent` if there is none.
func (c *Calendar) At(m Moment, absent int64) int64 {
	switch {
	case m.Time.IsZero():
		return absent
	case m.Local:
		return c.firstAt(m.Time.UnixMilli())
	default:
		return m.Time.UnixMilli()
	}
}

// firstAt is the first instant at which the zone's clocks read `wall` or later: the end of a gap that
// skips it, or its first occurrence if it is repeated. time.Date promises neither.
func (c *Calendar) firstAt(wall int64) int64 {
	if c.Zone == time.UTC {
		return wall
	}
	for from := wall - dayMs; ; {
		at := time.UnixMilli(from).In(c.Zone)
		_, offset := at.Zone()
		instant := max(from, wall-int64(offset)*1000)
		_, end := at.ZoneBounds()
		if end.IsZero() || instant < end.UnixMilli() {
			return instant
		}
		if end.UnixMilli() <= from {
			// Past a zone's listed transitions, ZoneBounds ends a leap year one day early.
			return instant
		}
		from = end.UnixMilli()
	}
}

// ParseDay reads what Day.String writes.
func ParseDay(text string) (Day, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err == nil && date.Year() <= 1970 {
		err = errors.New("the date is too early")
	}
	return Day(date.UnixMilli() / dayMs), err
}
