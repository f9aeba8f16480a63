package profiles_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	ios     = `{"platform":"ios"}`
	android = `{"platform":"android"}`
)

func TestProfiles(t *testing.T) {
	s := &servers{mysql: testenv.MySQL(t), redis: testenv.Redis(t)}
	for _, test := range []struct {
		name string
		run  func(*testing.T, *game)
	}{
		{"a write reaches MySQL and the cache", writeThrough},
		{"misses make one query", oneQuery},
		{"an event that needs no profile looks for none", noLookup},
		{"quests run as they do without MySQL", sameQuests},
		{"rival patches all count", rivalPatches},
		{"profiles in the store move", moveFromStore},
		{"the embedded store", embedded},
		{"a lagging replica", laggingReplica},
		{"the rate limit", rateLimit},
		{"export and erase", erase},
		{"format 1", format1},
		{"a failed cache write", failedCacheWrite},
		{"a failed write of MySQL", failedWrite},
		{"MySQL loses a row", lostRow},
		{"the store loses a player", lostStore},
		{"MySQL is down", mysqlDown},
		{"Redis is down", redisDown},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, s.game(t)) })
	}
}

func writeThrough(t *testing.T, g *game) {
	a, b := g.start(), g.start()
	players := []string{"007", "7", "a/b", "{a}", "a%2Fb", "a", "A", "a ", "玩家", `'); --\`}
	profile := func(i int) string { return fmt.Sprintf(`{"big":9007199254740993,"n":%d,"text":"龙'\\😀"}`, i) }
	seconds := map[time.Duration]bool{}
	for i, player := range players {
		a.put(player, profile(i))
		g.wantRow(player, profile(i))
		ttl := g.cache.TTL(t.Context(), g.key(player)).Val()
		if seconds[ttl/time.Second] = true; ttl < 53*time.Minute || ttl > 66*time.Minute {
			t.Errorf("the cache keeps %q for %v", player, ttl)
		}
		if field := g.field(player); !strings.HasPrefix(field, `"mysql:`) {
			t.Errorf("the record of %q still holds %s", player, field)
		}
	}
	if len(seconds) < len(players)/2 {
		t.Errorf("the times to live have too little jitter: %v", seconds)
	}
	for _, queries := range []int{0, len(players)} {
		b.wantRise(primaryCalls, queries, func() {
			for i, player := range players {
				b.want(player, profile(i))
			}
		})
		g.evict(players...)
	}
	b.Do(http.MethodPatch, path("a"), `{"text":null,"big":null,"vip":true}`).Want(http.StatusOK)
	g.wantRow("a", `{"n":5,"vip":true}`)
	a.want("a", `{"n":5,"vip":true}`)
}

func oneQuery(t *testing.T, g *game) {
	a := g.start()
	a.put("has", ios)
	g.evict("has")
	for player, want := range map[string]string{"has": ios, "lacks": "{}"} {
		a.wantRise(primaryCalls, 1, func() {
			var callers sync.WaitGroup
			for range 20 {
				callers.Go(func() {
					if reply, err := a.Try(http.MethodGet, path(player), ""); err != nil || strings.TrimSpace(reply.Body) != want {
						t.Errorf("%s: %s, %v", player, reply.Body, err)
					}
				})
			}
			callers.Wait()
			a.Send(eventOf(player, "battle"))
		})
	}
}

func noLookup(_ *testing.T, g *game) {
	a := g.start()
	a.put("p", ios)
	a.wantRise(cacheHits, 0, func() {
		a.wantRise(cacheMisses, 0, func() {
			for _, player := range []string{"p", "new", "p", "new"} {
				a.Send(eventOf(player, "kill"))
			}
			a.WantProgress("p", 1, 2)
		})
	})
	a.wantRise(cacheHits, 1, func() { a.Send(eventOf("p", "battle")) })
	a.WantProgress("p", 2, 1)
}

