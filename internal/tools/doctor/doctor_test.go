package doctor_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
	"github.com/questd/questd/internal/tools/doctor"
)

const game = `{attributes: {wolf: {}}, quests: [{id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}]}`

// findings are lines of "level subject: text".
type findings struct {
	t     *testing.T
	lines []string
}

func examine(t *testing.T, config node.Config) findings {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	report, err := node.Examine(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	found := findings{t: t}
	for _, f := range report.Findings {
		// The kind of disk that tests run on is not theirs to choose.
		if f.Subject != "data folder" || f.Level == doctor.Fail {
			found.lines = append(found.lines, fmt.Sprintf("%s %s: %s", f.Level, f.Subject, f.Text))
		}
	}
	return found
}

// want needs a finding for each pattern, and allows no risk or failure that matches none.
func (f findings) want(patterns ...string) {
	f.t.Helper()
	all := strings.Join(f.lines, "\n")
	others := slices.Clone(f.lines)
	for _, pattern := range patterns {
		matches := regexp.MustCompile("(?s)^" + pattern).MatchString
		if !slices.ContainsFunc(f.lines, matches) {
			f.t.Errorf("nothing matches %q in\n%s", pattern, all)
		}
		others = slices.DeleteFunc(others, matches)
	}
	for _, line := range others {
		if strings.HasPrefix(line, "risk") || strings.HasPrefix(line, "fail") {
			f.t.Errorf("unexpected: %s", line)
		}
	}
	if strings.Contains(all, "hunter2") {
		f.t.Errorf("a password shows in\n%s", all)
	}
}

func serve(t *testing.T, config node.Config) (api harness.API, stop func()) {
	t.Helper()
	if config.Data == "" {
		config.Data = t.TempDir()
	}
	config.Catalog = harness.File(t, "game.yaml", game)
	server, err := node.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	stop = func() {
		if err := server.Shutdown(context.Background()); err != nil {
			t.Error(err)
		}
	}
	t.Cleanup(stop)
	api = harness.API{T: t, HTTP: server.HTTPAddr()}
	api.Send(`{"player": "7", "attr": "wolf"}`)
	return api, stop
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, dir string) (listing string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		listing += fmt.Sprintf("%s %x\n", path, sha256.Sum256(data))
		return err
	}))
	return listing
}

func TestTheEmbeddedStoreIsReadAndLeftAsItWas(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	config := node.Config{Data: filepath.Join(root, "game #1 100%", "data")}
	untouched := func(config node.Config, patterns ...string) {
		t.Helper()
		before := contents(t, root)
		if examine(t, config).want(patterns...); contents(t, root) != before {
			t.Errorf("the folder changed from\n%sto\n%s", before, contents(t, root))
		}
	}
	untouched(config, "ok embedded store: there is none", "warn catalog: there is none")

	_, stop := serve(t, config)
	examine(t, config).want("ok store: .*players: 1,", "ok catalog: version 1 stays live")
	stop()
	config.Catalog = harness.File(t, "next.yaml", strings.Replace(game, "9", "8", 1))
	untouched(config, "ok embedded store: .* is sound", "ok catalog: .*will publish")
	untouched(node.Config{Data: config.Data, Partitions: 3}, "fail embedded store: .*64 partitions")

	path := filepath.Join(config.Data, "questd.db")
	data, err := os.ReadFile(path)
	must(t, err)
	copy(data[len(data)-8192:], slices.Repeat([]byte{0xAB}, 8192))
	must(t, os.WriteFile(path, data, 0o600))
	untouched(config, "fail embedded store: .*(damaged|malformed)")
	untouched(node.Config{Data: path}, "fail data folder: .*not a folder", "fail embedded store")
}

func TestTheCommandReadsServesConfig(t *testing.T) {
	t.Parallel()
	dead := testenv.FreeAddr(t)
	config := harness.File(t, "questd.yaml", fmt.Sprintf(
		"redis: redis://:hunter2@%[1]s\nmysql: u:hunter2@tcp(%[1]s)/game\nmongo: mongodb://u:hunter2@%[1]s/?serverSelectionTimeoutMS=100\n"+
			"kafka: %[1]s\nreward-url: ftp://u:hunter2@%[1]s\nhistory-keep: 6m\ntcp: 127.0.0.1:99999\ncatalog: %[2]s\n",
		dead, harness.File(t, "bad.yaml", strings.Replace(game, "count: wolf", "count: wolv", 1))))
	result := harness.Run(t, "--config", config, "doctor", "--json")
	var report doctor.Report
	must(t, json.Unmarshal([]byte(result.Stdout), &report))
	found := findings{t: t}
	for _, f := range report.Findings {
		if f.Subject != "data folder" {
			found.lines = append(found.lines, fmt.Sprintf("%s %s: %s", f.Level, f.Subject, f.Text))
		}
	}
	found.want("fail config: --tcp", "fail config: --history-keep", "fail config: --reward-url", "fail catalog: .*bad.yaml.*wolv",
		"fail redis: .*refused", "fail mysql .*refused", "fail mongo: ", "fail kafka: .*refused")
	if result.Status != 1 || !strings.Contains(result.Stderr, "8 failures") {
		t.Errorf("%+v", result)
	}

	result = harness.Run(t, "doctor", "--strict")
	if result.Status != 1 || !strings.Contains(result.Stdout, "catalog\n  warn  there is none") {
		t.Errorf("with --strict: %+v", result)
	}
}
