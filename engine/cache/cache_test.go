package cache

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/questd/questd/internal/model/record"
)

func TestAPlayerHoldsWhatAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p, want := NewPlayer("p", 0, nil), map[string][]byte{}
	for rev := range int64(3000) {
		var fields []record.Field
		for _, n := range random.Perm(200)[:random.IntN(8)] {
			field := record.Field{Name: strconv.Itoa(n), Value: bytes.Repeat([]byte{byte(rev)}, 9*random.IntN(4))}
			fields = append(fields, field)
			want[field.Name] = field.Value
		}
		maps.DeleteFunc(want, func(_ string, value []byte) bool { return len(value) == 0 })
		p.Apply(rev, fields)
		for n := range 201 {
			name := strconv.Itoa(n)
			if got := p.Field(name); !bytes.Equal(got, want[name]) || (got == nil) != (want[name] == nil) {
				t.Fatalf("at %d, field %s is %q, want %q", rev, name, got, want[name])
			}
		}
		if got := slices.Sorted(p.Names()); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
			t.Fatalf("at %d the names are %q", rev, got)
		}
	}
	if p.size() > 200*(headBytes+3+27)*2 {
		t.Errorf("200 small fields have grown to %d bytes", p.size())
	}
}

func TestTheCacheKeepsTheLatestPlayersThatFit(t *testing.T) {
	const room = 50_000
	c := New(room)
	sized := func(n int) []record.Field { return []record.Field{{Name: "1", Value: make([]byte, n)}} }
	regular := NewPlayer("regular", 1, sized(1000))
	for i := range 500 {
		c.Put(regular)
		c.Put(NewPlayer(strconv.Itoa(i%300), 1, sized(1000)))
		if c.Bytes() > room || c.Get("regular") != regular || c.Get(strconv.Itoa(i%300)) == nil {
			t.Fatalf("after %d players it holds %d bytes, or has lost a recent one", i, c.Bytes())
		}
	}
	regular.Apply(2, sized(room))
	c.Put(regular)
	if c.Get("regular") != nil || c.Get("199") == nil {
		t.Error("a player who outgrew the cache stayed, or pushed the others out")
	}
	for i := range 300 {
		c.Drop(strconv.Itoa(i))
	}
	if c.Bytes() != 0 {
		t.Errorf("empty, it counts %d bytes", c.Bytes())
	}
}
