package node_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v4"

	"github.com/questd/questd/internal/test/harness"
)

type alert struct {
	Alert, Expr string
	Annotations struct{ Summary, Runbook string }
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile("../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readAlerts(t *testing.T) (alerts []alert) {
	t.Helper()
	var file struct{ Groups []struct{ Rules []alert } }
	if err := yaml.Unmarshal([]byte(read(t, "configs/monitoring/alerts.yml")), &file); err != nil || len(file.Groups) == 0 {
		t.Fatal("no alerts:", err)
	}
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	return alerts
}

func TestEachAlertHasARunbookEntryAndATest(t *testing.T) {
	entries := captured(regexp.MustCompile(`(?m)^### (Questd\w+)\n\n[^#\n]`), read(t, "docs/operate/runbook.md"))
	tested := captured(regexp.MustCompile(`alertname="(\w+)"`), read(t, "configs/monitoring/alerts_test.yml"))
	for _, a := range readAlerts(t) {
		if want := "docs/operate/runbook.md#" + strings.ToLower(a.Alert); a.Annotations.Runbook != want {
			t.Errorf("%s links to %q, not %s", a.Alert, a.Annotations.Runbook, want)
		}
		if !slices.Contains(tested, a.Alert) {
			t.Errorf("no test fires %s", a.Alert)
		}
		if i := slices.Index(entries, a.Alert); i < 0 {
			t.Errorf("%s has no runbook entry", a.Alert)
		} else {
			entries = slices.Delete(entries, i, i+1)
		}
	}
	if len(entries) > 0 {
		t.Error("runbook entries without an alert:", entries)
	}
}

func (s *stack) testSeriesAreLive(t *testing.T) {
	_, api := s.start(t, s.config(t))
	s.exercise(t, api, "2")
	live := scrape(t, api)
	maps.Copy(live, scrape(t, s.route(t)).only("questd_router_"))

	for _, a := range readAlerts(t) {
		for _, problem := range live.check(a.Expr, captured(summaryLabel, a.Annotations.Summary)) {
			t.Errorf("alert %s: %s", a.Alert, problem)
		}
	}
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	if err := json.Unmarshal([]byte(read(t, "configs/monitoring/dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatal("no panels:", err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			for _, problem := range live.check(target.Expr, captured(legendLabel, target.LegendFormat)) {
				t.Errorf("panel %q: %s", panel.Title, problem)
			}
		}
	}
	for _, doc := range []string{"docs/reference/metrics.md", "docs/operate/runbook.md", "docs/operate/switches.md"} {
		for _, name := range captured(regexp.MustCompile("`(questd_\\w+)[`{]"), read(t, doc)) {
			if live[name] == nil && live[name+"_count"] == nil {
				t.Errorf("%s: there is no %s", doc, name)
			}
		}
	}

	for _, wrong := range []string{
		`rate(quest_busy_total[2m])`, `questd_store_up + questd_store_down`, `questd_events_total{outcome="lost"}`,
		`questd_queue_depth{queue=~"timers|clocks"}`, `questd_pool_size{pool!="reward"}`, `sum by (job, kind) (questd_events_total)`, `1`,
	} {
		if len(live.check(wrong, nil)) == 0 {
			t.Errorf("the check passes %s", wrong)
		}
	}
}

// samples are one scrape, by the series' name.
type samples map[string]model.Vector

func scrape(t *testing.T, api harness.API) samples {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(api.Do(http.MethodGet, "/metrics", "").Want(http.StatusOK).Body))
	if err != nil {
		t.Fatal(err)
	}
	all, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	if err != nil {
		t.Fatal(err)
	}
	byName := samples{"up": {{}}} // Prometheus adds it
	for _, sample := range all {
		name := string(sample.Metric[model.MetricNameLabel])
		byName[name] = append(byName[name], sample)
	}
	return byName
}

func (s samples) only(prefix string) samples {
	maps.DeleteFunc(s, func(name string, _ model.Vector) bool { return !strings.HasPrefix(name, prefix) })
	return s
}

// promtool has checked the syntax, so these few patterns can stand in for Prometheus's parser and its dependencies.
var (
	grouping     = regexp.MustCompile(`\b(?:by|on) \(([^)]*)\)`)
	notASeries   = regexp.MustCompile(`\[[^\]]*\]|\b(?:and|or|unless)\b|\w+\s*\(`)
	selector     = regexp.MustCompile(`\b([a-zA-Z_]\w*)(\{[^}]*\})?`)
	matcher      = regexp.MustCompile(`(\w+)(?:=~|!~|!=|=)"([^"]*)"`)
	summaryLabel = regexp.MustCompile(`\$labels\.(\w+)`)
	legendLabel  = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

// check lists the series, labels and labels' values that a query names and the scrape lacks.
// A value that is only excluded must exist too: if misspelt, it excludes nothing.
func (s samples) check(query string, labels []string) (problems []string) {
	for _, list := range captured(grouping, query) {
		labels = append(labels, strings.Split(list, ", ")...)
	}
	var selected model.Vector
	for _, found := range selector.FindAllStringSubmatch(notASeries.ReplaceAllString(grouping.ReplaceAllString(query, ""), " "), -1) {
		name := found[1]
		if selected = append(selected, s[name]...); s[name] == nil {
			problems = append(problems, "there is no "+name)
		}
		for _, m := range matcher.FindAllStringSubmatch(found[2], -1) {
			for value := range strings.SplitSeq(m[2], "|") {
				if !hasLabel(s[name], m[1], value) {
					problems = append(problems, fmt.Sprintf("there is no %s{%s=%q}", name, m[1], value))
				}
			}
		}
	}
	if len(selected) == 0 {
		problems = append(problems, "it selects nothing")
	}
	for _, label := range labels {
		if !hasLabel(selected, label, ".+") {
			problems = append(problems, "no series has the label "+label)
		}
	}
	return problems
}

func hasLabel(series model.Vector, label, pattern string) bool {
	if label == model.JobLabel || label == model.InstanceLabel { // Prometheus adds them
		return true
	}
	matches := regexp.MustCompile("^" + pattern + "$").MatchString
	return slices.ContainsFunc(series, func(s *model.Sample) bool { return matches(string(s.Metric[model.LabelName(label)])) })
}

func captured(pattern *regexp.Regexp, text string) (firstGroups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		firstGroups = append(firstGroups, match[1])
	}
	return firstGroups
}
