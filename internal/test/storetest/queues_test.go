package storetest

import (
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
)

const holdMs = 60_000

func (d *driver) takeDue(perPartition int) []string {
	d.t.Helper()
	players, err := d.TakeDue(d.t.Context(), d.nowMs, holdMs*time.Millisecond, perPartition)
	d.check(err)
	return players
}

func (d *driver) takeOwed() []store.Owed {
	d.t.Helper()
	owed, err := d.TakeOwed(d.t.Context(), d.nowMs, holdMs*time.Millisecond, 10)
	d.check(err)
	return owed
}

func (d *driver) ack(player string, ids ...string) int {
	d.t.Helper()
	n, err := d.Ack(d.t.Context(), player, ids)
	d.check(err)
	return n
}

func (d *driver) owed() map[string]store.Owed {
	d.t.Helper()
	all := map[string]store.Owed{}
	for cursor, more := "", true; more; more = cursor != "" {
		page, next, err := d.ListOwed(d.t.Context(), cursor, 7)
		d.check(err)
		for _, owed := range page {
			all[owed.Player] = owed
		}
		cursor = next
	}
	return all
}

func (d *driver) read(outbox store.Outbox, perPartition int, partitions ...int) []store.Entry {
	d.t.Helper()
	entries, err := d.ReadOutbox(d.t.Context(), outbox, partitions, perPartition)
	d.check(err)
	return entries
}

func wake(player string, atMs int64) *store.Write {
	return &store.Write{Player: player, SetWake: true, WakeMs: atMs}
}

func TestTimers(t *testing.T) {
	eachWith(t, Options{Partitions: 2}, func(t *testing.T, d *driver) {
		var same, other []string
		for _, player := range []string{"0", "1", "2", "3", "4", "5", "6", "7"} {
			if d.partition(player) == 0 {
				same = append(same, player)
			} else {
				other = append(other, player)
			}
		}
		d.write(store.Committed, wake(same[0], startMs), wake(same[1], startMs-5), wake(same[2], startMs-9),
			wake(same[3], startMs+1), wake(other[0], startMs-1), wake(other[1], math.MaxInt64))
		equal(t, "backlog", d.backlog(), store.Backlog{Timers: 6, TimersDue: 4, OldestTimerMs: startMs - 9})
		equal(t, "oldest of each partition", d.takeDue(2), []string{same[2], same[1], other[0]})
		equal(t, "the rest", d.takeDue(2), []string{same[0]})
		equal(t, "backlog when none is due", d.backlog(), store.Backlog{Timers: 6})

		d.write(store.Committed, wake(same[0], 0), wake(same[1], startMs+2*holdMs), &store.Write{Player: same[2], Rev: 1, ActiveMs: 1})
		d.nowMs += holdMs - 1
		equal(t, "during the hold", d.takeDue(9), []string{same[3]})
		d.nowMs++
		equal(t, "those that no commit set", d.takeDue(9), []string{same[2], other[0]})
	})
}

func TestGrants(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		list := []store.Grant{{ID: "z", Seq: 9, JSON: []byte("a b")}, {ID: "y", Seq: math.MaxInt64 - 1, JSON: []byte("2")}, {ID: "x", Seq: math.MaxInt64, JSON: []byte("3")}}
		d.write(store.Committed, &store.Write{Player: "p", Grants: []store.Grant{list[2], list[0], list[1]}, MaxPending: 3})
		equal(t, "by Seq", d.pending("p"), list)
		list[0].JSON = []byte("replaced")
		d.write(store.Committed, &store.Write{Player: "p", Grants: list[:1], MaxPending: 3})
		equal(t, "replaced at the limit", d.pending("p"), list)
		over := everything("p")
		over.MaxPending = 3
		d.refused(store.TooManyGrants, over)
		d.write(store.Committed, &store.Write{Player: "p", Rev: 1, ActiveMs: 1, MaxPending: 1})

		equal(t, "another player's ack", d.ack("q", "x"), 0)
		equal(t, "acknowledged", d.ack("p", "x", "x", "unknown", "y"), 2)
		equal(t, "again", d.ack("p", "x"), 0)
		equal(t, "still owed", d.backlog().PlayersOwed, 1)
		equal(t, "the last", d.ack("p", "z"), 1)
		equal(t, "owed", len(d.owed())+len(d.takeOwed())+len(d.pending("p")), 0)
	})
}

