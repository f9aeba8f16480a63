package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

func files(texts ...string) (list []File) {
	for i, text := range texts {
		list = append(list, File{Name: fmt.Sprintf("%c.yaml", 'a'+i), Data: []byte(text)})
	}
	return list
}

func mustParse(t testing.TB, texts ...string) *Parsed {
	t.Helper()
	parsed, err := Parse(files(texts...))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func refused(t *testing.T, want string, texts ...string) []Problem {
	t.Helper()
	_, err := Parse(files(texts...))
	problems, _ := errors.AsType[Errors](err)
	if !strings.Contains(problems.Error(), want) {
		t.Errorf("%.300s\n got: %.600v\nwant: %s", texts, err, want)
	}
	return problems
}

const declarations = "attributes: {x: {}, y: {}, far: {source: svc}}\nboxes: {piggy: {item: gem}}\n"

// withQuest, withTask and withGoal each wrap one piece in a valid catalog.
func withQuest(fields string) string {
	return declarations + "quests: [{id: 1, " + fields + ", tasks: [{id: 1, complete: {when: {count: x, at_least: 1}}}]}]"
}

func withTask(fields string, quest ...string) string {
	return declarations + "quests: [{id: 1, tasks: [{id: 1, " + fields + "}], " + strings.Join(quest, ", ") + "}]"
}

func withGoal(when string) string { return withTask("complete: {when: " + when + "}") }

func everything(t testing.TB) string {
	t.Helper()
	data, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEveryFieldIsRead(t *testing.T) {
	parsed := mustParse(t, everything(t))
	c := parsed.Catalog
	daily, pool, team, week := c.Quest(1), c.Quest(2), c.Quest(3), c.Quest(4)
	win, pass := daily.Task(1), daily.Task(2)
	goal := win.Rules[def.Complete].When
	for i, pair := range [][2]any{
		{len(parsed.Warnings), 0},
		{*c.Attr("battle").Key, event.Key{2, 0, math.MaxUint32}},
		{[]time.Duration{c.Attr("pay").Dedupe, c.Attr("xp").Dedupe}, []time.Duration{30 * day, def.DefaultDedupe}},
		{[]string{c.Attr("score").Source, c.Attr("pay").Source}, []string{"profile-service", ""}},
		{*c.Box("piggy"), def.Box{Name: "piggy", Item: "gem", Cap: 500, OpensFrom: 100}},
		{*c.Box("jar"), def.Box{Name: "jar", Item: "gold", Cap: math.MaxInt64, OpensFrom: 1}},
		{fmt.Sprint(daily.Calendar), "{Asia/Shanghai false 5h0m0s Sunday []}"},
		{fmt.Sprint(pool.Calendar), "{Asia/Shanghai true 30m0s Sunday []}"},
		{string(daily.Meta), `{"z":1.50,"a":[12345678901234567890123,"007","1_2","<é>",null,true],"<<":"2027-03-01"}`},
		{[]any{daily.Name.Default, daily.Class, daily.Area, daily.Reset, daily.Epoch, daily.Drop}, []any{"Warm-up", "daily", "lobby", def.Daily, int64(1), false}},
		{[]string{daily.Model.Name, win.Rules[def.Accept].When.Kind.Name, win.Rules[def.Claim].When.Kind.Name}, []string{"parallel", "auto", "manual"}},
		{[]int64{goal.AtLeast, goal.AtMost, goal.MaxPerDay}, []int64{3, math.MaxInt64, 5}},
		{goal.Where, def.Where{
			{Tag: "map", OneOf: []event.Scalar{event.TextOf("dust"), event.IntOf(2), event.BoolOf(true)}},
			{Tag: "delta", AtLeast: event.IntOf(1), AtMost: event.FloatOf(9.5)},
		}},
		{goal.ResetOn.Attr.Name, "battle"},
		{win.Rules[def.Timeout].When.After, 90 * time.Minute},
		{[]any{pass.Times, pass.Carry, pass.Options[1].Name, pass.Rules[def.Complete].When.AtLeast}, []any{int64(50), true, "bow", int64(9007199254740993)}},
		{win.Rules[def.Claim].Do[3].Settings["to"].Text, "null"},
		{[]int64{daily.Finish[0].Amount, daily.Finish[0].Branches[0].Weight, daily.Finish[0].Branches[1].Weight}, []int64{1, 9, 1}},
		{[]any{pool.Pick, pool.Rerolls, pool.Need, pool.Drop, pool.Epoch}, []any{2, 1, 1, true, int64(2)}},
		{[]int64{pool.Tasks[0].Weight, pool.Tasks[1].Weight, pool.Tasks[2].Weight}, []int64{5, 5, 1}},
		{[]uint32{pool.Requires[0].ID, pool.RequiresAny[1].ID}, []uint32{1, 4}},
		{[]any{team.TeamBy, team.MinContribution, team.Audience.List, *team.Audience.Experiment}, []any{"guild", int64(10), "beta", def.Experiment{Name: "b", Until: 50}}},
		{team.Window.ClaimUntil, team.Window.Until},
		{[]any{week.Window.Days, week.Window.ClaimDays, week.Window.Repeat, week.Task(1).OpensDay}, []any{7, 2, true, 2}},
		{parsed.Locate(2).String(), "a.yaml:42:5: quests[1]"},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("row %d: got %v, want %v", i, pair[0], pair[1])
		}
	}
}

func TestEveryWayOfSavingGivesTheSameCatalog(t *testing.T) {
	clean := everything(t)
	want := mustParse(t, clean)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	top, quests, _ := strings.Cut(clean, "quests:\n")
	for name, texts := range map[string][]string{
		"BOM and CRLF": {"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")},
		"UTF-16":       {wide},
		"JSON":         {string(want.JSON)},
		"JSON and BOM": {"\ufeff" + string(want.JSON)},
		"two files":    {"quests:\n" + quests, top},
		"documents":    {"---\nquests:\n" + quests + "---\n" + top + "---\n"},
		"padded id":    {strings.Replace(clean, "- id: 4", "- id: 0004", 1)},
		"agreeing":     {clean, "day_starts: '5:00'\nattributes: {xp: {}}"},
	} {
		if got := mustParse(t, texts...); string(got.JSON) != string(want.JSON) || !reflect.DeepEqual(got.Catalog, want.Catalog) {
			t.Errorf("%s: got %s", name, got.JSON)
		}
	}
}

