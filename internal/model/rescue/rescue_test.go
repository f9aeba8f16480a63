package rescue

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAJobThatPanicsIsReportedAndStartedAgain(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	starts := 0
	synctest.Test(t, func(t *testing.T) {
		Keep(t.Context(), "sweeping", func(context.Context) {
			starts++
			if starts < 3 {
				panic("no broom")
			}
		})
	})
	if starts != 3 {
		t.Errorf("the job was started %d times", starts)
	}
	for _, want := range []string{"work=sweeping", "no broom", "rescue_test.go"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %q: %s", want, &log)
		}
	}
}
