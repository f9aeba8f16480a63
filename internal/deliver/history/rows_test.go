package history_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

func testPages(t *testing.T, r *rig) {
	n := r.open() // nothing drains, so the reads must fetch the rows from the outbox
	noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	for i := range 10 {
		record := r.record("ann")
		for j := range record.Rows {
			record.Rows[j].TimeMs, record.Rows[j].Quest, record.Rows[j].Task = noon.UnixMilli()+int64(i), uint32(1+i%2), uint32(1+i%5)
		}
		r.commit(record)
	}
	for _, oldestFirst := range []bool{false, true} {
		var ids []string
		q := history.Query{Paging: history.Paging{Limit: 5, OldestFirst: oldestFirst}}
		for pages := 1; ; pages++ {
			page := n.entries("ann", q)
			for _, entry := range page.Entries {
				ids = append(ids, entry.ID)
			}
			if q.Cursor = page.Next; (q.Cursor == "") != (pages == 4) {
				t.Fatalf("page %d has the next %q", pages, q.Cursor)
			} else if pages == 4 {
				break
			}
		}
		if !oldestFirst {
			slices.Reverse(ids)
		}
		if !slices.Equal(ids, r.want) {
			t.Errorf("got %v, want %v", ids, r.want)
		}
	}
	for i, c := range []struct {
		q    history.Query
		want int
	}{
		{history.Query{Kinds: []history.Kind{"grant", "message"}}, 10},
		{history.Query{Quest: 2, Task: 2}, 2},
		{history.Query{Item: "gold"}, 10},
		{history.Query{Item: "GOLD"}, 0},
		{history.Query{Item: "' OR ''='\xff"}, 0},
		{history.Query{Paging: history.Paging{Since: noon.Add(2 * time.Millisecond), Until: noon.Add(5 * time.Millisecond)}}, 6},
		{history.Query{Paging: history.Paging{Since: noon.Add(time.Microsecond).In(time.FixedZone("", 8*3600))}}, 18},
		{history.Query{Paging: history.Paging{Since: noon.AddDate(-2020, 0, 0), Until: noon.AddDate(9000, 0, 0)}}, 20},
	} {
		if got := n.entries("ann", c.q).Entries; len(got) != c.want || got == nil {
			t.Errorf("query %d found %d, want %d", i, len(got), c.want)
		}
	}
}

