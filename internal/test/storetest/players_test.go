package storetest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func TestInfo(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		info := d.Info()
		equal(t, "format, partitions and secret", []int{info.Format, info.Partitions, len(info.Secret)}, []int{store.Format, store.DefaultPartitions, 32})
		d.check(d.Ping(t.Context()))
		d.check(d.Close())
		equal(t, "Ping fails after Close", d.Ping(t.Context()) != nil, true)
		read, lock, write := &store.Read{Player: "p"}, &store.Lock{Player: "p"}, &store.Write{Player: "p", Fence: store.Unfenced}
		d.Load(t.Context(), []*store.Read{read})
		d.Lock(t.Context(), "token", []*store.Lock{lock})
		d.Commit(t.Context(), "token", d.nowMs, []*store.Write{write})
		if read.Err == nil || lock.Err == nil || lock.Held || write.Err == nil || write.Result != store.Unknown {
			t.Errorf("a closed store answered %+v, %+v, %+v", read, lock, write)
		}
	})
}

func TestFields(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.write(store.Committed, &store.Write{Player: "p", Rev: 1, ActiveMs: 1, Fields: fields("a=1", "b=\x00\xff", "c=3")})
		equal(t, "by name", d.load(store.Read{Player: "p", Names: []string{"c", "none", "b"}}).Fields, fields("c=3", "b=\x00\xff"))
		d.write(store.Committed, &store.Write{Player: "p", Rev: math.MaxInt64, Fields: fields("a", "c=4", "none")})
		d.write(store.Committed, &store.Write{Player: "p", ActiveMs: 2})
		all := d.load(store.Read{Player: "p", All: true, Names: []string{"c"}})
		equal(t, "all", all.Fields, fields("b=\x00\xff", "c=4"))
		equal(t, "revision", all.Rev, math.MaxInt64)
		equal(t, "revision alone", d.load(store.Read{Player: "p"}).Rev, math.MaxInt64)
		equal(t, "revision under lock", d.lock("token", "p").Rev, math.MaxInt64)

		all.Player, all.Cold, all.Answers = "new", true, [][]byte{{1}}
		if r := d.load(*all); r.Rev != 0 || len(r.Fields)+len(r.Answers) != 0 || r.Cold {
			t.Errorf("a reused read of a new player gave %+v", r)
		}
	})
}

func TestAnEmptyValueDeletesItsField(t *testing.T) {
	eachAndCluster(t, func(t *testing.T, d *driver) {
		d.write(store.Committed, &store.Write{Player: "p", Rev: 1, ActiveMs: 1, Fields: fields("1=a", "e:1=b", "e:2=c")})
		d.write(store.Committed, &store.Write{Player: "p", Rev: 2, Fields: fields("e:1", "e:2=", "e:3=")})
		equal(t, "all", d.load(store.Read{Player: "p", All: true}).Fields, fields("1=a"))
		equal(t, "by name", d.load(store.Read{Player: "p", Names: []string{"e:1", "e:2", "1"}}).Fields, fields("1=a"))
	})
}

func TestEmptyBatches(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.Load(t.Context(), nil)
		d.lockAndCommit()
		d.check(d.AddShares(t.Context(), 0, nil))
		sums, err := d.Sums(t.Context(), nil)
		d.check(err)
		docs, err := d.GetDocs(t.Context())
		d.check(err)
		held, err := d.Lease(t.Context(), "me", time.Hour)
		d.check(err)
		equal(t, "answers", len(sums)+len(docs)+len(held)+d.ack("p")+len(d.read(store.TeamOutbox, 1)), 0)
	})
}

func TestStoreKeepsNoReferenceToABatch(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		w := everything("p")
		d.write(store.Committed, w)
		before := d.snapshot("p")
		for _, b := range [][]byte{w.Fields[0].Value, w.Answers[0].Body, w.Grants[0].JSON, d.snapshot("p").Read.Fields[0].Value} {
			clear(b)
		}
		equal(t, "after the caller reused its buffers", d.snapshot("p"), before)
	})
}

func TestLocks(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		equal(t, "free", d.lock("mine", "p").Held, true)
		equal(t, "mine again", d.lock("mine", "p").Held, true)
		equal(t, "another's", d.lock("rival", "p").Held, false)
		equal(t, "another player", d.lock("rival", "q").Held, true)
		equal(t, "a rival's commit", d.commit("rival", everything("p"), &store.Write{Player: "q"}), []store.Result{store.Fenced, store.Committed})
		equal(t, "the rival freed my lock", d.lock("third", "p").Held, false)
		equal(t, "unlock", d.commit("mine", &store.Write{Player: "p"}), []store.Result{store.Committed})
		equal(t, "freed", d.lock("third", "p").Held, true)
		equal(t, "an unfenced write", d.commit("third", &store.Write{Player: "p", Fence: store.Unfenced}), []store.Result{store.Committed})
		equal(t, "freed by it", d.lock("fourth", "p").Held, true)
		equal(t, "unlocking stores nothing", d.backlog(), store.Backlog{})
	})
}

