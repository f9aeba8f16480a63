package history_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/testenv"
)

// servers are shared: each test has its own databases and key prefix.
type servers struct{ mysql, redis *testenv.Server }

func TestOnRealServers(t *testing.T) {
	s := &servers{mysql: testenv.MySQL(t), redis: testenv.Redis(t)}
	t.Run("shared", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *rig){
			"pages and filters": testPages, "players stay apart": testPlayersStayApart, "late and repeated": testLateAndRepeated,
			"erase": testErase, "erase races writers": testEraseRacesWriters, "audit": testAudit, "set aside": testSetAside,
			"retention": testRetention, "format 1": testFormat1,
			"the feed skips nothing": testFeedSkipsNothing, "the feed after a replay and an erase": testFeedAfterReplayAndErase,
			"the feed refuses to skip": testFeedRefusesToSkip, "the feed from format 1": testFeedFromFormat1,
			"a funnel counts once": testFunnelCountsOnce,
		} {
			for _, kind := range []string{"file", "mysql"} {
				t.Run(name+"/"+kind, func(t *testing.T) {
					t.Parallel()
					r := s.rig(t)
					if kind == "mysql" {
						r.addShard()
					}
					test(t, r)
				})
			}
		}
		for name, test := range map[string]func(*testing.T, *rig){
			"shards": testShards, "layout": testLayout, "sharing": testSharing, "rate": testRate, "lost trims": testLostTrims,
			"MySQL cut at every step": testMySQLCutAtEveryStep, "full spool": testFullSpool,
			"Kafka": testKafka, "Kafka killed at every step": testKafkaKilled,
			"questd killed at every step": testQuestdKilled, "questd killed around Kafka": testQuestdKilledAroundKafka,
			"routes and commands": testRoutesAndCommands, "documented SQL": testDocumentedSQL,
			"damaged spool": testDamagedSpool, "an export takes waiting rows": testExportTakesWaitingRows,
			"the feed overtaken": testFeedOvertaken, "a funnel cut at every step": testFunnelCutAtEveryStep,
			"a funnel of one node's file": testCoverageOfOwnFiles,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, s.rig(t))
			})
		}
	})
	t.Run("MySQL killed", func(t *testing.T) { testMySQLKilled(t, s.rig(t)) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is a store, the databases of its history, and the rows that they should come to hold.
type rig struct {
	*servers
	t      *testing.T
	store  *redisstore.Store
	opts   history.Options
	shards []*sql.DB
	rev    atomic.Int64

	mu   sync.Mutex
	want []string
}

func (s *servers) rig(t *testing.T) *rig {
	quiet := slog.New(slog.DiscardHandler)
	opened, err := redisstore.Open(t.Context(), redisstore.Options{URL: s.redis.URL, Prefix: rand.Text(), Partitions: 4, Log: quiet})
	must(t, err)
	t.Cleanup(func() { opened.Close() })
	r := &rig{servers: s, t: t, store: opened}
	r.opts = history.Options{Store: opened, Dir: t.TempDir(), Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	r.opts.Hurry()
	r.rev.Store(time.Now().UnixMilli())
	return r
}

func (r *rig) connect(dsn string) *sql.DB {
	db, err := mysqldb.Open(mysqldb.Options{DSN: dsn, MaxConns: 2})
	must(r.t, err)
	r.t.Cleanup(func() { db.Close() })
	return db.DB
}

func (r *rig) newDatabase() (dsn string) {
	suffix := "_" + rand.Text()[:10]
	_, err := r.connect(r.mysql.URL).Exec(`CREATE DATABASE questd` + suffix)
	must(r.t, err)
	return r.mysql.URL + suffix
}

func (r *rig) addShard() {
	dsn := r.newDatabase()
	r.opts.DSNs, r.shards = append(r.opts.DSNs, dsn), append(r.shards, r.connect(dsn))
}

// addShardBehind adds a shard that the nodes reach through a proxy.
func (r *rig) addShardBehind() *proxy {
	r.addShard()
	p, dsn := newProxy(r.t, r.mysql.Addr), &r.opts.DSNs[len(r.opts.DSNs)-1]
	*dsn = strings.Replace(*dsn, r.mysql.Addr, p.addr, 1)
	return p
}

// db is the first database, seen as an analyst would.
func (r *rig) db() *sql.DB {
	if r.shards == nil {
		db, err := sql.Open("sqlite", filepath.Join(r.opts.Dir, history.FileName)+"?_pragma=busy_timeout(30000)")
		must(r.t, err)
		r.t.Cleanup(func() { db.Close() })
		r.shards = []*sql.DB{db}
	}
	return r.shards[0]
}

func (r *rig) exec(statement string) {
	r.t.Helper()
	_, err := r.db().Exec(statement)
	must(r.t, err)
}

// column returns the one column of a query, from all shards, sorted.
func (r *rig) column(query string) (values []string) {
	r.t.Helper()
	r.db()
	for _, db := range r.shards {
		rows, err := db.Query(query)
		must(r.t, err)
		for rows.Next() {
			var value string
			must(r.t, rows.Scan(&value))
			values = append(values, value)
		}
		must(r.t, errors.Join(rows.Err(), rows.Close()))
	}
	slices.Sort(values)
	return values
}

type node struct {
	*history.History
	t       *testing.T
	metrics *capture.Metrics
	stop    func()
}

// open makes a node that does no background work.
func (r *rig) open() *node {
	r.t.Helper()
	opts := r.opts
	opts.Node, opts.Metrics = rand.Text(), capture.New()
	h, err := history.Open(r.t.Context(), opts)
	must(r.t, err)
	n := &node{History: h, t: r.t, metrics: opts.Metrics, stop: sync.OnceFunc(func() { must(r.t, h.Close()) })}
	r.t.Cleanup(func() { n.stop() })
	return n
}

// refusal is why a node does not start.
func (r *rig) refusal() error {
	r.t.Helper()
	opts := r.opts
	opts.Metrics = capture.New()
	h, err := history.Open(r.t.Context(), opts)
	if err == nil {
		r.t.Fatalf("a node started on %v: %v", opts.DSNs, h.Close())
	}
	return err
}

// start makes a node that drains.
func (r *rig) start() *node {
	r.t.Helper()
	n := r.open()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	closeNode := n.stop
	n.stop = func() { cancel(); running.Wait(); closeNode() }
	return n
}

func (n *node) metric(name string) float64 { return n.metricNamed("questd_history_" + name) }

func (n *node) metricNamed(name string) float64 {
	page := httptest.NewRecorder()
	n.metrics.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	return metricIn(n.t, page.Body.String(), name)
}

func metricIn(t *testing.T, page, name string) float64 {
	t.Helper()
	_, rest, _ := strings.Cut(page, "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return value
}

func (n *node) await(name string, want float64) {
	n.t.Helper()
	testenv.Eventually(n.t, fmt.Sprint(name, " to be ", want), func() bool { return n.metric(name) == want })
}

func (n *node) entries(player string, q history.Query) history.EntryPage {
	n.t.Helper()
	page, err := n.Entries(n.t.Context(), player, q)
	must(n.t, err)
	return page
}

// record is a commit that claimed a task: a transition, a grant and the quest's state.
func (r *rig) record(player string) *historyline.Record {
	record := historyline.New(player, r.rev.Add(1))
	record.Rows = []historyline.Row{
		{Kind: historyline.Move, TimeMs: record.Rev, Quest: 1, Epoch: 1, Task: 1, From: "claimable", To: "done"},
		{Kind: historyline.Grant, TimeMs: record.Rev, Quest: 1, Epoch: 1, Task: 1, Item: "gold", Amount: 5},
	}
	record.States = []historyline.State{{Quest: 1, Epoch: 1, State: "active", Tasks: []byte(`{"1":"done"}`)}}
	return record
}

// post puts a line into the outbox, and returns it as the drainer would pass it on.
func (r *rig) post(player string, line []byte) []byte {
	partition := store.PartitionOf(player, r.store.Info().Partitions)
	seq, err := r.store.PostOutbox(r.t.Context(), store.HistoryOutbox, partition, append(slices.Clip(line), '\n'))
	if err != nil {
		r.t.Error(err)
	}
	return historyline.Stamp(line, r.store.Info().ID, seq)
}

// commit posts a record whose rows must arrive.
func (r *rig) commit(record *historyline.Record) []byte {
	r.mu.Lock()
	for i := range record.Rows {
		r.want = append(r.want, record.ID(i))
	}
	r.mu.Unlock()
	return r.post(record.Player, jsonout.Must(record))
}

func (r *rig) play(players int) {
	for i := range players {
		r.commit(r.record(strconv.Itoa(i)))
	}
}

func (r *rig) waiting() int64 {
	backlog, err := r.store.Backlog(r.t.Context(), 0)
	must(r.t, err)
	return backlog.Outbox[store.HistoryOutbox]
}

func (r *rig) drained() {
	r.t.Helper()
	testenv.Eventually(r.t, "an empty outbox", func() bool { return r.waiting() == 0 })
}

// settled waits until the outbox is empty and every row has arrived, and checks that there is no other.
func (r *rig) settled() {
	r.t.Helper()
	r.drained()
	var got []string
	testenv.Eventually(r.t, "every row", func() bool {
		got = r.column(`SELECT id FROM questd_history`)
		return len(got) >= len(r.want)
	})
	if slices.Sort(r.want); !slices.Equal(got, r.want) {
		r.t.Fatalf("%d rows are not the %d wanted:\n%v\n%v", len(got), len(r.want), got, r.want)
	}
}

// proxy passes on a protocol in which each request gets its reply before the next is sent.
type proxy struct {
	addr string
	down atomic.Bool
	trap atomic.Pointer[trap]
}

// A trap springs once, on a request that holds its text, and cuts that connection.
type trap struct {
	text     string
	answered bool   // the server runs the request, and only its reply is lost
	harmless bool   // it only runs then, and cuts nothing
	then     func() // runs before the cut
	sprung   atomic.Bool
}

func newProxy(t *testing.T, target string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &proxy{addr: listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *proxy) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	var awaiting atomic.Pointer[trap]
	go func() {
		defer client.Close()
		pass(client, server, func([]byte) bool { return !awaiting.Load().spring() })
	}()
	pass(server, client, func(request []byte) bool {
		if p.down.Load() {
			return false
		}
		if t := p.trap.Load(); t != nil && bytes.Contains(request, []byte(t.text)) && p.trap.CompareAndSwap(t, nil) {
			if !t.answered {
				return !t.spring() || t.harmless
			}
			awaiting.Store(t)
		}
		return true
	})
}

func pass(to io.Writer, from io.Reader, allow func([]byte) bool) {
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		if err != nil || !allow(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (t *trap) spring() bool {
	if t != nil {
		if t.then != nil {
			t.then()
		}
		t.sprung.Store(true)
	}
	return t != nil
}

func (t *trap) await(test *testing.T) {
	test.Helper()
	testenv.Eventually(test, "the step "+t.text, t.sprung.Load)
}
