package ops_test

import (
	"bytes"
	"database/sql"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// forgotten is the player whom these tests erase, and then search for.
const forgotten = "ada.lovelace.1815"

// spreadEverywhere puts the player into a trace, a list, a kept answer, a job that has ended and one that waits.
func (d desk) spreadEverywhere() {
	d.t.Helper()
	d.Do(http.MethodPut, admin(forgotten)+"/trace", "").Want(http.StatusOK)
	d.crowd(30)
	d.earn(forgotten)
	d.Do(http.MethodPut, harness.Player(forgotten)+"/profile", `{"platform":"pc"}`, "Idempotency-Key", "k").Want(http.StatusOK)
	d.Do(http.MethodPut, "/v1/admin/lists/testers", "p1\n"+forgotten+"\n").Want(http.StatusOK)
	d.Do(http.MethodPost, "/v1/admin/jobs", `{"action":"complete","quest":5,"players":["`+forgotten+`"]}`)
	testenv.Eventually(d.t, "the job to refuse the player", func() bool {
		job := harness.Get[ops.Job](d.API, "/v1/admin/jobs/1")
		return job.State == ops.Done && len(job.Failures) == 1
	})
	var ahead strings.Builder
	for i := range 100 {
		fmt.Fprintf(&ahead, `"%d",`, i)
	}
	d.Do(http.MethodPost, "/v1/admin/jobs", `{"action":"retry_delivery","per_second":1,"players":[`+ahead.String()+`"`+forgotten+`"]}`)
	d.wantText(d.export().Want(http.StatusOK).Body, `"lists":["testers"]`, `"job":1`, `"job":2`, `"grant_id"`, `"trace"`)
}

func (d desk) export() harness.Reply { return d.Do(http.MethodPost, admin(forgotten)+"/export", "") }

// eraseForGood also asks after the player, which must leave no new trace.
func (d desk) eraseForGood() {
	d.t.Helper()
	erased := d.Do(http.MethodDelete, admin(forgotten), "", "Questd-Reason", "asked by "+forgotten).Want(http.StatusOK)
	d.wantText(erased.Body, `"changed":true`)
	d.export()
}

func (d desk) wantOnlyTheEraseAudited() {
	d.t.Helper()
	testenv.Eventually(d.t, "the erase to be found by the id", func() bool {
		audit := harness.Get[history.AuditPage](d.API, "/v1/admin/audit?player="+forgotten).Entries
		return len(audit) == 1 && audit[0].What == "erase-player"
	})
}

func spellsID(data []byte) bool {
	return bytes.Contains(data, []byte(forgotten)) || bytes.Contains(data, []byte(hex.EncodeToString([]byte(forgotten))))
}

// inFiles names the files that spell the id, and fails the test on one that others can read.
func inFiles(t *testing.T, dirs ...string) (found []string) {
	t.Helper()
	for _, dir := range dirs {
		must(0, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if info, err := entry.Info(); err == nil && info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("%s has mode %v", path, info.Mode())
			}
			if data, _ := os.ReadFile(path); spellsID(data) {
				found = append(found, path)
			}
			return nil
		}))
	}
	return found
}

func inRedis(t *testing.T, url string) (found []string) {
	ctx, db := t.Context(), redis.NewClient(must(redis.ParseURL(url)))
	defer db.Close()
	readers := map[string][]any{
		"string": {"get"}, "hash": {"hgetall"}, "set": {"smembers"}, "zset": {"zrange", 0, -1},
		"list": {"lrange", 0, -1}, "stream": {"xrange", "-", "+"}, "none": {"get"},
	}
	for _, key := range must(db.Keys(ctx, "*").Result()) {
		reader := readers[db.Type(ctx, key).Val()]
		value := db.Do(ctx, append([]any{reader[0], key}, reader[1:]...)...).Val()
		if spellsID(fmt.Append(nil, key, value)) {
			found = append(found, key)
		}
	}
	return found
}

func inMySQL(t *testing.T, dsn string) (found []string) {
	db := must(sql.Open("mysql", dsn))
	defer db.Close()
	for _, table := range cells(t, db, "SHOW TABLES") {
		if spellsID([]byte(strings.Join(cells(t, db, "SELECT * FROM "+table), " "))) {
			found = append(found, table)
		}
	}
	return found
}

func cells(t *testing.T, db *sql.DB, query string) (all []string) {
	rows := must(db.QueryContext(t.Context(), query))
	defer rows.Close()
	for rows.Next() {
		row := make([]any, len(must(rows.Columns())))
		for i := range row {
			row[i] = new(sql.NullString)
		}
		must(0, rows.Scan(row...))
		for _, cell := range row {
			all = append(all, cell.(*sql.NullString).String)
		}
	}
	return must(all, rows.Err())
}

