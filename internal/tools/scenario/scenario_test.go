package scenario

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/test/storetest"
)

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func volatile(t *testing.T) store.Store {
	t.Helper()
	s, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func mustPass(t *testing.T, result *Result, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if result.Failed() {
		t.Fatal(result)
	}
}

func TestScenarios(t *testing.T) {
	for _, path := range slices.Concat(glob(t, "testdata/*/*.yaml"), glob(t, "../../../configs/scenarios/*.yaml")) {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			storetest.EachWith(t, storetest.Options{Partitions: 4}, func(t *testing.T, s store.Store) {
				result, err := RunFile(t.Context(), path, s)
				mustPass(t, result, err)
			})
		})
	}
}

var (
	fence    = regexp.MustCompile("(?ms)^```yaml\r?\n(.*?)^```")
	topSteps = regexp.MustCompile(`(?m)^steps:`)
	topLists = regexp.MustCompile(`(?m)^(attributes|quests):`)
	// A fence of CSV is a table if the paragraph above it ends with the file's name.
	tableFence = regexp.MustCompile("(?ms)`([\\w-]+\\.csv)`:\\s+^```csv\r?\n(.*?)^```")
)

// besideItsTables moves a page's name to a folder that holds the tables that it shows, if it shows any.
func besideItsTables(t *testing.T, name, text string) string {
	t.Helper()
	tables := tableFence.FindAllStringSubmatch(text, -1)
	if tables == nil {
		return name
	}
	folder := t.TempDir()
	for _, table := range tables {
		if err := os.WriteFile(filepath.Join(folder, table[1]), []byte(table[2]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, filepath.Base(name))
}

// A fence with steps is a scenario; one with both attributes and quests is a whole catalog.
func TestExamplesInTheDocs(t *testing.T) {
	scenarios := 0
	for _, page := range slices.Concat(glob(t, "../../../docs/*.md"), glob(t, "../../../docs/*/*.md"), glob(t, "../../../*.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		name := besideItsTables(t, page, string(text))
		for _, at := range fence.FindAllSubmatchIndex(text, -1) {
			padding := strings.Repeat("\n", strings.Count(string(text[:at[2]]), "\n"))
			file := catalog.File{Name: name, Data: append([]byte(padding), text[at[2]:at[3]]...)}
			switch {
			case topSteps.Match(file.Data):
				scenarios++
				t.Run(filepath.Base(page), func(t *testing.T) {
					result, err := Run(t.Context(), file, volatile(t))
					mustPass(t, result, err)
				})
			case len(topLists.FindAll(file.Data, -1)) == 2:
				files, err := catalog.WithTables([]catalog.File{file})
				if err == nil {
					_, err = catalog.Parse(files)
				}
				if err != nil {
					t.Error(err)
				}
			}
		}
	}
	if scenarios < 7 {
		t.Errorf("found only %d scenarios in the docs", scenarios)
	}
}

// The first step after it is on line 6.
const preamble = `catalog:
  attributes: {wolf: {}}
  quests: [{id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 2}}, claim: {do: [{grant: pelt, amount: 3}]}}]}]
start: 2027-03-01T10:00:00Z
steps:
`

func run(t *testing.T, text string) (*Result, error) {
	t.Helper()
	return Run(t.Context(), catalog.File{Name: "s.yaml", Data: []byte(text)}, volatile(t))
}

func TestEveryWrongStepIsReported(t *testing.T) {
	result, err := run(t, preamble+`  - event: {attr: wolf}
  - expect:
      1: done
      1/1: active 2/2
      2: active
  - expect: {1/1: hidden}
  - claim: 1/1
  - {claim: 1/1, error: not_found}
  - {event: {attr: wolf}, error: too_old}
  - {claim: 1/1, times: 2}
  - granted: {}
  - {player: 7, granted: {pelt: 3}}
  - messages: {hello: 1}
  - data: {1: {a: 1}}
  - {expect: {1: locked}, error: wrong_state}
  - {publish: missing.yaml, error: invalid_catalog}
  - publish: {quests: [{id: 1}]}
  - granted: {pelt: 3, gold: 0}
`)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"s.yaml:8: 1: expected done, actual active 0/1",
		"s.yaml:9: 1/1: expected active 2/2, actual active 1/2",
		"s.yaml:10: 2: expected active, actual hidden",
		"s.yaml:11: 1/1: expected hidden, actual active 1/2",
		"s.yaml:12: claim: expected success, actual wrong_state: ",
		"s.yaml:13: claim: expected not_found, actual wrong_state: ",
		"s.yaml:14: event: expected too_old, actual success",
		"s.yaml:15: claim (2 of 2): expected success, actual wrong_state: ",
		"s.yaml:16: granted: expected {}, actual {pelt: 3}",
		"s.yaml:17: granted of 7: expected {pelt: 3}, actual {}",
		"s.yaml:18: messages: expected {hello: 1}, actual {}",
		`s.yaml:19: data of 1: expected {"a":1}, actual {}`,
		"s.yaml:20: 1: expected locked, actual done",
		"s.yaml:21: publish: expected invalid_catalog, actual s.yaml:21: ",
		"s.yaml:22: publish: expected success, actual invalid_catalog:\n        s.yaml:22:",
	}
	for _, line := range want {
		if !strings.Contains(result.String(), line) {
			t.Errorf("missing %q", line)
		}
	}
	if t.Failed() || len(result.Failures) != len(want) {
		t.Errorf("want %d failures, got:\n%s", len(want), result)
	}
}

func TestBadScenariosAreRefusedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ text, place, cause string }{
		{"", "s.yaml:1", "a scenario has"},
		{preamble, "s.yaml:1", "no steps"},
		{"steps: [{wait: 1s}]", "s.yaml:1", "catalog is missing"},
		{preamble + "  - wait: 1s\nstep: []", "s.yaml:7", `unknown field "step"`},
		{preamble + "  - expcet: {1: done}", "s.yaml:6", `unknown verb or field "expcet"`},
		{preamble + "  - wait: 1s\n    claim: 1/1", "s.yaml:7", "one verb"},
		{preamble + "  - player: p2", "s.yaml:6", "no verb"},
		{preamble + "  - claim", "s.yaml:6", "must be a mapping"},
		{preamble + "  - {wait: 1h, times: 2}\n  - at: 2027-03-01T11:30:00Z", "s.yaml:7", "backwards"},
		{preamble + "  - at: 2027-03-02T00:00:00", "s.yaml:6", "offset"},
		{preamble + "  - wait: -1h", "s.yaml:6", "duration"},
		{preamble + "  - {wait: 36500d, times: 1000}", "s.yaml:6", "past the year"},
		{preamble + "  - {wait: 1s, times: 0}", "s.yaml:6", "times"},
		{preamble + "  - claim: 1", "s.yaml:6", "QUEST/TASK"},
		{preamble + "  - {accept: 1/1, option: bow}", "s.yaml:6", "only with claim"},
		{preamble + "  - {claim: 1/1, error: wrong}", "s.yaml:6", "unknown error code"},
		{preamble + "  - claim_all: {klass: daily}", "s.yaml:6", `unknown field "klass"`},
		{preamble + "  - expect: {}", "s.yaml:6", "empty"},
		{preamble + "  - expect: {1: claimable}", "s.yaml:6", "not a state"},
		{preamble + "  - expect: {1: done, 1: active}", "s.yaml:6", "twice"},
		{preamble + "  - granted: {pelt: 1.5}", "s.yaml:6", "whole number"},
		{strings.Replace(preamble, "count: wolf", "count: bear", 1) + "  - wait: 1s", "s.yaml:3", "bear"},
	} {
		_, err := run(t, c.text)
		if _, ok := errors.AsType[catalog.Errors](err); !ok || !strings.HasPrefix(err.Error(), c.place+":") || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %s … %s, got %v", c.place, c.cause, err)
		}
	}
}