func TestJSONThatIsNotYAML(t *testing.T) {
	text := `{"quests":[{"id":1,"name":"\ud83d\ude00\/","tasks":[{"id":1,"complete":{"when":"auto"}}]}]}`
	if name := mustParse(t, text).Catalog.Quest(1).Name; name.Default != "😀/" {
		t.Errorf("got %q", name)
	}
	refused(t, `a.yaml:3:10: quests[0].nams: unknown field "nams"; did you mean "name"?`, "{\n\t\"quests\": [\n\t{\"id\":1,\"nams\": 1}]}")
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"2027-03-01":                "2027-03-01T00:00:00Z true",
		"2027/3/1 9:05":             "2027-03-01T09:05:00Z true",
		"2027-03-01T10:00:07.5":     "2027-03-01T10:00:07.5Z true",
		"2027-03-01 10:00 +0800":    "2027-03-01T02:00:00Z false",
		"2027-03-01t10:00:00z":      "2027-03-01T10:00:00Z false",
		"2027-03-01T10:00:00-03:30": "2027-03-01T13:30:00Z false",
	} {
		m := mustParse(t, withQuest("window: {from: "+text+"}")).Catalog.Quest(1).Window.From
		if got := fmt.Sprint(m.Time.Format(time.RFC3339Nano), " ", m.Local); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]int64{
		"010": 10, "1_000": 1000, "1e3": 1000, "2.0": 2, "0x10": 16, "+5": 5, `"-9223372036854775808"`: math.MinInt64,
	} {
		if got := mustParse(t, withGoal("{value: x, at_most: "+text+"}")).Catalog.Quest(1).Task(1).Rules[def.Complete].When.AtMost; got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
	if c := mustParse(t, "zone: Player\n"+withQuest("reset: DAY")).Catalog.Quest(1).Calendar; !c.PlayerZone || c.Zone != time.UTC {
		t.Errorf("got %v", c)
	}
}

