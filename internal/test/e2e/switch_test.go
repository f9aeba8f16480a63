package e2e

import (
	"regexp"
	"testing"

	"github.com/questd/questd/internal/test/harness"
)

func TestASwitchIsSetByCommandAndOutlastsACrash(t *testing.T) {
	server := harness.Serve(t, "--data", t.TempDir())
	want := func(status int, printed string, args ...string) {
		t.Helper()
		got := harness.Run(t, append([]string{"switch", "--http", server.HTTP}, args...)...)
		if got.Status != status || !regexp.MustCompile(printed).MatchString(got.Stdout+got.Stderr) {
			t.Errorf("%q: %+v, want status %d and %s", args, got, status, printed)
		}
	}
	want(0, `prefilter is off; it was on`, "prefilter", "off")
	want(1, `no switch "prefiltre"; there are .*prefilter`, "prefiltre", "off")
	want(2, `off, shadow or on, not "of"`, "prefilter", "of")
	server.Kill()
	server.Restart()
	want(0, `^NAME.*\nprefilter +off +on .*\n$`, "prefilter")
	want(0, `(?s)cold_sink +shadow.*value_cache +on`)
}
