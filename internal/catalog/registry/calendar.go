package registry

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

const (
	maxCalendarRows = 200
	maxRowQuests    = 20
	maxRowOpenings  = 400 // above a year of days
)

// CalendarRequest picks the days and quests of a calendar.
type CalendarRequest struct {
	From       string // a date; today if empty
	Days       int
	Zone, Find string
}

// Calendar is what happens on some days, if the publishes that wait are made. Its times have the zone's offset.
type Calendar struct {
	Zone      string        `json:"zone"`
	Now       time.Time     `json:"now"`
	Days      []time.Time   `json:"days" nullable:"false" doc:"When each begins."`
	Until     time.Time     `json:"until" doc:"When the last day ends."`
	Publishes []Scheduled   `json:"publishes" nullable:"false" doc:"Those scheduled for these days, but for cancelled ones."`
	Rows      []CalendarRow `json:"rows" nullable:"false" doc:"The first 200. Quests that are always open and never reset have none."`
	MoreRows  int           `json:"more_rows"`
}

// CalendarRow is quests that run alike.
type CalendarRow struct {
	Quests     []CalendarQuest `json:"quests" nullable:"false" doc:"The first 20."`
	QuestCount int             `json:"quest_count"`
	Mode       def.ModeName    `json:"mode" enum:"live,paused,shadow"`
	Words      []string        `json:"words" nullable:"false" doc:"Their timing; more than one if a publish changes it."`
	PlayerZone bool            `json:"player_zone" doc:"The times follow each player's zone. These are for the catalog's."`
	Openings   []Opening       `json:"openings" nullable:"false" doc:"The first 400."`
	Unlisted   time.Time       `json:"unlisted,omitzero" doc:"When the first opening begins that is left out."`
	Resets     []time.Time     `json:"resets" nullable:"false"`
}

// CalendarQuest names a quest.
type CalendarQuest struct {
	ID   uint32 `json:"id"`
	Name string `json:"name,omitempty"`
}

// Opening is a time in which quests count, and the time for claims that follows it.
type Opening struct {
	From        time.Time `json:"from,omitzero" doc:"Absent if they have always been open."`
	Until       time.Time `json:"until,omitzero" doc:"Absent if they stay open."`
	ClaimsUntil time.Time `json:"claims_until,omitzero"`
}

// Calendar lays out the live catalog and the publishes that wait. Days that have passed show the live catalog too.
func (r *Registry) Calendar(ctx context.Context, req CalendarRequest) (Calendar, error) {
	c, err := newCalendar(req, r.second())
	if err != nil {
		return c, err
	}
	scheduled, err := r.Scheduled(ctx)
	if err != nil {
		return c, err
	}
	c.addPublishes(scheduled)
	ahead, err := r.standingOf(ctx, r.live.Load())
	if err != nil {
		return c, unavailable(err)
	}
	c.addRows(ahead.timings.matching(req.Find), r.Live().Modes())
	return c, nil
}

func newCalendar(req CalendarRequest, now time.Time) (Calendar, error) {
	zone, known := def.LoadZone(req.Zone)
	if !known {
		return Calendar{}, fault.New(fault.InvalidRequest, "%.64q is no zone; write one such as Europe/Berlin", req.Zone)
	}
	days := def.Calendar{Zone: zone}
	first := days.DayOf(now.UnixMilli())
	if req.From != "" {
		var err error
		if first, err = def.ParseDay(req.From); err != nil {
			return Calendar{}, fault.New(fault.InvalidRequest, "%.64q is no date; write one such as 2027-01-08", req.From)
		}
	}
	c := Calendar{Zone: req.Zone, Now: now.In(zone), Publishes: []Scheduled{}, Rows: []CalendarRow{}}
	end := first + def.Day(req.Days) //nolint:gosec // the route bounds it
	for day := first; day < end; day++ {
		c.Days = append(c.Days, c.timeOf(days.Start(day)))
	}
	c.Until = c.timeOf(days.Start(end))
	return c, nil
}

// timeOf is zero for an edge that is absent.
func (c *Calendar) timeOf(ms int64) time.Time {
	if ms == math.MinInt64 || ms == def.Never {
		return time.Time{}
	}
	return time.UnixMilli(ms).In(c.Now.Location())
}