func TestRefusals(t *testing.T) {
	const goal = "complete: {when: {count: x, at_least: 1}}"
	do := func(action string) string { return withTask(goal + ", claim: {do: [" + action + "]}") }
	for _, c := range [][2]string{
		{"", "a.yaml:1: the file is empty"},
		{"# nothing\n---\n", "the file is empty"},
		{"{}", "the catalog is empty"},
		{"- id: 1", "must be a mapping, not a list"},
		{"quests:\n  - id: 1\n   name: a\n", "a.yaml:3:4: not valid YAML"},
		{"quests: []\nzone: caf\xe9\n", "a.yaml:2: this is not UTF-8"},
		{"quests: &a [*a]", "contains itself"},
		{"quests: !include more.yaml", "tag !include is not supported"},
		{"quests: []\nquests: []", `a.yaml:2:1: quests: duplicate key "quests"; it is first given on line 1`},
		{"quest: []", `did you mean "quests"?`},
		{"zone: +08:00", "unknown zone"},
		{"day_starts: 24:00", "time of day"},
		{"week_starts: munday", `did you mean "monday"?`},
		{"attributes: {a: {key: [1, 2, 3]}, b: {key: [1, 2, 3]}}", `attributes.b.key: duplicate key [1 2 3]; attribute "a"`},
		{"attributes: {a: {key: [1, 2]}}", "must have 3 items"},
		{"attributes: {a: {key: [1, 2, 4294967296]}}", "at most 4294967295"},
		{"attributes: {" + strings.Repeat("n", 129) + ": {}}", "129 bytes"},
		{"quests: [{id: 0}]", "quests[0].id: must be at least 1"},
		{"quests: [{id:1}]", "put a space after the colon"},
		{"quests: [{id: 1, tasks: []}]", "must not be empty"},
		{"quests: [&q {id: 1, tasks: [{id: 1, complete: {when: auto}}]}, *q]", "quests[1].id: duplicate quest id 1"},
		{withTask(goal + "}, {id: 1, " + goal), "duplicate task id 1"},
		{withQuest("meta: {a: [{b: 1, b: 2}]}"), "meta.a[0].b: duplicate key"},
		{withQuest("name: 0x1F"), "put it in quotes"},
		{withQuest("model: poll"), `did you mean "pool"?`},
		{withQuest("model: pool"), "pick is missing"},
		{withQuest("model: pool, pick: 2"), "only 1 tasks"},
		{withQuest("pick: 1"), "needs `model: pool`"},
		{withQuest("need: 2"), "need is 2"},
		{withQuest("requires: [7]"), "requires[0]: there is no quest 7"},
		{withQuest("requires_any: [1]"), "requires_any: a cycle of requires: 1 → 1"},
		{withQuest("window: {from: 03/04/2027}"), "ambiguous"},
		{withQuest("window: {from: 2027-02-29}"), "no such date"},
		{withQuest("window: {from: 2027-03-02, until: 2027-03-01}"), "until must be after from"},
		{withQuest("window: {until: 2027-03-02, claim_until: 2027-03-01}"), "must not be before until"},
		{withQuest("window: {from_event: x}"), "days is missing"},
		{withQuest("window: {days: 3}"), "days needs from_event"},
		{withQuest("window: {from_event: x, days: 3, until: 2027-03-01}"), "fixed or per player"},
		{withTask("name: a"), "complete is missing"},
		{withTask("complete: {count: x, at_least: 1}"), "a condition goes under when"},
		{withTask(goal + ", opens_day: 2"), "opens_day needs a window"},
		{withTask(goal + ", claim: {options: [{name: a}, {name: a}]}"), "duplicate option name"},
		{withTask(goal + ", loop: {when: auto, times: 1000001}"), "at most 1000000"},
		{withTask(goal+", loop: {when: auto}", "model: team"), "cannot loop"},
		{withTask("complete: {when: {days: x, at_least: 2}}", "model: team"), "lone count, gain or spend"},
		{withTask("complete: {when: {largest: x, at_least: 2}}, loop: {when: auto, carry: true}"), "carry needs"},
		{withGoal("manaul"), `did you mean "manual"?`},
		{withGoal("{at_least: 1, cuont: x}"), `unknown condition "cuont"; did you mean "count"?`},
		{withGoal("{count: fat, at_least: 1}"), `unknown attribute "fat"; did you mean "far"?`},
		{withGoal("{count: x}"), "at_least is missing"},
		{withGoal("{count: x, at_least: 0}"), "at least 1"},
		{withGoal("{count: x, at_least: 1.5}"), "whole number"},
		{withGoal("{count: x, at_least: 9223372036854775808}"), "at most 9223372036854775807"},
		{withGoal("{count: x, gain: x, at_least: 1}"), "two conditions"},
		{withGoal("{count: x, at_least: 1, where: {id: 1.23E+17}}"), "looks rounded"},
		{withGoal("{count: x, at_least: 1, where: {id: []}}"), "must not be empty"},
		{withGoal("{count: x, at_least: 1, where: {id: {}}}"), "a range needs"},
		{withGoal("{value: x}"), "needs at_least, at_most or both"},
		{withGoal("{value: x, at_least: 1, where: {a: b}}"), `unknown field "where"`},
		{withGoal("{after: 60}"), "must be a duration"},
		{withGoal("{after: 1M}"), "must be a duration"},
		{withGoal("{after: 0s}"), "at least 1s"},
		{withGoal("{after: 99999999999999d}"), "longer than the limit"},
		{withGoal("{all: []}"), "must not be empty"},
		{do("{grnat: gold}"), `did you mean "grant"?`},
		{do("{grant: gold, amount: -1}"), "at least 1"},
		{do("{grant: gold, emit: x}"), "two actions"},
		{do("{deposit: pigy}"), `did you mean "piggy"?`},
		{do("{set: a}"), "to is missing"},
		{do("{random: [{weight: 0}]}"), "every weight is 0"},
	} {
		refused(t, c[1], c[0])
	}
	refused(t, `b.yaml:1:1: zone: "Asia/Tokyo" conflicts with "UTC" at a.yaml:1`, "zone: UTC", "zone: Asia/Tokyo")
	refused(t, "declared differently at a.yaml:1", "attributes: {a: {dedupe: 2h}}", "attributes: {a: {dedupe: 1h}}")
	refused(t, "has no files")
}

