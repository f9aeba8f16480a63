package history_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

// writeSteps are the statements of one write to MySQL.
var writeSteps = []string{
	"START TRANSACTION", "LOCK IN SHARE MODE", "FROM questd_history_erased", "INSERT INTO questd_history ", "INSERT INTO questd_quest_states", "COMMIT",
}

func testMySQLCutAtEveryStep(t *testing.T, r *rig) {
	p := r.addShardBehind()
	// The first start is cut too, between making the tables and labelling them.
	p.trap.Store(&trap{text: "CREATE TABLE questd_audit", answered: true, then: func() {
		p.trap.Store(&trap{text: "SET settled = TRUE"})
	}})
	n := r.start()
	n.await("shards_down", 0)
	for _, step := range writeSteps {
		for _, answered := range []bool{false, true} {
			// The second cut meets the same rows on their way out of the spool.
			second := &trap{text: step, answered: answered}
			p.trap.Store(&trap{text: step, answered: answered, then: func() { p.trap.Store(second) }})
			r.play(3)
			second.await(t)
			r.settled()
			n.await("spool_bytes", 0)
		}
	}
	for _, step := range []string{"FOR UPDATE", "REPLACE INTO questd_history_erased", "DELETE FROM questd_history ", "DELETE FROM questd_quest_states", "SET swept"} {
		r.commit(r.record("ann"))
		r.settled()
		r.want = r.want[:len(r.want)-2]
		cut := &trap{text: step, answered: true}
		p.trap.Store(cut)
		_ = n.Erase(t.Context(), "ann") // whether this call or the drainer is cut, the erase goes through
		cut.await(t)
		r.drained()
		n.await("spool_bytes", 0)
		r.settled()
	}
	if got := r.column(`SELECT player FROM questd_quest_states`); !slices.Equal(got, []string{"0", "1", "2"}) {
		t.Errorf("states of %q", got)
	}
}

func testExportTakesWaitingRows(t *testing.T, r *rig) {
	p := r.addShardBehind()
	r.opts.Rush()
	n := r.open()
	r.commit(r.record("ann"))
	for range 300 { // more than a page looks through
		r.post("ann", jsonout.Must(r.record("another")))
	}
	r.commit(r.record("ann"))
	if got := n.entries("ann", history.Query{}).Entries; len(got) != 0 {
		t.Fatalf("a page that had no time has %v", got)
	}
	p.trap.Store(&trap{text: "INSERT INTO questd_history "})
	if exported, err := n.Export(t.Context(), "ann"); err == nil {
		t.Fatalf("an export that could not write the waiting rows gave %q", exported)
	}
	exported, err := n.Export(t.Context(), "ann")
	must(t, err)
	for _, id := range r.want {
		if !bytes.Contains(exported, []byte(id)) {
			t.Errorf("row %s is not in %s", id, exported)
		}
	}
}

func testMySQLKilled(t *testing.T, r *rig) {
	p := r.addShardBehind()
	n := r.start()
	n.await("shards_down", 0)
	for _, step := range killSteps {
		kill := &trap{text: step, answered: true, then: r.mysql.Kill}
		p.trap.Store(kill)
		r.play(20)
		kill.await(t)
		r.drained()

		n.stop()
		n = r.start()
		r.play(20)
		r.drained()
		if _, err := n.Entries(t.Context(), "1", history.Query{}); err == nil || n.metric("spool_bytes") == 0 || n.metric("shards_down") != 1 {
			t.Fatalf("with MySQL down: %v, and %v bytes in the spool", err, n.metric("spool_bytes"))
		}
		r.mysql.Start()
		r.settled()
		n.await("spool_bytes", 0)
	}
}

func testFullSpool(t *testing.T, r *rig) {
	p := r.addShardBehind()
	r.opts.SpoolBytes, r.opts.Batch = 4000, 4
	r.open().stop()
	p.down.Store(true)
	r.play(40)
	n := r.start()
	testenv.Eventually(t, "the spool to refuse", func() bool {
		return n.metricNamed(`questd_downstream_failures_total{downstream="history_spool"}`) > 8
	})
	if size := n.metric("spool_bytes"); size > 4000 || r.waiting() == 0 {
		t.Fatalf("%v bytes in the spool, %d entries in the outbox", size, r.waiting())
	}
	p.down.Store(false)
	r.settled()
}

func testDamagedSpool(t *testing.T, r *rig) {
	p := r.addShardBehind()
	r.open().stop()
	p.down.Store(true)
	n := r.start()
	r.play(5)
	r.post("victim", jsonout.Must(r.record("victim")))
	r.drained()
	n.stop()
	segments, err := filepath.Glob(filepath.Join(r.opts.Dir, "spool", "*", "*.spool"))
	must(t, err)
	for _, segment := range segments {
		data, err := os.ReadFile(segment)
		must(t, err)
		must(t, os.WriteFile(segment, bytes.ReplaceAll(data, []byte("victim"), []byte("victem")), 0o600))
	}
	p.down.Store(false)
	n = r.start()
	n.await("spool_bytes", 0)
	// The line is still good JSON, and a replay must not give its rows to another player.
	if got, err := n.Replay(t.Context(), ""); err != nil || got != (history.Replayed{Refused: 1}) {
		t.Fatal(got, err)
	}
	r.settled()
}