func TestExpiredLockWritesNothing(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		before := d.snapshot("p")
		d.lock("slow", "p")
		d.lock("slow", "q")
		testenv.Eventually(t, "the lock's expiry", func() bool { return d.lock("next", "q").Held })
		equal(t, "results", d.commit("slow", everything("p"), everything("q")), []store.Result{store.Fenced, store.Fenced})
		equal(t, "stored", d.snapshot("p"), before)
		equal(t, "the next holder's commit", d.commit("next", everything("q")), []store.Result{store.Committed})
	})
}

func TestUnchangedAndUnfenced(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		const big = 1<<62 + 1
		d.write(store.Committed, &store.Write{Player: "p", Fence: store.Unchanged, Rev: big, ActiveMs: 1})
		for _, stale := range []int64{0, big - 1} {
			w := everything("p")
			w.Fence, w.OldRev = store.Unchanged, stale
			d.refused(store.Fenced, w)
		}
		d.lock("holder", "p")
		d.write(store.Fenced, &store.Write{Player: "p", Fence: store.Unchanged, OldRev: big, Rev: 2})
		d.write(store.Committed, &store.Write{Player: "p", Fence: store.Unfenced, IDs: ids(startMs+1, 1)})
		equal(t, "the holder sees the id", d.commit("holder", everything("p")), []store.Result{store.Seen})
		d.write(store.Committed, &store.Write{Player: "p", Fence: store.Unchanged, OldRev: big, Rev: 2})
		equal(t, "revision", d.lock("later", "p").Rev, 2)
	})
}

func TestTokenCommitsOnce(t *testing.T) {
	eachWith(t, Options{Partitions: 1}, func(t *testing.T, d *driver) {
		d.Store = WithReceipts(d.Store)
		d.write(store.Committed, &store.Write{Player: "seen", IDs: ids(startMs+1, 2)})
		d.lock("token", "p")
		want := []store.Result{store.Committed, store.Fenced, store.Seen}
		for range 3 {
			seen := &store.Write{Player: "seen", Fence: store.Unfenced, IDs: ids(startMs+1, 1, 2)}
			equal(t, "results", d.commit("token", everything("p"), everything("unlocked"), seen), want)
			equal(t, "marks", []bool{seen.IDs[0].Seen, seen.IDs[1].Seen}, []bool{false, true})
			equal(t, "entries", d.backlog().Outbox, [store.OutboxCount]int64{1, 1, 1})
		}
		results, err := d.Resolve(t.Context(), "token", 0)
		d.check(err)
		equal(t, "resolved", results, want)
	})
}

func TestResolveStopsACommitThatHasNotRun(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.Store = WithReceipts(d.Store)
		before := d.snapshot("1")
		d.lock("late", "1")
		d.lock("late", "2")
		for range 2 {
			results, err := d.Resolve(t.Context(), "late", d.partition("1"))
			d.check(err)
			equal(t, "resolved", results, nil)
		}
		equal(t, "results in two partitions", d.commit("late", everything("1"), &store.Write{Player: "2"}), []store.Result{store.Fenced, store.Committed})
		equal(t, "stored", d.snapshot("1"), before)
		equal(t, "unlocked", d.lock("next", "1").Held, true)
	})
}

func TestIDs(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.write(store.Committed, &store.Write{Player: "p", IDs: slices.Concat(ids(startMs+1000, 1), ids(math.MaxInt64, 2))})
		d.refused(store.Seen, everything("p"))
		several := everything("p")
		several.IDs = ids(startMs+99, 3, 2, 4)
		d.refused(store.Seen, several)
		equal(t, "marks", []bool{several.IDs[0].Seen, several.IDs[1].Seen, several.IDs[2].Seen}, []bool{false, true, false})
		d.write(store.Committed, everything("other"))

		d.nowMs = startMs + 999
		d.refused(store.Seen, everything("p"))
		d.nowMs = startMs + 1000
		equal(t, "live", d.liveIDs("p"), ids(math.MaxInt64, 2))
		renewal := everything("p")
		renewal.IDs, renewal.Answers[0].UntilMs = ids(startMs+2000, 1), startMs+2000
		d.write(store.Committed, renewal)
		equal(t, "renewed, and no answer among them", d.liveIDs("p"), slices.Concat(ids(startMs+2000, 1), ids(math.MaxInt64, 2)))
	})
}

