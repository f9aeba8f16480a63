package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/test/harness"
)

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	t.Setenv("QUESTD_CONFIG", harness.File(t, "questd.yaml", "\ufeff"+`
http: file:1
tcp: file:2
reward_secret: 0123
drain-delay: 3s
lanes: 5
data:
json: true
source: {extra: "http://127.0.0.1:1/?a=b"}
sources:
  scores: {url: "http://127.0.0.1:2", timeout: 250ms, pool: 3, token: t}
`))
	t.Setenv("QUESTD_HTTP", "variable:1")
	t.Setenv("QUESTD_TCP", "localhost:2")
	t.Setenv("QUESTD_REWARD_URL", "http://127.0.0.1:3")
	t.Setenv("QUESTD_VERSION", "1.2.3") // as images often set it
	var grammar cli
	command, err := newParser(&grammar).Parse([]string{"serve", "--http", "localhost:1"})
	if err != nil {
		t.Fatal(err)
	}
	c := grammar.Serve
	got := []any{c.HTTP, c.TCP, c.RewardSecret, c.RewardURL, c.DrainDelay, c.DrainTimeout, c.Lanes, c.Data, c.Source["extra"]}
	want := []any{"localhost:1", "localhost:2", []string{"0123"}, "http://127.0.0.1:3", 3 * time.Second, 30 * time.Second, 5, "", "http://127.0.0.1:1/?a=b"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := command.Call(func(file *settings) {
		if want := (sources.Config{URL: "http://127.0.0.1:2", Token: "t", Timeout: 250 * time.Millisecond, Pool: 3}); file.sources["scores"] != want {
			t.Errorf("sources: %+v", file.sources)
		}
	}); err != nil {
		t.Error(err)
	}
}

func TestBadConfigNamesTheCauseAndNoSecret(t *testing.T) {
	for text, cause := range map[string]string{
		"lanes: 2\nreward-secert: hunter2":         "line 2: reward-secert: unknown key",
		"reward-url: [hunter2]":                    "single value",
		"reward-secret: {hunter2: x}":              "single value",
		"reward-secret: a\nreward_secret: b":       "given twice",
		"sources: {a: {url: u, tokne: hunter2}}":   "unknown key tokne",
		"sources: {a: {url: u, timeout: hunter2}}": "timeout: 500ms",
		"lanes: 2\nreward-secret: *hunter2":        "line 2: not YAML",
		"reward-secret:hunter2":                    "line 1: not YAML",
		"reward-secret=hunter2: 1":                 "line 1: reward-secret…: unknown key",
		"lanes: 1\nlanes: 2":                       `line 2: mapping key "lanes" already defined`,
		"lanes: many":                              "--lanes",
		"config: other.yaml":                       "unknown key",
	} {
		_, err := newParser(new(cli)).Parse([]string{"serve", "--config", harness.File(t, "c.yaml", text)})
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}

func TestAListInTheConfig(t *testing.T) {
	var grammar cli
	_, err := newParser(&grammar).Parse([]string{"serve", "--config", harness.File(t, "c.yaml", "kafka: [a:1, b:2]\nallow-host: c,d")})
	if got := slices.Concat(grammar.Serve.Kafka, grammar.Serve.AllowHost); err != nil || strings.Join(got, " ") != "a:1 b:2 c d" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestSampleConfigIsValid(t *testing.T) {
	var grammar cli
	_, err := newParser(&grammar).Parse([]string{"--config", "../../configs/questd.yaml", "serve"})
	if err != nil || grammar.Serve.Catalog != "configs/catalog" {
		t.Errorf("catalog %q, %v", grammar.Serve.Catalog, err)
	}
}

func TestEveryFlagIsInTheManual(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*/*.md")
	var manual []byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual = append(manual, text...)
	}
	for name := range allFlags(newParser(new(cli)).Model.Node) {
		if !strings.Contains(string(manual), "--"+name) {
			t.Errorf("docs/ lacks --%s", name)
		}
	}
}

func TestAConfigFileIsNotMisread(t *testing.T) {
	for text, want := range map[string]string{
		"\ufeff---\r\ndata: d\r\n---\r\n":   "<nil>",
		"data: d\n---\nredis: r\n":          "line 3: this is in a second YAML document",
		"data: d\u00a0\n":                   "line 1: data: the value begins or ends with an invisible character",
		"sources:\n  s: {token: \u200bt}\n": "line 2: sources: the value begins",
	} {
		if _, err := parseConfig([]byte(text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%+q: got %v, want %s", text, err, want)
		}
	}
}