func TestEveryErrorAtOnceAndEachOnce(t *testing.T) {
	got := refused(t, "", `quests:
  - id: 1
    requires: [2]
    tasks:
      - {id: 1, complete: &goal {when: {count: wolf, at_lest: 1}}}
      - {id: 2, complete: *goal}
  - id: 2
    requires: [1]
    tasks: [{id: 1, complete: {when: auto}, claim: {when: auto}, loop: {when: auto}}]
`, "colour: red")
	var places []string
	for _, problem := range got {
		places = append(places, fmt.Sprintf("%s:%d %s", problem.File, problem.Line, problem.Path))
	}
	want := []string{
		"a.yaml:3 quests[0].requires",
		"a.yaml:5 quests[0].tasks[0].complete.when.count",
		"a.yaml:5 quests[0].tasks[0].complete.when.at_lest",
		"a.yaml:9 quests[1].tasks[0].loop",
		"b.yaml:1 colour",
	}
	if !slices.Equal(places, want) {
		t.Errorf("got\n%v", got)
	}
}

func TestLimits(t *testing.T) {
	bomb, merges := "l0: &l0 [a, a, a, a]\n", "m: &m {"
	for i := range 30 {
		bomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d, *l%[2]d]\n", i+1, i)
	}
	for i := range 3000 {
		merges += fmt.Sprintf("k%d: 1, ", i)
	}
	for _, c := range [][2]string{
		{strings.Repeat(" ", MaxBytes+1), "larger than the limit of 32 MiB"},
		{bomb, "with its aliases expanded"},
		{merges + "}\nn: {<<: [" + strings.Repeat("*m, ", 2000) + "]}", "with its aliases expanded"},
		{"a: [" + strings.Repeat("1,", maxValues) + "]", "lines and values"},
		{"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "nesting"},
		{strings.Repeat("[", 100) + strings.Repeat("]", 100), "nesting"},
		{"a: " + strings.Repeat("[", 50_000), "depth"},
		{`{"quests": [` + strings.Repeat("1,", maxQuests) + "1]}", "limit of 100000 quests"},
		{"quests: [{id: 1, tasks: [" + strings.Repeat("1,", maxTasks+1) + "]}]", "the limit is 1000"},
		{withGoal("{all: [&p {any: [" + strings.Repeat("auto,", 200) + "]}, *p]}"), "the limit is 256"},
		{withQuest("meta: " + strings.Repeat("m", maxFreeBytes)), "64 KiB"},
		{"quests: [" + strings.Repeat("1,", 2*maxProblems) + "]", "only 1000 are listed"},
	} {
		refused(t, c[1], c[0])
	}
}

