package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

var graceSetting = &def.Setting{
	Name: "grace", Doc: "Forgives gaps of up to this many days, which do not count.",
	Max: def.MaxDays, Words: "with grace %d",
}

func init() {
	addCondition(&condition{
		CondKind: def.CondKind{
			Name: "streak", Doc: "Consecutive days with an event; `grace` forgives gaps of up to that many days.",
			Arg: def.AttrArg, Fields: []string{"at_least", "where"}, Settings: []*def.Setting{graceSetting},
			Drive: def.ByEvents, ByDay: true,
		},
		progress: streakProgress,
		count:    countStreak,
	})
}

// repairedStreak is a streak that a late event has made longer. It may have broken since, but during this input
// its length still counts toward the goal.
type repairedStreak struct {
	task *def.Task
	key  string
	n    int64
}

func streakProgress(t task, c *def.Cond) effect.Progress {
	var length int64
	if n := t.rec.Counter(c.Key); t.streakLasts(c, &n, t.q.m.calendarMs()) {
		length = n.N
	}
	for _, repaired := range t.q.repaired {
		if repaired.task == t.def && repaired.key == c.Key {
			length = max(length, repaired.n)
		}
	}
	return progressOf(length, c.AtLeast)
}

// streakLasts reports whether an event at this time would carry the streak on. If the calendar has moved
// since the last one, the gap may be measured by the old calendar or by the new.
func (t task) streakLasts(c *def.Cond, n *record.Counter, ms int64) bool {
	calendar := &t.q.calendar
	day := calendar.DayOf(ms)
	return ms < n.EndsMs || withinGrace(c, n.Day, day) || withinGrace(c, calendar.DayOf(n.AtMs), day)
}

// withinGrace reports whether the gap between two days is short enough for them to be in one streak.
func withinGrace(c *def.Cond, earlier, later def.Day) bool { return later-earlier-1 <= graceDays(c) }

func graceDays(c *def.Cond) def.Day { return def.Day(c.Settings.Get(graceSetting).N) }

// streakEndsAt is when a streak breaks if no event comes after its last day.
func (t task) streakEndsAt(c *def.Cond, last def.Day) int64 {
	return t.q.calendar.Start(last + graceDays(c) + 2)
}

func countStreak(t task, c *def.Cond, n *record.Counter, ev *event.Event) (inTime bool) {
	before := *n
	day, isNew, inTime := t.markDay(n, ev)
	if n.AtMs != before.AtMs || n.Day != before.Day {
		n.EndsMs = t.streakEndsAt(c, n.Day)
	}
	if !isNew {
		return inTime
	}
	var length int64
	switch {
	case day < before.Day:
		length = insertLateDay(c, n, day)
	case before.N > 0 && t.streakLasts(c, &before, ev.TimeMs):
		n.N++
		length = n.N
	default:
		if before.N > 0 {
			n.Broken = append(slices.Clone(n.Broken), record.Streak{First: before.First, Last: before.Day, N: before.N})
		}
		n.First, n.N, length = day, 1, 1
	}
	for len(n.Broken) > 0 && !withinGrace(c, n.Broken[0].Last, n.Day-record.DaysBack) {
		n.Broken = n.Broken[1:]
	}
	if t.q.m.late(ev) {
		t.q.repaired = append(t.q.repaired, repairedStreak{t.def, c.Key, length})
	}
	return true
}

// insertLateDay adds a day from before the counter's latest, and returns the length of the streak that it is now
// part of.
func insertLateDay(c *def.Cond, n *record.Counter, day def.Day) int64 {
	streaks := append(slices.Clone(n.Broken), record.Streak{First: n.First, Last: n.Day, N: n.N})
	i := slices.IndexFunc(streaks, func(s record.Streak) bool { return s.Last >= day })
	if withinGrace(c, day, streaks[i].First) {
		streaks[i].First = min(streaks[i].First, day)
		streaks[i].N++
	} else {
		streaks = slices.Insert(streaks, i, record.Streak{First: day, Last: day, N: 1})
	}
	if i > 0 && streaks[i].First == day && withinGrace(c, streaks[i-1].Last, day) {
		streaks[i-1].Last = streaks[i].Last
		streaks[i-1].N += streaks[i].N
		streaks = slices.Delete(streaks, i, i+1)
		i--
	}
	last := len(streaks) - 1
	n.First, n.N, n.Broken = streaks[last].First, streaks[last].N, streaks[:last]
	return streaks[i].N
}
