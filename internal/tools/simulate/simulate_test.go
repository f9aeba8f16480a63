package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

const daily = `
attributes: {login: {}, battle: {}}
quests:
  - id: 1
    name: Daily
    reset: day
    tasks:
      - id: 1
        name: Win twice
        complete: {when: {count: battle, where: {result: win}, at_least: 2}}
        claim: {do: [{grant: gem, amount: 10}]}
    finish: {do: [{grant: chest, amount: 1}]}
`

// Five attempts: 007 finishes in 5 and in 20 minutes, c in 10; 7 repeats one win, and d only logs in.
const twoDays = `player,attr,time,id,result
007,login,2027-03-01T10:00:00Z,,
007,battle,2027-03-01T10:01:00Z,,win
007,battle,2027-03-01T10:05:00Z,,win
007,battle,2027-03-02T10:00:00Z,,win
007,battle,2027-03-02T10:10:00Z,,loss
007,battle,2027-03-02T10:20:00Z,,win
7,battle,2027-03-01T11:00:00Z,x,win
7,battle,2027-03-01T11:01:00Z,x,win
c,battle,2027-03-01T12:00:00Z,x,win
c,battle,2027-03-01T12:10:00Z,y,win
d,login,2027-03-02T09:00:00Z,,
`

func TestFiguresWorkedOut(t *testing.T) {
	report := replay(t, twoDays, "{}", catalogsOf(t, daily))
	same(t, "summary", report.Summary(), "4 recorded players, 11 events, 2027-03-01 10:00 to 2027-03-02 10:20 UTC, seed 1")
	fared := func(name string) Completion {
		return Completion{ID: 1, Name: name, Attempts: 5, Completed: 3, Rate: 0.6, Runs: 3, Seconds: &Quantiles{300, 600, 1200}}
	}
	paid := func(item string, each int64) Item {
		return Item{
			Item: item, Total: 3 * each, Estimate: 3 * each, Grants: 3, Players: 2, PerPlayer: 0.75 * float64(each),
			Daily: []int64{2 * each, each}, Sources: []Source{{Quest: new(uint32(1)), Name: "Daily", Total: 3 * each}},
		}
	}
	same(t, "result", report.Results, []Result{{
		Catalog: "a.yaml", Events: EventCounts{Total: 11, Ignored: 3, Duplicate: 1},
		Items:  []Item{paid("chest", 1), paid("gem", 10)},
		Quests: []Quest{{fared("Daily"), []Completion{fared("Win twice")}}},
	}})
}

func TestDoubledPayout(t *testing.T) {
	report := replay(t, twoDays, "{}", catalogsOf(t, daily, strings.Replace(daily, "amount: 10", "amount: 20", 1)))
	same(t, "changes", report.Changes, []Change{{"chest", 3, 3, new(1.0)}, {"gem", 30, 60, new(2.0)}})
	wantText(t, string(report.Table()), `
     PAID    PER PLAYER  PLAYERS PAID  CHANGE  ITEM
  30 → 60  7.50 → 15.00             2   ×2.00  gem
        3          0.75             2    same  chest

  ATTEMPTS  COMPLETED  MEDIAN TIME  90% WITHIN  QUEST
         5      60.0%          10m         20m  1 Daily
`)
	page, err := report.HTML()
	must(t, err)
	// The axis runs from 0 at 116 to 60 at 8, so the baseline ends halfway up.
	wantText(t, string(page), `<h3>gem</h3><span class="change">×2.00</span>`, `312.0,62.0"/><polyline class="after"`, `312.0,8.0"/>`)
}

func TestSessionAcrossAReset(t *testing.T) {
	same(t, "attempts", replay(t, eventsAt("login", 839, 841), "{}", catalogsOf(t, daily)).Results[0].Quests[0].Attempts, 2)
}

