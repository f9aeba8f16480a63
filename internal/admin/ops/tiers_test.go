package ops_test

import (
	"bytes"
	"database/sql"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// tiers looks into the databases themselves, since an erase must not be judged by the export alone.
type tiers struct {
	redis *redis.Client
	mongo *mongo.Database
	mysql *sql.DB
}

// holding names the places that hold something of a player whose id has no pattern characters.
func (s tiers) holding(t *testing.T, player string) (places string) {
	ctx := t.Context()
	// An erase leaves short notes that there is no such player.
	if slices.ContainsFunc(must(s.redis.Keys(ctx, "*:"+player).Result()), func(key string) bool {
		note, err := s.redis.Get(ctx, key).Result()
		left := s.redis.PTTL(ctx, key).Val()
		return !errors.Is(err, redis.Nil) && (err != nil || strings.Contains(note, "ios") || left == -1 || left > 10*time.Minute)
	}) {
		places += " redis"
	}
	for _, name := range must(s.mongo.ListCollectionNames(ctx, bson.D{})) {
		for docs := must(s.mongo.Collection(name).Find(ctx, bson.D{})); docs.Next(ctx); {
			if bytes.Contains(docs.Current, []byte(player)) {
				places += " mongo"
			}
		}
	}
	for _, table := range []string{"history", "quest_states", "profiles"} {
		var rows int
		if err := s.mysql.QueryRowContext(ctx, "SELECT COUNT(*) FROM questd_"+table+" WHERE player = ?", player).Scan(&rows); err != nil {
			t.Fatal(err)
		} else if rows > 0 {
			places += " " + table
		}
	}
	return places
}

func (d desk) sink(players ...string) {
	d.t.Helper()
	testenv.Eventually(d.t, "the players to sink", func() bool {
		d.Do(http.MethodPost, "/v1/admin/cold/sink?idle=0s", "").Want(http.StatusOK)
		return !slices.ContainsFunc(players, func(player string) bool {
			return harness.Get[call.PlayerTier](d.API, admin(player)+"/tier").Tier != "cold"
		})
	})
}

func TestOperatorsReachEveryTier(t *testing.T) {
	t.Parallel()
	redisURL, mongoURL, dsn := testenv.Redis(t).URL, testenv.Mongo(t).URL, testenv.MySQL(t).URL
	archive := must(mongo.Connect(options.Client().ApplyURI(mongoURL)))
	raw := tiers{redis.NewClient(must(redis.ParseURL(redisURL))), archive.Database("questd"), must(sql.Open("mysql", dsn))}
	defer func() { _, _, _ = raw.redis.Close(), archive.Disconnect(t.Context()), raw.mysql.Close() }()
	d := serve(t, game, "--redis", redisURL, "--mongo", mongoURL, "--mysql", dsn, "--partitions", "4")
	d.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode":"on"}`).Want(http.StatusOK)

	d.eachWay(func(d desk, player string) {
		d.veteran(player)
		if d.sink(player); d.byCommand {
			d.win(player, 1) // thawed, so in both
		}
		testenv.Eventually(d.t, "every tier to hold the player", func() bool {
			return raw.holding(d.t, player) == " redis mongo history quest_states profiles"
		})
		d.exportAndErase(player)
		if places := raw.holding(d.t, player); places != "" {
			d.t.Errorf("after the erase, the player is still in%s", places)
		}
	})

	players := d.crowd(20)
	d.veteran("veteran")
	d.sink(append(players, "veteran")...)
	d.wantText(d.run(0, "explain", "p1", "--quest", "1"), "active 1/3")
	d.wantText(d.run(0, "job", "set-progress", "1/1", "2", "--everyone", "--dry-run"), "20 changed", "1 refused")
	d.WantProgress("p0", 1, 1)
	d.sink(players...)
	d.wantText(d.run(0, "job", "set-progress", "1/1", "2", "--everyone"), "20 changed", "1 refused")

	d.sink(append(players, "veteran")...)
	d.Stop()
	file := filepath.Join(t.TempDir(), "game.jsonl.gz")
	d.wantText(run(t, 1, "store", "export", file, "--redis", redisURL), "give --mongo")
	d.wantText(run(t, 0, "store", "export", file, "--redis", redisURL, "--mongo", mongoURL), "players: 21,")
	data := t.TempDir()
	run(t, 0, "store", "import", file, "--data", data)
	d.Server = harness.Serve(t, "--data", data, "--mysql", dsn)
	for _, player := range players {
		if tally := d.Send(event(player, `"id":"b-1",`+win)); tally.Duplicate != 1 {
			t.Errorf("a sunk player's event, sent again: %+v", tally)
		}
		d.WantProgress(player, 1, 2)
	}
	d.wantText(d.run(0, "player", "export", "veteran"), `"ios"`, `"grant_id"`)
}