func sameQuests(t *testing.T, g *game) {
	nodes := []server{g.start(), g.start()}
	plain := g.start(withoutMySQL, func(c *node.Config) { c.RedisPrefix += "plain" })
	draw := rand.New(rand.NewPCG(1, 2))
	const players = 8
	for range 250 {
		player := fmt.Sprint("p", draw.IntN(players))
		method, target, body := http.MethodPost, "/v1/events", eventOf(player, []string{"kill", "battle", "craft", "talk"}[draw.IntN(4)])
		switch draw.IntN(6) {
		case 0:
			method, target, body = http.MethodPatch, path(player), []string{ios, ios, android, `{"platform":null}`}[draw.IntN(4)]
		case 1:
			g.evict(player)
		}
		plain.Do(method, target, body).Want(http.StatusOK)
		nodes[draw.IntN(2)].Do(method, target, body).Want(http.StatusOK)
	}
	gems := 0
	for i := range players {
		player := fmt.Sprint("p", i)
		got, want := len(nodes[0].Grants(player)), len(plain.Grants(player))
		if gems += want; got != want {
			t.Errorf("%s has %d grants, want %d", player, got, want)
		}
		lobby := func(s server) string {
			s.put(player, ios)
			return s.Do(http.MethodGet, harness.Player(player)+"/quests", "").Want(http.StatusOK).Unstamped()
		}
		if got, want := lobby(nodes[1]), lobby(plain); got != want {
			t.Errorf("%s has\n%s\nwant\n%s", player, got, want)
		}
	}
	if gems == 0 {
		t.Error("nobody reached the last quest")
	}
}

func rivalPatches(t *testing.T, g *game) {
	nodes := []server{g.start(), g.start()}
	const fields = 24
	var callers sync.WaitGroup
	for i := range fields {
		callers.Go(func() {
			for _, do := range [][3]string{{http.MethodPatch, path("p"), fmt.Sprintf(`{"f%d":1}`, i)}, {http.MethodPost, "/v1/events", eventOf("p", "kill")}} {
				if reply, err := nodes[i%2].Try(do[0], do[1], do[2]); err != nil || reply.Status != http.StatusOK {
					t.Errorf("%s: %s, %v", do[2], reply.Body, err)
				}
			}
		})
	}
	callers.Wait()
	if row := g.row("p"); strings.Count(row, ":1") != fields {
		t.Errorf("MySQL has %s", row)
	}
	nodes[0].want("p", g.row("p"))
	nodes[1].WantProgress("p", 1, fields)
}

func moveFromStore(t *testing.T, g *game) {
	before := g.start(withoutMySQL)
	long := `{"bio":"` + strings.Repeat("compressed ", 80) + `"}`
	before.put("touched", ios)
	before.put("idle", long)
	before.Send(eventOf("none", "kill"))
	before.Do(http.MethodPost, "/v1/admin/profiles/warm", `{"players":["idle"]}`).Problem(http.StatusConflict, fault.WrongState)

	after := g.start()
	after.Send(eventOf("touched", "battle"))
	after.WantProgress("touched", 2, 1)
	testenv.Eventually(t, "the touched profile moves", func() bool { return g.field("touched") != ios })
	g.wantRow("touched", ios)

	g.evict("touched")
	warm := harness.Run(t, "profiles", "warm", "--http", after.HTTP)
	if want := "Cached 2 profiles, of which 1 moved to MySQL, and 1 player without one.\n"; warm.Status != 0 || warm.Stdout != want {
		t.Errorf("warm gave %+v", warm)
	}
	g.wantRow("idle", long)
	after.wantRise(primaryCalls, 0, func() {
		after.want("touched", ios)
		after.want("idle", long)
		after.want("none", "{}")
	})

	// The node that was left without --mysql must not take a moved profile for an empty one.
	refusal := before.Do(http.MethodPost, "/v1/events", eventOf("touched", "battle")).Problem(http.StatusServiceUnavailable, fault.Unavailable)
	if !strings.Contains(refusal.Detail, "--mysql") {
		t.Errorf("the refusal is %q", refusal.Detail)
	}
	before.Send(eventOf("touched", "kill"))
}

