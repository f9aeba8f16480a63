package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// withTables names the tables t.csv and u.csv.
func withTables(yaml string, tables ...string) []File {
	list := files(yaml)
	for i, text := range tables {
		list = append(list, File{Name: fmt.Sprintf("%c.csv", 't'+i), Data: []byte(text)})
	}
	return list
}

// wantExpansion compares a catalog with one that is written out, and checks that its JSON is the same catalog again.
func wantExpansion(t *testing.T, given []File, written string) *Parsed {
	t.Helper()
	parsed, err := Parse(given)
	if err != nil {
		t.Errorf("%s\n%v", given, err)
		return &Parsed{}
	}
	want := mustParse(t, written)
	if !reflect.DeepEqual(parsed.Catalog, want.Catalog) {
		t.Errorf("%s\n got: %s\nwant: %s", given, parsed.JSON, want.JSON)
	}
	if !reflect.DeepEqual(parsed.Catalog, mustParse(t, string(parsed.JSON)).Catalog) {
		t.Errorf("the JSON is another catalog: %s", parsed.JSON)
	}
	return parsed
}

func wantRefusal(t *testing.T, given []File, want string) []Problem {
	t.Helper()
	_, err := Parse(given)
	problems, _ := errors.AsType[Errors](err)
	if !strings.Contains(problems.Error(), want) {
		t.Errorf("%.400s\n got: %.600v\nwant: %s", given, err, want)
	}
	return problems
}

// oneCell is a table whose column c holds this cell, and whose column one holds 1.
func oneCell(cell string) string { return "one,c\n1,\"" + strings.ReplaceAll(cell, `"`, `""`) + "\"\n" }

const anyGoal = "complete: {when: {count: x, at_least: 1}}"

// inQuest and inTask make a template of some fields, or else a plain quest. Quests 7 and 8 are there to be required.
func inQuest(fields string) string {
	if strings.Contains(fields, "${") {
		fields += ", each: t.csv"
	}
	if !strings.Contains(fields, "tasks:") {
		fields += ", tasks: [{id: 1, " + anyGoal + "}]"
	}
	others := "{id: 7, tasks: &t [{id: 1, " + anyGoal + "}]}, {id: 8, tasks: *t}"
	return declarations + "quests: [" + others + ", {id: 1, " + strings.TrimPrefix(fields, ", ") + "}]"
}

func inTask(fields string) string {
	if !strings.Contains(fields, "complete:") {
		fields = strings.TrimPrefix(fields+", "+anyGoal, ", ")
	}
	return inQuest("tasks: [{id: 1, " + fields + "}]")
}

func inWhere(tests string) string {
	return inTask("complete: {when: {count: x, at_least: 1, where: {" + tests + "}}}")
}

func inDo(actions string) string { return inTask("claim: {do: [" + actions + "]}") }

