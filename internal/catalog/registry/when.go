package registry

import (
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

// ParseTime reads a time as an operator types it: a date and a time with an offset or a zone's name, or a span from now such
// as +2h. A time with no zone is refused, since the operator's, the server's and the catalog's may all differ.
func ParseTime(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if ahead, isSpan := strings.CutPrefix(text, "+"); isSpan {
		length, err := span.Parse(ahead)
		if err != nil {
			return time.Time{}, fault.New(fault.InvalidRequest, "%v", err)
		}
		return now.Add(length).Round(time.Second), nil
	}
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02 15:04:05", "2006-01-02 15:04"} {
		for _, offset := range []string{"Z07:00", " Z07:00", "Z0700", " Z0700"} {
			if at, err := time.Parse(clock+offset, text); err == nil {
				return at, nil
			}
		}
		if at, ok := parseInZone(clock, text); ok {
			return at, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidRequest, "%.64q is no time with a zone; write 2027-01-08T18:00:00Z, "+
		`2027-01-08T18:00+01:00, "2027-01-08 18:00 Europe/Berlin" or +2h`, text)
}

func parseInZone(layout, text string) (time.Time, bool) {
	cut := strings.LastIndexByte(text, ' ')
	if cut < 0 {
		return time.Time{}, false
	}
	name := text[cut+1:]
	zone, known := def.LoadZone(name)
	// People mean a place by EST or CET, but some of those names keep summer time and some do not.
	if !known || !strings.Contains(name, "/") && name != "UTC" {
		return time.Time{}, false
	}
	at, err := time.ParseInLocation(layout, text[:cut], zone)
	return at, err == nil
}