func (c *Calendar) addPublishes(scheduled []Scheduled) {
	for _, one := range scheduled {
		if one.State != Cancelled && !one.At.Before(c.Days[0]) && one.At.Before(c.Until) {
			one.At = c.timeOf(one.At.UnixMilli())
			c.Publishes = append(c.Publishes, one)
		}
	}
	slices.SortStableFunc(c.Publishes, func(a, b Scheduled) int { return a.At.Compare(b.At) })
}

func (t *timings) matching(find string) []*timing {
	find = strings.ToLower(strings.TrimSpace(find))
	return slices.DeleteFunc(slices.Clone(t.quests), func(q *timing) bool {
		return !strings.Contains(strings.ToLower(fmt.Sprintln(q.ID, q.Name, q.class, q.area)), find)
	})
}

func (c *Calendar) addRows(quests []*timing, modes def.Modes) {
	for _, alike := range groupAlike(quests, modes) {
		stretches := alike[0].stretches
		if !slices.ContainsFunc(stretches, c.shows) {
			continue
		}
		if len(c.Rows) == maxCalendarRows {
			c.MoreRows++
			continue
		}
		row := CalendarRow{
			QuestCount: len(alike), Mode: cmp.Or(modes[alike[0].ID].Name, def.Live),
			Openings: []Opening{}, Resets: []time.Time{},
		}
		for _, q := range alike[:min(len(alike), maxRowQuests)] {
			row.Quests = append(row.Quests, q.CalendarQuest)
		}
		for _, s := range stretches {
			c.addStretch(&row, s)
		}
		c.Rows = append(c.Rows, row)
	}
}

func groupAlike(quests []*timing, modes def.Modes) (groups [][]*timing) {
	places := map[string]int{}
	for _, q := range quests {
		key := string(modes[q.ID].Name)
		for _, s := range q.stretches {
			key += fmt.Sprintln(s.fromMs, s.untilMs, s.words)
		}
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], q)
	}
	return groups
}

// shows reports whether a stretch has anything for these days.
func (c *Calendar) shows(s stretch) bool {
	if s.words == alwaysOpen && s.fromMs == math.MinInt64 && s.untilMs == def.Never {
		return false
	}
	shown := false
	c.eachOpening(s, func(def.Occurrence) bool {
		shown = true
		return false
	})
	return shown
}

// eachOpening visits the openings that touch these days, cut to the stretch, while visit returns true.
func (c *Calendar) eachOpening(s stretch, visit func(def.Occurrence) bool) {
	fromMs, untilMs := max(s.fromMs, c.Days[0].UnixMilli()), min(s.untilMs, c.Until.UnixMilli())
	if fromMs >= untilMs {
		return
	}
	for one := range edit.Openings(s.times, fromMs) {
		cut := func(ms int64) int64 { return min(max(ms, s.fromMs), s.untilMs) }
		if one.StartMs >= untilMs ||
			!visit(def.Occurrence{StartMs: cut(one.StartMs), UntilMs: cut(one.UntilMs), ClaimsMs: cut(one.ClaimsMs)}) {
			return
		}
	}
}

func (c *Calendar) addStretch(row *CalendarRow, s stretch) {
	row.Words = append(row.Words, s.words)
	row.PlayerZone = row.PlayerZone || s.times.Calendar.PlayerZone
	c.eachOpening(s, func(one def.Occurrence) bool {
		if len(row.Openings) == maxRowOpenings {
			row.Unlisted = cmp.Or(row.Unlisted, c.timeOf(one.StartMs))
			return false
		}
		row.Openings = append(row.Openings, Opening{c.timeOf(one.StartMs), c.timeOf(one.UntilMs), c.timeOf(one.ClaimsMs)})
		row.Resets = append(row.Resets, c.resetsIn(s.times, one)...)
		return true
	})
}

// resetsIn lists the resets inside an opening that fall on these days.
func (c *Calendar) resetsIn(q *def.Quest, one def.Occurrence) (resets []time.Time) {
	if q.Reset == def.NoReset {
		return nil
	}
	calendar := &q.Calendar
	day := calendar.DayOf(max(one.StartMs, c.Days[0].UnixMilli()-1))
	for {
		day = calendar.NextPeriod(q.Reset, day)
		atMs := calendar.Start(day)
		if atMs >= min(one.UntilMs, c.Until.UnixMilli()) {
			return resets
		}
		resets = append(resets, c.timeOf(atMs))
	}
}
