package simulate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
)

func sample(t *testing.T) ([]catalog.File, []Catalog) {
	t.Helper()
	files, err := catalog.Read(sampleCatalog)
	must(t, err)
	return files, []Catalog{parse(t, files...)}
}

func TestMadeUpPlayersWorkedOut(t *testing.T) {
	login := strings.Replace(daily, "count: battle, where: {result: win}, at_least: 2", "count: login, at_least: 1", 1)
	for _, c := range []struct {
		name, catalog, behaviour string
		attempts, gems, within   float64
	}{
		{"everyone, daily", login, "groups: [{}], events: [{attr: login, once: day}]", 4000, 40000, 0},
		{"everyone quits", login, "groups: [{quits: 1}], events: [{attr: login, once: day}]", 1000, 10000, 0},
		{"once ever", login, "groups: [{}], events: [{attr: login, once: ever}]", 1000, 10000, 0},
		// All play on the first day, and half on each of three more.
		{"half of the days", login, "groups: [{plays: 0.5}], events: [{attr: login, once: day}]", 2500, 25000, 0.05},
		// Two battles a day are both won one time in four.
		{"coin tosses", daily, "groups: [{}], events: [&b {attr: battle, once: day, tags: {result: [win, loss]}}, *b]", 4000, 10000, 0.1},
		// A quarter of the players stay for four days, and the rest for one.
		{"weights", login, "groups: [{}, {weight: 3, quits: 1}], events: [{attr: login, once: day}]", 1750, 17500, 0.08},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := run(t, madeUp(t, "{days: 4, "+c.behaviour+"}", catalogsOf(t, c.catalog))).Results[0]
			attempts, gems := float64(result.Quests[0].Attempts), float64(result.item("gem").Total)
			if math.Abs(attempts/c.attempts-1) > c.within || math.Abs(gems/c.gems-1) > c.within {
				t.Errorf("%v attempts and %v gems, want %v and %v", attempts, gems, c.attempts, c.gems)
			}
		})
	}
}

func TestDerivedPlayers(t *testing.T) {
	_, catalogs := sample(t)
	opts := madeUp(t, "{players: 30, days: 14}", catalogs)
	report := run(t, opts)
	same(t, "start", report.Start.Format("Mon 2006-01-02"), "Mon 2027-03-01")
	for _, q := range report.Results[0].Quests {
		runs := 0
		for _, task := range q.Tasks {
			if runs += task.Runs; task.Completed > task.Attempts {
				t.Errorf("%d/%d: %+v", q.ID, task.ID, task)
			}
		}
		if runs == 0 {
			t.Errorf("nobody got anywhere in %d", q.ID)
		}
	}

	// The printed behaviour makes the same players, and each catalog of a comparison meets them.
	twice := run(t, madeUp(t, string(opts.Behaviour.YAML()), append(catalogs, catalogs...)))
	same(t, "the second run", twice.Results, append(report.Results, report.Results...))
	if other := run(t, madeUp(t, "{players: 30, days: 14, seed: 2}", catalogs)); other.Results[0].Events == report.Results[0].Events {
		t.Error("the seed changes nothing")
	}
}

func TestBadBehaviour(t *testing.T) {
	catalogs := catalogsOf(t, daily)
	for text, want := range map[string]string{
		"[1]":                              "must be a mapping",
		"playrs: 3":                        `unknown field "playrs"`,
		"players: many":                    "players cannot take this string",
		"players: 0":                       "players must be from 1",
		"claims: 80":                       "claims must be from 0 to 1",
		"start: 1.3.2027":                  "is not a date",
		"groups: [{plays: 2}]":             "groups[0]: plays",
		"profile: {n: {from: 2, to: 1}}":   "rising range",
		"profile: {n: [[1]]}":              "list of values",
		"events: [{attr: login}]":          "events[0]: give either per_day",
		"events: [{attr: log, once: day}]": `no catalog has the attribute "log"`,
		"events: [{attr: login, once: day, delta: 1.5}]": "whole numbers",
		"events: [{attr: login, per_day: 5000}]":         "the limit is 3000000",
		"events: []":                                     "no events",
	} {
		b, err := readBehaviour(text, catalogs)
		if err == nil {
			b.Groups = []Group{{Weight: 1, Plays: 1, Pace: 1}}
			_, err = MakeUp(b)
		}
		wantText(t, fmt.Sprint(err), want)
	}
}