func TestIDLimit(t *testing.T) {
	for _, limit := range []int{3, 300} {
		t.Run(strconv.Itoa(limit), func(t *testing.T) {
			eachWith(t, Options{Limits: store.Limits{IDs: limit}}, func(t *testing.T, d *driver) {
				adding := func(first, count int) *store.Write {
					w := &store.Write{Player: "p"}
					for n := range count {
						w.IDs = append(w.IDs, ids(d.nowMs+1000, first+n)...)
					}
					return w
				}
				d.refused(store.TooManyIDs, adding(0, limit+1))
				d.write(store.Committed, adding(0, limit))
				d.refused(store.TooManyIDs, adding(limit, 1))
				d.refused(store.Seen, adding(0, 1))
				d.nowMs += 1000
				d.write(store.Committed, adding(limit, limit))
				d.refused(store.TooManyIDs, adding(0, 1))
				d.write(store.Committed, &store.Write{Player: "p", Erase: true})
				d.write(store.Committed, adding(0, limit))
			})
		})
	}
}

func TestAnswerLimit(t *testing.T) {
	eachWith(t, Options{Limits: store.Limits{IDs: 2}}, func(t *testing.T, d *driver) {
		answering := func(numbers ...int) *store.Write {
			w := &store.Write{Player: "p"}
			for _, n := range numbers {
				w.Answers = append(w.Answers, store.Answer{Key: digest(n), UntilMs: d.nowMs + 50, Body: []byte("a")})
			}
			return w
		}
		d.refused(store.TooManyIDs, answering(1, 2, 3))
		d.write(store.Committed, answering(1, 2))
		d.refused(store.TooManyIDs, answering(3))
		d.write(store.Committed, answering(2))
		d.write(store.Committed, &store.Write{Player: "p", IDs: ids(startMs+1000, 1, 2)})
		d.nowMs += 50
		d.write(store.Committed, answering(3, 4))
	})
}

func TestAnswers(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		d.write(store.Committed, everything("p"))
		d.write(store.Committed, &store.Write{Player: "p", Answers: []store.Answer{
			{Key: digest(1), UntilMs: startMs + 1, Body: []byte("newer")}, {Key: digest(3), UntilMs: startMs + 1},
		}})
		keys := []store.Digest{digest(2), digest(1), digest(3)}
		equal(t, "answers", d.load(store.Read{Player: "p", Keys: keys}).Answers, [][]byte{nil, []byte("newer"), {}})
		equal(t, "another player's", d.load(store.Read{Player: "q", Keys: keys}).Answers, [][]byte{nil, nil, nil})
	})
}

func TestErase(t *testing.T) {
	eachWith(t, Options{Partitions: 1}, func(t *testing.T, d *driver) {
		d.write(store.Committed, everything("neighbour"))
		neighbour, empty := d.snapshot("neighbour"), d.snapshot("p")
		w := everything("p")
		w.Outbox = [store.OutboxCount][]byte{}
		d.write(store.Committed, w)
		d.check(d.Reschedule(t.Context(), store.Owed{Player: "p", DueMs: 1, Tries: 3, Refusal: "no"}))
		d.write(store.Committed, &store.Write{Player: "p", Erase: true})
		equal(t, "erased", d.snapshot("p"), empty)
		equal(t, "neighbour", d.snapshot("neighbour"), neighbour)

		d.write(store.Committed, w)
		fresh := d.snapshot("p")
		equal(t, "failures", d.owed()["p"], store.Owed{Player: "p", DueMs: startMs})
		d.write(store.Committed, &store.Write{Player: "p", Rev: 2, Fields: fields("x=1"), IDs: ids(startMs+1, 2), Grants: grants("g2"), MaxPending: 9})
		w.Erase, w.MaxPending = true, 1
		d.write(store.Committed, w)
		equal(t, "erased, then written", d.snapshot("p"), fresh)
	})
}

func TestOddPlayerIDs(t *testing.T) {
	eachWith(t, Options{Partitions: 1}, func(t *testing.T, d *driver) {
		players := []string{
			"{}", "{0}", "}{", "a:b", "a", "A", "a\x00", "a\x00b", "\x00", "a\r\n", " ", "*", "'; --", "%", "玩家", "1", "01", "1.0", "1e0",
			"activity", strings.Repeat("x", 128),
		}
		for i, player := range players {
			w := everything(player)
			w.Rev = int64(i + 1)
			d.write(store.Committed, w)
		}
		for i, player := range players {
			equal(t, "revision of "+player, d.load(store.Read{Player: player}).Rev, int64(i+1))
		}
		slices.Sort(players)
		equal(t, "walked", d.walk(3), players)
		equal(t, "owed", slices.Sorted(maps.Keys(d.owed())), players)
		equal(t, "due", d.takeDue(100), players)
	})
}

