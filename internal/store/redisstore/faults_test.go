package redisstore

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func TestResendsAfterLostRepliesApplyOnce(t *testing.T) {
	t.Parallel()
	proxy := newLossyProxy(t, testenv.Redis(t).Addr)
	s, ctx := open(t, Options{URL: proxy.url}), t.Context()
	// The first round teaches Redis the scripts, so that in the second the lost reply is of one that ran.
	for round, player := range []string{"first", "second"} {
		lose := func() { proxy.toLose.Store(int64(round)) }
		w := everything(player)
		lose()
		token := lock(t, s, w)
		lose()
		equal(t, "result", commit(t, s, token, w), []store.Result{store.Committed})
		equal(t, "entries", s.db.XLen(ctx, s.keys.in(0).outboxes[0]).Val(), int64(round+1))

		lose()
		due, err := s.runOne(ctx, takeScript, []any{s.keys.in(0).reply(player), s.keys.in(0).timers}, nowMs, nowMs+1, 9).StringSlice()
		must(t, err)
		equal(t, "due", due, []string{player})
		lose()
		acked, err := s.Ack(ctx, player, []string{"g"})
		must(t, err)
		equal(t, "acknowledged", acked, 1)
		lose()
		rev, err := s.PutDoc(ctx, store.Doc{Name: player, Data: []byte("x")})
		must(t, err)
		equal(t, "revision", rev, 1)
		lose()
		must(t, s.AddShares(ctx, 0, []store.Share{{Sum: player, Seq: 1, Amount: 5}}))
		sums, err := s.Sums(ctx, []string{player})
		must(t, err)
		equal(t, "sum", sums, []int64{5})
	}
}

func TestResolveAfterEveryReplyIsLost(t *testing.T) {
	t.Parallel()
	proxy := newLossyProxy(t, testenv.Redis(t).Addr)
	s := open(t, Options{URL: proxy.url})
	write(t, s, store.Committed, everything("warm"))
	w := everything("p")
	token := lock(t, s, w)
	proxy.toLose.Store(math.MaxInt64)
	equal(t, "results", commit(t, s, token, w, everything("unlocked")), []store.Result{store.Unknown, store.Unknown})
	equal(t, "Err is set", w.Err != nil, true)
	proxy.toLose.Store(0)
	write(t, s, store.Committed, everything("later"))
	results, err := s.Resolve(t.Context(), token, 0)
	must(t, err)
	equal(t, "resolved", results, []store.Result{store.Committed, store.Fenced})
}

func TestScriptFlush(t *testing.T) {
	t.Parallel()
	s := open(t, Options{URL: testenv.Redis(t).URL, Partitions: 2})
	for _, player := range []string{"a", "b"} {
		one, other := everything(player), everything(player+"2")
		other.Partition = 1
		must(t, s.db.ScriptFlush(t.Context()).Err())
		equal(t, "results", commit(t, s, lock(t, s, one, other), one, other), []store.Result{store.Committed, store.Committed})
	}
}

func TestOutOfMemory(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	s, ctx := open(t, Options{URL: server.URL}), t.Context()
	write(t, s, store.Committed, everything("old"))
	write(t, s, store.Committed, everything("leaver"))
	must(t, s.db.ConfigSet(ctx, "maxmemory", "1").Err())

	write(t, s, store.OutOfMemory, everything("new"))
	write(t, s, store.OutOfMemory, &store.Write{Player: "new", IDs: []store.ID{{UntilMs: nowMs + 1}}})
	equal(t, "keys of the refused player", keysLike(t, s, "*new"), []string{})
	write(t, s, store.Committed, &store.Write{Player: "old"})

	// Once a script has freed memory, Redis would let it write anything.
	erase, refused := &store.Write{Player: "leaver", Erase: true}, everything("new")
	token, want := lock(t, s, erase, refused), []store.Result{store.Committed, store.OutOfMemory}
	equal(t, "results", commit(t, s, token, erase, refused), want)
	results, err := s.Resolve(ctx, token, 0)
	must(t, err)
	equal(t, "resolved", results, want)
	equal(t, "keys of the erased player", keysLike(t, s, "*leaver"), []string{})

	open(t, Options{URL: server.URL})
	held, err := s.Lease(ctx, "me", time.Second, "drain")
	must(t, err)
	owed, err := s.TakeOwed(ctx, nowMs, time.Second, 9)
	must(t, err)
	acked, err := s.Ack(ctx, "old", []string{"g"})
	must(t, err)
	must(t, s.TrimOutbox(ctx, store.HistoryOutbox, map[int]int64{0: 1}))
	backlog, err := s.Backlog(ctx, 0)
	must(t, err)
	equal(t, "lease, owed and ack", []any{held[0], len(owed), acked}, []any{true, 1, 1})
	equal(t, "backlog", backlog, store.Backlog{Players: 1, Timers: 1, Outbox: [store.OutboxCount]int64{1}})

	must(t, s.db.ConfigSet(ctx, "maxmemory", "0").Err())
	write(t, s, store.Committed, everything("new"))
}

