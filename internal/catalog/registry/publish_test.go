package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/test/storetest"
)

const hunt = "tasks: [{id: 1, complete: {when: {count: wolf, at_least: 3}}}]"

// quests makes a catalog whose first quest is on line 3.
func quests(each ...string) []catalog.File {
	text := "attributes: {wolf: {}}\nquests:\n"
	for _, quest := range each {
		text += "  - {" + quest + "}\n"
	}
	return []catalog.File{{Name: "q.yaml", Data: []byte(text)}}
}

func hunts(ids ...int) []catalog.File {
	var each []string
	for _, id := range ids {
		each = append(each, fmt.Sprintf("id: %d, %s", id, hunt))
	}
	return quests(each...)
}

func volatile(t testing.TB) store.Store {
	t.Helper()
	s, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func open(t testing.TB, docs store.Docs) *Registry {
	t.Helper()
	r, err := Open(t.Context(), Options{Docs: docs, Sources: []string{"ladder"}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func publish(t testing.TB, r *Registry, req Publish) *Report {
	t.Helper()
	report, err := r.Publish(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func hasCode(err error, code fault.Code) bool {
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && refusal.Code == code
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came true")
		}
	}
}

// hooked calls before ahead of each write, and after once each read has been made.
type hooked struct {
	store.Docs
	before func(store.Doc) error
	after  func()
}

func (h *hooked) PutDoc(ctx context.Context, doc store.Doc) (int64, error) {
	if h.before != nil {
		if err := h.before(doc); err != nil {
			return 0, err
		}
	}
	return h.Docs.PutDoc(ctx, doc)
}

func (h *hooked) GetDocs(ctx context.Context, names ...string) ([]store.Doc, error) {
	if h.after != nil {
		defer h.after()
	}
	return h.Docs.GetDocs(ctx, names...)
}

func TestVersionsAreKeptAndFollowed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		a, b := open(t, s), open(t, s)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { b.Run(ctx) })
		defer running.Wait()
		defer stop()

		publish(t, a, Publish{Files: hunts(1, 2), Note: "first"})
		publish(t, a, Publish{Files: hunts(1)})
		publish(t, a, Publish{Files: hunts(1, 3)})
		eventually(t, func() bool { return b.Live().Catalog().Version == 3 })

		fresh := open(t, s)
		if live := fresh.Live().Catalog(); live.Reconcile != 2 || fresh.Cached(1) != nil {
			t.Errorf("Reconcile is %d; version 1 is cached as %v", live.Reconcile, fresh.Cached(1))
		}
		old, err := fresh.Version(ctx, 1)
		if err != nil || old.Version != 1 || old.Reconcile != 0 || old.Quest(2) == nil || fresh.Cached(1) != old {
			t.Errorf("version 1 is %+v, %v", old, err)
		}
		if source, err := fresh.Source(ctx, 2); err != nil || string(source.Files[0].Data) != string(hunts(1)[0].Data) {
			t.Errorf("source 2 is %+v, %v", source, err)
		}
		if infos, err := fresh.Versions(ctx); err != nil || len(infos) != 3 || !infos[0].Live || infos[1].Live || infos[2].Note != "first" {
			t.Errorf("versions are %+v, %v", infos, err)
		}
		if _, err := fresh.Version(ctx, 4); !hasCode(err, fault.NotFound) {
			t.Errorf("version 4: %v", err)
		}
	})
}

func TestWhatMakesNoNewVersion(t *testing.T) {
	r := open(t, volatile(t))
	publish(t, r, Publish{Files: hunts(1, 2), IfMatch: new(int64(0))})
	publish(t, r, Publish{Files: hunts(1)})
	commented := hunts(1)
	commented[0].Data = append(commented[0].Data, "# the same\n"...)
	for _, req := range []Publish{{Files: commented}, {Files: hunts(1, 2), Start: new(Start)}} {
		if report := publish(t, r, req); report.Changed || report.Version != 2 {
			t.Errorf("%+v", report)
		}
	}
	report := publish(t, r, Publish{Files: hunts(3), DryRun: true})
	if !report.Changed || report.Version != 3 || !strings.Contains(report.Diff, "--- v2/quest-1\n") || !strings.Contains(report.Diff, "\n+  \"id\": 3") {
		t.Errorf("%+v", report)
	}
	if _, err := r.Publish(t.Context(), Publish{Files: hunts(3), IfMatch: new(int64(1))}); !errors.Is(err, ErrMoved) {
		t.Errorf("a stale IfMatch gave %v", err)
	}
	if report := publish(t, r, Publish{Files: hunts(3)}); report.Version != 3 || report.Previous != 2 {
		t.Errorf("%+v", report)
	}
}