func TestACellIsReadAsItsPlaceNeeds(t *testing.T) {
	for _, c := range []struct {
		wrap   func(string) string
		fields string            // with @ for the value
		cells  map[string]string // how each is typed, or ! and its error
	}{
		{inQuest, "name: @", map[string]string{
			"007": `"007"`, "1.10": `"1.10"`, "TRUE": `"TRUE"`, "null": `"null"`, "1,000": `"1,000"`, "Kill: 5": `"Kill: 5"`,
			"[Event] Wolves": `"[Event] Wolves"`, "[Boss]": `"[Boss]"`, "#1 fan": `"#1 fan"`, "a # b": `"a # b"`,
			"{en: a}": `"{en: a}"`, `"Veni"`: `'"Veni"'`, "*a": `"*a"`, "two\nlines": `"two\nlines"`,
			"#N/A": "!row 2, column c: #N/A is a spreadsheet's error",
		}},
		{inDo, "{grant: @}", map[string]string{
			"007": `"007"`, "[a]": `"[a]"`, `"1.0"`: `"1.0"`, "1.23E+17": "!rounded", "42.0": "!formatted as a number",
		}},
		{inDo, "{grant: gem, amount: @}", map[string]string{
			"007": "7", "1 000": "1000", "1\u202F000": "1000", "1'000": "1000", "1,234,567": "1234567", "1.234.567": "1234567",
			"1,000.00": "1000", "1.000,00": "1000", "5,0": "5", "1_000": "1000", "1e3": "1000",
			"1,00E+06": "1000000", "1.23E+06": "!rounded", "1E+17": "!rounded", "１２": "12",
			"9007199254740993": "9007199254740993", "1,000": "!ambiguous", "1.000": "!ambiguous", "1.23E+17": "!rounded",
			"1,23E+17": "!rounded", "1,5": "!must be a whole number", "null": "!must be a whole number",
			"many": `!a.yaml:3:153: quests[2].tasks[0].claim.do[0].amount: t.csv, row 2, column c: must be a whole number`,
		}},
		{inTask, "loop: {when: auto, carry: @}", map[string]string{
			"TRUE": "true", "WAHR": "true", "Falsch": "false", "ИСТИНА": "true", "yes": "true", "x": "!must be true or false",
		}},
		{inWhere, "tag: @", map[string]string{
			"7": "7", "007": `"007"`, `"7"`: `"7"`, "1.5": "1.5", "1 000": "1000", "TRUE": "true", "WAHR": "true",
			"Vero": "Vero", "a: b": `"a: b"`, "null": `"null"`, "[a, 2]": "[a, 2]", "[Event] Wolves": `"[Event] Wolves"`,
			"{at_least: 3}": "{at_least: 3}", "1.000": "!ambiguous", "1,5": "!may be a number, a list or text",
			"1.23E+17": "!rounded", "[a, b": "!cannot read", "SAND": "!Danish", "[[a]]": "!column c: must be text",
		}},
		{inQuest, "meta: {m: @}", map[string]string{
			"7": "7", "[1, b]": "[1, b]", "[a] or [b]": `"[a] or [b]"`, "{player}": `"{player}"`, `{"a": 1}`: "{a: 1}",
		}},
		{inQuest, "requires: @", map[string]string{
			"[7, 8]": "[7, 8]", "7": "[7]", "7,8": "!in brackets", "[7, 9]": "!row 2, column c: there is no quest 9",
		}},
		{inTask, "claim: {do: @}", map[string]string{"[{grant: gem, amount: 2}]": "[{grant: gem, amount: 2}]"}},
		{inQuest, "window: {from: @}", map[string]string{
			"2027/3/1 10:00": "2027-03-01 10:00", "21.03.2027": "2027-03-21", "3/21/2027 3:04 PM": "2027-03-21 15:04",
			"2027年3月1日": "2027-03-01", "1 Mar 2027 10:00 +08:00": "2027-03-01T02:00:00Z",
			"03/04/2027": "!ambiguous", "46447": "!must be a date",
		}},
		{inQuest, "description: {en: @}", map[string]string{"1,000": `"1,000"`, "[Boss]": `"[Boss]"`}},
		{inQuest, "unlock: {done: @}", map[string]string{"7": "7", "[7, 8]": "[7, 8]"}},
		{inWhere, "tag: {not: @}", map[string]string{"7": "7", "[a, b]": "[a, b]"}},
		{inDo, "{grant: gem, amount: {by: y, steps: {@: 5}}}", map[string]string{"1 000": "1000", "1.000": "!ambiguous"}},
		{inWhere, "@: 1", map[string]string{"map": "map", "1 000": "1000", "1.000": "!ambiguous"}},
		{inDo, "{@: piggy, amount: 5}", map[string]string{"grant": "grant", "deposit": "deposit"}},
	} {
		for cell, typed := range c.cells {
			given := withTables(c.wrap(strings.Replace(c.fields, "@", `"${c}"`, 1)), oneCell(cell))
			if message, refused := strings.CutPrefix(typed, "!"); refused {
				wantRefusal(t, given, message)
			} else {
				wantExpansion(t, given, c.wrap(strings.Replace(c.fields, "@", typed, 1)))
			}
		}
	}
}