func TestCatalogsWithOtherQuests(t *testing.T) {
	other := strings.NewReplacer("id: 1\n    name: Daily", `id: 2`+"\n"+`    name: "<script>x</script>\e[2J"`, "gem", `"<b>ruby"`).Replace(daily)
	report := replay(t, twoDays, "{}", catalogsOf(t, daily, other))
	same(t, "changes", report.Changes, []Change{{"<b>ruby", 0, 30, nil}, {"chest", 3, 3, new(1.0)}, {"gem", 30, 0, new(0.0)}})
	wantText(t, string(report.Table()), "new  <b>ruby", "gone  gem", "- → 60.0%", "60.0% → -", "</script> [2J")
	page, err := report.HTML()
	must(t, err)
	for _, bad := range []string{"<script", "<b>", "NaN", "Inf", "ZgotmplZ"} {
		if strings.Contains(string(page), bad) {
			t.Errorf("the page holds %s", bad)
		}
	}
}

// eventsAt gives player p one event at each of these minutes after 10:00.
func eventsAt(attr string, minutes ...int) (lines string) {
	for _, m := range minutes {
		lines += fmt.Sprintf(`{"player":"p","attr":%q,"time":"2027-03-%02dT%02d:%02d:00Z"}`+"\n", attr, 1+(600+m)/1440, (600+m)/60%24, m%60)
	}
	return lines
}

func TestWhatPlayersDo(t *testing.T) {
	const (
		attrs = "attributes: {a: {}, b: {}, far: {source: service}}\nboxes: {pig: {item: gem, cap: 25, opens_from: 20}}\n"
		once  = "complete: {when: {count: a, at_least: 1}}"
		pays  = "do: [{grant: gem, amount: 10}]"
		saves = "tasks: [{id: 1, " + once + ", claim: {when: auto, do: [{deposit: pig, amount: 10}]}, loop: {when: auto}}]"
		plain = "tasks: [{id: 1, " + once + ", claim: {" + pays + "}}]"
	)
	nextDay := strings.Replace(eventsAt("b", 1440), `"p"`, `"q"`, 1)
	for _, c := range []struct {
		name, quest, events, behaviour string
		gems                           int64
	}{
		{"nobody claims", plain, eventsAt("a", 0), "claims: 0", 0},
		{"a reset pays a player who has left", "reset: day, " + plain, eventsAt("a", 0) + nextDay, "claims: 0", 10},
		{"unless it drops", "reset: day, unclaimed: drop, " + plain, eventsAt("a", 0) + nextDay, "claims: 0", 0},
		{"a box is opened when ready", saves, eventsAt("a", 0, 1, 2, 3, 4), "{}", 40},
		{"or when full", saves, eventsAt("a", 0, 1, 2, 3, 4), "boxes: full", 25},
		{"or never", saves, eventsAt("a", 0, 1, 2, 3, 4), "boxes: never", 0},
		{"a task is accepted", "tasks: [{id: 1, accept: {when: manual}, " + once + ", claim: {" + pays + "}, loop: {when: auto}}]", eventsAt("a", 0, 1, 2), "{}", 30},
		{"a pass unlocks a claim", "tasks: [{id: 1, " + once + ", claim: {when: {all: [manual, {value: b, at_least: 1}]}, " + pays + "}}]",
			eventsAt("a", 0) + eventsAt("b", 1), "{}", 10},
		{"a hand-in", "tasks: [{id: 1, complete: {when: {all: [manual, {count: a, at_least: 2}]}}, claim: {" + pays + "}}]", eventsAt("a", 0, 1), "{}", 10},
		{"a timeout pays", "tasks: [{id: 1, " + once + ", timeout: {when: {after: 1h}, " + pays + "}}]", eventsAt("b", 0) + nextDay, "{}", 10},
		{"an id counts again after its window", "tasks: [{id: 1, " + once + ", claim: {" + pays + "}, loop: {when: auto}}]",
			strings.ReplaceAll(eventsAt("a", 0, 23*60, 25*60), "{", `{"id":"x",`), "{}", 20},
		{"a data service follows its events", "tasks: [{id: 1, complete: {when: {value: far, at_least: 2}}, claim: {" + pays + "}}]", eventsAt("far", 0, 1), "{}", 10},
		{"outside the audience", "audience: {profile: {os: ios}}, " + plain, eventsAt("a", 0), "{}", 0},
		{"a profile is made up", "audience: {profile: {os: ios}}, " + plain, eventsAt("a", 0), "profile: {os: ios}", 10},
		{"before a window", "window: {from: 2028-01-01T00:00:00}, " + plain, eventsAt("a", 0), "{}", 0},
		{"moved into it", "window: {from: 2028-01-01T00:00:00}, " + plain, eventsAt("a", 0), `start: 2028-01-01`, 10},
		{"a total stops at the limit", "tasks: [{id: 1, " + once + ", claim: {do: [{grant: gem, amount: 9000000000000000000}]}, loop: {when: auto}}]",
			eventsAt("a", 0, 1), "{}", math.MaxInt64},
	} {
		t.Run(c.name, func(t *testing.T) {
			report := replay(t, c.events, c.behaviour, catalogsOf(t, attrs+"quests: [{id: 1, "+c.quest+"}]"))
			same(t, "gems", totals(report.Results[0])["gem"], c.gems)
			if notes := strings.Join(report.Notes, "\n"); strings.Contains(notes, "refused") {
				t.Error(notes)
			}
		})
	}
}

