//go:build soak

package faultsim

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each guard is taken out of a build in turn, to show that the simulation can fail.
func TestTheSimulationCatchesAMissingGuard(t *testing.T) {
	for _, m := range []struct{ guard, file, text string }{
		{"the commit's check of the revision", "lua/commit.lua", `if needs_rev and (call('HGET', hash, 'r') or '0') ~= old_rev then return 'f' end`},
		{"the read's check of a cached revision", "../../../engine/protocol.go", "case j.read.Rev != j.record.Rev:\n\t\t\tw.stale(j)\n\t\t\tj.stage = toLoad\n"},
		{"the receipt", "lua/commit.lua", `if earlier then return earlier end`},
		{"the id check", "lua/commit.lua", `if seen then return 's', seen end`},
		{"the sink's version check", "cold.go", `redis.pcall('HGET', hash, 'r') ~= ARGV[3] or `},
	} {
		t.Run(m.guard, func(t *testing.T) {
			path := must(filepath.Abs(filepath.Join("../../store/redisstore", m.file)))
			source := string(must(os.ReadFile(path)))
			if strings.Count(source, m.text) != 1 {
				t.Fatalf("%s no longer holds %q once", m.file, m.text)
			}
			mutant, overlay := filepath.Join(t.TempDir(), "mutant"), filepath.Join(t.TempDir(), "overlay.json")
			for file, data := range map[string][]byte{
				mutant:  []byte(strings.Replace(source, m.text, "", 1)),
				overlay: must(json.Marshal(map[string]map[string]string{"Replace": {path: mutant}})),
			} {
				if err := os.WriteFile(file, data, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			printed, _ := exec.Command("go", "test", "-overlay", overlay, "-count=1", "-failfast", "-run", "FaultsChange", ".", "-seeds", "60").CombinedOutput()
			caught := regexp.MustCompile(`(?s)FAIL: \w+/(seed=\d+).*?(counted \d times|only without faults|was answered|different progress)`).FindSubmatch(printed)
			if caught == nil {
				t.Fatalf("not caught:\n%s", printed)
			}
			t.Logf("caught at %s: %s", caught[1], caught[2])
		})
	}
}
