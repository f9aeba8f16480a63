package intake

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/fault"
)

var (
	// A date, then perhaps a time of day, a half of the day and an offset.
	stamp = regexp.MustCompile(`^(.+?)(?:(?:T|,? |, ?| AT )` + // the date
		`(\d{1,2}:\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M)? ?` + // the time of day
		`(Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?(?: UTC)?)?$`)
	// Three numbers with the year last.
	yearLast  = regexp.MustCompile(`^(\d{1,2}) (\d{1,2}) (\d\d|\d{4})$`)
	weekday   = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]* `)
	ordinal   = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b`)
	dateMarks = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ", "年", " ", "月", " ", "日", " ")

	dateLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06",
	}
)

// dates reads the times of a CSV file.
type dates struct {
	zone  *time.Location
	order string
}

func newDates(opts Options) (dates, *fault.Error) {
	d := dates{zone: cmp.Or(opts.Zone, time.UTC), order: strings.ToLower(opts.DateOrder)}
	if d.order != "" && d.order != "dmy" && d.order != "mdy" {
		return d, invalid("the date order must be dmy or mdy, not %q", opts.DateOrder)
	}
	return d, nil
}

// read returns Unix milliseconds, or 0 for an empty cell.
func (d dates) read(cell string) (int64, *fault.Error) {
	if cell == "" {
		return 0, nil
	}
	if at, err := time.Parse(time.RFC3339, cell); err == nil {
		return millis(at), nil
	}
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil && len(cell) == 13 {
		return n, nil
	} else if err == nil && len(cell) == 10 {
		return n * 1000, nil
	}
	if parts := stamp.FindStringSubmatch(strings.Join(strings.Fields(strings.ToUpper(cell)), " ")); parts != nil {
		date := strings.Join(strings.Fields(dateMarks.Replace(parts[1])), " ")
		date = ordinal.ReplaceAllString(weekday.ReplaceAllString(date, ""), "$1")
		layouts, err := d.layouts(date, cell)
		if err != nil {
			return 0, err
		}
		clock, clockLayout := clockOf(parts[2], parts[3], parts[4], parts[5])
		for _, layout := range layouts {
			if at, err := time.ParseInLocation(layout+clockLayout, date+clock, d.zone); err == nil {
				return millis(at), nil
			}
		}
	}
	return 0, invalid("time %.48q is not a date that can be read; write it like 2027-03-01 10:00:00", cell)
}

// layouts lists the ways in which date may be meant.
func (d dates) layouts(date, cell string) ([]string, *fault.Error) {
	numbers := yearLast.FindStringSubmatch(date)
	if numbers == nil {
		return dateLayouts, nil
	}
	year := "2006"[4-len(numbers[3]):]
	switch d.order {
	case "dmy":
		return []string{"2 1 " + year}, nil
	case "mdy":
		return []string{"1 2 " + year}, nil
	}
	first, _ := strconv.Atoi(numbers[1])
	second, _ := strconv.Atoi(numbers[2])
	if year == "06" || first != second && max(first, second) <= 12 {
		return nil, invalid("time %.48q is ambiguous: the day or the month may come first; give the date order, "+
			"dmy or mdy", cell)
	}
	return []string{"2 1 2006", "1 2 2006"}, nil
}

// clockOf spells what follows the date in one way, and gives its layout.
func clockOf(minutes, seconds, half, offset string) (clock, layout string) {
	clock, layout = " "+cmp.Or(minutes, "0:00")+cmp.Or(seconds, ":00")+half, " 15:04:05"
	if half != "" {
		layout = " 3:04:05PM"
	}
	if offset != "" {
		digits := cmp.Or(strings.ReplaceAll(strings.TrimLeft(offset, "ZUTCGM"), ":", ""), "+00")
		clock, layout = clock+" "+(digits + "00")[:5], layout+" -0700"
	}
	return clock, layout
}
