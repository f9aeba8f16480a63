package filestore

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, opts Options) *Store {
	t.Helper()
	s, err := Open(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func refused(t *testing.T, opts Options, cause string) {
	t.Helper()
	if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got %v, want an error that says %q", err, cause)
	}
}

func commit(t *testing.T, s *Store, want store.Result, w *store.Write) {
	t.Helper()
	w.Fence = store.Unchanged
	if s.Commit(t.Context(), rand.Text(), 0, []*store.Write{w}); w.Result != want {
		t.Fatalf("got result %d (%v), want %d", w.Result, w.Err, want)
	}
}

func count(t *testing.T, s *Store, table string) (rows int) {
	t.Helper()
	must(t, s.read(t.Context(), func(c *session) { c.query(`SELECT count(*) FROM ` + table).one(&rows) }))
	return rows
}

func TestReopensInAFolderWithAnOddName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my data #1 100%41 玩家?mode=ro")
	first := open(t, Options{Dir: dir, Partitions: 8})
	commit(t, first, store.Committed, &store.Write{Player: "p", Rev: 1, ActiveMs: 1})
	refused(t, Options{Dir: dir}, "in use by another questd")
	must(t, first.Close())
	if file, err := os.Stat(filepath.Join(dir, fileName)); err != nil || file.Size() == 0 || file.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %+v, %v", file, err)
	}

	refused(t, Options{Dir: dir, Partitions: 16}, "8 partitions")
	again := open(t, Options{Dir: dir})
	if !reflect.DeepEqual(again.Info(), first.Info()) || count(t, again, "players") != 1 {
		t.Error("the store came back changed")
	}
	must(t, again.write(t.Context(), func(c *session) { c.exec(`UPDATE info SET json = '{"format": 99}'`) }))
	must(t, again.Close())
	refused(t, Options{Dir: dir}, "format 99")
}

func TestLeavesAForeignFileAlone(t *testing.T) {
	dir, text := t.TempDir(), bytes.Repeat([]byte("notes "), 100)
	must(t, os.WriteFile(filepath.Join(dir, fileName), text, 0o600))
	refused(t, Options{Dir: dir}, "not a database")
	if after, _ := os.ReadFile(filepath.Join(dir, fileName)); !bytes.Equal(after, text) {
		t.Error("the file was changed")
	}
}

func TestCommitsAreSynced(t *testing.T) {
	var journal, synchronous string
	must(t, open(t, Options{Dir: t.TempDir()}).write(t.Context(), func(c *session) {
		c.query(`PRAGMA journal_mode`).one(&journal)
		c.query(`PRAGMA synchronous`).one(&synchronous)
	}))
	if journal != "wal" || synchronous != "2" {
		t.Errorf("journal_mode %s, synchronous %s; want wal and 2 (FULL)", journal, synchronous)
	}
}

func TestVolatileStoresAreApart(t *testing.T) {
	one, other := open(t, Options{Volatile: true}), open(t, Options{Volatile: true})
	commit(t, one, store.Committed, &store.Write{Player: "p", Rev: 1, ActiveMs: 1})
	if a, b := count(t, one, "players"), count(t, other, "players"); a != 1 || b != 0 {
		t.Errorf("the stores hold %d and %d players", a, b)
	}
}

func TestSweepFreesOnlyWhatHasExpired(t *testing.T) {
	s := open(t, Options{Volatile: true})
	hourMs := time.Hour.Milliseconds()
	w := &store.Write{
		Player: "p", IDs: []store.ID{{Digest: store.IDDigest{7: 1}, UntilMs: 9 * hourMs}},
		Answers: []store.Answer{{UntilMs: hourMs}, {Key: store.Digest{1}, UntilMs: 9 * hourMs}},
	}
	for i := range 2*sweepStep + 1 {
		w.IDs = append(w.IDs, store.ID{Digest: store.IDDigest{byte(i), byte(i >> 8)}, UntilMs: hourMs})
	}
	commit(t, s, store.Committed, w)
	must(t, s.AddShares(t.Context(), 0, []store.Share{{Sum: "hour", Seq: 1, Keep: time.Hour}, {Sum: "ever", Seq: 1}}))
	for _, step := range []struct {
		after time.Duration
		want  [4]int
	}{{30 * time.Minute, [4]int{len(w.IDs) + 2, 2, 2, 2}}, {2 * time.Hour, [4]int{2, 1, 1, 1}}} {
		must(t, s.sweep(time.Now().Add(step.after)))
		if got := [4]int{count(t, s, "ids"), count(t, s, "answers"), count(t, s, "sums"), count(t, s, "sum_marks")}; got != step.want {
			t.Errorf("after %v: ids, answers, sums and marks are %v, want %v", step.after, got, step.want)
		}
	}
}

