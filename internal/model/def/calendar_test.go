package def

import (
	"testing"
	"time"
)

const stepMs = 15 * 60 * 1000 // every offset and transition tested lies on this grid

func calendarIn(t *testing.T, zone string, dayStarts time.Duration) *Calendar {
	t.Helper()
	location, ok := LoadZone(zone)
	if !ok {
		t.Fatalf("no zone %s", zone)
	}
	return &Calendar{Zone: location, DayStarts: dayStarts}
}

func instant(t *testing.T, text string) int64 {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.UnixMilli()
}

// The reference watches a wall clock: a day begins when the clock first shows its start, or later.
func TestDaysAgreeWithAWatchedClock(t *testing.T) {
	for _, span := range []struct {
		zone, from string
		days       int64
	}{
		{"UTC", "1970-01-01", 5},
		{"America/Los_Angeles", "1970-01-01", 5},
		{"America/New_York", "2027-03-01", 260},
		{"America/Sao_Paulo", "2017-10-01", 150},   // gap and repeat at midnight
		{"America/Havana", "2027-03-01", 260},      // midnight comes twice
		{"Australia/Lord_Howe", "2027-03-20", 210}, // half an hour
		{"Antarctica/Troll", "2027-03-20", 230},    // two hours
		{"Asia/Kathmandu", "1985-12-25", 14},
		{"Pacific/Apia", "2011-12-25", 14}, // 30 December never came
		{"Pacific/Kiritimati", "1994-12-25", 14},
		{"Europe/Berlin", "2040-12-20", 110}, // leap years past the listed transitions
		{"Australia/Sydney", "2096-12-20", 120},
		{"America/Santiago", "2100-02-20", 60},
		{"America/New_York", "2400-12-20", 100},
	} {
		for _, minutes := range []time.Duration{0, 30, 90, 120, 150, 300, 23*60 + 30} {
			c := calendarIn(t, span.zone, minutes*time.Minute)
			shown := func(ms int64) Day {
				local := time.UnixMilli(ms).In(c.Zone)
				date := time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC)
				if time.Duration(local.Hour()*60+local.Minute()) < minutes {
					date = date.AddDate(0, 0, -1)
				}
				return Day(date.UnixMilli() / dayMs)
			}
			from := instant(t, span.from+"T00:00:00Z")
			today := shown(from)
			for ms := from + stepMs; ms < from+span.days*dayMs; ms += stepMs {
				if got := c.DayOf(ms - 1); got != today {
					t.Fatalf("%s +%dm: DayOf(%v) = %v, want %v", span.zone, int(minutes), time.UnixMilli(ms-1).UTC(), got, today)
				}
				for today < shown(ms) {
					if today++; c.Start(today) != ms {
						t.Fatalf("%s +%dm: Start(%v) = %d, want %d", span.zone, int(minutes), today, c.Start(today), ms)
					}
				}
				if got := c.DayOf(ms); got != today {
					t.Fatalf("%s +%dm: DayOf(%v) = %v, want %v", span.zone, int(minutes), time.UnixMilli(ms).UTC(), got, today)
				}
			}
		}
	}
}

func TestPeriodsAgreeWithCountingDays(t *testing.T) {
	for _, year := range []string{"1969", "2027", "2099", "2399"} {
		first := Day(instant(t, year+"-01-01T00:00:00Z") / dayMs)
		for weekday := range time.Weekday(7) {
			c := Calendar{Zone: time.UTC, WeekStarts: weekday}
			for reset, begins := range map[Reset]func(Day) bool{
				Daily:   func(Day) bool { return true },
				Weekly:  func(d Day) bool { return d.date().Weekday() == weekday },
				Monthly: func(d Day) bool { return d.date().Day() == 1 },
			} {
				for d := first; d < first+731; d++ {
					period, next := d, d+1
					for !begins(period) {
						period--
					}
					for !begins(next) {
						next++
					}
					if a, b := c.Period(reset, d), c.NextPeriod(reset, d); a != period || b != next {
						t.Fatalf("reset %d on %v: got %v to %v, want %v to %v", reset, d, a, b, period, next)
					}
				}
			}
		}
	}
}

func TestWindowEdges(t *testing.T) {
	c := calendarIn(t, "America/New_York", 5*time.Hour)
	for wall, want := range map[string]string{
		"2027-03-14T02:30:00Z": "2027-03-14T03:00:00-04:00", // skipped
		"2027-11-07T01:30:00Z": "2027-11-07T01:30:00-04:00", // repeated
		"2027-11-07T02:00:00Z": "2027-11-07T02:00:00-05:00",
	} {
		reading := time.UnixMilli(instant(t, wall)).UTC()
		if got := c.At(Moment{Time: reading, Local: true}, 0); got != instant(t, want) {
			t.Errorf("%s is %v, want %s", wall, time.UnixMilli(got).In(c.Zone), want)
		}
		if got := c.At(Moment{Time: reading}, 0); got != reading.UnixMilli() {
			t.Errorf("%s, with its offset, moved to %d", wall, got)
		}
	}
	if got := c.At(Moment{}, Never); got != Never {
		t.Errorf("an absent edge is %d", got)
	}
}

func TestLoadZoneRefusesWhatIsNoZone(t *testing.T) {
	for _, name := range []string{"", "Local", "localtime", "Mars/Olympus", "Asia//Shanghai", "./UTC"} {
		if _, ok := LoadZone(name); ok {
			t.Errorf("%q was taken for a zone", name)
		}
	}
}
