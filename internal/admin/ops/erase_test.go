package ops_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/questd/questd/internal/test/harness"
)

// earn finishes the first quest, and returns the ids of its rewards.
func (d desk) earn(player string) (ids []string) {
	d.t.Helper()
	d.win(player, 3)
	d.claim(player).Want(http.StatusOK)
	for _, grant := range d.Grants(player) {
		ids = append(ids, grant.ID)
	}
	return ids
}

func (d desk) erase(player string) string {
	d.t.Helper()
	return d.Do(http.MethodDelete, admin(player), "").Want(http.StatusOK).Body
}

func TestRewardsHaveNewIDsAfterAnEraseAndTheSameAfterARestore(t *testing.T) {
	harness.EachStore(t, func(t *testing.T, store []string) {
		t.Parallel()
		if !slices.Contains(store, "--redis") {
			store = []string{"--data", t.TempDir()}
		}
		d := serve(t, game, store...)
		first := d.earn("ada")
		d.erase("ada")
		d.Stop()
		backup, restored := filepath.Join(t.TempDir(), "game.jsonl.gz"), t.TempDir()
		run(t, 0, append([]string{"store", "export", backup}, store...)...)
		run(t, 0, "store", "import", backup, "--data", restored)

		d = serve(t, game, store...)
		second := d.earn("ada")
		d.erase("ada")
		d.erase("ada") // sent again, it must not count again
		third := d.earn("ada")
		if all := slices.Concat(first, second, third); len(slices.Compact(slices.Sorted(slices.Values(all)))) != 6 {
			t.Errorf("the game would drop some of these rewards as repeats: %v", all)
		}

		d = serve(t, game, "--data", restored)
		replayed := d.earn("ada")
		d.erase("ada")
		if replayed = append(replayed, d.earn("ada")...); !slices.Equal(replayed, slices.Concat(second, third)) {
			t.Errorf("paid %v and %v, and after the restore %v", second, third, replayed)
		}
	})
}
