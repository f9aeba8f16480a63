package storetest

import (
	"crypto/rand"
	"encoding/binary"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/testenv"
)

// startMs is far from the real time, as a virtual clock may be.
const startMs = 1_000_000_000_000

// driver makes a store's calls short, and fails the test on an error that no test expects.
type driver struct {
	store.Store
	t     *testing.T
	nowMs int64
}

func each(t *testing.T, test func(*testing.T, *driver)) { eachWith(t, Options{}, test) }

func eachWith(t *testing.T, opts Options, test func(*testing.T, *driver)) {
	t.Parallel()
	EachWith(t, opts, func(t *testing.T, s store.Store) { test(t, &driver{Store: s, t: t, nowMs: startMs}) })
}

// eachAndCluster adds a Redis Cluster, which is too slow to start for every test.
func eachAndCluster(t *testing.T, test func(*testing.T, *driver)) {
	each(t, test)
	t.Run("cluster", func(t *testing.T) {
		opts := redisstore.Options{URL: testenv.RedisCluster(t, 2).URL, Log: slog.New(slog.DiscardHandler)}
		s, err := redisstore.Open(t.Context(), opts)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		test(t, &driver{Store: s, t: t, nowMs: startMs})
	})
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (d *driver) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func digest(n int) (d store.Digest) {
	binary.BigEndian.PutUint32(d[8:], uint32(n))
	return d
}

// idDigest spreads its bits, as a real one does.
func idDigest(n int) (d store.IDDigest) {
	binary.BigEndian.PutUint64(d[:], uint64(n)*0x9e3779b97f4a7c15)
	return d
}

func ids(untilMs int64, numbers ...int) (list []store.ID) {
	for _, n := range numbers {
		list = append(list, store.ID{Digest: idDigest(n), UntilMs: untilMs})
	}
	return list
}

// fields reads "name=value"; a name alone deletes.
func fields(specs ...string) (list []store.Field) {
	for _, spec := range specs {
		name, value, sets := strings.Cut(spec, "=")
		f := store.Field{Name: name}
		if sets {
			f.Value = []byte(value)
		}
		list = append(list, f)
	}
	return list
}

func grants(names ...string) (list []store.Grant) {
	for i, name := range names {
		list = append(list, store.Grant{ID: name, Seq: int64(i), JSON: []byte(`{"id": "` + name + `"}`)})
	}
	return list
}

func lines(outbox store.Outbox, text string) (all [store.OutboxCount][]byte) {
	all[outbox] = []byte(text)
	return all
}

// everything is a write that uses every part.
func everything(player string) *store.Write {
	return &store.Write{
		Player: player, Rev: 1, Fields: fields("q=1"), ActiveMs: startMs, SetWake: true, WakeMs: startMs,
		IDs: ids(startMs+1000, 1), Answers: []store.Answer{{Key: digest(1), UntilMs: startMs + 1000, Body: []byte("kept")}},
		Grants: grants("g1"), MaxPending: 10,
		Outbox: [store.OutboxCount][]byte{[]byte("h\n"), []byte("t\n"), []byte("m\n")},
	}
}

func (d *driver) partition(player string) int { return store.PartitionOf(player, d.Info().Partitions) }

func (d *driver) lock(token, player string) *store.Lock {
	d.t.Helper()
	l := &store.Lock{Player: player, Partition: d.partition(player)}
	d.Lock(d.t.Context(), token, []*store.Lock{l})
	d.check(l.Err)
	return l
}

func (d *driver) commit(token string, writes ...*store.Write) (results []store.Result) {
	d.t.Helper()
	for _, w := range writes {
		w.Partition = d.partition(w.Player)
	}
	d.Commit(d.t.Context(), token, d.nowMs, writes)
	for _, w := range writes {
		d.check(w.Err)
		results = append(results, w.Result)
	}
	return results
}

// write locks the players that need it, commits, and expects one result of all.
func (d *driver) write(want store.Result, writes ...*store.Write) {
	d.t.Helper()
	equal(d.t, "results", d.lockAndCommit(writes...), slices.Repeat([]store.Result{want}, len(writes)))
}

func (d *driver) lockAndCommit(writes ...*store.Write) []store.Result {
	d.t.Helper()
	token := rand.Text()
	var locks []*store.Lock
	for _, w := range writes {
		if w.Fence == store.Locked {
			locks = append(locks, &store.Lock{Player: w.Player, Partition: d.partition(w.Player)})
		}
	}
	d.Lock(d.t.Context(), token, locks)
	for _, l := range locks {
		d.check(l.Err)
		equal(d.t, "the lock of "+l.Player+" is held", l.Held, true)
	}
	return d.commit(token, writes...)
}

func (d *driver) load(r store.Read) *store.Read {
	d.t.Helper()
	r.Partition = d.partition(r.Player)
	d.Load(d.t.Context(), []*store.Read{&r})
	d.check(r.Err)
	if r.All {
		slices.SortFunc(r.Fields, func(a, b store.Field) int { return strings.Compare(a.Name, b.Name) })
	}
	return &r
}

func (d *driver) pending(player string) []store.Grant {
	d.t.Helper()
	list, err := d.Pending(d.t.Context(), player)
	d.check(err)
	return list
}

func (d *driver) liveIDs(player string) []store.ID {
	d.t.Helper()
	list, err := d.IDs(d.t.Context(), player, d.nowMs)
	d.check(err)
	return list
}

func (d *driver) backlog() store.Backlog {
	d.t.Helper()
	b, err := d.Backlog(d.t.Context(), d.nowMs)
	d.check(err)
	return b
}

// snapshot is all that can be seen of a player, and the backlog.
type snapshot struct {
	Read    store.Read
	IDs     []store.ID
	Grants  []store.Grant
	Backlog store.Backlog
}

func (d *driver) snapshot(player string) snapshot {
	d.t.Helper()
	read := d.load(store.Read{Player: player, All: true, Keys: []store.Digest{digest(1), digest(2)}})
	return snapshot{*read, d.liveIDs(player), d.pending(player), d.backlog()}
}

// refused expects a write to end so, to change nothing, and to leave the player unlocked.
func (d *driver) refused(want store.Result, w *store.Write) {
	d.t.Helper()
	before := d.snapshot(w.Player)
	d.write(want, w)
	equal(d.t, "after a refusal", d.snapshot(w.Player), before)
	d.write(store.Committed, &store.Write{Player: w.Player})
}