func TestInsideLongerTextACellIsText(t *testing.T) {
	wantExpansion(t, withTables(inWhere(`tag: "${one}${c}"`), oneCell("2")), inWhere(`tag: "12"`))
	wantExpansion(t, withTables(inQuest(`name: "Win $${c}, ${ one }x"`), oneCell("1,000")), inQuest(`name: "Win $1,000, 1x"`))
	wantRefusal(t, withTables(inDo(`{grant: "item_${c}"}`), oneCell("1.23E+17")), "rounded")
	wantRefusal(t, withTables(inQuest(`name: "a ${c"`), oneCell("2")), "${ must be followed by a column's name and }")
}

type named struct {
	ID    json.Number
	Name  string
	Tasks []named
}

func namesOf(t *testing.T, parsed *Parsed) []named {
	t.Helper()
	var top struct{ Quests []named }
	if err := json.Unmarshal(parsed.JSON, &top); err != nil {
		t.Fatal(err)
	}
	return top.Quests
}

func TestHolesAreTextOutsideATemplateAndInsideACell(t *testing.T) {
	parsed, err := Parse(withTables(declarations+`quests:
  - {id: 1, name: "${c}", tasks: [{each: t.csv, id: 1, name: "${c}", `+anyGoal+`}, {id: 2, name: "${c}", `+anyGoal+`}]}
  - {each: [{one: 2, own: "${one}"}], id: 2, name: "${own}", tasks: [{each: t.csv, id: 1, name: "${c}", `+anyGoal+`}]}`,
		oneCell("${one}")))
	if err != nil {
		t.Fatal(err)
	}
	a, b := namesOf(t, parsed)[0], namesOf(t, parsed)[1]
	got := fmt.Sprint([]string{a.Name, a.Tasks[0].Name, a.Tasks[1].Name, b.Name, b.Tasks[0].Name})
	if want := "[${c} ${one} ${c} ${one} ${one}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatAnEmptyCellLeavesOut(t *testing.T) {
	const needed, inAWhere = "!row 2, column c: the cell is empty, but a value is needed", "!a where needs a value"
	for _, c := range []struct {
		wrap         func(string) string
		fields, left string
	}{
		{inQuest, `name: @, class: @, requires: @, meta: {a: @}, window: {from: @, until: @}`, ""},
		{inQuest, `requires: [@, 7], audience: {experiment: {name: @}}`, "requires: [7]"},
		{inQuest, `name: "Wolves${c}", area: "${c}${c}"`, "name: Wolves"},
		{inQuest, `meta: {@: 1, b: "${one}"}`, "meta: {b: 1}"},
		{inDo, `{grant: @, amount: "${one}"}, {grant: a, amount: @}, {emit: y, delta: @}, {deposit: @}, {grant: b}`, "{grant: b}"},
		{inQuest, `name: {en: "${one}", de: @}, description: {en: @, de: @}`, `name: {en: "1"}`},
		{inQuest, `show: @, unlock: {value: y, at_least: @}`, ""},
		{inQuest, `unlock: {all: [{value: y, at_least: "${one}"}, {done: [@]}, {not: {done: @}}]}`,
			"unlock: {all: [{value: y, at_least: 1}]}"},
		{inDo, `{grant: a, amount: {by: y, steps: {1: "${one}", 5: @, @: 9}}}, {grant: b, amount: {by: y, steps: {1: @}}}`,
			"{grant: a, amount: {by: y, steps: {1: 1}}}"},
		{inTask, `loop: {when: auto, times: @}`, "loop: {when: auto}"},
		{inTask, `accept: {when: {value: y, at_least: @}}, timeout: {when: {after: "${c}d"}}`, ""},
		{inTask, `accept: {when: {value: y, at_least: @, at_most: "${one}"}}`, "accept: {when: {value: y, at_most: 1}}"},
		{inTask, `complete: {when: {all: [{count: x, at_least: "${one}"}, {count: @, at_least: @}]}}`,
			"complete: {when: {all: [{count: x, at_least: 1}]}}"},
		{inTask, `complete: {when: {all: [{count: x, at_least: 1}, {count: @, at_least: "${one}"}]}}`, needed},
		{inTask, `complete: {when: {count: x, at_least: @}}`, needed},
		{inTask, `complete: {when: {all: [{value: y, at_least: @}]}}`, needed},
		{inQuest, `tasks: [{id: @, ` + anyGoal + `}]`, needed},
		{inQuest, `naame: @`, `!unknown field "naame"`},
		{inWhere, `a: @`, inAWhere},
		{inWhere, `a: [b, @]`, inAWhere},
		{inWhere, `a: "boss_${c}"`, inAWhere},
		{inWhere, `a: {at_least: 1, at_most: @}`, inAWhere},
		{inWhere, `@: 1`, inAWhere},
		{inQuest, `audience: {profile: {tier: @}}`, inAWhere},
		{inQuest, `each: t.csv, tasks: [{each: {rows: t.csv, where: {one: @}}, id: 1, ` + anyGoal + `}]`, inAWhere},
	} {
		yaml := c.wrap(strings.ReplaceAll(strings.TrimPrefix(c.fields, "each: t.csv, "), "@", `"${c}"`))
		inline := strings.Replace(yaml, "each: t.csv", "each: [{one: 1, c: ''}]", 1)
		for _, given := range [][]File{withTables(yaml, oneCell("")), withTables(inline, oneCell(""))} {
			if message, refused := strings.CutPrefix(c.left, "!"); refused {
				wantRefusal(t, given, strings.TrimPrefix(message, "row 2"))
			} else {
				wantExpansion(t, given, c.wrap(c.left))
			}
		}
	}
	for yaml, warned := range map[string]bool{
		inDo(`{grant: "title_${c}"}`): true, inQuest(`name: "Defeat ${c}"`): true, inQuest(`name: "Wolves${c}"`): false,
	} {
		parsed := wantExpansion(t, withTables(yaml, oneCell("")), strings.NewReplacer("${c}", "", ", each: t.csv", "").Replace(yaml))
		if warnings := Errors(parsed.Warnings).Error(); strings.Contains(warnings, "is empty, which leaves") != warned {
			t.Errorf("%s\nthe warnings are %s", yaml, warnings)
		}
	}
}

