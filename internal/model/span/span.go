// Package span reads, writes and waits out lengths of time, such as 250ms, 7d or 1d12h.
package span

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	longest = 36_500 * day
)

// A capital M is no unit: it may mean months.
const partPattern = `(?:(\d+) *[dD]|(\d+\.?\d*|\.\d+) *([nuµμm]s|[smhSH])) *`

var (
	part    = regexp.MustCompile(partPattern)
	grammar = regexp.MustCompile(`^\+?(?:0|(?:` + partPattern + `)+)$`)

	// WholeUnits matches the spans that catalogs and scenarios allow: no fractions, and nothing below a second.
	WholeUnits = regexp.MustCompile(`^([0-9]+ *[smhdSHD] *)+$`)
)

// Parse reads what time.ParseDuration reads, and also whole days, spaces after a number or a unit,
// and the capitals S, H and D. It refuses a negative span.
func Parse(text string) (time.Duration, error) {
	if !grammar.MatchString(text) {
		return 0, fmt.Errorf("%.40q is not a span such as 7d, 12h or 1h30m", text)
	}
	var total time.Duration
	for _, match := range part.FindAllStringSubmatch(strings.ToLower(text), -1) {
		days, number, unit := match[1], match[2], match[3]
		factor := time.Duration(1)
		if days != "" {
			number, unit, factor = days, "h", 24
		}
		length, err := time.ParseDuration(number + unit) // can only fail by overflowing
		if err != nil || length > (longest-total)/factor {
			return 0, fmt.Errorf("%.40q is longer than the limit of 100 years", text)
		}
		total += length * factor
	}
	return total, nil
}

// Days adds up the parts of a valid span that are written in days, for those to whom a day is not always 24 hours.
func Days(text string) (days int64) {
	for _, match := range part.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseInt(match[1], 10, 64) // a part in another unit has none
		days += n
	}
	return days
}

// Sleep waits until d has passed or ctx has ended. It reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Span is a flag that Parse reads.
type Span time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Span) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	*s = Span(parsed)
	return err
}

func (s Span) String() string {
	if d := time.Duration(s); d == 0 || d%day != 0 {
		return d.String()
	}
	return strconv.FormatInt(int64(time.Duration(s)/day), 10) + "d"
}
