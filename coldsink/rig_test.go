package coldsink_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/test/testenv"
)

const game = `
attributes: {wolf: {}, pay: {}, light: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 1000000}}}]}
  - {id: 2, tasks: [{id: 1, complete: {when: {count: pay, at_least: 1}}, claim: {when: auto, do: [{grant: gem}]}}]}
  - {id: 3, tasks: [{id: 1, accept: {when: {count: light, at_least: 1}}, complete: {when: {after: 30d}}, claim: {when: auto, do: [{grant: ash}]}}]}
`

const (
	day        = 24 * time.Hour
	partitions = 4
)

var (
	quiet   = slog.New(slog.DiscardHandler)
	forever = time.Now().Add(day)
)

// servers are shared by all cases, which keep apart by prefix and database.
type servers struct{ redis, mongo *testenv.Server }

// together runs cases at once, however few cores there are: they mostly wait for locks to expire.
func together(t *testing.T, cases map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range cases {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// world is one store and its archive, on a clock that the test moves.
type world struct {
	servers
	t          *testing.T
	redisURL   string
	prefix     string
	database   string
	partitions int
	nowMs      *atomic.Int64
}

func (s servers) world(t *testing.T) *world {
	name := "t" + rand.Text()[:8]
	w := &world{servers: s, t: t, redisURL: s.redis.URL, prefix: name, database: name, partitions: partitions, nowMs: new(atomic.Int64)}
	w.nowMs.Store(time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC).UnixMilli())
	return w
}

func (w *world) now() time.Time          { return time.UnixMilli(w.nowMs.Load()) }
func (w *world) pass(span time.Duration) { w.nowMs.Add(span.Milliseconds()) }

func (w *world) rawRedis() *redis.Client {
	db := redis.NewClient(&redis.Options{Addr: w.redis.Addr})
	w.t.Cleanup(func() { db.Close() })
	return db
}

func (w *world) keys(pattern string) []string {
	keys, err := w.rawRedis().Keys(w.t.Context(), w.prefix+":"+pattern).Result()
	must(w.t, err)
	return keys
}

func (w *world) loseBitmaps() { must(w.t, w.rawRedis().Del(w.t.Context(), w.keys("*:sunk")...).Err()) }

func (w *world) documents() *mongo.Collection {
	db, err := mongo.Connect(options.Client().ApplyURI(w.mongo.URL))
	must(w.t, err)
	w.t.Cleanup(func() { _ = db.Disconnect(context.Background()) })
	return db.Database(w.database).Collection("players")
}

// node is an engine and a tier in this process, with a hand on each step.
type node struct {
	*world
	*coldsink.Tier
	engine   *engine.Engine
	store    *redisstore.Store
	catalogs *registry.Registry
	board    *switches.Board
	steps    *steps
	metrics  *capture.Metrics
}

// noMongo leaves a node without its tier.
func noMongo(o *coldsink.Options) { o.Archive = nil }

func (w *world) node(changes ...func(*coldsink.Options)) *node {
	t, ctx, metrics := w.t, w.t.Context(), capture.New()
	hot, err := redisstore.Open(ctx, redisstore.Options{URL: w.redisURL, Prefix: w.prefix, Partitions: w.partitions, Log: quiet})
	must(t, err)
	archive, err := mongostore.Open("mongodb://"+w.mongo.Addr+"/"+w.database, w.partitions, metrics)
	must(t, err)
	n := &node{world: w, store: hot, board: switches.New(hot, metrics), steps: new(steps), metrics: metrics}
	n.catalogs, err = registry.Open(ctx, registry.Options{Docs: hot, AnySource: true, Log: quiet})
	must(t, err)
	if n.catalogs.Live().Catalog().Version == 0 {
		n.publish(game)
	}
	n.set("cold_sink", switches.On)
	stepped := steppedStore{hot, n.steps}
	tier := coldsink.Options{
		Store: stepped, Archive: steppedArchive{archive, n.steps}, Switch: n.board.ColdSink, Metrics: metrics, Log: quiet, Now: w.now,
	}
	for _, change := range changes {
		change(&tier)
	}
	opts := engine.Options{Store: stepped, Catalogs: n.catalogs, Switches: n.board, Metrics: metrics, Log: quiet, Now: w.now}
	if tier.Archive != nil {
		n.Tier = coldsink.New(ctx, tier)
		opts.Cold = n.Tier
	}
	n.engine = engine.New(opts)
	t.Cleanup(func() {
		if err := n.engine.Close(context.Background()); err != nil {
			t.Error(err)
		}
		archive.Close()
		hot.Close()
	})
	return n
}

func (n *node) publish(text string) {
	_, err := n.catalogs.Publish(n.t.Context(), registry.Publish{Files: []catalog.File{{Name: "c.yaml", Data: []byte(text)}}})
	must(n.t, err)
}

func (n *node) set(name string, mode switches.Mode) {
	_, err := n.board.Set(n.t.Context(), name, mode)
	must(n.t, err)
}

type ending struct {
	outcome call.Outcome
	err     *fault.Error
}

type endings chan ending

func (e endings) Settled(_ int, outcome call.Outcome, err *fault.Error) { e <- ending{outcome, err} }

func (n *node) push(player, attr, id string) ending {
	ended := make(endings, 1)
	if outcome, err := n.engine.Push(&event.Event{Player: player, Attr: attr, ID: id}, ended, 0); outcome != call.Queued {
		return ending{outcome, err}
	}
	return <-ended
}

// send pushes as a broker does: again, under the same id, while the refusal is worth that. Any goroutine may call it.
func (n *node) send(attr string, players ...string) {
	for _, player := range players {
		id, giveUp := rand.Text(), time.Now().Add(time.Minute)
		for end := n.push(player, attr, id); end.err != nil; end = n.push(player, attr, id) {
			if !end.err.Code.Retry() || time.Now().After(giveUp) {
				n.t.Errorf("%s for %q: %v", attr, player, end.err)
				return
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (n *node) do(op call.Op, player string) ([]byte, error) {
	return call.Do(n.t.Context(), n.engine, &call.Request{Op: op, Player: player, Quest: new(uint32(1))})
}

func (n *node) wantWolves(want int64, players ...string) {
	n.t.Helper()
	for _, player := range players {
		var body []byte
		var err error
		testenv.Eventually(n.t, "an answer about "+player, func() bool { body, err = n.do(call.Quest, player); return err == nil })
		var quest client.Quest
		must(n.t, json.Unmarshal(body, &quest))
		equal(n.t, "the wolves of "+player, quest.Tasks[0].Progress, want)
	}
}

func (n *node) wantUnavailable(cause string, players ...string) {
	n.t.Helper()
	for _, player := range players {
		// On a busy machine a deadline may pass first, and is then the cause that is named.
		testenv.Eventually(n.t, "a refusal that names "+cause, func() bool {
			_, err := n.do(call.Quest, player)
			named := true
			for _, refusal := range []*fault.Error{fault.From(err), n.push(player, "wolf", "").err} {
				if refusal == nil || refusal.Code != fault.Unavailable {
					n.t.Fatalf("%q: got %v, want unavailable: …%s…", player, refusal, cause)
				}
				named = named && strings.Contains(refusal.Detail, cause)
			}
			return named
		})
	}
}

func (n *node) wantTier(want string, players ...string) {
	n.t.Helper()
	for _, player := range players {
		found, err := n.Locate(n.t.Context(), player)
		must(n.t, err)
		equal(n.t, "the tier of "+player, found.Tier, want)
	}
}

func (n *node) sink(idle time.Duration) call.SinkReport {
	n.t.Helper()
	report, err := n.Sink(n.t.Context(), &idle, "", forever)
	must(n.t, err)
	return report
}

// erase is the store's half alone. The tier's Erase is the other.
func (n *node) erase(players ...string) {
	for _, player := range players {
		if _, err := n.do(call.Erase, player); err != nil {
			n.t.Errorf("erase %q: %v", player, err)
		}
	}
}

func (n *node) status() call.ColdStatus {
	n.t.Helper()
	status, err := n.Status(n.t.Context())
	must(n.t, err)
	return status
}

func (n *node) problems() map[string]string {
	n.t.Helper()
	report, err := n.Verify(n.t.Context(), "", forever)
	must(n.t, err)
	problems := map[string]string{}
	for _, p := range report.Problems {
		problems[p.Player] = p.Detail
	}
	return problems
}

// stored is a player's fields, from whichever tier has them.
func (n *node) stored(player string) map[string]string {
	n.t.Helper()
	read := &store.Read{Player: player, Partition: store.PartitionOf(player, partitions), All: true}
	if n.store.Load(n.t.Context(), []*store.Read{read}); read.Cold {
		n.Peek(n.t.Context(), read)
	}
	must(n.t, read.Err)
	fields := map[string]string{}
	for _, f := range read.Fields {
		fields[f.Name] = string(f.Value)
	}
	return fields
}

func (n *node) run() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	n.t.Cleanup(stop)
	return stop
}