func TestLineage(t *testing.T) {
	s := volatile(t)
	epoch := func(n int) []catalog.File { return quests(fmt.Sprintf("id: 1, epoch: %d, %s", n, hunt)) }
	refused := func(files []catalog.File, line int, path, cause string) {
		t.Helper()
		_, err := open(t, s).Publish(t.Context(), Publish{Files: files})
		problems, _ := errors.AsType[catalog.Errors](err)
		if len(problems) != 1 || problems[0].File != "q.yaml" || problems[0].Line != line || problems[0].Path != path || !strings.Contains(problems[0].Message, cause) {
			t.Errorf("want line %d, %s, %q; got %v", line, path, cause, err)
		}
	}
	r := open(t, s)
	publish(t, r, Publish{Files: epoch(1)})
	publish(t, r, Publish{Files: epoch(5)})
	refused(epoch(4), 3, "quests[0]", "only a rollback")
	if report, err := r.Rollback(t.Context(), Rollback{To: 1}); err != nil || report.Version != 3 || r.Live().Catalog().Reconcile != 3 {
		t.Fatalf("%+v, %v", report, err)
	}
	if report := publish(t, r, Publish{Files: epoch(5), DryRun: true}); !strings.Contains(fmt.Sprint(report.Warnings), "`epoch: 6`") {
		t.Errorf("no warning that epoch 5 resumes: %+v", report)
	}
	publish(t, r, Publish{Files: hunts(2)})
	refused(epoch(5), 3, "quests[0]", "`epoch: 6`")
	publish(t, r, Publish{Files: epoch(6)})

	remote := epoch(6)
	remote[0].Data = []byte(strings.Replace(string(remote[0].Data), "wolf: {}", "wolf: {}, a: {source: ladder}, b: {source: other}", 1))
	refused(remote, 1, "attributes.b", `"other"`)
}

func TestRivalsEachGetTheirOwnVersion(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		const rivals = 8
		var wg sync.WaitGroup
		var guarded atomic.Int32
		versions := make([]int64, rivals)
		for i := range rivals {
			r := open(t, s)
			wg.Go(func() {
				req := Publish{Files: quests(fmt.Sprintf("id: 1, name: n%d, %s", i, hunt)), IfMatch: new(int64(0))}
				report, err := r.Publish(t.Context(), req)
				if errors.Is(err, ErrMoved) {
					guarded.Add(1)
					req.IfMatch = nil
					report, err = r.Publish(t.Context(), req)
				}
				if err != nil {
					t.Error(err)
					return
				}
				versions[i] = report.Version
			})
		}
		wg.Wait()
		if guarded.Load() != rivals-1 {
			t.Errorf("IfMatch stopped %d of %d", guarded.Load(), rivals)
		}
		r := open(t, s)
		for i, version := range versions {
			if c, err := r.Version(t.Context(), version); err != nil || c.Quest(1).Name.Default != fmt.Sprintf("n%d", i) {
				t.Errorf("version %d is not that of rival %d: %v", version, i, err)
			}
		}
	})
}

func TestALoserIsJudgedAgainstTheWinner(t *testing.T) {
	s := volatile(t)
	winner := open(t, s)
	publish(t, winner, Publish{Files: hunts(1, 2)})
	loser := open(t, &hooked{Docs: s, before: func(store.Doc) error {
		publish(t, winner, Publish{Files: hunts(1)})
		return nil
	}})
	_, err := loser.Publish(t.Context(), Publish{Files: hunts(1, 2, 3)})
	if _, refused := errors.AsType[catalog.Errors](err); !refused || len(open(t, s).Live().Catalog().Quests) != 1 {
		t.Errorf("quest 2 came back past its removal: %v", err)
	}
}

