package filestore

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"sync"
	"testing"

	"github.com/questd/questd/internal/store"
)

func fieldsOf(t *testing.T, s *Store, r *store.Read) map[string]string {
	if s.Load(t.Context(), []*store.Read{r}); r.Err != nil {
		t.Error(r.Err)
	}
	fields := map[string]string{}
	for _, f := range r.Fields {
		fields[f.Name] = string(f.Value)
	}
	return fields
}

type modelPlayer struct {
	rev    int64
	fields map[string]string
	ids    map[store.IDDigest]bool
}

func newModelPlayer() *modelPlayer {
	return &modelPlayer{fields: map[string]string{}, ids: map[store.IDDigest]bool{}}
}

// write makes up a write, and applies it to the model unless the store must refuse it.
func (p *modelPlayer) write(random *mathrand.Rand, player string) (*store.Write, store.Result) {
	w := &store.Write{Player: player, Fence: store.Unchanged, OldRev: p.rev, Erase: random.IntN(60) == 0}
	if w.Erase {
		*p = *newModelPlayer()
	}
	id := store.IDDigest{byte(random.IntN(256))}
	w.IDs = []store.ID{{Digest: id, UntilMs: 1000}}
	if p.ids[id] {
		return w, store.Seen
	}
	p.ids[id] = true
	if random.IntN(5) == 0 {
		return w, store.Committed
	}
	p.rev++
	w.Rev, w.ActiveMs = p.rev, 1
	for _, n := range random.Perm(40)[:4] {
		name, size := strconv.Itoa(n), []int{0, 1, 1, 10, 500}[random.IntN(5)]
		w.Fields = append(w.Fields, store.Field{Name: name, Value: bytes.Repeat(fmt.Append(nil, p.rev, "-"), size*2)})
		if p.fields[name] = string(w.Fields[len(w.Fields)-1].Value); size == 0 {
			delete(p.fields, name)
		}
	}
	return w, store.Committed
}

func (p *modelPlayer) check(t *testing.T, s *Store, player string) {
	t.Helper()
	all, named := &store.Read{Player: player, All: true}, &store.Read{Player: player}
	for n := range 40 {
		named.Names = append(named.Names, strconv.Itoa(n))
	}
	for _, r := range []*store.Read{all, named} {
		if got := fieldsOf(t, s, r); !maps.Equal(got, p.fields) || len(r.Fields) != len(got) || r.Rev != p.rev {
			t.Fatalf("%s has revision %d and %d fields, want %d and %d", player, r.Rev, len(r.Fields), p.rev, len(p.fields))
		}
	}
	ids, err := s.IDs(t.Context(), player, 0)
	if must(t, err); len(ids) != len(p.ids) {
		t.Fatalf("%s has %d ids, want %d", player, len(ids), len(p.ids))
	}
}

// The journal is small and some fields are large, so that fields pass through the tail, the record and the table.
func TestPlayersAgreeWithAMapThroughFoldsFailuresAndRestarts(t *testing.T) {
	opts := Options{Dir: t.TempDir(), JournalBytes: 60 << 10}
	s, random := open(t, opts), mathrand.New(mathrand.NewPCG(1, 2))
	players := map[string]*modelPlayer{"a": newModelPlayer(), "b": newModelPlayer(), "c": newModelPlayer()}
	var older int
	for step := range 400 {
		var writes []*store.Write
		var want []store.Result
		for i, player := range []string{"a", "b", "c"} {
			if random.IntN(1+3*i) == 0 {
				w, result := players[player].write(random, player)
				writes, want = append(writes, w), append(want, result)
			}
		}
		s.Commit(t.Context(), rand.Text(), 0, writes)
		for i, w := range writes {
			if w.Result != want[i] {
				t.Fatalf("step %d: got result %d (%v), want %d", step, w.Result, w.Err, want[i])
			}
		}
		switch random.IntN(20) {
		case 0:
			must(t, s.Close())
			s = open(t, opts)
		case 1:
			err := s.write(t.Context(), func(c *session) {
				s.trimJournal(c)
				c.fail(errDamaged)
			})
			if !errors.Is(err, errDamaged) {
				t.Fatal(err)
			}
		}
		for player, p := range players {
			p.check(t, s, player)
		}
		if s.journal.size > opts.JournalBytes {
			t.Fatalf("the journal holds %d bytes", s.journal.size)
		}
		older = max(older, count(t, s, "fields"))
	}
	must(t, s.Scrub(t.Context()))
	if rows := count(t, s, "journal"); older == 0 || rows != 0 || s.journal.size != 0 || len(s.journal.tails) != 0 {
		t.Errorf("%d older fields; the drained journal has %d rows and %d bytes", older, rows, s.journal.size)
	}
}

func TestReadersSeeWholeWritesBesideFoldsAndErases(t *testing.T) {
	s := open(t, Options{Dir: t.TempDir(), JournalBytes: 1000})
	var reader sync.WaitGroup
	done := make(chan struct{})
	reader.Go(func() {
		for {
			r, want := &store.Read{Player: "p", All: true}, map[string]string{}
			got := fieldsOf(t, s, r)
			for rev := range r.Rev {
				want[fmt.Sprint(rev+1)] = got["1"]
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("revision %d has the fields %v", r.Rev, got)
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	defer reader.Wait()
	defer close(done)
	const revs = 15
	for life := range 15 {
		for rev := range int64(revs) {
			w := &store.Write{Player: "p", OldRev: rev, Rev: rev + 1, ActiveMs: 1}
			w.Fields = []store.Field{{Name: fmt.Sprint(rev + 1), Value: fmt.Append(nil, life)}}
			commit(t, s, store.Committed, w)
		}
		commit(t, s, store.Committed, &store.Write{Player: "p", OldRev: revs, Erase: true})
	}
}

func TestScrubClearsAnErasedPlayerFromTheJournal(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Options{Dir: dir})
	for rev := range int64(3) {
		for _, player := range []string{"who-goes", "who-stays"} {
			fields := []store.Field{{Name: "q", Value: fmt.Append(nil, player, rev)}}
			commit(t, s, store.Committed, &store.Write{Player: player, OldRev: rev, Rev: rev + 1, ActiveMs: 1, Fields: fields})
		}
	}
	commit(t, s, store.Committed, &store.Write{Player: "who-goes", OldRev: 3, Erase: true})
	must(t, s.Scrub(t.Context()))
	for _, path := range []string{Path(dir), Path(dir) + "-wal"} {
		data, err := os.ReadFile(path)
		if must(t, err); bytes.Contains(data, []byte("who-goes")) {
			t.Errorf("%s holds the erased player", path)
		}
	}
	if got := fieldsOf(t, s, &store.Read{Player: "who-stays", All: true}); got["q"] != "who-stays2" {
		t.Errorf("the other player has %v", got)
	}
}
