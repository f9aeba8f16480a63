package span

import (
	"context"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "0d": 0, "7d": 7 * day, "1d12h": 36 * time.Hour, "250ms": 250 * time.Millisecond,
		"1 D 12H": 36 * time.Hour, "30m1d": day + 30*time.Minute, "1.5h": 90 * time.Minute, "36500d": longest} {
		got, err := Parse(text)
		if again, _ := Parse(Span(got).String()); err != nil || got != want || again != want {
			t.Errorf("%q: got %v, then %v, %v; want %v", text, got, again, err, want)
		}
	}
	for _, text := range []string{"", "7", "d", "-1d", "-1h", "1d-1h", "1.5d", "7 days", "6M", "1 2h", "36501d", "36500d1s", "99999999999999999999d"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestSleep(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if !Sleep(ctx, time.Nanosecond) {
		t.Error("a live context was reported as ended")
	}
	cancel()
	if Sleep(ctx, day) || Sleep(ctx, 0) {
		t.Error("an ended context was reported as live")
	}
}
