//go:build soak

package node_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/prometheus/common/model"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// TestOutages follows the table in docs/operate/production.md, and sees that the alerts' series move.
func TestOutages(t *testing.T) {
	s := newStack(t)
	others := notTheNodes()
	n, api := s.start(t, s.config(t))
	get := func(path string) harness.Reply { return api.Do(http.MethodGet, path, "") }
	hunt := func(player string) harness.Reply {
		return api.Do(http.MethodPost, "/v1/events", fmt.Sprintf(`{"player": %q, "attr": "wolf"}`, player))
	}
	refused := func(reply harness.Reply) {
		t.Helper()
		reply.Problem(http.StatusServiceUnavailable, fault.Unavailable)
	}
	shows := func(name string, holds func(model.SampleValue) bool) {
		t.Helper()
		testenv.Eventually(t, name+" moves", func() bool { return holds(scrape(t, api)[name][0].Value) })
	}
	zero, some := func(v model.SampleValue) bool { return v == 0 }, func(v model.SampleValue) bool { return v > 0 }
	s.exercise(t, api, "sunk")
	sink(t, api, "sunk")

	s.mongo.Kill()
	refused(get("/v1/players/sunk/quests"))
	hunt("new").Want(http.StatusOK)
	get("/readyz").Want(http.StatusOK)
	shows("questd_cold_thaw_failures_total", some)
	s.mongo.Start()
	await(t, api, http.MethodGet, "/v1/players/sunk/quests/1", "", "done")

	s.mysql.Kill()
	get("/v1/players/sunk/quests").Want(http.StatusOK) // the profile is cached
	refused(get("/v1/players/stranger/quests"))
	refused(api.Do(http.MethodPut, "/v1/players/sunk/profile", `{"platform": "pc"}`))
	refused(get("/v1/players/sunk/history"))
	hunt("no-mysql").Want(http.StatusOK)
	get("/readyz").Want(http.StatusOK)
	shows("questd_history_shards_down", some)
	s.mysql.Start()
	await(t, api, http.MethodGet, "/v1/players/no-mysql/history", "", "gold")

	s.redis.Kill()
	refused(hunt("no-redis"))
	refused(get("/v1/players/sunk/quests"))
	refused(get("/readyz"))
	get("/healthz").Want(http.StatusOK)
	api.Do(http.MethodPost, "/v1/events?ack=received", `{"player": "held", "attr": "wolf"}`).Want(http.StatusAccepted)
	shows("questd_store_up", zero)
	s.redis.Start()
	await(t, api, http.MethodGet, "/v1/players/held/history", "", "gold")

	if s.kafka.Fake != nil {
		s.kafka.Fake.Close()
		hunt("no-kafka").Want(http.StatusOK)
		await(t, api, http.MethodGet, "/v1/players/no-kafka/history", "", "gold")
		shows("questd_history_kafka_up", zero)
		shows("questd_kafka_lag_records", func(v model.SampleValue) bool { return v.String() == "NaN" })
	}

	s.game.Close()
	hunt("no-game").Want(http.StatusOK)
	await(t, api, http.MethodGet, "/v1/players/no-game/grants", "", "gold")
	await(t, api, http.MethodGet, "/v1/players/no-game/quests/3", "", `"stale":true`)

	s.mongo.Kill()
	s.mysql.Kill()
	s.redis.Kill()
	stop(t, n)
	testenv.NoLeaks(t, others...)
}