func testPlayersStayApart(t *testing.T, r *rig) {
	n := r.start()
	players := []string{
		"a", "A", "a ", " a", "á", "a\x00", "a\x00b", "007", "7", "7.0", "a/b", "{a}", "a%2Fb", "玩家", "😀", "😁", `'; --\`, "?", strings.Repeat("x", 128),
	}
	for _, player := range players {
		r.commit(r.record(player))
	}
	r.settled()
	for i, player := range players {
		if got := n.entries(player, history.Query{}).Entries; len(got) != 2 || got[1].ID != r.want[2*i] {
			t.Errorf("%q has %v", player, got)
		}
	}
	must(t, n.Erase(t.Context(), "a"))
	if got := r.column(`SELECT player FROM questd_quest_states`); !slices.Equal(got, slices.Sorted(slices.Values(players[1:]))) {
		t.Errorf("states of %q", got)
	}
}

func testLateAndRepeated(t *testing.T, r *rig) {
	n := r.open()
	var lines [][]byte
	for i, state := range []string{"active", "expired", "done"} {
		record := r.record("ann")
		record.States[0] = historyline.State{Quest: 1, Epoch: int64(i), State: state, Tasks: []byte(`{"1":"` + state + `"}`)}
		lines = append(lines, r.commit(record))
	}
	for _, batch := range [][][]byte{{lines[0]}, {lines[2], lines[1], lines[2]}, {lines[1]}, {lines[0]}} {
		must(t, n.Arrive(t.Context(), batch...))
	}
	if got := r.column(`SELECT CONCAT(state, epoch, REPLACE(JSON_EXTRACT(tasks, '$."1"'), '"', '')) FROM questd_quest_states`); !slices.Equal(got, []string{"done2done"}) {
		t.Errorf("the state is %v", got)
	}
	if got := r.column(`SELECT id FROM questd_history`); !slices.Equal(got, r.want) {
		t.Errorf("got %v, want %v", got, r.want)
	}
}

func testErase(t *testing.T, r *rig) {
	n, ctx := r.open(), t.Context()
	many := r.record("ann")
	many.Rows = slices.Repeat(many.Rows, 600) // more than one step deletes
	ahead := r.record("ann")
	ahead.Rev += time.Hour.Milliseconds() // from a node whose clock is wrong
	written := [][]byte{r.post("ann", jsonout.Must(many)), r.post("ann", []byte(`{"v":9,"p":"ann"}`))}
	must(t, n.Arrive(ctx, written...))
	must(t, n.Audit(ctx, call.Action{Actor: "eve", What: "act", Player: "ann", Detail: "POST /ann", Reason: "ann asked", Status: 200}))
	_, err := n.Actions(ctx, history.AuditQuery{})
	must(t, err)
	exported, err := n.Export(ctx, "ann")
	must(t, err)
	var lists map[string][]json.RawMessage
	must(t, json.Unmarshal(exported, &lists))
	if got := fmt.Sprint(len(lists["entries"]), len(lists["quest_states"]), len(lists["actions"]), len(lists["set_aside"])); got != "1201 1 1 1" {
		t.Fatalf("the export has %s", got)
	}
	onItsWay := r.post("ann", jsonout.Must(ahead))
	must(t, n.Audit(ctx, call.Action{Actor: "eve", What: "late", Player: "ann", Detail: "POST /ann", Status: 200}))

	must(t, n.Erase(ctx, "ann"))
	must(t, n.Audit(ctx, call.Action{Actor: "eve", What: "erase-player", Player: "ann", Status: 200}))
	must(t, n.Arrive(ctx, append(written, onItsWay)...))
	if exported, err := n.Export(ctx, "ann"); exported != nil || err != nil {
		t.Fatalf("%v: %.300s", err, exported)
	}

	// The player begins again, on a clock that is behind. The erase is still in the outbox, and must spare this.
	back := r.record("ann")
	back.Rev -= time.Hour.Milliseconds()
	must(t, n.Arrive(ctx, r.commit(back)))
	r.start()
	r.settled()
	got := r.column(`SELECT CONCAT(actor, ' ', what, ' ', COALESCE(player, detail, reason, '-')) FROM questd_audit`)
	if want := []string{"eve act -", "eve erase-player " + n.AuditPseudonym("ann"), "eve late -"}; !slices.Equal(got, want) {
		t.Errorf("the audit has %q", got)
	}
}

func testEraseRacesWriters(t *testing.T, r *rig) {
	n := r.open()
	for round := range 8 {
		player := fmt.Sprint("p", round)
		var racers sync.WaitGroup
		var lines [][]byte
		for range 4 {
			lines = append(lines, r.post(player, jsonout.Must(r.record(player))))
		}
		for i, line := range lines {
			racers.Go(func() {
				time.Sleep(time.Duration(i*round) * 100 * time.Microsecond) // varies who wins; any order must pass
				if err := n.Arrive(t.Context(), line); err != nil {
					t.Error(err)
				}
			})
		}
		must(t, n.Erase(t.Context(), player))
		racers.Wait()
	}
	if left := r.column(`SELECT player FROM questd_history UNION SELECT player FROM questd_quest_states`); left != nil {
		t.Fatalf("%q came back", left)
	}
}

func testAudit(t *testing.T, r *rig) {
	if r.opts.DSNs != nil {
		r.addShard()
	}
	n, ctx := r.open(), t.Context()
	long := strings.Repeat("长", 10_000)
	for i, player := range []string{"", "1", "2", "3", "4", "1", strings.Repeat("x", 129), "\xff"} {
		must(t, n.Audit(ctx, call.Action{Actor: []string{"eve", long}[i%2], What: fmt.Sprint(i), Player: player, Detail: long, Reason: "\xff", Status: 200 + i/5*200}))
	}
	for want, q := range map[string]history.AuditQuery{
		"76543210": {}, "01234567": {Paging: history.Paging{OldestFirst: true}}, "6420": {Actor: "eve"}, "51": {Player: "1"}, "3": {What: "3"},
	} {
		var got string
		for q.Limit = 3; ; {
			page, err := n.Actions(ctx, q)
			must(t, err)
			for _, action := range page.Entries {
				got += action.What
			}
			if q.Cursor = page.Next; q.Cursor == "" {
				break
			}
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := n.entries("1", history.Query{}).Entries; len(got) != 1 || got[0].Kind != history.KindAction || got[0].Reason != "1" {
		t.Errorf("only the action that succeeded is in the player's history, not %+v", got)
	}
}

func testSetAside(t *testing.T, r *rig) {
	n, ctx := r.start(), t.Context()
	forbid, allow := `CREATE TRIGGER no_gems BEFORE INSERT ON questd_history WHEN new.item = 'gem' BEGIN SELECT RAISE(ABORT, 'no_gems'); END`, `DROP TRIGGER no_gems`
	if r.opts.DSNs != nil {
		forbid, allow = `ALTER TABLE questd_history ADD CONSTRAINT no_gems CHECK (item <> 'gem')`, `ALTER TABLE questd_history DROP CONSTRAINT no_gems`
	}
	r.exec(forbid)
	bad := r.record("ann")
	bad.Rows = slices.Repeat(bad.Rows, 3)
	bad.Rows[3].Item = "gem"
	r.commit(bad)
	r.want = slices.Delete(r.want, 3, 4)
	r.post("bob", []byte("\xff not JSON"))
	r.play(5)
	r.settled()
	n.await("aside_records", 2)

	page, err := n.Aside(ctx, "")
	must(t, err)
	slices.SortFunc(page.Records, func(a, b history.Aside) int { return strings.Compare(a.Player, b.Player) })
	if got := page.Records; len(got) != 2 || !strings.Contains(got[0].Cause, "damaged") || !strings.Contains(got[1].Cause, "no_gems") {
		t.Fatalf("%+v", got)
	}
	if got, err := n.Replay(ctx, ""); err != nil || got != (history.Replayed{Refused: 2}) {
		t.Fatal(got, err)
	}
	r.exec(allow)
	if got, err := n.Replay(ctx, ""); err != nil || got != (history.Replayed{Written: 1, Refused: 1}) {
		t.Fatal(got, err)
	}
	r.want = append(r.want, bad.ID(3))
	r.settled()
	must(t, n.Discard(ctx, page.Records[0].ID))
	if err := n.Discard(ctx, page.Records[0].ID); err == nil || fault.From(err).Code != fault.NotFound {
		t.Fatal(err)
	}
	n.await("aside_records", 0)
}

func testRetention(t *testing.T, r *rig) {
	r.opts.Keep, r.opts.KeepAudit = 24*time.Hour, 72*time.Hour
	n := r.open()
	for _, hours := range []int64{25, 73} {
		old := r.record("ann")
		old.Rev -= hours * time.Hour.Milliseconds()
		old.Rows, old.Action = slices.Repeat(old.Rows, 300), &historyline.Action{What: fmt.Sprint(hours)}
		must(t, n.Arrive(t.Context(), jsonout.Must(old)))
	}
	backfilled := r.record("bob")
	backfilled.Rows[0].TimeMs = 1
	r.commit(backfilled)
	r.start().await("rows_pruned_total", 1201)
	r.settled()
	if got := r.column(`SELECT what FROM questd_audit UNION ALL SELECT state FROM questd_quest_states`); !slices.Equal(got, []string{"25", "active", "active"}) {
		t.Errorf("kept %q", got)
	}
}

// testFormat1 opens tables and lines as the first release left them.
func fixture(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return bytes.TrimSpace(bytes.ReplaceAll(data, []byte("\r"), nil))
}

// makeFormat1 makes the tables and rows that the release of format 1 left.
func (r *rig) makeFormat1() {
	tables := "format-1.sqlite.sql"
	if r.opts.DSNs != nil {
		tables = "format-1.mysql.sql"
	}
	for statement := range strings.SplitSeq(string(fixture(r.t, tables))+"\n"+string(fixture(r.t, "format-1.rows.sql")), ";\n") {
		r.exec(statement)
	}
}

func testFormat1(t *testing.T, r *rig) {
	read := func(name string) []byte { return fixture(t, name) }
	later := `PRAGMA user_version = 99`
	if r.opts.DSNs != nil {
		later = `UPDATE questd_schema SET version = 99`
	}
	r.makeFormat1()
	n := r.open()
	must(t, n.Arrive(t.Context(), bytes.Split(read("format-1.jsonl"), []byte("\n"))...))
	for player, want := range map[string][]byte{"玩家": read("format-1.export.json"), "gone": nil} {
		got, err := n.Export(t.Context(), player)
		must(t, err)
		var compact bytes.Buffer
		if _ = json.Compact(&compact, want); compact.String() != string(got) {
			t.Errorf("%s has %s", player, got)
		}
	}
	r.exec(later)
	if err := r.refusal(); !strings.Contains(err.Error(), "upgrade questd") {
		t.Fatal(err)
	}
}

func testDocumentedSQL(t *testing.T, r *rig) {
	r.addShard()
	record := r.record("ann")
	record.Rows[0].Quest, record.States[0].Quest, record.States[0].Tasks = 1001, 1001, []byte(`{"1":"claimable"}`)
	must(t, r.open().Arrive(t.Context(), jsonout.Must(record)))
	page, err := os.ReadFile("../../../docs/operate/history.md")
	must(t, err)
	queries := regexp.MustCompile(`(?m)^SELECT [^;]+`).FindAllString(string(page), -1)
	if len(queries) == 0 {
		t.Fatal("the page has no query")
	}
	for _, query := range queries {
		if got := r.column(`SELECT COUNT(*) FROM (` + query + `) AS found`); got[0] != "1" {
			t.Errorf("%s rows from %s", got[0], query)
		}
	}
}

func testRate(t *testing.T, r *rig) {
	r.opts.Rate = 100
	r.play(75)
	began := time.Now()
	r.start()
	r.drained()
	if took := time.Since(began); took < 490*time.Millisecond { // a slow machine only makes it longer
		t.Fatalf("150 rows took %v, with a burst of 100 and 100 a second", took)
	}
	r.settled()
}
