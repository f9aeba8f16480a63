package edit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

// history publishes catalogs one after the other, a day apart.
type history struct {
	t        *testing.T
	texts    []string
	versions []*def.Catalog
}

// publishedMs is when a version of a history goes live. The first does on Monday, 2027-03-01.
func publishedMs(version int) int64 {
	return time.Date(2027, 3, version, 10, 0, 0, 0, time.UTC).UnixMilli()
}

func (h *history) follow(text string, target *def.Catalog) *def.Catalog {
	h.t.Helper()
	parsed, err := catalog.Parse([]catalog.File{{Data: []byte(text)}})
	if err != nil {
		h.t.Fatal(err)
	}
	var old *def.Catalog
	if len(h.versions) > 0 {
		old = h.versions[len(h.versions)-1]
	}
	h.texts, h.versions = append(h.texts, text), append(h.versions, parsed.Catalog)
	parsed.Catalog.Version = int64(len(h.versions))
	edit.Follow(old, parsed.Catalog, target, publishedMs(len(h.versions)))
	return parsed.Catalog
}

func (h *history) publish(quests ...string) *def.Catalog {
	h.t.Helper()
	return h.follow("attributes: {kill: {}, coin: {}}\nquests: [{"+strings.Join(quests, "}, {")+"}]", nil)
}

func (h *history) rollback(version int) *def.Catalog {
	h.t.Helper()
	return h.follow(h.texts[version-1], h.versions[version-1])
}

// goal is a quest whose task completes on any of the parts. Each part counts kills, to 9 unless it says otherwise.
func goal(parts string) string {
	var conds []string
	for part := range strings.SplitSeq(parts, "|") {
		if !strings.Contains(part, "at_least: 1") {
			part = "at_least: 9, " + part
		}
		if !strings.Contains(part, "gain") {
			part = "count: kill, " + part
		}
		conds = append(conds, "{"+part+"}")
	}
	return "id: 1, tasks: [{id: 1, complete: {when: {any: [" + strings.Join(conds, ", ") + "]}}}]"
}

