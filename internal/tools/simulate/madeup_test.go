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

// Each quest has an attribute to itself, so that none is carried along by what another asks for.
func TestDerivedPlayersCanDoEachKindOfQuest(t *testing.T) {
	catalogs := catalogsOf(t, `
attributes: {kill: {}, fish: {}, hit: {}, heal: {}, match: {}, pay: {}, level: {}, login: {}, race: {}, lap: {},
  wolves: {count: kill, where: {enemy: wolf}}, species: {distinct: fish, tag: kind}, best: {largest: hit, of: damage}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {value: wolves, at_least: 20}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {value: species, at_least: 8}}}]}
  - {id: 3, tasks: [{id: 1, complete: {when: {value: best, at_least: 900}}}]}
  - {id: 4, reset: day, tasks: [{id: 1, complete: {when: {gain: heal, of: points, at_least: 500}}}]}
  - {id: 5, reset: week, tasks: [{id: 1, complete: {when: {distinct: match, tag: hero, at_least: 5}}}]}
  - {id: 6, unlock: {value: level, at_least: 10}, tasks: [{id: 1, complete: {when: {sum: pay, at_least: 500}}}]}
  - id: 7
    window: {from_event: login, after_gap: 14d, days: 3}
    tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}}]
  - id: 8
    window: {from: 2027-03-06, every: 14d, lasts: 2d}
    tasks: [{id: 1, complete: {when: {count: race, at_least: 4}}}]
  - id: 9
    reset: week
    window: {from: 2027-03-01, every: 2d, lasts: 1d}
    tasks: [{id: 1, complete: {when: {count: lap, at_least: 4}}}]
`)
	for _, q := range run(t, madeUp(t, "{players: 150, days: 28}", catalogs)).Results[0].Quests {
		if q.Completed < 3 || q.Completed*10 < q.Attempts {
			t.Errorf("quest %d: %d of %d attempts were completed", q.ID, q.Completed, q.Attempts)
		}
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