func TestSweepGoesRoundAllIDs(t *testing.T) {
	s := open(t, Options{Volatile: true})
	const ids, steps = 2*idsPerStep + 100, 3
	w := &store.Write{Player: "p"}
	for i := range ids {
		untilMs := time.Hour.Milliseconds() * int64(1+min(i%100, 1)*9)
		w.IDs = append(w.IDs, store.ID{Digest: store.IDDigest{byte(i), byte(i >> 8)}, UntilMs: untilMs})
	}
	commit(t, s, store.Committed, w)
	for range steps {
		must(t, s.sweep(time.Now().Add(2*time.Hour)))
	}
	if left := count(t, s, "ids"); left != ids-ids/100 {
		t.Errorf("after a round, %d ids of %d are left", left, ids)
	}
	for range 2 { // each goes on for as long as it finds many
		must(t, s.sweep(time.Now().Add(20*time.Hour)))
	}
	if left := count(t, s, "ids"); left != 0 {
		t.Errorf("%d expired ids are left", left)
	}
}

func TestFullDiskWritesNothing(t *testing.T) {
	s := open(t, Options{Dir: t.TempDir()})
	must(t, s.write(t.Context(), func(c *session) { c.query(`PRAGMA max_page_count = 100`).one(new(int)) }))
	w := &store.Write{Player: "p", Rev: 1, ActiveMs: 1, Fields: []store.Field{{Name: "q", Value: make([]byte, 1<<20)}}}
	commit(t, s, store.OutOfMemory, w)
	w.Fields[0].Value = []byte("small")
	commit(t, s, store.Committed, w) // fenced, had the revision been written

	s.probeRoom()
	if err := s.Writable(); !errors.Is(err, errDiskFull) {
		t.Errorf("while the disk is full, Writable says %v", err)
	}
	must(t, s.write(t.Context(), func(c *session) { c.query(`PRAGMA max_page_count = 10000`).one(new(int)) }))
	s.probeRoom()
	must(t, s.Writable())
	must(t, s.sweep(time.Now()))
	if left := count(t, s, "answers"); left != 0 {
		t.Errorf("the probe left %d rows", left)
	}
}

func TestFailedJobSparesItsGroup(t *testing.T) {
	s := open(t, Options{Volatile: true})
	broken := errors.New("broken")
	var group []*job
	for _, failure := range []error{nil, broken, nil} {
		group = append(group, &job{done: make(chan error, 1), body: func(c *session) {
			c.exec(`INSERT INTO docs (name, rev) VALUES (?, 1)`, rand.Text())
			c.fail(failure)
		}})
	}
	c := <-s.writer
	s.runGroup(c, group)
	s.writer <- c
	if <-group[0].done != nil || !errors.Is(<-group[1].done, broken) || <-group[2].done != nil || count(t, s, "docs") != 2 {
		t.Error("want the two sound jobs written once each, and the other failed")
	}
}

func TestLockOfACommitUnderWayDoesNotExpire(t *testing.T) {
	var locks lockTable
	locks.take("p", "slow", time.Hour)
	locks.pinOwn("p", "slow")
	locks.sweep(time.Now().Add(2 * time.Hour))
	if locks.take("p", "rival", time.Hour) {
		t.Error("a rival could read the player before the commit is on disk")
	}
}
