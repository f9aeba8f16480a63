package catalog

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/span"
)

var durationForm = form[time.Duration]{schema{Type: types{"string"}, Pattern: span.WholeUnits.String()}, readDuration}

func readDuration(p *parser, v *value) time.Duration {
	if len(v.text) > maxNameBytes || !span.WholeUnits.MatchString(v.text) {
		p.errorf(v, "must be a duration in whole units of s, m, h or d, such as 90s, 1h30m or 7d, not %s", v.describe())
		return 0
	}
	total, err := span.Parse(v.text)
	if err != nil || total > maxDays*day {
		p.errorf(v, "is longer than the limit of %dd", maxDays)
		return 0
	}
	if total == 0 {
		p.refusef(v, "must be at least 1s")
	}
	return total
}

var clockSyntax = regexp.MustCompile(`^([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?$`)

var clockForm = form[time.Duration]{schema{Type: types{"string"}, Pattern: clockSyntax.String()}, readClock}

func readClock(p *parser, v *value) time.Duration {
	parts := clockSyntax.FindStringSubmatch(v.text)
	if parts == nil {
		p.errorf(v, "must be a time of day from 00:00 to 23:59, not %s", v.describe())
		return 0
	}
	var seconds int
	for _, part := range parts[1:] {
		n, _ := strconv.Atoi(part) // absent seconds are 0
		seconds = seconds*60 + n
	}
	return time.Duration(seconds) * time.Second
}

var (
	momentSyntax = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)` +
		`(?:[Tt ] *(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? *(?:([Zz]|UTC)|([-+])(\d\d?)(?::?(\d\d))?)?)?$`)
	yearLast = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
)

var momentForm = form[def.Moment]{
	schema{Type: types{"string"}, Pattern: momentSyntax.String(), cell: timeCell}, readMoment,
}

func readMoment(p *parser, v *value) def.Moment {
	m := momentSyntax.FindStringSubmatch(v.text)
	switch {
	case m == nil && yearLast.MatchString(v.text):
		p.errorf(v, "the date %s is ambiguous, since day and month could be either way round; "+
			"write the year first, as in 2027-03-01", v.describe())
		return def.Moment{}
	case m == nil:
		p.errorf(v, "must be a date such as 2027-03-01, 2027-03-01 10:00 or 2027-03-01T10:00:00+08:00, not %s", v.describe())
		return def.Moment{}
	}
	utc, sign := m[7], m[8]
	at, err := time.Parse(time.RFC3339, fmt.Sprintf("%s-%02s-%02sT%02s:%02s:%02s%s%02s:%02s",
		m[1], m[2], m[3], m[4], m[5], m[6], cmp.Or(sign, "+"), m[9], m[10]))
	switch {
	case err != nil:
		p.errorf(v, "there is no such date or time as %s; the order is year, month, day", v.describe())
	case at.Year() < 1970:
		p.errorf(v, "%s is before 1970", v.describe())
	default:
		return def.Moment{Time: at.UTC(), Local: utc == "" && sign == ""}
	}
	return def.Moment{}
}

// zoneForm reads `player` as nil.
var zoneForm = form[*time.Location]{schema{Type: types{"string"}}, func(p *parser, v *value) *time.Location {
	switch name := nameForm.read(p, v); strings.ToLower(name) {
	case "player":
		return nil
	case "utc", "":
	default:
		if zone, ok := def.LoadZone(name); ok {
			return zone
		}
		p.errorf(v, "unknown zone %q; write player, UTC or an IANA name with its capitals, such as Asia/Shanghai", name)
	}
	return time.UTC
}}

// calendarFields stand at the top of a catalog, and in a quest that overrides them.
func calendarFields[T any](of func(*T) *def.Calendar) table[T] {
	return table[T]{
		optional("zone", "An IANA time zone, or `player` for the zone in the player's profile. Default: UTC.", zoneForm,
			func(t *T, zone *time.Location) {
				c := of(t)
				c.Zone, c.PlayerZone = cmp.Or(zone, c.Zone), zone == nil
			}),
		optional("day_starts", "The local time at which a day begins. Default: 00:00.", clockForm,
			func(t *T, at time.Duration) { of(t).DayStarts = at }),
		optional("week_starts", "The day on which a week begins. Default: monday.",
			word("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"),
			func(t *T, weekday int) { of(t).WeekStarts = time.Weekday(weekday) }),
	}
}