func TestAFileAsAnEditorSavesIt(t *testing.T) {
	text := preamble + "  - {event: {attr: wolf, delta: 1.5}, error: invalid_request}\n  - at: 2027-03-01 19:00 +08:00\n  - at: 2027-03-01T19:30:00+0800\n  - expect: {1/1: Active 0 / 2}\n"
	result, err := run(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	mustPass(t, result, err)
}

func TestAHugeBacklogIsPaidWhole(t *testing.T) {
	result, err := run(t, `
catalog:
  attributes: {seed: {}}
  quests:
    - id: 1
      tasks:
        - {id: 1, complete: {when: {after: 1m}}, claim: {when: auto, do: [{grant: wheat, amount: 9223372036854775807}]}, loop: {when: auto, times: 20000}}
steps:
  - expect: {1/1: active}
  - wait: 15000m
  - expect: {1/1: active}
  - granted: {wheat: 138350580552821637105000}
`)
	mustPass(t, result, err)
}

func TestOneIDWithTwoContentsIsAnError(t *testing.T) {
	l := newLedger()
	for range 2 {
		if err := l.enter("a", []byte("one"), "p1", "gold", 5); err != nil {
			t.Fatal(err)
		}
	}
	if got := l.sums["p1"].String(); got != "{gold: 5}" {
		t.Errorf("a resend was counted: %s", got)
	}
	if l.enter("a", []byte("two"), "p1", "gold", 6) == nil {
		t.Error("other content under the same id was accepted")
	}
}
