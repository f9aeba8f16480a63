package e2e

import (
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
)

func TestCompletionKnowsCommandsAndFlags(t *testing.T) {
	for line, word := range map[string]string{"questd serv": "serve", "questd serve --reward-u": "--reward-url"} {
		if got := (harness.Command{Env: []string{"COMP_LINE=" + line}}).Start(t).Wait(); strings.TrimSpace(got.Stdout) != word {
			t.Errorf("%q completes to %q", line, got.Stdout)
		}
	}
	want(t, harness.Run(t, "completion", "powershell"), 2)
}
