package coldsink

import (
	"fmt"
	"strings"
	"time"
)

// Hours is a daily window, such as "02:00-06:00" in UTC or "22:00-04:00 Asia/Shanghai". The zero value is all day.
type Hours struct {
	from, to int // minutes into the day
	zone     *time.Location
}

const minutesPerDay = 24 * 60

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hours) UnmarshalText(text []byte) (err error) {
	window, zone, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	*h = Hours{}
	if window == "" {
		return nil
	}
	from, to, _ := strings.Cut(window, "-")
	h.from, h.to = minuteOf(from), minuteOf(to)
	if h.from < 0 || h.to < 0 || h.from == h.to || h.from == minutesPerDay {
		return fmt.Errorf("%.60q is not a window such as 02:00-06:00, or \"22:00-04:00 Asia/Shanghai\"", text)
	}
	h.zone, err = time.LoadLocation(strings.TrimSpace(zone))
	return err
}

func minuteOf(clock string) int {
	if clock == "24:00" {
		return minutesPerDay
	}
	at, err := time.Parse("15:04", clock)
	if err != nil {
		return -1
	}
	return at.Hour()*60 + at.Minute()
}

func (h Hours) String() string {
	if h.zone == nil {
		return ""
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d %s", h.from/60, h.from%60, h.to/60, h.to%60, h.zone)
}

func (h Hours) includes(now time.Time) bool {
	if h.zone == nil {
		return true
	}
	hour, minute, _ := now.In(h.zone).Clock()
	minute += 60 * hour
	if h.from < h.to {
		return h.from <= minute && minute < h.to
	}
	return h.from <= minute || minute < h.to
}
