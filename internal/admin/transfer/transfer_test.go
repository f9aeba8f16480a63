package transfer_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	_ "embed"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/questd/questd/internal/admin/transfer"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/storetest"
)

// format1 is an unpacked export, whose one event id was made to last until 2099. Every release must import it.
//
//go:embed testdata/format1.jsonl
var format1 string

func TestFormat1IsImportedAndPlayedOn(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, flags []string) {
		lines := strings.SplitAfter(format1, "\n")
		cut := harness.Run(t, append([]string{"store", "import", harness.File(t, "cut", strings.Join(lines[:3], ""))}, flags...)...)
		if cut.Status != 1 || !strings.Contains(cut.Stderr, "nothing was imported") {
			t.Fatalf("half a file: %+v", cut)
		}
		if got := harness.Run(t, append([]string{"store", "import", harness.File(t, "whole", format1)}, flags...)...); got.Status != 0 {
			t.Fatalf("%+v", got)
		}
		server := harness.Serve(t, flags...)
		if tally := server.Send(`[{"player":"007","attr":"battle","id":"b-1"},{"player":"007","attr":"battle"}]`); tally.Duplicate != 1 {
			t.Errorf("%+v", tally)
		}
		server.Do(http.MethodPost, harness.Player("007")+"/quests/1/tasks/2/claim", "").Want(http.StatusOK)
		grants, tasks := server.Grants("007"), server.Quest("007", 1).Tasks
		if len(grants) != 2 || tasks[2].Progress != 2 || !strings.Contains(string(jsonout.Must(grants)), "e02519c8f661e5288b6d5d146b7375e8") {
			t.Errorf("grants %+v, tasks %+v", grants, tasks)
		}
		server.WantProgress("玩家", 2, 42)
	})
}

func importText(t *testing.T, s store.Store, text string) error {
	_, err := transfer.Import(t.Context(), strings.NewReader(text), s.(store.Movable), func(int) {})
	return err
}

func export(t *testing.T, s store.Store) (packed, text string) {
	t.Helper()
	var file bytes.Buffer
	if _, err := transfer.Export(t.Context(), transfer.Source{Store: s.(store.Movable)}, &file); err != nil {
		t.Fatal(err)
	}
	packed = file.String()
	reader, err := gzip.NewReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return packed, string(plain)
}

// items leaves out the head, which names the store and the time.
func items(text string) []string { return slices.Sorted(slices.Values(strings.Split(text, "\n")[1:])) }

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("want %q, got %v", cause, err)
	}
}

func TestABrokenImportBarsTheStoreAndIsFinishedByASecondRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		// Enough players that some are written, with the sum, before the break.
		lines := strings.SplitAfter(format1, "\n")
		var more []string
		for i := range 300 {
			more = append(more, strings.Replace(lines[2], "玩家", "p"+strconv.Itoa(i), 1))
		}
		lines = slices.Insert(lines, 4, more...)
		whole := strings.Replace(strings.Join(lines, ""), `"end":{"players":2,`, `"end":{"players":302,`, 1)

		wantError(t, importText(t, s, strings.Join(lines[:290], "")), "cut short")
		wantError(t, transfer.CheckWhole(t.Context(), s), "has not finished")
		wantError(t, importText(t, s, strings.Replace(whole, `"time":"2026`, `"time":"2027`, 1)), "another export")
		if err := cmp.Or(importText(t, s, whole), transfer.CheckWhole(t.Context(), s)); err != nil {
			t.Fatal(err)
		}
		_, again := export(t, s)
		whole = strings.Replace(whole, `"pFxPo0KbPT3svmUc"`, `"pFxPo0KbPT0="`, 1) // a digest of 8 bytes
		if !slices.Equal(items(again), items(whole)) || !strings.Contains(again, `"secret":"UnS33xHpb8ls`) {
			t.Errorf("exported again:\n%.4000s", again)
		}
	})
}

func TestWhatWaitsInAnOutboxIsMoved(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		post := func(outbox store.Outbox, line []byte) int64 {
			seq, err := s.(store.Movable).PostOutbox(t.Context(), outbox, 1, append(line, '\n'))
			if err != nil {
				t.Fatal(err)
			}
			return seq
		}
		added := post(store.TeamOutbox, jsonout.Must(effect.Share{Sum: "raid", Amount: 5}))
		post(store.TeamOutbox, jsonout.Must(effect.Share{Sum: "raid", Amount: 20}))
		post(store.MessageOutbox, []byte(`{"id":"m"}`))
		if err := s.AddShares(t.Context(), 1, []store.Share{{Sum: "raid", Seq: added, Amount: 5}}); err != nil {
			t.Fatal(err)
		}
		packed, _ := export(t, s)
		storetest.Each(t, func(t *testing.T, into store.Store) {
			err := cmp.Or(importText(t, into, packed), into.AddShares(t.Context(), 0, []store.Share{{Sum: "raid", Seq: 1, Amount: 100}}))
			sums, failed := into.Sums(t.Context(), []string{"raid"})
			messages, unread := into.ReadOutbox(t.Context(), store.MessageOutbox, []int{1}, 10)
			if err := cmp.Or(err, failed, unread); err != nil || sums[0] != 125 || len(messages) != 1 || string(messages[0].Lines) != `{"id":"m"}`+"\n" {
				t.Errorf("sums %v, messages %v: %v", sums, messages, err)
			}
		})
	})
}

func TestADamagedFileIsRefusedWithItsCause(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, format1); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	flipped := bytes.Clone(packed.Bytes())
	flipped[len(flipped)-6]++
	for text, cause := range map[string]string{
		"":                    "not an export",
		"player,quest\n":      "not an export",
		packed.String()[:900]: "cut short",
		string(flipped):       "damaged",
		format1 + format1:     "damaged",
		strings.Replace(format1, `"format":1,"time"`, `"format":9,"time"`, 1): "upgrade questd",
		strings.Replace(format1, strings.SplitAfter(format1, "\n")[1], "", 1): "does not hold what its last line says",
		strings.Replace(format1, `"pFxPo0KbPT3svmUc"`, `"VOUd"`, 1):           `line 2: player "007" is damaged`,
	} {
		_, _, err := transfer.Inspect(strings.NewReader(text))
		wantError(t, err, cause)
	}
}