func TestDeliveries(t *testing.T) {
	each(t, func(t *testing.T, d *driver) {
		grant := func(id string) {
			d.write(store.Committed, &store.Write{Player: "p", Grants: grants(id), MaxPending: 9})
		}
		grant("a")
		equal(t, "listed", d.owed()["p"], store.Owed{Player: "p", DueMs: startMs})
		equal(t, "due at once", d.takeOwed(), []store.Owed{{Player: "p", DueMs: startMs + holdMs}})
		grant("b")
		equal(t, "during a delivery", d.takeOwed(), nil)

		backoff := store.Owed{Player: "p", DueMs: startMs + 5, Tries: 2, Refusal: "500 Internal Server Error"}
		d.check(d.Reschedule(t.Context(), backoff))
		grant("c")
		equal(t, "during a backoff", d.takeOwed(), nil)
		equal(t, "listed", d.owed()["p"], backoff)
		d.nowMs += 5
		backoff.DueMs += holdMs
		equal(t, "after it", d.takeOwed(), []store.Owed{backoff})

		d.ack("p", "a", "b", "c")
		d.check(d.Reschedule(t.Context(), backoff))
		equal(t, "owed nothing", len(d.owed()), 0)
		grant("d")
		equal(t, "a fresh start", d.owed()["p"], store.Owed{Player: "p", DueMs: d.nowMs})
	})
}

func TestManyDeliveriesAtOnce(t *testing.T) {
	eachWith(t, Options{Partitions: 2}, func(t *testing.T, d *driver) {
		var deliveries []*store.Delivery
		for _, player := range []string{"paid", "partly", "refused", "also paid"} {
			d.write(store.Committed, &store.Write{Player: player, Grants: grants("a", "b"), MaxPending: 9})
			d.check(d.Reschedule(t.Context(), store.Owed{Player: player, Tries: 1, Refusal: "before"}))
			deliveries = append(deliveries, &store.Delivery{Owed: store.Owed{Player: player, DueMs: 7}})
		}
		deliveries = append(deliveries, &store.Delivery{Owed: store.Owed{Player: "nobody"}})
		d.ReadDeliveries(t.Context(), deliveries)
		for _, delivery := range deliveries {
			d.check(delivery.Err)
			want, err := d.Pending(t.Context(), delivery.Player)
			d.check(err)
			equal(t, "read", delivery.Pending, want)
		}

		paid, partly, refused, alsoPaid := deliveries[0], deliveries[1], deliveries[2], deliveries[3]
		paid.Accepted, partly.Accepted, alsoPaid.Accepted = []string{"a", "b"}, []string{"a"}, []string{"b", "a"}
		refused.Tries, refused.Refusal = 2, "answered 500"
		for range 2 { // a resend changes nothing
			d.EndDeliveries(t.Context(), deliveries)
			for _, delivery := range deliveries {
				d.check(delivery.Err)
			}
			equal(t, "owed", d.owed(), map[string]store.Owed{"partly": partly.Owed, "refused": refused.Owed})
			equal(t, "left", []int{len(d.pending("paid")), len(d.pending("partly")), len(d.pending("refused"))}, []int{0, 1, 2})
		}
		d.write(store.Committed, &store.Write{Player: "paid", Grants: grants("c"), MaxPending: 9})
		equal(t, "a fresh start", d.owed()["paid"], store.Owed{Player: "paid", DueMs: d.nowMs})
	})
}

