package profiles_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/testenv"
)

func (s server) unavailable(method, target, body string) string {
	s.T.Helper()
	return s.Do(method, target, body).Problem(http.StatusServiceUnavailable, fault.Unavailable).Detail
}

func (s server) recovers(target string) {
	s.T.Helper()
	testenv.Eventually(s.T, target+" is served", func() bool { return s.Do(http.MethodGet, target, "").Status == http.StatusOK })
}

func failedCacheWrite(t *testing.T, g *game) {
	a, b := g.start(), g.start()
	a.put("p", android)
	b.want("p", android)
	permit := func(keys ...any) {
		must(t, g.cache.Do(t.Context(), append([]any{"acl", "setuser", "default", "resetkeys"}, keys...)...).Err())
	}
	permit("%R~*", "~*}:[^f]*")
	defer permit("allkeys")
	a.wantRise("profile_cache_failures_total", 2, func() { a.put("p", ios) }) // after its read, and after its write
	cached := func() string { return g.cache.Get(t.Context(), g.key("p")).Val() }
	if !strings.Contains(cached(), android) {
		t.Fatalf("the cache was written after all: %s", cached())
	}
	b.want("p", ios)
	b.Send(eventOf("p", "battle"))
	a.WantProgress("p", 2, 1)

	permit("allkeys")
	if b.want("p", ios); !strings.Contains(cached(), ios) {
		t.Errorf("the cache was not repaired: %s", cached())
	}
}

// MySQL answers the read before the commit, and refuses the write after it.
func failedWrite(t *testing.T, g *game) {
	a := g.start()
	a.put("p", android)
	g.sql(`ALTER TABLE questd_profiles ADD CONSTRAINT refuse CHECK (profile NOT LIKE '%ios%')`)
	a.unavailable(http.MethodPut, path("p"), ios)
	a.stop()

	b := g.start()
	b.want("p", ios)
	g.wantRow("p", android)
	g.sql(`ALTER TABLE questd_profiles DROP CONSTRAINT refuse`)
	testenv.Eventually(t, "the profile is repaired", func() bool { return g.field("p") != ios })
	g.wantRow("p", ios)
	b.want("p", ios)
}

func lostRow(t *testing.T, g *game) {
	a := g.start()
	for player, loss := range map[string]string{
		"deleted": `DELETE FROM questd_profiles`,
		"older":   `UPDATE questd_profiles SET version = version - 1`,
		"damaged": `UPDATE questd_profiles SET profile = '{"platform'`,
	} {
		a.put(player, ios)
		g.sql(loss+` WHERE player = ?`, player)
		g.evict(player)
		if why := a.unavailable(http.MethodPost, "/v1/events", eventOf(player, "battle")); !strings.Contains(why, "PUT") {
			t.Errorf("%s: the refusal is %q", player, why)
		}
		a.unavailable(http.MethodPatch, path(player), `{"vip":1}`)
		a.Send(eventOf(player, "kill"))
		a.put(player, android)
		g.wantRow(player, android)
		a.want(player, android)
	}
}

func lostStore(t *testing.T, g *game) {
	a := g.start()
	a.put("p", android)
	g.sql(`UPDATE questd_profiles SET version = version + 3600000`) // as if written by a node whose clock ran ahead
	g.evict("p")
	must(t, g.cache.Del(t.Context(), g.config.RedisPrefix+":{0}:p:p").Err())
	a.want("p", android)
	a.put("p", ios)
	g.wantRow("p", ios)
	g.evict("p")
	a.want("p", ios)
}

func mysqlDown(t *testing.T, g *game) {
	a := g.start()
	for _, player := range []string{"cached", "missed", "held"} {
		a.put(player, ios)
	}
	g.evict("missed", "held")

	// There is one lane, so a miss that held it would hold these too.
	g.mysql.Pause()
	a.Do(http.MethodPost, "/v1/events?ack=received", eventOf("held", "battle")).Want(http.StatusAccepted)
	testenv.Eventually(t, "the read is under way", func() bool { return a.metric("profile_reads_waiting") == 1 })
	a.Send(eventOf("cached", "battle"))
	a.Send(eventOf("missed", "kill"))
	a.unavailable(http.MethodPost, "/v1/events", eventOf("missed", "battle"))

	g.mysql.Kill()
	a.unavailable(http.MethodGet, path("missed"), "")
	a.unavailable(http.MethodGet, path("never seen"), "")
	a.unavailable(http.MethodPut, path("cached"), android)
	b := g.start()
	b.want("cached", ios)

	g.mysql.Start()
	b.recovers(path("missed"))
	b.want("cached", ios)
	b.WantProgress("missed", 2, 0)
	testenv.Eventually(t, "the held event counts", func() bool { return b.Quest("held", 2).Tasks[0].Progress == 1 })
}

func redisDown(_ *testing.T, g *game) {
	a := g.start()
	a.put("p", ios)
	g.redis.Kill()
	a.unavailable(http.MethodGet, path("p"), "")
	a.unavailable(http.MethodPut, path("p"), android)
	g.redis.Start()
	a.recovers(path("p"))
	a.want("p", ios)
	g.wantRow("p", ios)
}
