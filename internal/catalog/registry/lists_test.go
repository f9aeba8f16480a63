package registry

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

func putList(t *testing.T, r *Registry, name, text string) ListInfo {
	t.Helper()
	info, err := r.PutList(t.Context(), name, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func chunkCount(t *testing.T, s store.Docs) int {
	t.Helper()
	names, err := s.ListDocs(t.Context(), importPrefix)
	if err != nil {
		t.Fatal(err)
	}
	return len(names)
}

func TestListsAreExactOnEveryNode(t *testing.T) {
	const pairs = 40_000 // more than a chunk
	var text strings.Builder
	text.WriteString("007\n18446744073709551616\n玩家\n0\n")
	for i := range pairs {
		fmt.Fprintf(&text, "%d\nuser-%d\n", 2*i, 2*i)
	}
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a := open(t, s)
		if info := putList(t, a, "vip", text.String()); info.Players != 2*pairs+3 || chunkCount(t, s) != 2 {
			t.Errorf("%+v in %d chunks", info, chunkCount(t, s))
		}
		b := open(t, s)
		for i := range 2 * pairs {
			if b.Has("vip", fmt.Sprint(i)) != (i%2 == 0) || b.Has("vip", fmt.Sprint("user-", i)) != (i%2 == 0) {
				t.Fatalf("wrong about %d", i)
			}
		}
		for player, want := range map[string]bool{"007": true, "02": false, "+2": false, "玩家": true, "18446744073709551616": true, "18446744073709551618": false} {
			if b.Has("vip", player) != want || b.Has("other", player) {
				t.Errorf("wrong about %q", player)
			}
		}
		long := strings.Repeat("x", 128)
		if allocs := testing.AllocsPerRun(100, func() { _ = b.Has("vip", long) || b.Has("vip", "42") }); allocs != 0 {
			t.Errorf("Has allocates %v times", allocs)
		}

		putList(t, a, "vip", "1\n")
		if err := b.Refresh(t.Context()); err != nil || b.Has("vip", "2") || !b.Has("vip", "1") || chunkCount(t, s) != 1 {
			t.Errorf("after a replacement: %d chunks, %v", chunkCount(t, s), err)
		}
		if err := b.DeleteList(t.Context(), "vip"); err != nil || b.Has("vip", "1") || len(b.Lists()) != 0 || chunkCount(t, s) != 0 {
			t.Errorf("after a deletion: %v, %v", b.Lists(), err)
		}
		if err := a.DeleteList(t.Context(), "vip"); !hasCode(err, fault.NotFound) {
			t.Errorf("a second deletion: %v", err)
		}
	})
}

func TestABadFileLeavesTheOldList(t *testing.T) {
	r := open(t, volatile(t))
	putList(t, r, "vip", "1\n")
	for _, text := range []string{"", "2\n" + strings.Repeat("x", 129) + "\n"} {
		if _, err := r.PutList(t.Context(), "vip", strings.NewReader(text)); !hasCode(err, fault.InvalidRequest) || !r.Has("vip", "1") || r.Has("vip", "2") {
			t.Errorf("%.10q: %v", text, err)
		}
	}
}

func TestRivalImportsKeepBothLists(t *testing.T) {
	s := volatile(t)
	rival := open(t, s)
	r := open(t, &hooked{Docs: s, before: func(doc store.Doc) error {
		if doc.Name == listsDoc && doc.Rev == 0 {
			putList(t, rival, "first", "1\n")
		}
		return nil
	}})
	putList(t, r, "second", "2\n")
	if !r.Has("first", "1") || !r.Has("second", "2") {
		t.Errorf("%v", r.Lists())
	}
}

func TestTheChunksOfACrashedImportAreSwept(t *testing.T) {
	s := volatile(t)
	crashing := open(t, &hooked{Docs: s, before: func(doc store.Doc) error {
		if doc.Name == listsDoc {
			return errors.New("crashed")
		}
		return nil
	}})
	if _, err := crashing.PutList(t.Context(), "lost", strings.NewReader("1\n")); !hasCode(err, fault.Unavailable) {
		t.Fatal(err)
	}
	r := open(t, s)
	putList(t, r, "early", "2\n")
	if chunkCount(t, s) != 2 {
		t.Error("an import that may be under way was swept")
	}
	r.opts.Now = func() time.Time { return time.Now().Add(2 * orphanAge) }
	putList(t, r, "late", "3\n")
	if chunkCount(t, s) != 2 || !open(t, s).Has("early", "2") {
		t.Errorf("%d chunks", chunkCount(t, s))
	}
}

func TestAListThatWasNeverImportedIsWarnedOf(t *testing.T) {
	r := open(t, volatile(t))
	warned := func() bool {
		report := publish(t, r, Publish{Files: quests("id: 1, audience: {list: vip}, " + hunt), DryRun: true})
		return strings.Contains(fmt.Sprint(report.Warnings), `list "vip" has not been imported`)
	}
	if !warned() {
		t.Error("no warning")
	}
	if putList(t, r, "vip", "1\n"); warned() {
		t.Error("a warning about an imported list")
	}
}