func TestACrashAtAnyWriteLeavesTheLiveCatalog(t *testing.T) {
	s := volatile(t)
	publish(t, open(t, s), Publish{Files: hunts(1, 2)})
	for allowed := 0; ; allowed++ {
		writes := 0
		r := open(t, &hooked{Docs: s, before: func(store.Doc) error {
			if writes++; writes > allowed {
				return errors.New("crashed")
			}
			return nil
		}})
		_, err := r.Publish(t.Context(), Publish{Files: hunts(1)})
		if err == nil {
			if allowed < 4 || open(t, s).Live().Catalog().Version != 2 {
				t.Errorf("published after %d writes", allowed)
			}
			return
		}
		if !hasCode(err, fault.Unavailable) || r.Live().Catalog().Version != 1 || open(t, s).Live().Catalog().Quest(2) == nil {
			t.Fatalf("after %d writes: %v", allowed, err)
		}
	}
}

func TestRefreshDoesNotTrustAnEarlierRead(t *testing.T) {
	s := volatile(t)
	docs := &hooked{Docs: s}
	r := open(t, docs)
	read, release := make(chan struct{}), make(chan struct{})
	docs.after = sync.OnceFunc(func() {
		close(read)
		<-release
	})
	var wg sync.WaitGroup
	defer wg.Wait()
	wg.Go(func() { _ = r.Refresh(t.Context()) })
	<-read
	publish(t, open(t, s), Publish{Files: hunts(1)})
	// The pause only gives the next call time to join the stale read; the test holds either way.
	time.AfterFunc(20*time.Millisecond, func() { close(release) })
	if err := r.Refresh(t.Context()); err != nil || r.Live().Catalog().Version != 1 {
		t.Errorf("version %d, %v", r.Live().Catalog().Version, err)
	}
}

func TestChangesAndWhetherPlayersAreWalked(t *testing.T) {
	const before = "id: 1, reset: day, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 3}}, claim: {do: [{grant: pelt, amount: 1}]}}, " +
		"{id: 2, complete: {when: {after: 1h}}}]"
	for _, c := range []struct {
		old, edit, says string
		rearm           bool
	}{
		{"at_least: 3", "at_least: 5", "task 1/1: complete target changed (count wolf at least 3 → count wolf at least 5); progress is kept", false},
		{"count: wolf", "gain: wolf", "its count starts at 0", true},
		{"amount: 1", "amount: 2", "claim rewards changed (grant pelt 1 → grant pelt 2)", false},
		{"reset: day", "reset: day, name: Hunt", "class, area or meta changed", false},
		{"1h}}}]", "1h}}}]}\n  - {id: 2, " + hunt, "quest 2: added", false},
		{"id: 1, reset", "id: 2, reset", "quest 1: removed; what is claimable is paid", true},
		{"reset: day", "reset: day, epoch: 2", "restarted at epoch 2", true},
		{"{id: 2,", "{id: 3,", "task 1/2: removed", true},
		{"after: 1h", "after: 30m", "deadlines move", true},
		{"reset: day", "reset: week", "reset changed (day → week); deadlines move", true},
		{"reset: day", "reset: day, zone: Asia/Tokyo", "calendar changed", true},
		{"reset: day", "reset: day, window: {until: 2030-01-01}", "window changed", true},
		{"reset: day", "reset: day, unclaimed: drop", "unclaimed changed (grant → drop)", true},
		{"reset: day", "reset: day, model: sequence", "model changed", true},
		{"reset: day", "reset: day, audience: {list: vip}", "audience changed", true},
		{"[{grant: pelt, amount: 1}]", "[]", "rewards changed", false},
	} {
		r := open(t, volatile(t))
		publish(t, r, Publish{Files: quests(before)})
		report := publish(t, r, Publish{Files: quests(strings.Replace(before, c.old, c.edit, 1))})
		if !slices.ContainsFunc(report.Changes, func(line string) bool { return strings.Contains(line, c.says) }) {
			t.Errorf("%s: no change says %q: %q", c.edit, c.says, report.Changes)
		}
		if got := r.Live().Catalog().Rearm == 2; got != c.rearm {
			t.Errorf("%s: rearm is %t", c.edit, got)
		}
	}
}

func BenchmarkPublish10000Quests(b *testing.B) {
	ids := make([]int, 10_000)
	for i := range ids {
		ids[i] = i + 1
	}
	r := open(b, volatile(b))
	publish(b, r, Publish{Files: hunts(ids...)})
	for b.Loop() {
		ids = append(ids, len(ids)+1)
		publish(b, r, Publish{Files: hunts(ids...)})
	}
}
