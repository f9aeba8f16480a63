package coldsink

import (
	"testing"
	"time"
)

func TestHours(t *testing.T) {
	for window, want := range map[string]string{ // at 00:00, 02:00, 06:00, 17:00 and 23:00 UTC
		"": "+++++", "02:00-06:00": "-+---", "22:00-02:00": "+---+", "17:00-24:00": "---++", "01:00-07:30 Asia/Shanghai": "---++",
	} {
		var hours Hours
		if err := hours.UnmarshalText([]byte(window)); err != nil {
			t.Fatal(err)
		}
		for i, hour := range []int{0, 2, 6, 17, 23} {
			if got := hours.includes(time.Date(2027, 3, 1, hour, 0, 0, 0, time.UTC)); got != (want[i] == '+') {
				t.Errorf("%q includes %d:00 UTC: %v", window, hour, got)
			}
		}
	}
	for _, window := range []string{"2-6", "02:00", "02:00-02:00", "25:00-03:00", "24:00-00:00", "02:00-06:00 Nowhere/Land"} {
		if new(Hours).UnmarshalText([]byte(window)) == nil {
			t.Errorf("%q was taken", window)
		}
	}
}