func TestDamagedKeysHarmOnlyTheirPlayer(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, Options{URL: testenv.Redis(t).URL}), t.Context()
	names := s.keys.in(0)
	for kind, key := range map[string]func(string) string{"hash": names.player, "ids": names.ids, "grants": names.grants} {
		before, victim, after := everything(kind+"-before"), everything(kind+"-victim"), everything(kind+"-after")
		token := lock(t, s, before, victim, after)
		must(t, s.db.Set(ctx, key(victim.Player), "junk", 0).Err())
		equal(t, kind, commit(t, s, token, before, victim, after), []store.Result{store.Committed, store.Failed, store.Committed})
		equal(t, "the error names the cause", strings.Contains(victim.Err.Error(), "WRONGTYPE") || strings.Contains(victim.Err.Error(), "ids is damaged"), true)
		equal(t, "keys", keysLike(t, s, "*"+victim.Player), []string{key(victim.Player)})
	}
	backlog, err := s.Backlog(ctx, 0)
	must(t, err)
	equal(t, "backlog", backlog, store.Backlog{Players: 6, Timers: 6, PlayersOwed: 6, Outbox: [store.OutboxCount]int64{3}})

	reads := []*store.Read{{Player: "hash-victim"}, {Player: "hash-victim", All: true}, {Player: "hash-after"}}
	s.Load(ctx, reads)
	equal(t, "reads that fail", []bool{reads[0].Err != nil, reads[1].Err != nil, reads[2].Err != nil}, []bool{true, true, false})
	locks := []*store.Lock{{Player: "hash-victim"}, {Player: "hash-after"}}
	s.Lock(ctx, "token", locks)
	equal(t, "failed, held, neighbour held", []bool{locks[0].Err != nil, locks[0].Held, locks[1].Held}, []bool{true, false, true})
	write(t, s, store.Committed, &store.Write{Player: "ids-victim", Erase: true})

	for _, shared := range []string{names.timers, names.owed, names.outboxes[0]} {
		must(t, s.db.Set(ctx, shared, "junk", 0).Err())
		write(t, s, store.Failed, everything("late"))
		equal(t, "keys", keysLike(t, s, "*late"), []string{})
		must(t, s.db.Del(ctx, shared).Err())
	}
}

func TestPartitionsThatAnswerAreReturned(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, Options{URL: testenv.Redis(t).URL, Partitions: 2}), t.Context()
	w := everything("1")
	w.Partition = 1
	write(t, s, store.Committed, w)
	broken := s.keys.in(0)
	must(t, s.db.MSet(ctx, broken.timers, "junk", broken.owed, "junk", broken.outboxes[0], "junk").Err())
	due, dueErr := s.TakeDue(ctx, nowMs, time.Second, 9)
	owed, owedErr := s.TakeOwed(ctx, nowMs, time.Second, 9)
	entries, readErr := s.ReadOutbox(ctx, store.HistoryOutbox, []int{0, 1}, 9)
	equal(t, "returned", []int{len(due), len(owed), len(entries)}, []int{1, 1, 1})
	equal(t, "errors", []bool{dueErr != nil, owedErr != nil, readErr != nil}, []bool{true, true, true})
}

func TestOutageIsAnErrorAndPasses(t *testing.T) {
	t.Parallel()
	for name, outage := range map[string][2]func(*testenv.Server){
		"killed": {(*testenv.Server).Kill, (*testenv.Server).Start},
		"paused": {(*testenv.Server).Pause, (*testenv.Server).Resume},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testenv.Redis(t)
			s, read := open(t, Options{URL: server.URL}), &store.Read{Player: "p"}
			write(t, s, store.Committed, everything("p"))
			outage[0](server)
			s.Load(t.Context(), []*store.Read{read})
			equal(t, "the read fails", read.Err != nil, true)
			outage[1](server)
			testenv.Eventually(t, "a read", func() bool {
				s.Load(t.Context(), []*store.Read{read})
				return read.Err == nil
			})
			equal(t, "revision", read.Rev, 1)
			write(t, s, store.Seen, everything("p"))
		})
	}
}
