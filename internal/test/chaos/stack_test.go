//go:build unix

package chaos

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	hitsPerCoin  = 25
	winsPerPrize = 3
)

var game = fmt.Sprintf(`
attributes: {hit: {}, win: {}, burst: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: hit, at_least: 1000000000}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {count: hit, at_least: %d}}, claim: {when: auto, do: [{grant: coin}]}, loop: {when: auto}}]}
  - {id: 3, tasks: [{id: 1, complete: {when: {count: win, at_least: %d}}, claim: {do: [{grant: prize}]}, loop: {when: auto}}]}
  - {id: 4, tasks: [{id: 1, complete: {when: {gain: burst, at_least: 1}}, claim: {when: auto, do: [{grant: dust}]}, loop: {when: auto, carry: true}}]}
`, hitsPerCoin, winsPerPrize)

// database is a server and the proxy through which the nodes reach it.
type database struct {
	*testenv.Server
	proxy *toxiproxy.Proxy
}

func behindProxy(t *testing.T, server *testenv.Server) database {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "", testenv.FreeAddr(t), server.Addr)
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Stop)
	return database{server, proxy}
}

func (d database) proxiedURL() string { return strings.Replace(d.URL, d.Addr, d.proxy.Listen, 1) }

type stack struct {
	t                   *testing.T
	redis, mongo, mysql database
	admin               *redis.Client // goes round the proxy
	nodes               []*harness.Server
	bank                bank
}

func newStack(t *testing.T) *stack {
	s := &stack{t: t, redis: behindProxy(t, testenv.Redis(t)), mongo: behindProxy(t, testenv.Mongo(t)), mysql: behindProxy(t, testenv.MySQL(t))}
	s.admin = redis.NewClient(&redis.Options{Addr: s.redis.Addr})
	t.Cleanup(func() { s.admin.Close() })
	s.bank.ids = map[reward]map[string]bool{}
	rewards := httptest.NewServer(&s.bank)
	t.Cleanup(rewards.Close)
	for range 2 {
		s.nodes = append(s.nodes, harness.Serve(t, "--catalog", harness.File(t, "game.yaml", game), "--data", t.TempDir(), "--partitions", "8",
			"--redis", s.redis.proxiedURL(), "--mongo", s.mongo.proxiedURL()+"?directConnection=true", "--mysql", s.mysql.proxiedURL(),
			"--reward-url", rewards.URL, "--history-spool-mb", "1"))
	}
	s.nodes[0].Do("PUT", "/v1/admin/switches/cold_sink", `{"mode": "on"}`).Want(http.StatusOK)
	return s
}

// reward is what was earned, whatever id it came under.
type reward struct {
	player string
	quest  uint32
	run    int64
}

// bank takes the grants that the nodes push.
type bank struct {
	mu  sync.Mutex
	ids map[reward]map[string]bool
}

func (b *bank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body client.Result
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		w.WriteHeader(http.StatusBadRequest) // its sender was killed
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, grant := range body.Grants {
		earned := reward{grant.Player, grant.Quest, grant.Run}
		if b.ids[earned] == nil {
			b.ids[earned] = map[string]bool{}
		}
		b.ids[earned][grant.ID] = true
	}
}

func (b *bank) rewards() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.ids)
}