func TestWhichCountEachPartTakes(t *testing.T) {
	// Counters are lettered as they first appear; "b<a" is b, which starts as a copy of a.
	for name, c := range map[string]struct {
		versions []string
		want     string
	}{
		"a list grows":           {[]string{"where: {m: [x]}", "where: {m: [x, y]}"}, "a; a"},
		"another tag":            {[]string{"where: {m: x}", "where: {n: y}", ""}, "a; a; a"},
		"no event matches both":  {[]string{"where: {m: x, n: z}", "where: {m: y, n: z}"}, "a; b"},
		"text is not a number":   {[]string{"where: {m: 5}", `where: {m: "5"}`}, "a; b"},
		"ranges touch":           {[]string{"where: {m: {at_most: 5}}", "where: {m: {at_least: 5}}", "where: {m: [2, 7]}"}, "a; a; a"},
		"ranges are apart":       {[]string{"where: {m: {at_most: 5}}", "where: {m: {at_least: 5.5}}"}, "a; b"},
		"accents":                {[]string{"where: {m: cafe\u0301}", "where: {m: caf\u00e9}"}, "a; a"},
		"another measure":        {[]string{"", "gain: kill"}, "a; b"},
		"publishing back":        {[]string{"where: {m: x}", "where: {m: y}", "where: {m: x}"}, "a; b; c"},
		"rolling back":           {[]string{"where: {m: x}", "where: {m: y}", "rollback"}, "a; b; a"},
		"rolling back, overlaps": {[]string{"where: {m: x}", "where: {m: y}", "where: {m: [x, y]}", "rollback"}, "a; b; b; b"},
		"parts swap":             {[]string{"max_per_day: 1|", "|max_per_day: 1"}, "a b; b a"},
		"unchanged ones first":   {[]string{"where: {m: x}", "where: {m: [x, y]}|where: {m: x}"}, "a; b a"},
		"then the same where":    {[]string{"where: {m: x}", "where: {m: [x, y]}|where: {m: x}, max_per_day: 2"}, "a; b a"},
		"then the first overlap": {[]string{"where: {m: x}|where: {m: y}", "where: {m: [y, x]}|where: {m: [x, z]}"}, "a b; a c"},
		"a rollback undoes a crossing": {
			[]string{"where: {m: [x, y]}|where: {m: [z, y]}", "where: {m: [y, w]}|where: {m: z}", "where: {m: z}|where: {m: [y, w]}", "rollback"},
			"a b; a b; b a; a b",
		},
		"a shared counter is parted": {
			[]string{"at_least: 10|", "at_least: 10, where: {m: x}|", "at_least: 11, where: {m: x}|"}, "a a; b<a a; b<a a",
		},
		"a shared counter stays shared": {[]string{"at_least: 10|", "at_least: 10, where: {m: x}|where: {m: x}"}, "a a; a a"},
	} {
		t.Run(name, func(t *testing.T) {
			h := &history{t: t}
			var keys, got []string
			letter := func(key string) string {
				if !slices.Contains(keys, key) {
					keys = append(keys, key)
				}
				return string(rune('a' + slices.Index(keys, key)))
			}
			for _, parts := range c.versions {
				if parts == "rollback" {
					h.rollback(1)
				} else {
					h.publish(goal(parts))
				}
				rule := h.versions[len(h.versions)-1].Quest(1).Task(1).Rules[def.Complete]
				var letters []string
				distinct := map[string]bool{}
				for _, part := range rule.Counting() {
					text := letter(part.Key)
					for _, parting := range slices.Backward(part.Splits) {
						text += "<" + letter(parting.From)
					}
					letters, distinct[part.Key] = append(letters, text), true
				}
				if len(rule.Counters) != len(distinct) {
					t.Errorf("%d counters for %d keys", len(rule.Counters), len(distinct))
				}
				got = append(got, strings.Join(letters, " "))
			}
			if strings.Join(got, "; ") != c.want {
				t.Errorf("got %q, want %q", strings.Join(got, "; "), c.want)
			}
		})
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

const kills = "complete: {when: {count: kill, at_least: 3}}"

func TestWhenThingsCame(t *testing.T) {
	const timed = "id: 1, tasks: [{id: 1, " + kills + ", timeout: {when: {after: %s}}}, {id: 2, " + kills + "}]"
	const second = "id: 2, tasks: [{id: 1, " + kills + "}]"
	// The times of quest 1, its tasks, the timeout and quest 2, and the version that edited quest 1.
	times := func(c *def.Catalog) []int64 {
		q := c.Quest(1)
		return []int64{
			q.AddedMs,
			q.Task(1).AddedMs,
			q.Task(2).AddedMs,
			q.Task(1).Rules[def.Timeout].AddedMs,
			c.Quest(2).AddedMs,
			q.EditedIn,
		}
	}
	h := &history{t: t}
	h.publish("id: 1, tasks: [{id: 1, " + kills + "}]")
	then := publishedMs(2)
	same(t, "once added", times(h.publish(fmt.Sprintf(timed, "1h"), second)), []int64{0, 0, then, then, then, 2})
	same(t, "after an edit", times(h.publish(fmt.Sprintf(timed, "2h"), second)), []int64{0, 0, then, then, then, 3})
	h.rollback(1)
	same(t, "once brought back", times(h.rollback(2)), []int64{0, 0, then, then, then, 5})
	restarted := h.publish("epoch: 2, "+fmt.Sprintf(timed, "2h"), second)
	same(t, "after a restart", times(restarted), []int64{publishedMs(6), 0, 0, 0, then, 0})
}

func TestATeamsGoalIsRaised(t *testing.T) {
	const team = "id: 1, model: team, min_contribution: %d, tasks: [{id: 1, complete: {when: {count: kill, at_least: %d}}}]"
	h := &history{t: t}
	for _, asks := range [][2]int{{1, 10}, {1, 20}, {1, 5}, {2, 5}} {
		h.publish(fmt.Sprintf(team, asks[0], asks[1]))
	}
	task := h.rollback(1).Quest(1).Task(1)
	key := task.Rules[def.Complete].When.Key
	same(t, "Raises", task.Raises, []def.Raise{
		{Version: 2, Key: key, Target: 10, MinContribution: 1},
		{Version: 4, Key: key, Target: 5, MinContribution: 1},
		{Version: 5, Key: key, Target: 5, MinContribution: 2},
	})
}

func TestMovesOfTheWeekAreKeptForThreeWeeks(t *testing.T) {
	h := &history{t: t}
	moves := func(day string) []def.WeekMove {
		return h.publish("id: 1, reset: week, week_starts: " + day + ", tasks: [{id: 1, " + kills + "}]").
			Quest(1).
			Calendar.WeekMoves
	}
	moves("monday")
	moves("friday")
	both := []def.WeekMove{{AtMs: publishedMs(2), Was: time.Monday}, {AtMs: publishedMs(3), Was: time.Friday}}
	for range 21 {
		same(t, "the list", moves("sunday"), both)
	}
	for range 5 {
		same(t, "the list", moves("sunday"), both[1:])
	}
}

func TestADedupeWindowGrows(t *testing.T) {
	h := &history{t: t}
	for _, c := range []struct {
		dedupe string
		fromMs int64
		former time.Duration
	}{
		{"1h", 0, 0},
		{"3d", publishedMs(2), time.Hour},
		{"4d", publishedMs(3), time.Hour},
		{"2h", publishedMs(3), time.Hour},
		{"5d", publishedMs(5), 2 * time.Hour},
	} {
		attr := h.follow("attributes: {kill: {dedupe: "+c.dedupe+"}}\nquests: []", nil).Attr("kill")
		same(t, "at "+c.dedupe, []any{attr.IDsFromMs, attr.FormerDedupe}, []any{c.fromMs, c.former})
	}
}

func TestWhoMustBeGoneThrough(t *testing.T) {
	const (
		nobody    = "nobody"
		returning = "those who return"
		all       = "all"
		before    = "id: 1, window: {until: 2027-04-01}, tasks: [{id: 1, " + kills + ", claim: {do: [{grant: gem}]}}]"
		added     = "gem}]}}]}, {id: 2, tasks: [{id: 1, " + kills + "}]"
	)
	for _, c := range [][3]string{
		{"id: 1, window", "id: 1, name: Hunt, meta: 1, window", nobody},
		{"grant: gem", "grant: gold", nobody},
		{"gem}]}}]", added, nobody},
		{"gem}]}}]", added + ", requires: [1]", returning},
		{"at_least: 3", "at_least: 4", returning},
		{"04-01", "05-01", returning},
		{"at_least: 3", "at_least: 2", all},
		{"04-01", "03-20", all},
		{"tasks: [{id: 1", "tasks: [{id: 2", all},
		{"id: 1, window", "id: 1, epoch: 2, window", all},
		{"id: 1, window", "id: 1, reset: day, window", all},
	} {
		h := &history{t: t}
		h.publish(before)
		next := h.publish(strings.Replace(before, c[0], c[1], 1))
		want := map[string][]int64{nobody: {0, 0, 0}, returning: {2, publishedMs(2), 0}, all: {2, publishedMs(2), 2}}[c[2]]
		same(t, c[1], []int64{next.Reconcile, next.ReconcileMs, next.Rearm}, want)
		later := h.follow(h.texts[1], nil)
		same(t, c[1]+", a version later", []int64{later.Reconcile, later.ReconcileMs, later.Rearm}, want)
	}
}