func embedded(t *testing.T, g *game) {
	dir := t.TempDir()
	file := func(c *node.Config) { c.Redis, c.RedisPrefix, c.Data = "", "", dir }
	a := g.start(file, withoutMySQL)
	a.put("p", ios)
	a.stop()
	a = g.start(file)
	a.Do(http.MethodPatch, path("p"), `{"vip":1}`).Want(http.StatusOK)
	g.wantRow("p", `{"platform":"ios","vip":1}`)
	a.stop()
	a = g.start(file)
	a.wantRise(primaryCalls, 1, func() {
		a.Send(eventOf("p", "battle"))
		a.WantProgress("p", 2, 1)
	})
}

// The replica is a copy of the table that the test brings up to date when it likes.
func laggingReplica(t *testing.T, g *game) {
	name, dsn := g.database(t)
	a := g.start(func(c *node.Config) { c.ProfileReplica = dsn })
	a.put("p", android)
	g.sql("CREATE TABLE " + name + ".questd_profiles AS SELECT * FROM questd_profiles")
	g.evict("p")
	a.wantRise(primaryCalls, 0, func() { a.want("p", android) })

	a.put("p", ios)
	a.put("new", ios)
	g.evict("p", "new")
	a.wantRise("profile_replica_lagging_total", 2, func() {
		for range 2 {
			a.want("p", ios)
			a.want("new", ios)
		}
	})

	g.sql("DROP TABLE " + name + ".questd_profiles")
	g.evict("p")
	a.want("p", ios)
}

func rateLimit(t *testing.T, g *game) {
	a := g.start(func(c *node.Config) { c.ProfileReadRate = 2 })
	var events []string
	for i := range 200 {
		events = append(events, eventOf(fmt.Sprint("p", i), "battle"))
	}
	start := time.Now()
	a.Do(http.MethodPost, "/v1/events", strings.Join(events, "\n")).Problem(http.StatusTooManyRequests, fault.Busy)
	if calls, allowed := a.metric(primaryCalls), 1+2*time.Since(start).Seconds(); float64(calls) > allowed {
		t.Errorf("%d queries, and the rate allows %.1f", calls, allowed)
	}
}

func erase(t *testing.T, g *game) {
	a, b := g.start(), g.start()
	a.put("p", `{"name":"Secret Name"}`)
	if dump := b.Do(http.MethodGet, "/v1/admin/players/p", "").Want(http.StatusOK).Body; !strings.Contains(dump, "Secret Name") {
		t.Errorf("the export lacks the profile: %s", dump)
	}
	b.Do(http.MethodDelete, "/v1/admin/players/p", "").Want(http.StatusOK)
	g.wantRow("p", "")
	a.want("p", "{}")
	a.Do(http.MethodPatch, path("p"), ios).Want(http.StatusOK)
	b.want("p", ios)
}

func format1(t *testing.T, g *game) {
	statements, err := os.ReadFile("testdata/format1.sql")
	must(t, err)
	for statement := range strings.Lines(string(statements)) {
		g.sql(statement)
	}
	a := g.start(func(c *node.Config) { c.RedisPrefix = "fixture" })
	text, err := os.ReadFile("testdata/format1.json")
	must(t, err)
	var commands [][]any
	must(t, json.Unmarshal(text, &commands))
	g.config.RedisPrefix = "fixture"
	for _, command := range commands {
		// The cache's entries keep their form, but are now named by a digest.
		if player, cached := strings.CutPrefix(command[1].(string), "fixture:{0}:f:"); cached {
			command[1] = g.key(player)
		}
		must(t, g.cache.Do(t.Context(), command...).Err())
	}
	a.wantRise(primaryCalls, 0, func() {
		a.want("cached", ios)
		a.want("none", "{}")
	})
	a.want("row", `{"guild":"龙","level":9007199254740993}`)
	a.want("loaded", `{"platform":"pc"}`)
	a.want("stale", `{"platform":"new"}`)
	a.want("dirty", android)
}