func TestOutboxes(t *testing.T) {
	eachWith(t, Options{Partitions: 1, Limits: store.Limits{OutboxEntries: 2}}, func(t *testing.T, d *driver) {
		const history = store.HistoryOutbox
		say := func(player, text string) *store.Write {
			return &store.Write{Player: player, Outbox: lines(history, text)}
		}
		fenced := say("fenced", "never\n")
		fenced.Fence, fenced.OldRev = store.Unchanged, 9
		d.lockAndCommit(say("a", "1\n2\n"), fenced, say("b", "3\n"))
		d.write(store.Committed, say("a", "4\n"), say("b", "5\n"))
		entries := d.read(history, 9, 0)
		equal(t, "an entry a commit", entries, []store.Entry{{Seq: 1, Lines: []byte("1\n2\n3\n")}, {Seq: 2, Lines: []byte("4\n5\n")}})
		equal(t, "the oldest", d.read(history, 1, 0), entries[:1])

		d.refused(store.OutboxFull, everything("a"))
		equal(t, "a full outbox stops no other",
			d.lockAndCommit(say("a", "6\n"), &store.Write{Player: "b", Outbox: lines(store.TeamOutbox, "t\n")}),
			[]store.Result{store.OutboxFull, store.Committed})
		equal(t, "backlog", d.backlog().Outbox, [store.OutboxCount]int64{2, 1})

		for range 2 {
			d.check(d.TrimOutbox(t.Context(), history, map[int]int64{0: 1}))
			equal(t, "trimmed", d.read(history, 9, 0), entries[1:])
		}
		d.check(d.TrimOutbox(t.Context(), history, map[int]int64{0: math.MaxInt64}))
		d.check(d.TrimOutbox(t.Context(), store.MessageOutbox, map[int]int64{0: 5}))
		equal(t, "backlog", d.backlog().Outbox, [store.OutboxCount]int64{0, 1})
		d.write(store.Committed, say("a", "7\n"))
		equal(t, "Seq goes on", d.read(history, 9, 0), []store.Entry{{Seq: 3, Lines: []byte("7\n")}})
	})
}

func TestAnOutboxIsWalkedInPages(t *testing.T) {
	eachWith(t, Options{Partitions: 2}, func(t *testing.T, d *driver) {
		const history, trimmed, total = store.HistoryOutbox, 3, 3 + 2*256 // the last page is full
		d.write(store.Committed, &store.Write{Player: "0", Outbox: lines(history, "elsewhere")})
		var want, got []store.Entry
		for n := range int64(total) {
			text := strconv.FormatInt(n, 10)
			d.write(store.Committed, &store.Write{Player: "1", Outbox: lines(history, text)})
			want = append(want, store.Entry{Partition: d.partition("1"), Seq: n + 1, Lines: []byte(text)})
		}
		d.check(d.TrimOutbox(t.Context(), history, map[int]int64{d.partition("1"): trimmed}))
		d.check(store.EachPage(t.Context(), d, history, d.partition("1"), func(page []store.Entry) error {
			got = append(got, page...)
			return nil
		}))
		equal(t, "all that waits, once", got, want[trimmed:])
	})
}

func TestOutboxesAreReadByPartition(t *testing.T) {
	eachWith(t, Options{Partitions: 3}, func(t *testing.T, d *driver) {
		for range 2 {
			var writes []*store.Write
			for _, player := range []string{"0", "1", "2"} {
				writes = append(writes, &store.Write{Player: player, Outbox: lines(store.MessageOutbox, player)})
			}
			d.write(store.Committed, writes...)
		}
		var got []string
		for _, entry := range d.read(store.MessageOutbox, 9, 2, 0) {
			equal(t, "partition", entry.Partition, d.partition(string(entry.Lines)))
			got = append(got, string(entry.Lines))
		}
		if !slices.Equal(got, []string{"0", "0", "2", "2"}) {
			t.Errorf("got the lines of %v", got)
		}
	})
}
