package coldsink_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func wantRun(t *testing.T, status int, printed string, args ...string) {
	t.Helper()
	if got := harness.Run(t, args...); got.Status != status || !strings.Contains(got.Stdout+got.Stderr, printed) {
		t.Fatalf("%v: got %+v, want status %d and %q", args, got, status, printed)
	}
}

func routesAndCommands(t *testing.T, s servers) {
	w := s.world(t)
	b := w.binary("--cold-idle", "30d", "--cold-hours", "02:00-06:00")
	cold := func(status int, printed string, args ...string) {
		t.Helper()
		wantRun(t, status, printed, append(append([]string{"cold"}, args...), "--http", b.HTTP)...)
	}
	for _, player := range []string{"1", "2", "a"} {
		b.wolf(player, "1")
	}
	dump := func() string {
		return string(harness.Get[struct{ Fields json.RawMessage }](b.API, "/v1/admin/players/1").Fields)
	}
	hot := dump()
	for _, query := range []string{"idle=7", "idle=-1d", "for=soon", "cursor=x", "idel=7d"} {
		b.Do(http.MethodPost, "/v1/admin/cold/sink?"+query, "").Problem(http.StatusBadRequest, fault.InvalidRequest)
	}
	equal(t, "sunk", harness.Decode[call.SinkReport](b.Do(http.MethodPost, "/v1/admin/cold/sink?idle=7d", "").Want(http.StatusOK)).Sunk, 0)
	cold(0, "Sank 3 players", "sink", "--idle", "0")
	cold(0, "0 hot, 3 sunk", "status")
	equal(t, "the dump of a sunk player", dump(), hot)
	equal(t, "players", len(harness.Get[httpapi.PlayerPage](b.API, "/v1/admin/players").Players), 3)
	equal(t, "tiers", b.tier("1")+" "+b.tier("3"), "cold none")

	b.Do(http.MethodDelete, "/v1/admin/players/a", "").Want(http.StatusOK)
	left, err := w.documents().CountDocuments(t.Context(), bson.M{"player": "a"})
	must(t, err)
	equal(t, "documents of an erased player", left, 0)
	b.Do(http.MethodGet, "/v1/admin/players/a", "").Problem(http.StatusNotFound, fault.NotFound)

	w.loseBitmaps()
	cold(1, `"1": the player is only in MongoDB`, "verify")
	cold(1, "run questd cold rebuild", "status")
	cold(0, "from 2 documents", "rebuild", "--adopt") // which changes nothing where the database is the store's
	b.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "off"}`).Want(http.StatusOK)
	cold(0, "Thawed 2 players", "thaw")
	equal(t, "the tier", b.tier("2"), "hot")
	metrics := b.Do(http.MethodGet, "/metrics", "").Body
	for _, line := range []string{
		"questd_cold_sunk_total 3", "questd_cold_thawed_total 2", "questd_cold_verify_failures_total 2", `questd_pool_size{pool="mongo"} 100`,
	} {
		if !strings.Contains(metrics, line+"\n") {
			t.Errorf("the metrics lack %q", line)
		}
	}

	wantRun(t, 1, "--mongo needs --redis", "serve", "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0", "--mongo", s.mongo.URL)
}

// Each command meets a MongoDB so slow that the server hands back a cursor. The command draws a bar and goes on from there.
func progressBars(t *testing.T, s servers) {
	cases := map[string]func(*testing.T){}
	for command, summary := range map[string]string{
		"sink --idle 0": "Sank 8 players", "thaw": "Thawed 8 players", "verify": "Checked 8 documents", "rebuild": "from 8 documents",
	} {
		cases[command] = func(t *testing.T) {
			b, args := s.world(t).binary(), strings.Fields("cold "+command)
			for player := range 8 {
				b.wolf(strconv.Itoa(player), "1")
			}
			if args[1] != "sink" {
				for player := range 8 {
					b.sink(strconv.Itoa(player))
				}
				b.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "off"}`).Want(http.StatusOK)
			}
			var once sync.Once
			b.toMongo.hold.Store(new(func(request []byte) {
				if bytes.Contains(request, []byte("partition")) { // a page is listed or written
					once.Do(func() { time.Sleep(2100 * time.Millisecond) })
				}
			}))
			cmd := exec.CommandContext(t.Context(), testenv.Binary(t), append(args, "--http", b.HTTP)...)
			terminal, err := pty.Start(cmd)
			must(t, err)
			defer terminal.Close()
			shown, _ := io.ReadAll(terminal) // a terminal ends with an error
			bar := regexp.MustCompile(args[1] + `: partitions.*\([0-3]/4\)`)
			if err := cmd.Wait(); err != nil || !bar.Match(shown) || !bytes.Contains(shown, []byte(summary)) {
				t.Fatalf("%v, and the terminal shows %q", err, shown)
			}
		}
	}
	together(t, cases)
}

// testdata/format-1.json holds a database as the first release wrote it, one document a line.
func formatOne(t *testing.T, s servers) {
	w := s.world(t)
	text, err := os.ReadFile("testdata/format-1.json")
	must(t, err)
	docs := w.documents()
	for line := range strings.Lines(string(text)) {
		var doc bson.D
		must(t, bson.UnmarshalExtJSON([]byte(line), true, &doc))
		_, err := docs.InsertOne(t.Context(), doc)
		must(t, err)
	}
	n := w.node()
	report, err := n.Rebuild(t.Context(), true, "", forever)
	must(t, err)
	equal(t, "sunk", report.Sunk, 2)
	n.wantWolves(2, "7")
	n.wantWolves(3, "玩家")
	n.wantWolves(0, "erased")
}