func inMongo(t *testing.T, url string) (found []string) {
	ctx, client := t.Context(), must(mongo.Connect(options.Client().ApplyURI(url)))
	defer func() { _ = client.Disconnect(ctx) }()
	db := client.Database("questd")
	for _, name := range must(db.ListCollectionNames(ctx, bson.D{})) {
		for docs := must(db.Collection(name).Find(ctx, bson.D{})); docs.Next(ctx); {
			if spellsID(docs.Current) {
				found = append(found, name)
			}
		}
	}
	return found
}

func wantNowhere(t *testing.T, places ...[]string) {
	t.Helper()
	for _, found := range places {
		if len(found) > 0 {
			t.Errorf("the id is still in %v", found)
		}
	}
}

func TestAnEraseLeavesNoByteInTheEmbeddedFiles(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	d := serve(t, game, "--data", data)
	d.spreadEverywhere()
	d.eraseForGood()
	wantNowhere(t, inFiles(t, data))
	d.wantOnlyTheEraseAudited()
	d.export().Problem(http.StatusNotFound, fault.NotFound)
	d.wantText(d.run(0, "player", "erase", forgotten), "Nothing was stored")
	d.wantText(d.Do(http.MethodGet, admin("p1"), "").Want(http.StatusOK).Body, `"lists":["testers"]`)
}

func TestAnEraseReachesTheFilesOfNodesThatAreLiveOrAway(t *testing.T) {
	t.Parallel()
	url, away, live, asked := testenv.Redis(t).URL, t.TempDir(), t.TempDir(), t.TempDir()
	// Each node in turn is alone, so that its file gets some of the rows.
	d := serve(t, game, "--redis", url, "--data", away)
	d.spreadEverywhere()
	d.Stop()
	d = serve(t, game, "--redis", url, "--data", live)
	d.Do(http.MethodPost, admin(forgotten)+"/actions", `{"action":"complete","quest":4}`).Want(http.StatusOK)
	testenv.Eventually(t, "the second node to write history", func() bool { return len(inFiles(t, live)) > 0 })

	third := serve(t, game, "--redis", url, "--data", asked)
	third.wantText(third.export().Problem(http.StatusServiceUnavailable, fault.Unavailable).Detail, filepath.Base(away), "not running")
	third.wantText(third.run(0, "player", "export", forgotten, "--partial"), `"left_out"`, `"item": "sword"`)
	third.eraseForGood()
	wantNowhere(t, inFiles(t, live, asked), inRedis(t, url))

	if len(inFiles(t, away)) == 0 {
		t.Fatal("the stopped node has nothing to erase")
	}
	serve(t, game, "--redis", url, "--data", away)
	wantNowhere(t, inFiles(t, away))
	testenv.Eventually(t, "every folder to be searched", func() bool { return third.export().Status == http.StatusNotFound })
}

func TestAnEraseLeavesNothingInAnyServerOrSpool(t *testing.T) {
	t.Parallel()
	url, mongoURL, mysql, kafka := testenv.Redis(t).URL, testenv.Mongo(t).URL, testenv.MySQL(t), testenv.Kafka(t)
	data, away, topic := t.TempDir(), t.TempDir(), kafka.Topic(1)
	flags := func(dir string, more ...string) []string {
		return append([]string{"--redis", url, "--mongo", mongoURL, "--mysql", mysql.URL, "--data", dir}, more...)
	}
	d := serve(t, game, "--redis", url, "--data", data) // its file is left from before MySQL
	d.Do(http.MethodPost, admin(forgotten)+"/actions", `{"action":"complete","quest":4}`).Want(http.StatusOK)
	d.export().Want(http.StatusOK)
	d.Stop()

	d = serve(t, game, flags(away)...)
	mysql.Kill()
	d.Do(http.MethodPut, admin(forgotten)+"/trace", "").Want(http.StatusOK)
	testenv.Eventually(t, "the spool to hold the player", func() bool { return len(inFiles(t, away)) > 0 })
	d.Stop()
	mysql.Start()

	d = serve(t, game, flags(data, "--kafka", kafka.Addrs[0], "--history-topic", topic)...)
	d.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode":"on"}`).Want(http.StatusOK)
	d.veteran(forgotten)
	d.sink(forgotten)
	d.wantText(d.export().Problem(http.StatusServiceUnavailable, fault.Unavailable).Detail, filepath.Base(away))
	d.wantText(d.run(0, "player", "export", forgotten, "--partial"), `"item": "sword"`, `"item": "gold"`)
	d.eraseForGood()
	d.wantOnlyTheEraseAudited()
	wantNowhere(t, inFiles(t, data), inRedis(t, url), inMySQL(t, mysql.URL), inMongo(t, mongoURL))
	for _, record := range kafka.Read(topic, 2) {
		if spellsID(record.Key) || spellsID(record.Value) {
			t.Errorf("the topic spells the id: %s %s", record.Key, record.Value)
		}
	}

	mysql.Kill() // so that only the log of erases can empty the spool
	serve(t, game, flags(away)...)
	wantNowhere(t, inFiles(t, away))
}
