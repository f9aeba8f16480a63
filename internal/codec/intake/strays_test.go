package intake

import (
	"fmt"
	"strings"
	"testing"
)

func TestAListGivesTheRightPlayersOrAMessage(t *testing.T) {
	for text, want := range map[string]string{
		"[\r\n  \"a\",\r\n  12345678901234567890\r\n]\r\n": `["a" "12345678901234567890"]`,
		`["Total", " b"]`:                  `["Total" " b"]`,
		"[1]":                              `["1"]`,
		"[EU]ann\n[1]bob\ntotality\nsam\n": `["[EU]ann" "[1]bob" "totality" "sam"]`,
		`[{"player": "a"}]`:                "player must be text",
		`{"players": ["a"]}`:               "line 1",
		"player,name,score\na,Ann,55\nTotal,,55\n": `line 3: "Total" looks like a row of totals`,
		"a\nGrand Total: 1\n":                      "line 2",
		"```\na\nb\n```\n":                         "line 1: \"```\" looks like a Markdown fence",
		" player\n--------\n a\n":                  "a ruled line",
		"a\n(1 row)\n":                             "a count of rows",
		"# testers\na\n":                           "a comment",
		"- a\n- b\n":                               "bulleted",
		"player\n#N/A\n":                           "a spreadsheet's error",
		"player\n'007\n":                           "quotes",
		"player\na\u200b\n":                        "invisible",
		"player\na\x00\n":                          "invisible",
	} {
		var players []string
		var refusal error
		for player, err := range Players(strings.NewReader(text)) {
			if refusal = err; err != nil {
				break
			}
			players = append(players, player)
		}
		got := fmt.Sprintf("%q", players)
		if refusal != nil {
			got = refusal.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestARowOfTotalsIsNoPlayersProgress(t *testing.T) {
	var refusals []string
	for row := range Progress(strings.NewReader("player,quest,task,progress\na,1,1,5\nTotal,1,1,5\n"), Options{}) {
		if row.Err != nil {
			refusals = append(refusals, fmt.Sprint(row.Line, row.Err))
		}
	}
	if len(refusals) != 1 || !strings.Contains(refusals[0], "3 invalid_request: \"Total\" looks like a row of totals") {
		t.Errorf("got %q", refusals)
	}
}

func TestAFileOfEventsIsNotMisread(t *testing.T) {
	const one = `{"player": "p", "attr": "a"}`
	for text, want := range map[string]string{
		`{"player": "p\u00a0", "attr": "a"}`:              "invisible",
		`{"player": "p\u0000", "attr": "a"}`:              "invisible",
		"// today\n[\n" + one + ",\n" + one + "\n]\n":     "belongs to an array",
		"{\"events\": [\n" + one + ",\n" + one + "\n]}\n": "belongs to an array",
		"```json\n[" + one + ",\n" + one + "\n]\n```\n":   "belongs to an array",
	} {
		var last Item
		for last = range File(strings.NewReader(text), Options{Name: "e.json"}) {
			if last.Err == nil {
				t.Errorf("%q: line %d was taken", text, last.Line)
			}
		}
		if !strings.Contains(fmt.Sprint(last.Err), want) {
			t.Errorf("%q: got %v, want %s", text, last.Err, want)
		}
	}
	for _, at := range []string{"00:00:01+0000", "08:00:01.000+0800", "08:00:01+08"} {
		ev, err := ParseEvent([]byte(`{"player": "p", "attr": "a", "time": "2000-01-01T` + at + `"}`))
		if err != nil || ev.TimeMs != 946_684_801_000 {
			t.Errorf("%s is read as %d; %v", at, ev.TimeMs, err)
		}
	}
}
