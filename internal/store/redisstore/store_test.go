package redisstore

import (
	"cmp"
	"crypto/rand"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

const nowMs = 1_000_000_000_000

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func open(t testing.TB, opts Options) *Store {
	t.Helper()
	opts.Log, opts.Partitions = cmp.Or(opts.Log, slog.New(slog.DiscardHandler)), cmp.Or(opts.Partitions, 1)
	s, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// everything is a write that uses every part.
func everything(player string) *store.Write {
	return &store.Write{
		Player: player, Rev: 1, Fields: []store.Field{{Name: "q", Value: []byte("1")}}, ActiveMs: nowMs, SetWake: true, WakeMs: nowMs,
		IDs: []store.ID{{UntilMs: nowMs + 1000}}, Answers: []store.Answer{{UntilMs: nowMs + 1000, Body: []byte("kept")}},
		Grants: []store.Grant{{ID: "g", JSON: []byte("{}")}}, MaxPending: 9, Outbox: [store.OutboxCount][]byte{[]byte("line\n")},
	}
}

func lock(t testing.TB, s *Store, writes ...*store.Write) (token string) {
	t.Helper()
	token = rand.Text()
	var locks []*store.Lock
	for _, w := range writes {
		locks = append(locks, &store.Lock{Player: w.Player, Partition: w.Partition})
	}
	s.Lock(t.Context(), token, locks)
	for _, l := range locks {
		must(t, l.Err)
		equal(t, "held", l.Held, true)
	}
	return token
}

func commit(t testing.TB, s *Store, token string, writes ...*store.Write) (results []store.Result) {
	s.Commit(t.Context(), token, nowMs, writes)
	for _, w := range writes {
		results = append(results, w.Result)
	}
	return results
}

func write(t testing.TB, s *Store, want store.Result, w *store.Write) {
	t.Helper()
	if commit(t, s, lock(t, s, w), w); w.Result != want {
		t.Fatalf("got result %d (%v), want %d", w.Result, w.Err, want)
	}
}

func keysLike(t testing.TB, s *Store, pattern string) []string {
	t.Helper()
	names, err := s.db.Keys(t.Context(), pattern).Result()
	must(t, err)
	return names
}

func TestOpen(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	first := open(t, Options{URL: url, Partitions: 8})
	again, err := Open(t.Context(), Options{URL: url, Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer again.Close()
	equal(t, "reopened", again.Info(), first.Info())
	equal(t, "another prefix is the same store", open(t, Options{URL: url, Prefix: "other"}).Info().ID == first.Info().ID, false)

	must(t, first.db.MSet(t.Context(), "new:{shared}:info", `{"format": 99}`, "junk:{shared}:info", "junk").Err())
	for cause, opts := range map[string]Options{
		"8 partitions": {Partitions: 16}, "format 99": {Prefix: "new"}, "does not describe": {Prefix: "junk"}, "brace": {Prefix: "{a}"},
	} {
		opts.URL = url
		if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that says %q", err, cause)
		}
	}
}

func TestErrorsHoldNoPassword(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t, "--requirepass", "right")
	open(t, Options{URL: "redis://:right@" + server.Addr})
	for _, start := range []string{"redis://:hunter2@", "redis://:hunter2/x@", "redis://:hunter2%zz@", "redis://:hunter2#x@", "redis://:hunter2?x@", "ftp://:hunter2@", ":hunter2@"} {
		if _, err := Open(t.Context(), Options{URL: start + server.Addr}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", start, err)
		}
	}
}

func TestNothingPilesUp(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL})
	for i := range int64(100) {
		at := nowMs + i*time.Hour.Milliseconds()
		w := &store.Write{Player: "p", Fence: store.Unfenced, IDs: []store.ID{{Digest: store.IDDigest{byte(i)}, UntilMs: at + 1}}}
		s.Commit(t.Context(), rand.Text(), at, []*store.Write{w})
		equal(t, "result", w.Result, store.Committed)
	}
	equal(t, "receipts", len(keysLike(t, s, "*:c:*")), 1)
	equal(t, "bytes of the smallest ledger", s.db.StrLen(t.Context(), s.keys.in(0).ids("p")).Val(), int64(4*entryBytes+trailerBytes))
	write(t, s, store.Committed, everything("leaver"))
	write(t, s, store.Committed, &store.Write{Player: "leaver", Erase: true})
	equal(t, "keys of an erased player", keysLike(t, s, "*leaver*"), []string{})
}

func TestSpanOfIDsOnlyGrows(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL})
	for i, step := range []struct{ span, want time.Duration }{{time.Hour, time.Hour}, {48 * time.Hour, 50 * time.Hour}, {time.Hour, 50 * time.Hour}} {
		write(t, s, store.Committed, &store.Write{Player: "p", IDs: []store.ID{{Digest: store.IDDigest{byte(i)}, UntilMs: nowMs + step.span.Milliseconds()}}})
		equal(t, "span", s.db.PTTL(t.Context(), s.keys.in(0).ids("p")).Val().Round(time.Hour), step.want)
	}
}

// A node in cluster mode refuses a script or command whose keys are in more than one slot.
func TestScriptsStayInOneSlot(t *testing.T) {
	t.Parallel()
	bus := testenv.FreeAddr(t)
	server := testenv.Redis(t, "--cluster-enabled", "yes", "--cluster-port", bus[strings.LastIndex(bus, ":")+1:])
	db, ctx := server.Admin(), t.Context()
	must(t, db.Do(ctx, "cluster", "addslotsrange", 0, 16383).Err())
	testenv.Eventually(t, "the cluster", func() bool { return strings.Contains(db.ClusterInfo(ctx).Val(), "cluster_state:ok") })

	s := open(t, Options{URL: server.URL})
	for _, player := range []string{"{a}", "}{", "{}"} {
		write(t, s, store.Committed, everything(player))
	}
	_, err := s.TakeOwed(ctx, nowMs, time.Second, 9)
	must(t, err)
	_, err = s.Ack(ctx, "{a}", []string{"g"})
	must(t, err)
	_, err = s.PutDoc(ctx, store.Doc{Name: "{a}", Data: []byte("x")})
	must(t, err)
	_, err = s.Lease(ctx, "me", time.Second, "{a}", "{b}")
	must(t, err)
	write(t, s, store.Committed, &store.Write{Player: "{a}", Erase: true})
}