func TestInline(t *testing.T) {
	file := files("catalog:\n  quests: [{id: 1, tasks: [&t {id: 1, complete: {when: auto}}]}]\nsteps:\n  - publish:\n      quests:\n        - {id: 1, tasks: [*t]}\n        - {id: 2, nams: a, tasks: [*t]}\n")[0]
	inner, err := Inline(file, "steps", "0", "publish")
	if err != nil {
		t.Fatal(err)
	}
	if got := refused(t, "quests[1].nams", string(inner.Data)); len(got) != 1 || got[0].Line != 7 {
		t.Errorf("got %v", got)
	}
	if _, err := Inline(file, "steps", "1"); err == nil {
		t.Error("a step past the end was found")
	}
}

func TestReadAFolder(t *testing.T) {
	folder, other := t.TempDir(), t.TempDir()
	if _, err := Read(folder); err == nil {
		t.Error("an empty folder was read")
	}
	for _, name := range []string{"b.YML", "a/z.json", "c.yaml", "notes.md", ".git/x.yaml", "catalog.schema.json"} {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.WriteFile(filepath.Join(other, "e.yaml"), []byte("linked"), 0o600), os.Symlink(other, filepath.Join(folder, "d"))); err != nil {
		t.Fatal(err)
	}
	read, err := Read(folder)
	var got []string
	for _, file := range read {
		got = append(got, string(file.Data))
	}
	if err != nil || !slices.Equal(got, []string{"a/z.json", "b.YML", "c.yaml", "linked"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everything(f))
	f.Add(string(mustParse(f, everything(f)).JSON))
	f.Add("a: &a {b: 1}\n---\nquests: [{<<: [*a], id: 0x1}]")
	for _, c := range loopCases {
		f.Add(c.catalog)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(files(text))
		if err != nil {
			if problems, _ := errors.AsType[Errors](err); len(problems) == 0 {
				t.Fatalf("an error with no problems: %v", err)
			}
			return
		}
		again := mustParse(t, string(parsed.JSON))
		if !json.Valid(parsed.JSON) || string(again.JSON) != string(parsed.JSON) || !reflect.DeepEqual(again.Catalog, parsed.Catalog) {
			t.Fatalf("the JSON is another catalog: %s", parsed.JSON)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, quests := range []int{1_000, 10_000, 100_000} {
		var text strings.Builder
		text.WriteString("attributes: {battle: {}, xp: {}}\nquests:\n")
		for id := range quests {
			fmt.Fprintf(&text, `  - id: %d
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {when: auto, do: [{grant: gold, amount: 100}, {emit: xp, delta: 20}]}
        loop: {when: auto}
`, id+1)
		}
		b.Run(fmt.Sprint(quests), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustParse(b, text.String())
			}
		})
	}
}

func TestADeclarationMayLeaveOutTheDedupeThatAnotherStates(t *testing.T) {
	silent, stated := "attributes: {a: {}}", "attributes: {a: {dedupe: 30m}}"
	for _, parsed := range []*Parsed{mustParse(t, silent, stated), mustParse(t, stated, silent)} {
		if attr := parsed.Catalog.Attr("a"); attr.Dedupe != 30*time.Minute || !attr.StatesDedupe {
			t.Errorf("got %+v", attr)
		}
	}
}
