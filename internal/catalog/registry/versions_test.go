package registry

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/store"
)

// storeUnchecked makes the files version 1, as a release would have that had no checks and stored no inheritance.
func storeUnchecked(t *testing.T, docs store.Docs, files []catalog.File) {
	t.Helper()
	r := open(t, docs)
	stored, err := r.putFiles(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	first := head{record: record{VersionInfo: VersionInfo{Version: 1}, Reconcile: 1, Files: stored}}
	if _, err := r.putJSON(t.Context(), headDoc, store.AnyRev, first); err != nil {
		t.Fatal(err)
	}
}

func TestAStoredVersionLoadsThoughItWouldBeRefused(t *testing.T) {
	long := strings.Repeat("x", 70_000)
	for name, c := range map[string]struct {
		quest string
		whole func(*def.Quest) bool
	}{
		"a long name":   {"class: " + long + ", " + hunt, func(q *def.Quest) bool { return q.Class == long }},
		"a large meta":  {"meta: " + long + ", " + hunt, func(q *def.Quest) bool { return len(q.Meta) > len(long) }},
		"a high number": {"model: pool, pick: 1, rerolls: 5000, " + hunt, func(q *def.Quest) bool { return q.Rerolls == 5000 }},
		"a long list": {
			"finish: {do: [" + strings.Repeat("{grant: gem}, ", 300) + "]}, " + hunt,
			func(q *def.Quest) bool { return len(q.Finish) == 300 },
		},
		"a need that cannot be met": {"need: 2, " + hunt, func(q *def.Quest) bool { return q.Need == 2 }},
		"a window that ends before it begins": {
			"window: {from: 2027-02-01, until: 2027-01-01}, " + hunt, func(q *def.Quest) bool { return q.Window != nil },
		},
		"a loop on time alone": {
			"tasks: [{id: 1, complete: {when: {after: 1h}}, claim: {when: auto}, loop: {when: auto}}]",
			func(q *def.Quest) bool { return q.Task(1).Rules[def.Loop] != nil },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := volatile(t)
			storeUnchecked(t, s, quests("id: 1, "+c.quest))
			publish(t, open(t, s), Publish{Files: hunts(1)})

			r := open(t, s)
			if old, err := r.Version(t.Context(), 1); err != nil || !c.whole(old.Quest(1)) {
				t.Errorf("version 1 is not whole: %v", err)
			}
			_, err := r.Rollback(t.Context(), Rollback{To: 1})
			if _, refused := errors.AsType[catalog.Errors](err); !refused {
				t.Errorf("publishing it again gave %v", err)
			}
		})
	}
}

func TestAVersionOfFormat1KeepsItsKeys(t *testing.T) {
	// The text is not in NFC, and the keys are those that release 0803d84 derives.
	const task = `tasks: [{id: 1, complete: {when: {any: [{count: wolf, where: {map: %s}, at_least: 3}, {count: wolf, at_least: 9}]}}}]`
	s := volatile(t)
	storeUnchecked(t, s, quests("id: 1, "+fmt.Sprintf(task, "cafe\u0301")))
	r := open(t, s)
	wantKeys := func() {
		t.Helper()
		parts := r.Live().Catalog().Quest(1).Task(1).Rules[def.Complete].Counters
		if parts[0].Key != "ubj0f" || parts[1].Key != "7BvWX" || parts[0].Where[0].OneOf[0].Text != "caf\u00e9" {
			t.Errorf("the parts are %+v and %+v", parts[0], parts[1])
		}
	}
	wantKeys()
	if live := r.Live().Catalog(); live.Reconcile != 1 || live.Rearm != 1 {
		t.Errorf("Reconcile is %d, and Rearm %d", live.Reconcile, live.Rearm)
	}
	publish(t, r, Publish{Files: quests("id: 1, " + fmt.Sprintf(task, "caf\u00e9"))})
	wantKeys()
}

func TestEveryNodeLoadsWhatThePublisherInherited(t *testing.T) {
	const team = "id: 1, reset: week, week_starts: %s, model: team, tasks: [{id: 1, complete: {when: {count: wolf, where: {map: %s}, at_least: %d}}}%s]"
	const other = ", {id: 2, complete: {when: {count: wolf, at_least: 1}}}"
	s := volatile(t)
	r := open(t, s)
	publish(t, r, Publish{Files: quests(fmt.Sprintf(team, "monday", "a", 3, ""))})
	publish(t, r, Publish{Files: quests(fmt.Sprintf(team, "friday", "[a, b]", 5, other), "id: 2, "+hunt)})
	published := r.Live().Catalog()
	publish(t, r, Publish{Files: hunts(2)})

	loaded, err := open(t, s).Version(t.Context(), 2)
	if err != nil || !reflect.DeepEqual(loaded, published) {
		t.Errorf("loaded %+v, but published %+v; %v", edit.InheritanceOf(loaded), edit.InheritanceOf(published), err)
	}

	// The team's sum has a part from version 2, which version 1 knows nothing of.
	if _, err := open(t, s).Rollback(t.Context(), Rollback{To: 1}); err != nil {
		t.Fatal(err)
	}
	if got := open(t, s).Live().Catalog().Quest(1).Task(1).Raises; len(got) != 1 || got[0].Version != 2 {
		t.Errorf("after the rollback, Raises is %v", got)
	}
}
