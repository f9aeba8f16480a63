package def

import (
	"fmt"
	"time"
)

// Window is when a quest is open: between fixed times, again and again from one, or for Days from a player's FromEvent.
type Window struct {
	From, Until, ClaimUntil Moment // unless it recurs, the parser defaults ClaimUntil to Until
	Preview                 Span

	// Of one that recurs. A zero Lasts means as long as Every.
	Every, Lasts, ClaimFor Span
	// Shift is added to the number of each occurrence. The publisher sets it, so that the running occurrence keeps
	// its number when the schedule moves, and no number comes twice.
	Shift int64

	FromEvent *Attr
	AfterGap  time.Duration
	Days      int
	ClaimDays int
	Repeat    bool
}

// Moment is a window's edge. The zero value means none.
type Moment struct {
	Time time.Time
	// Local means that no offset was written: Time is in UTC, and stands for that reading of the quest's zone.
	Local bool
}

// Span is a length of time in which a month and a day follow the calendar.
type Span struct {
	Months, Days int64
	Rest         time.Duration
}

// IsZero reports whether the span is absent.
func (s Span) IsZero() bool { return s == Span{} }

// Nominal is the span's length if no clock changes, and a month is at its shortest.
func (s Span) Nominal() time.Duration {
	const shortestMonth = 28
	return time.Duration(s.Months*shortestMonth+s.Days)*24*time.Hour + s.Rest
}

func (s Span) String() string {
	switch {
	case s.Months > 0:
		return "month"
	case s.Days == 0:
		return s.Rest.String()
	case s.Rest == 0:
		return fmt.Sprintf("%dd", s.Days)
	default:
		return fmt.Sprintf("%dd%s", s.Days, s.Rest)
	}
}

// Recurs reports whether the quest's window comes again and again on a schedule.
func (q *Quest) Recurs() bool { return q.Window != nil && !q.Window.Every.IsZero() }

// Schedule is a window that recurs, in one zone. Its occurrences are numbered, and the numbers rise with time.
type Schedule struct {
	*Window
	Calendar *Calendar
}

// Schedule is that of a quest that Recurs, in the quest's own zone.
func (q *Quest) Schedule() Schedule { return Schedule{q.Window, &q.Calendar} }

// Occurrence is one opening of a window that recurs.
type Occurrence struct{ StartMs, UntilMs, ClaimsMs int64 }

// First is the number of the occurrence that begins at `from`.
func (s Schedule) First() int64 { return s.Shift + 1 }

// Start is when an occurrence begins, or would if `from` and `until` allowed it.
func (s Schedule) Start(number int64) int64 {
	times := number - s.First()
	later := Span{s.Every.Months * times, s.Every.Days * times, s.Every.Rest * time.Duration(times)}
	if s.From.Local {
		// From the time as it is written, which the clocks may skip on the first day alone.
		return s.Calendar.firstAt(addDays(s.From.Time, later).UnixMilli()) + later.Rest.Milliseconds()
	}
	return s.Calendar.add(s.From.Time.UnixMilli(), later)
}

// Takes reports whether an occurrence takes place: it is not before `from`, and begins before `until`.
func (s Schedule) Takes(number int64) bool {
	return number >= s.First() && s.Start(number) < s.Calendar.At(s.Until, Never)
}

// Occurrence gives the times of one. A change of the clocks never makes it run into the next.
func (s Schedule) Occurrence(number int64) Occurrence {
	startMs, nextMs := s.Start(number), s.Start(number+1)
	if s.Lasts.IsZero() || s.Lasts == s.Every {
		return Occurrence{startMs, nextMs, nextMs}
	}
	untilMs := min(s.Calendar.add(startMs, s.Lasts), nextMs)
	return Occurrence{startMs, untilMs, min(s.Calendar.add(untilMs, s.ClaimFor), nextMs)}
}

// Begun is the number of the latest occurrence to begin by a time, whatever `until` says. Before `from` it is one
// below First.
func (s Schedule) Begun(ms int64) int64 {
	const meanMonthMs = 2_629_746_000
	lengthMs := s.Every.Months*meanMonthMs + s.Every.Days*dayMs + s.Every.Rest.Milliseconds()
	number := s.First() + max(ms-s.Start(s.First()), 0)/lengthMs
	for s.Start(number+1) <= ms {
		number++
	}
	for number >= s.First() && s.Start(number) > ms {
		number--
	}
	return number
}

// Latest is Begun, among the occurrences that take place.
func (s Schedule) Latest(ms int64) int64 { return s.Begun(min(ms, s.Calendar.At(s.Until, Never)-1)) }

// PreviewFrom is when a window that opens at startMs is first shown.
func (w *Window) PreviewFrom(c *Calendar, startMs int64) int64 {
	if w.Every.IsZero() {
		return startMs - w.Preview.Nominal().Milliseconds()
	}
	return c.add(startMs, Span{Days: -w.Preview.Days, Rest: -w.Preview.Rest})
}

// add moves a time by a span. Its months and days keep the time on the zone's clocks.
func (c *Calendar) add(ms int64, s Span) int64 {
	if s.Months != 0 || s.Days != 0 {
		_, offset := time.UnixMilli(ms).In(c.Zone).Zone()
		wall := time.UnixMilli(ms + int64(offset)*1000).UTC()
		ms = c.firstAt(addDays(wall, s).UnixMilli())
	}
	return ms + s.Rest.Milliseconds()
}

// addDays adds a span's months and days to a reading of the clocks. A month that is too short gives its last day.
func addDays(wall time.Time, s Span) time.Time {
	moved := wall.AddDate(0, int(s.Months), 0)
	if moved.Day() != wall.Day() { // AddDate has run over into the following month
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.AddDate(0, 0, int(s.Days))
}