// tiered has a quest for each row of t.csv, whose tasks are named by the column n.
func tiered(each string) string {
	return declarations + `quests:
  - each: t.csv
    id: ${id}
    tasks:
      - each: ` + each + `
        id: ${tier}
        name: ${n}
        ` + anyGoal
}

func TestTasksFindTheirRows(t *testing.T) {
	const quests = "id,n,list,file\n1,outer,\"[{tier: 5}]\",u.csv\n2,other,\"[{tier: 6, n: b}]\",u.csv\n"
	const tiers = "Quest ID;Tier;N;Off\n2;1;a;\n1,0;2;b;WAHR\n1;3;;FALSCH\n2;4;d;\n"
	for each, want := range map[string]string{
		`{rows: u.csv, where: {quest_id: "${id}"}}`:                       "1/2 b, 1/3 , 2/1 a, 2/4 d",
		`{rows: u.csv, where: {quest_id: "${id}", tier: {at_least: 3}}}`:  "1/3 , 2/4 d",
		`{rows: u.csv, where: {tier: [4, "1", 4]}}`:                       "1/1 a, 1/4 d, 2/1 a, 2/4 d",
		`{rows: u.csv, where: {off: true}}`:                               "1/2 b, 2/2 b",
		`{rows: u.csv, where: {quest_id: "${id}", off: {not: true}}}`:     "1/3 , 2/1 a, 2/4 d",
		`{rows: "${file}", where: {tier: "${id}"}}`:                       "1/1 a, 2/2 b",
		`{rows: [{q: 1, tier: 1}, {q: 2, tier: 2}], where: {q: "${id}"}}`: "1/1 outer, 2/2 other",
		`[{tier: 1, n: "${n}!"}, {TIER: "${id}0"}, {tier: 3, n: null}]`:   "1/1 outer!, 1/10 outer, 1/3 , 2/1 other!, 2/20 other, 2/3 ",
		`"${list}"`: "1/5 outer, 2/6 b",
	} {
		parsed, err := Parse(withTables(tiered(each), quests, tiers))
		if err != nil {
			t.Errorf("%s: %v", each, err)
			continue
		}
		var got []string
		for _, q := range namesOf(t, parsed) {
			for _, task := range q.Tasks {
				got = append(got, fmt.Sprintf("%s/%s %s", q.ID, task.ID, task.Name))
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\n got: %q\nwant: %s", each, got, want)
		}
	}
}

func TestTablesAreReadAsSpreadsheetsSaveThem(t *testing.T) {
	yaml := inQuest(`name: "${title}", epoch: "${max_level}"`)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("title\tmax_level\r\nÄ, b\t2\r\n")
	for _, table := range []string{
		"\uFEFFTITLE,Max Level\r\n\"Ä, b\",2\r\n",
		"maxLevel;note;title\r2;x;Ä, b",
		"sep=:\ntitle:max_level\nÄ, b:2\n",
		"Title\n\"Season 1, draft\",,\n5\" disks\n,,\n,title,max_level,\n,,,\n\n, \"Ä, b\", 2 ,a note\n,,,\n",
		"title,\"max\nlevel\"\n\"Ä, b\",2\n",
		"title\tmax_level\tnote\nÄ, b\t2\t\"Big\" one\n",
		utf16,
	} {
		wantExpansion(t, withTables(yaml, table), inQuest(`name: "Ä, b", epoch: 2`))
	}
	for table, want := range map[string]string{
		"":                               "t.csv: the table is empty",
		"PK\x03\x04\x00":                 "this is a workbook",
		"title,max_level\n\xc4,2\n":      "t.csv, row 2: \"\\xc4\" is not UTF-8 text",
		"title,max_level\na, b,2\n":      "t.csv, row 2: the row has 3 cells and the header 2",
		"title,max_level\n\"a,2\nb,3\n":  "row 2: a quote is not closed",
		"title,Title,max_level\na,b,2\n": `"title" may mean column 1 or 2 of t.csv`,
		"Quests\ntitel,max_level\na,2\n": `there is no column "title" in t.csv; did you mean "titel"?`,
		"Quests\nwho;what\na;2\n":        `the columns are "who", "what"`,
		"sep=,\n\"a\nb\"\n\ntitle,max_level,note\n,,\"\n\"\na,x\n": "t.csv, row 5, column max_level: must be a whole number",
	} {
		wantRefusal(t, withTables(yaml, table), want)
	}
	text := withTables(strings.Replace(yaml, "t.csv", "t.txt", 1), utf16)
	text[1].Name = "t.txt"
	wantExpansion(t, text, inQuest(`name: "Ä, b", epoch: 2`))
	wantExpansion(t, []File{{Name: "a.txt", Data: []byte(inQuest(""))}}, inQuest(""))
}

func TestProblemsOfTemplates(t *testing.T) {
	const join = `{rows: u.csv, where: {quest: "${id}"}}`
	const quests, tiers = "id\n1\n2\n", "quest,tier,n\n1,1\n2,1\n"
	for _, c := range []struct{ each, quests, tiers, want string }{
		{join, "id\n1\n1\n", tiers, "t.csv, row 3, column id: duplicate quest id 1; it is first used at a.yaml:4 (t.csv, row 2)"},
		{join, "id\n1\n2\n3\n", tiers, "t.csv, row 4: no row is found for this quest"},
		{join, quests, "quest,tier,m\n1,1\n2,1\n", `a.yaml:9:9: quests[0].tasks[0].name: there is no column "n" in u.csv or t.csv`},
		{join, quests, "qeust,tier,n\n1,1\n2,1\n", `there is no column "quest" in u.csv; did you mean "qeust"?`},
		{join, quests, tiers + "1.1,2\n1.10,2\n", "u.csv, row 5, column quest: 1.10 is the same number as 1.1 in row 4"},
		{join, quests, tiers + "#REF!,2\n", "u.csv, row 4, column quest: #REF!"},
		{"u.csv\n        wieght: 2", quests, "tier,n\n1\n2\n", `u.csv, row 2: unknown field "wieght"; did you mean "weight"? (also in later rows)`},
		{"[{tier: x, n: a}]", quests, tiers, "inline row 1, column tier: must be a whole number"},
		{"[1]", quests, tiers, "a row must be a mapping"},
		{"5", quests, tiers, "must be a table's file or a list of rows"},
		{"{row: u.csv}", quests, tiers, `did you mean "rows"?`},
		{"{rows: u.csv, where: {quest: ${id}}}", quests, tiers, "a.yaml:7:44: inside {…} or […], text with a ${column} needs quotes"},
		{"u.xlsx", quests, tiers, "export a workbook's sheet as CSV"},
		{"/etc/u.csv", quests, tiers, "must be a path from this file's folder"},
		{"uu.csv", quests, tiers, `the table uu.csv is not among the catalog's files; did you mean "u.csv"?`},
	} {
		if got := wantRefusal(t, withTables(tiered(c.each), c.quests, c.tiers), c.want); len(got) != 1 {
			t.Errorf("want one error, got:\n%v", got)
		}
	}
	wantRefusal(t, withTables("", quests)[1:], "this is a table")

	for _, c := range []struct{ each, quests, tiers, want string }{
		{join, quests, tiers, ""},
		{join, quests, tiers + "22,1\n,2\n", "u.csv, row 4: no quest takes this row (also in later rows)"},
		{`{rows: u.csv, where: {quest: "${id}", tier: 1}}`, quests, tiers + "2,2\n", ""},
		{"[{tier: 1, n: a}]", quests, tiers, "u.csv: no `each` names this table"},
		{join, "id\n", tiers, "t.csv has no rows below its headings"},
	} {
		parsed, err := Parse(withTables(tiered(c.each), c.quests, c.tiers))
		if err != nil {
			t.Fatal(err)
		}
		got := Errors(parsed.Warnings).Error()
		if !strings.Contains(got, c.want) || c.want == "" && strings.Contains(got, ".csv") {
			t.Errorf("%s\n got: %s\nwant: %s", c.each, got, c.want)
		}
	}
}

func numbered(heading, format string, rows int) string {
	var text strings.Builder
	text.WriteString(heading + "\n")
	for i := range rows {
		fmt.Fprintf(&text, format+"\n", i+1)
	}
	return text.String()
}

func TestExpansionIsBounded(t *testing.T) {
	tiers := numbered("tier,n", "%d,a", 1000)
	wantRefusal(t, withTables(tiered("u.csv"), numbered("id", "%d", maxQuests+1), tiers), "limit of 100000 quests")
	wantRefusal(t, withTables(tiered("u.csv"), numbered("id", "%d", 10_000), tiers), "with its templates repeated")
	wantRefusal(t, withTables(tiered("u.csv"), "id\n1\n", tiers+"1001,a\n"), "the quest has 1001 tasks; the limit is 1000")
	long := inQuest(`name: "` + strings.Repeat("${c}", 10_000) + `"`)
	wantRefusal(t, withTables(long, oneCell(strings.Repeat("a", 500_000))), "with its templates repeated")
	wantRefusal(t, withTables(tiered("u.csv"), "id\n"+strings.Repeat("1\n", 500_001), tiers), "limit of 4000000 cells")
	ranges := tiered(`{rows: u.csv, where: {tier: {at_least: "${id}", at_most: "${id}"}}}`)
	wantRefusal(t, withTables(ranges, numbered("id", "%d", 4000), numbered("tier,n", "%d,a", 4000)), "comparisons")
}

func TestReadBringsTheTablesThatAreNamed(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write("game/a.yaml", tiered(`..\shared\${file}.csv`))
	write("game/t.csv", "id,file\n1,tiers\n2,tiers\n")
	write("game/events.csv", "player,attr\n")
	write("shared/tiers.csv", "tier,n\n1,a\n")
	for _, path := range []string{"", "game", "game/a.yaml"} {
		read, err := Read(filepath.Join(folder, path))
		if err != nil || len(read) != 3 {
			t.Fatalf("%q: got %s, %v", path, read, err)
		}
		if parsed, err := Parse(read); err != nil || len(parsed.Catalog.Quests) != 2 {
			t.Errorf("%q: %v", path, err)
		}
		// The tables are on the disk, where a server must not look.
		wantRefusal(t, read[:1], "is not among the catalog's files")

		for i := range read {
			read[i].Name = `C:` + strings.ReplaceAll(read[i].Name, "/", `\`)
		}
		if _, err := Parse(read); err != nil {
			t.Errorf("as published from Windows: %v", err)
		}
	}
	write("game/t.csv", "id,file\n1,teirs\n")
	if _, err := Read(folder); err == nil || !strings.Contains(err.Error(), `teirs.csv; did you mean "tiers.csv"?`) {
		t.Errorf("got %v", err)
	}
}

func tablesPage(t testing.TB) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference/tables.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTheTablesPageIsTrue(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```\\w+\n(.*?)\n```").FindAllStringSubmatch(tablesPage(t), -1)
	var example []File
	for i, name := range []string{"game.yaml", "achievements.csv", "tiers.csv"} {
		example = append(example, File{Name: name, Data: []byte(blocks[i][1])})
	}
	if parsed, err := Parse(example); err != nil || len(parsed.Warnings) > 0 {
		t.Fatal(parsed, err)
	}
	example[2].Data = []byte(strings.Replace(blocks[2][1], ",100,", ",many,", 1))
	wantRefusal(t, example, blocks[3][1])
}

func TestSchemaTakesHolesOnlyInTemplates(t *testing.T) {
	validate := validator(t)
	for text, valid := range map[string]bool{
		tiered("u.csv"): true,
		tiered(`{rows: [{tier: 1}], where: {tier: "${id}"}}`):                            true,
		inQuest(`reset: "${a}", requires: "${b}", window: {from: "${c} 10:00"}`):         true,
		inDo(`{grant: a, amount: "${a}"}, {"${kind}": b}, "${c}"`):                       true,
		withTask(`each: t.csv, complete: {when: {all: [{count: x, at_least: "${n}"}]}}`): true,
		withTask(`complete: {when: {count: x, at_least: "${n}"}}`):                       false,
		withTask(`each: t.csv, `+anyGoal, `reset: "${a}"`):                               false,
		inQuest(`name: "${a}", reset: fortnight`):                                        false,
		inQuest(`naame: "${a}"`):                                                         false,
		inDo(`{grant: "${a}", amount: many}`):                                            false,
		tiered("{row: u.csv}"):                                                           false,
	} {
		if err := validate([]byte(text)); (err == nil) != valid {
			t.Errorf("%s\nvalid must be %v; got %v", text, valid, err)
		}
	}
}

const achievementGame = `attributes: {kill: {}, level: {}}
quests:
  - each: t.csv
    id: ${id}
    name: {en: "${en}", de: "${de}"}
    class: achievement
    requires: ${after}
    unlock: {value: level, at_least: "${level}"}
    show: ${show}
    tasks:
      - each: {rows: u.csv, where: {achievement: "${id}"}}
        id: ${tier}
        name: Defeat ${target}
        complete: {when: {count: kill, where: {enemy: "${enemy}"}, at_least: "${target}"}}
        claim: {do: [{grant: gem, amount: "${gems}"}, {grant: "${bonus}"}]}
`

// achievements makes the game's tables, and the same game written out.
func achievements(count int) (tables []File, written string) {
	var quests, tiers, yaml strings.Builder
	quests.WriteString("id,en,de,enemy,level,after,show\n")
	tiers.WriteString("achievement,tier,target,gems,bonus\n")
	yaml.WriteString("attributes: {kill: {}, level: {}}\nquests:\n")
	for id := 1; id <= count; id++ {
		fmt.Fprintf(&yaml, "  - id: %d\n    name: {en: Hunter %[1]d, de: Jäger %[1]d}\n    class: achievement\n", id)
		level, after, show := "", "", ""
		if id%2 == 0 {
			level = fmt.Sprint(id%60 + 1)
			fmt.Fprintf(&yaml, "    unlock: {value: level, at_least: %s}\n", level)
		}
		if id%3 == 0 {
			show = "completed"
			fmt.Fprintf(&yaml, "    show: %s\n", show)
		}
		if id%10 == 0 {
			after = fmt.Sprintf("[%d]", id-1)
			fmt.Fprintf(&yaml, "    requires: %s\n", after)
		}
		fmt.Fprintf(&quests, "%d,Hunter %[1]d,Jäger %[1]d,enemy_%[1]d,%s,%s,%s\n", id, level, after, show)
		yaml.WriteString("    tasks:\n")
		for tier, bonus := range []string{"", "", "title"} {
			fmt.Fprintf(&tiers, "%d,%d,%d,%d,%s\n", id, tier+1, 10<<tier, 5<<tier, bonus)
			if bonus != "" {
				bonus = ", {grant: " + bonus + "}"
			}
			fmt.Fprintf(&yaml, "      - id: %d\n        name: Defeat %d\n", tier+1, 10<<tier)
			fmt.Fprintf(&yaml, "        complete: {when: {count: kill, where: {enemy: enemy_%d}, at_least: %d}}\n", id, 10<<tier)
			fmt.Fprintf(&yaml, "        claim: {do: [{grant: gem, amount: %d}%s]}\n", 5<<tier, bonus)
		}
	}
	return withTables(achievementGame, quests.String(), tiers.String()), yaml.String()
}

func TestAThousandAchievementsAreTwoTablesAndUnderFortyLines(t *testing.T) {
	tables, written := achievements(1000)
	if lines := strings.Count(achievementGame, "\n"); lines >= 40 || len(Tables(tables)) != 2 {
		t.Errorf("the game has %d lines and %d tables", lines, len(Tables(tables)))
	}
	if parsed := wantExpansion(t, tables, written); len(parsed.Warnings) > 0 {
		t.Error(Errors(parsed.Warnings))
	}
}

// BenchmarkCheck does what `questd check` does, for 10,000 quests of three tasks.
func BenchmarkCheck(b *testing.B) {
	tables, written := achievements(10_000)
	for i, list := range [][]File{tables, files(written)} {
		folder := b.TempDir()
		for _, file := range list {
			if err := os.WriteFile(filepath.Join(folder, file.Name), file.Data, 0o600); err != nil {
				b.Fatal(err)
			}
		}
		b.Run([]string{"tables", "written"}[i], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read, err := Read(folder)
				if err == nil {
					_, err = Parse(read)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzTables(f *testing.F) {
	tables, _ := achievements(10)
	f.Add(achievementGame, tables[1].Data, tables[2].Data)
	f.Add(tiered(`[{tier: 1, n: "${list}"}, {"${id}": 2}]`), []byte("id;list\n1;[a]\n"), []byte("sep=\t\n\"\n"))
	f.Add(inWhere(`"${c}": ["${one}"]`), []byte(oneCell("{a: &b [*b]}")), []byte{})
	f.Fuzz(func(t *testing.T, yaml string, first, second []byte) {
		parsed, err := Parse(withTables(yaml, string(first), string(second)))
		if err == nil && !slices.Equal(parsed.JSON, mustParse(t, string(parsed.JSON)).JSON) {
			t.Fatalf("the JSON is another catalog: %s", parsed.JSON)
		}
	})
}
