// Package span reads and writes lengths of time that may count days, such as 7d or 1d12h.
package span

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day     = 24 * time.Hour
	maxDays = 36_500
)

// Parse reads whole days, then whatever time.ParseDuration reads. It refuses a negative span.
func Parse(text string) (time.Duration, error) {
	bad := fmt.Errorf("%.40q is not a span such as 7d, 12h or 1h30m, of at most 100 years", text)
	var days uint64
	rest := text
	if number, after, found := strings.Cut(text, "d"); found {
		var err error
		if days, err = strconv.ParseUint(number, 10, 64); err != nil || days > maxDays {
			return 0, bad
		}
		if rest = after; rest == "" {
			rest = "0"
		}
	}
	short, err := time.ParseDuration(rest)
	if err != nil || short < 0 || short > time.Duration(maxDays-days)*day {
		return 0, bad
	}
	return time.Duration(days)*day + short, nil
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