func (d *driver) walk(limit int) []string {
	d.t.Helper()
	var all []string
	for partition := range d.Info().Partitions {
		for cursor, more := "", true; more; more = cursor != "" {
			players, next, err := d.Walk(d.t.Context(), partition, cursor, limit)
			d.check(err)
			for _, player := range players {
				equal(d.t, "partition of "+player, d.partition(player), partition)
			}
			all, cursor = append(all, players...), next
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestPagesListEveryone(t *testing.T) {
	eachWith(t, Options{Partitions: 2}, func(t *testing.T, d *driver) {
		var players []string
		var writes []*store.Write
		for i := range 400 {
			players = append(players, fmt.Sprintf("p%03d", i))
			writes = append(writes, &store.Write{Player: players[i], Fence: store.Unchanged, Rev: 1, ActiveMs: 1, Grants: grants("g"), MaxPending: 1})
		}
		d.write(store.Committed, writes...)
		d.write(store.Committed, &store.Write{Player: "only an id", Fence: store.Unfenced, IDs: ids(startMs+1, 1)})
		equal(t, "walked", d.walk(20), players)
		equal(t, "owed", slices.Sorted(maps.Keys(d.owed())), players)
		if page, next, _ := d.Walk(t.Context(), 0, "", 20); len(page) > 100 || next == "" {
			t.Errorf("a page of about 20 has %d players, and then %q", len(page), next)
		}
	})
}

// Lua's unpack stops near 8,000 values.
func TestLargeWrites(t *testing.T) {
	eachWith(t, Options{Partitions: 1}, func(t *testing.T, d *driver) {
		const n = 4100
		w := &store.Write{Player: "p", Fence: store.Unchanged, Rev: 1, ActiveMs: 1}
		var names []string
		for i := range n {
			names = append(names, strconv.Itoa(i))
			w.Fields, w.IDs = append(w.Fields, fields(names[i]+"=v")...), append(w.IDs, ids(startMs+1, i)...)
		}
		w.Grants = grants(names...)
		d.write(store.Committed, w)
		got := d.snapshot("p")
		equal(t, "fields, ids and grants", []int{len(got.Read.Fields), len(got.IDs), len(got.Grants)}, []int{n, n, n})
		equal(t, "acknowledged", d.ack("p", names...), n)

		var writes []*store.Write
		for _, name := range names {
			writes = append(writes, &store.Write{Player: name, Fence: store.Unchanged, ActiveMs: 1})
		}
		d.lock("rival", names[n-1])
		results := d.lockAndCommit(writes...)
		equal(t, "first fenced", slices.Index(results, store.Fenced), n-1)
		equal(t, "players", d.backlog().Players, n)
	})
}

func TestRacingWritersLoseNothing(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		const writers, rounds = 6, 15
		increment := func(fence store.Fence) bool {
			token, read := rand.Text(), &store.Read{Player: "p", Partition: d.partition("p"), Names: []string{"n"}}
			d.Load(t.Context(), []*store.Read{read})
			rev := read.Rev
			if rev > 0 && string(read.Fields[0].Value) != strconv.FormatInt(rev, 10) {
				t.Errorf("a torn read: %+v", read)
			}
			if fence == store.Locked {
				lock := &store.Lock{Player: "p", Partition: read.Partition}
				d.Lock(t.Context(), token, []*store.Lock{lock})
				if rev = lock.Rev; !lock.Held {
					return lock.Err != nil
				}
			}
			w := &store.Write{Player: "p", Partition: read.Partition, Fence: fence, OldRev: rev, Rev: rev + 1, ActiveMs: 1}
			w.Fields = fields(fmt.Sprint("n=", rev+1))
			d.Commit(t.Context(), token, d.nowMs, []*store.Write{w})
			return w.Result != store.Fenced
		}
		var group sync.WaitGroup
		for i := range writers {
			group.Go(func() {
				for range rounds {
					for !increment([]store.Fence{store.Locked, store.Unchanged}[i%2]) {
						time.Sleep(time.Millisecond)
					}
				}
			})
		}
		group.Wait()
		equal(t, "increments", d.load(store.Read{Player: "p"}).Rev, writers*rounds)
	})
}