// Two players of a 25% sample add 2 and 1, which stand for 12: enough for the first task only.
func TestRecordingOfFormat1(t *testing.T) {
	recording, err := os.ReadFile("testdata/format1.jsonl")
	must(t, err)
	report := replay(t, string(recording), "{}", catalogsOf(t, `
attributes: {hit: {key: [2, 0, 1]}}
quests:
  - id: 1
    model: team
    team_by: guild
    tasks:
      - {id: 1, complete: {when: {gain: hit, at_least: 12}}, claim: {do: [{grant: gem, amount: 5}]}}
      - {id: 2, complete: {when: {gain: hit, at_least: 13}}, claim: {do: [{grant: gem, amount: 100}]}}
`))
	gem := report.Results[0].item("gem")
	same(t, "players, total and estimate", []int64{int64(report.Players), gem.Total, gem.Estimate}, []int64{2, 10, 40})
	wantText(t, string(report.Table()), "a sample of 25%", "ALL PLAYERS", "reader was slow: 3.")
}

func TestSavedFiles(t *testing.T) {
	catalogs := catalogsOf(t, daily)
	clean := replay(t, twoDays, "{}", catalogs)
	header, rows, _ := strings.Cut(twoDays, "\n")
	backwards := slices.Collect(strings.Lines(rows))
	slices.Reverse(backwards)
	for name, text := range map[string]string{
		"by a spreadsheet": "\ufeff" + strings.NewReplacer("\n", "\r\n", ",", ";", "player", "Player").Replace(twoDays) + ";;;;\r\n",
		"newest first":     header + "\n" + strings.Join(backwards, ""),
	} {
		same(t, name, replay(t, text, "{}", catalogs), clean)
	}
}

func TestBadEvents(t *testing.T) {
	note := func(tags string) string { return `{"player":"-","attr":"@recording","tags":{` + tags + "}}\n" }
	for events, want := range map[string]string{
		note(`"sample":1`):                        "no events",
		note(`"format":2`):                        "line 1: this recording has format 2",
		note(`"sample":0.5`) + note(`"sample":1`): "line 2: this was recorded with a sample of 1",
		eventsAt("a", 0) + `{"attr":"a"}` + "\n":  "line 2: ",
		eventsAt("a", 0) + `{"player":"p","attr":"a","time":"2001-01-01T00:00:00Z"}`: "from 2001-01-01 to 2027-03-01",
	} {
		_, err := readEvents(t, "e.jsonl", events, NewBehaviour(), nil)
		wantText(t, fmt.Sprint(err), want)
	}
}

func TestReservedAttribute(t *testing.T) {
	_, err := Run(t.Context(), madeUp(t, "{}", catalogsOf(t, strings.Replace(daily, "login", `"@profile"`, 1))))
	wantText(t, fmt.Sprint(err), "give yours other names")
}

func TestInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	opts := madeUp(t, "{players: 1000, days: 1000}", catalogsOf(t, daily))
	opts.Progress = func(float64) { cancel() }
	if _, err := Run(ctx, opts); !errors.Is(err, context.Canceled) {
		t.Errorf("the run ended with %v", err)
	}
}
