package profiles_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// Quests 3 and 5 read no profile, but set going quests that do. Quest 1 has nothing to do with one.
const quests = `
attributes: {kill: {}, battle: {}, craft: {}, xp: {}, talk: {}}
quests:
  - id: 1
    tasks: [{id: 1, complete: {when: {count: kill, at_least: 1000}}}]
  - id: 2
    audience: {profile: {platform: ios}}
    tasks: [{id: 1, complete: {when: {count: battle, at_least: 1000}}}]
  - id: 3
    tasks:
      - id: 1
        complete: {when: {count: craft, at_least: 1}}
        claim: {when: auto, do: [{random: [{weight: 1, do: [{emit: xp, delta: 5}]}]}]}
        loop: {when: auto}
  - id: 4
    audience: {profile: {platform: ios}}
    tasks: [{id: 1, complete: {when: {gain: xp, at_least: 1000}}}]
  - id: 5
    tasks: [{id: 1, complete: {when: {count: talk, at_least: 2}}, claim: {when: auto}}]
  - id: 6
    requires: [5]
    audience: {profile: {platform: ios}}
    tasks: [{id: 1, complete: {when: auto}, claim: {when: auto, do: [{grant: gem, amount: 1}]}}]
`

// servers are shared by all tests. Each game has its own database and prefix.
type servers struct {
	mysql, redis *testenv.Server
	games        int
}

type game struct {
	*servers
	t      *testing.T
	config node.Config
	db     *mysqldb.DB
	cache  *redis.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dsn string) *mysqldb.DB {
	t.Helper()
	db, err := mysqldb.Open(mysqldb.Options{DSN: dsn})
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func (s *servers) database(t *testing.T) (name, dsn string) {
	t.Helper()
	s.games++
	_, err := open(t, s.mysql.URL).ExecContext(t.Context(), fmt.Sprint("CREATE DATABASE questd", s.games))
	must(t, err)
	return fmt.Sprint("questd", s.games), fmt.Sprint(s.mysql.URL, s.games)
}

func (s *servers) game(t *testing.T) *game {
	t.Helper()
	name, dsn := s.database(t)
	g := &game{servers: s, t: t, db: open(t, dsn), cache: redis.NewClient(&redis.Options{Addr: s.redis.Addr})}
	t.Cleanup(func() { g.cache.Close() })
	g.config = node.Config{
		Redis: s.redis.URL, RedisPrefix: name, Partitions: 1, CatalogFiles: []catalog.File{{Name: "c.yaml", Data: []byte(quests)}},
	}
	g.config.MySQL = dsn
	return g
}

type server struct {
	harness.API
	*node.Node
}

func (g *game) start(changes ...func(*node.Config)) server {
	g.t.Helper()
	config := g.config
	config.Data = g.t.TempDir()
	for _, change := range changes {
		change(&config)
	}
	n, err := node.Start(g.t.Context(), config, slog.New(slog.DiscardHandler))
	must(g.t, err)
	s := server{harness.API{T: g.t, HTTP: n.HTTPAddr()}, n}
	g.t.Cleanup(s.stop)
	return s
}

func (s server) stop() {
	if err := s.Shutdown(context.Background()); err != nil {
		s.T.Error(err)
	}
}

func withoutMySQL(c *node.Config) { c.MySQL = "" }

func (g *game) key(player string) string {
	hot, err := redisstore.Open(g.t.Context(), redisstore.Options{URL: g.config.Redis, Prefix: g.config.RedisPrefix, Log: slog.New(slog.DiscardHandler)})
	must(g.t, err)
	defer hot.Close()
	return g.config.RedisPrefix + ":{0}:f:" + hot.Info().Pseudonym(player)
}

func (g *game) evict(players ...string) {
	g.t.Helper()
	for _, player := range players {
		must(g.t, g.cache.Del(g.t.Context(), g.key(player)).Err())
	}
}

// field is the profile field of the player's record.
func (g *game) field(player string) string {
	return g.cache.HGet(g.t.Context(), g.config.RedisPrefix+":{0}:p:"+player, "f").Val()
}

func (g *game) sql(statement string, args ...any) {
	g.t.Helper()
	_, err := g.db.ExecContext(g.t.Context(), statement, args...)
	must(g.t, err)
}

// row is the player's profile in MySQL, or "".
func (g *game) row(player string) (profile string) {
	g.t.Helper()
	const query = `SELECT COALESCE(MAX(profile), '') FROM questd_profiles WHERE player = ?`
	must(g.t, g.db.QueryRowContext(g.t.Context(), query, []byte(player)).Scan(&profile))
	return profile
}

func (g *game) wantRow(player, want string) {
	g.t.Helper()
	if got := g.row(player); got != want {
		g.t.Errorf("MySQL has %q for %q, want %q", got, player, want)
	}
}

func path(player string) string { return harness.Player(player) + "/profile" }

func (s server) put(player, profile string) {
	s.T.Helper()
	s.Do(http.MethodPut, path(player), profile).Want(http.StatusOK)
}

func (s server) want(player, want string) {
	s.T.Helper()
	if got := strings.TrimSpace(s.Do(http.MethodGet, path(player), "").Want(http.StatusOK).Body); got != want {
		s.T.Errorf("the profile of %q is %s, want %s", player, got, want)
	}
}

func eventOf(player, attr string) string { return fmt.Sprintf(`{"player":%q,"attr":%q}`, player, attr) }

const (
	primaryCalls = `downstream_seconds_count{downstream="profiles_mysql"}`
	cacheHits    = `profile_cache_lookups_total{result="hit"}`
	cacheMisses  = `profile_cache_lookups_total{result="miss"}`
)

func (s server) metric(name string) int {
	s.T.Helper()
	_, rest, _ := strings.Cut(s.Do(http.MethodGet, "/metrics", "").Body, "\nquestd_"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.Atoi(text)
	if err != nil {
		s.T.Fatalf("metric %s: %v", name, err)
	}
	return n
}

func (s server) wantRise(name string, want int, during func()) {
	s.T.Helper()
	before := s.metric(name)
	during()
	if got := s.metric(name) - before; got != want {
		s.T.Errorf("%s rose by %d, want %d", name, got, want)
	}
}
