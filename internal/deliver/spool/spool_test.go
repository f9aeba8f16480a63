package spool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func open(t *testing.T, root string, limit int64) *Spool {
	t.Helper()
	s, err := Open(root, limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func add(t *testing.T, s *Spool, records ...string) {
	t.Helper()
	if err := s.Append(bytes.Split([]byte(strings.Join(records, "|")), []byte("|"))); err != nil {
		t.Error(err)
	}
}

func texts(lines [][]byte) (out []string) {
	for _, line := range lines {
		out = append(out, string(line))
	}
	return out
}

func drain(t *testing.T, s *Spool) (records, damaged []string) {
	t.Helper()
	for {
		batch, err := s.Head()
		if err != nil {
			t.Fatal(err)
		}
		if batch == nil {
			return records, damaged
		}
		records, damaged = append(records, texts(batch.Records)...), append(damaged, texts(batch.Damaged)...)
		if err := s.Drop(); err != nil {
			t.Fatal(err)
		}
	}
}

func plant(t *testing.T, data []byte) (root string) {
	t.Helper()
	root = t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(root, "0"), 0o700), os.WriteFile(filepath.Join(root, "0", "1-A.spool"), data, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestOpensFormat1(t *testing.T) {
	data, err := os.ReadFile("testdata/format-1.spool")
	if err != nil {
		t.Fatal(err)
	}
	s := open(t, plant(t, data), 1<<20)
	add(t, s, "after the torn one")
	records, damaged := drain(t, s)
	if want := []string{"123456789", `{"p":"玩家"}`, "after the torn one"}; !slices.Equal(records, want) || len(damaged) > 0 {
		t.Fatalf("%q, damaged %q", records, damaged)
	}
}

func TestRefusesALaterFormat(t *testing.T) {
	if _, err := Open(plant(t, []byte("questd-spool 2\n")), 1); err == nil || !strings.Contains(err.Error(), "upgrade questd") {
		t.Fatal(err)
	}
}

func TestACrashAtAnyByteKeepsTheWholeRecords(t *testing.T) {
	all, data := []string{"one", "", "three"}, []byte(header)
	var ends []int
	for _, record := range all {
		data = appendRecord(data, []byte(record))
		ends = append(ends, len(data)-1)
	}
	for cut := range len(data) + 1 {
		whole, _ := slices.BinarySearch(ends, cut+1)
		if records, damaged, err := parse(data[:cut]); err != nil || !slices.Equal(texts(records), all[:whole]) || damaged != nil {
			t.Errorf("cut at %d: %q, damaged %q, %v", cut, records, damaged, err)
		}
	}
}

func TestDamageIsReportedAndSparesTheRest(t *testing.T) {
	data := appendRecord(appendRecord(appendRecord([]byte(header), []byte("one")), []byte("two")), []byte("three"))
	records, damaged := drain(t, open(t, plant(t, bytes.Replace(data, []byte("two"), []byte("tw0"), 1)), 1))
	if !slices.Equal(records, []string{"one", "three"}) || len(damaged) != 1 || !strings.HasSuffix(damaged[0], " tw0") {
		t.Fatalf("%q, damaged %q", records, damaged)
	}
}

func TestTheLimitHoldsAcrossARestart(t *testing.T) {
	root, record := t.TempDir(), [][]byte{bytes.Repeat([]byte("x"), 100)}
	s, taken := open(t, root, 1000), 0
	for ; s.Append(record) == nil; taken++ {
	}
	s.Close()
	s = open(t, root, 1000)
	if size, age := s.Size(); size > 1000 || size < 800 || age <= 0 || !errors.Is(s.Append(record), ErrFull) {
		t.Fatalf("%d bytes, %v old", size, age)
	}
	if records, _ := drain(t, s); len(records) != taken || s.Append(record) != nil {
		t.Fatalf("%d of %d records", len(records), taken)
	}
}

func TestProcessesShareAFolderAndInheritFromTheDead(t *testing.T) {
	root := t.TempDir()
	first, second, third := open(t, root, 1<<20), open(t, root, 1<<20), open(t, root, 1<<20)
	add(t, first, "a")
	add(t, second, "b")
	add(t, third, "c")
	first.Close()
	third.Close()
	if records, _ := drain(t, open(t, root, 1<<20)); !slices.Equal(slices.Sorted(slices.Values(records)), []string{"a", "c"}) {
		t.Errorf("inherited %q", records)
	}
	if records, _ := drain(t, second); !slices.Equal(records, []string{"b"}) {
		t.Errorf("the living one has %q", records)
	}
}

func TestAppendsWhileDraining(t *testing.T) {
	s, padding := open(t, t.TempDir(), 1<<30), strings.Repeat("x", segmentBytes/16)
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() {
			for i := range 10 {
				add(t, s, fmt.Sprint(w, i, padding))
			}
		})
	}
	early, _ := drain(t, s)
	writers.Wait()
	late, _ := drain(t, s)
	all := slices.Sorted(slices.Values(append(early, late...)))
	if size, _ := s.Size(); len(all) != 40 || len(slices.Compact(all)) != 40 || size != 0 {
		t.Fatalf("%d records, %d bytes left", len(all), size)
	}
}

// FuzzParse checks that no bytes invent a record, and that none hide one that begins on a line of its own.
func FuzzParse(f *testing.F) {
	f.Add(appendRecord([]byte(header), []byte("one")), []byte("two\nlines"))
	f.Add([]byte("questd-spool 99999999999999999999\n00000000 \n\x00\x00"), []byte{})
	f.Fuzz(func(t *testing.T, before, record []byte) {
		data := appendRecord(append(slices.Clone(before), '\n'), record)
		records, _, err := parse(data)
		if err != nil {
			if !bytes.HasPrefix(data, []byte(headerPrefix)) {
				t.Fatal(err)
			}
			return
		}
		if want := bytes.ReplaceAll(record, []byte("\n"), []byte(" ")); len(records) == 0 || !bytes.Equal(records[len(records)-1], want) {
			t.Fatalf("%q lacks %q", records, want)
		}
		for _, found := range records {
			if !bytes.Contains(data, appendRecord(nil, found)) {
				t.Fatalf("%q was never written", found)
			}
		}
	})
}