// forgetful loses two trims in three: one before the store has it, one after.
type forgetful struct {
	history.Store
	trims atomic.Int64
}

func (f *forgetful) TrimOutbox(ctx context.Context, outbox store.Outbox, through map[int]int64) (err error) {
	turn := f.trims.Add(1) % 3
	if turn != 1 {
		err = f.Store.TrimOutbox(ctx, outbox, through)
	}
	if turn != 0 {
		return errors.New("cut")
	}
	return err
}

func testLostTrims(t *testing.T, r *rig) {
	r.opts.Store = &forgetful{Store: r.store}
	r.play(40)
	n := r.start()
	r.settled()
	if written := n.metric("rows_written_total"); written <= 80 {
		t.Fatalf("no row was written twice: %v", written)
	}
}

// mortal loses its way to the store, as a node that dies does, and so frees no lease.
type mortal struct {
	history.Store
	dead atomic.Bool
}

func (m *mortal) Lease(ctx context.Context, owner string, ttl time.Duration, names ...string) ([]bool, error) {
	if m.dead.Load() {
		return nil, errors.New("dead")
	}
	return m.Store.Lease(ctx, owner, ttl, names...)
}

func testSharing(t *testing.T, r *rig) {
	r.addShard()
	var firstShare, secondShare atomic.Pointer[[]int]
	firstShare.Store(&[]int{0, 1, 2, 3})
	secondShare.Store(&[]int{2, 3})
	dying := &mortal{Store: r.store}
	r.opts.Store, r.opts.Share = dying, func() []int { return *firstShare.Load() }
	first := r.start()
	first.await("partitions_held", 4)
	r.opts.Store, r.opts.Share = r.store, func() []int { return *secondShare.Load() }
	second := r.start()
	firstShare.Store(&[]int{0, 1})
	first.await("partitions_held", 2)
	second.await("partitions_held", 2)
	r.play(20)
	r.settled()
	if a, b := first.metric("rows_written_total"), second.metric("rows_written_total"); a == 0 || b == 0 {
		t.Errorf("the nodes wrote %v and %v rows", a, b)
	}
	dying.dead.Store(true)
	first.stop()
	secondShare.Store(&[]int{0, 1, 2, 3})
	r.play(20)
	r.settled()
}

func testShards(t *testing.T, r *rig) {
	r.addShard()
	p := r.addShardBehind()
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() { r.open() })
	}
	starting.Wait()
	n := r.start()
	n.await("shards_down", 0)
	p.down.Store(true)
	r.play(6)
	r.drained()
	// Stored rows depend on this placement.
	if got := r.column(`SELECT player FROM questd_quest_states`); !slices.Equal(got, []string{"0", "1", "3"}) {
		t.Errorf("the shard that is up has %q", got)
	}
	p.down.Store(false)
	r.settled()
	for _, player := range []string{"0", "1", "2", "3", "4", "5"} {
		if got := n.entries(player, history.Query{}).Entries; len(got) != 2 {
			t.Errorf("%s has %v", player, got)
		}
	}
}

func testLayout(t *testing.T, r *rig) {
	p := r.addShardBehind()
	r.addShard()
	right, fresh, twin, foreign := r.opts.DSNs, r.newDatabase(), r.newDatabase(), r.rig(t)
	foreign.addShard()
	foreign.addShard()
	for _, each := range []*rig{r, foreign} {
		n := each.start()
		n.await("shards_down", 0)
		n.stop()
	}
	for name, dsns := range map[string][]string{
		"one fewer": right[:1], "one more": {right[0], right[1], fresh}, "swapped": {right[1], right[0]},
		"replaced": {right[0], fresh}, "another's": {right[0], foreign.opts.DSNs[1]}, "twice": {twin, twin},
	} {
		r.opts.DSNs = dsns
		want := "the shards cannot change"
		if name == "another's" {
			want = "belongs to the store"
		}
		if err := r.refusal(); !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", name, err)
		}
	}

	// A node that cannot see the old shard starts, but writes nothing into the new one.
	p.down.Store(true)
	r.opts.DSNs = []string{right[0], fresh}
	wrong := r.start()
	r.play(10)
	r.drained()
	p.down.Store(false)
	testenv.Eventually(t, "the node to see the old shard", func() bool {
		_, err := wrong.Actions(t.Context(), history.AuditQuery{})
		return err != nil && strings.Contains(err.Error(), "the shards cannot change")
	})
	r.play(10)
	wrong.stop()
	r.opts.DSNs = right
	r.start()
	r.settled()
}
