package bench

import (
	"bytes"
	"context"
	"fmt"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
)

const (
	// ownNote marks the versions that a benchmark may replace.
	ownNote    = "published by questd bench"
	questTasks = 3
	farTarget  = 1_000_000_000_000
)

// Quest q, from 1, watches the attribute keyOf(q) and nothing else.
func keyOf(quest uint32) client.Key { return client.Key{1, 0, quest} }

// strayKey is in no catalog.
func strayKey(n uint32) client.Key { return client.Key{2, 0, n} }

func (r *run) publish(ctx context.Context) error {
	versions, err := r.server.Versions(ctx)
	if err != nil {
		return err
	}
	var live registry.VersionInfo
	if len(versions) > 0 {
		live = versions[0]
	}
	switch {
	case live.Note == ownNote && live.Quests == r.Quests:
		return nil
	case live.Note != ownNote && live.Quests > 0:
		return fmt.Errorf("the server has a catalog of its own (version %d), which a benchmark would replace; "+
			"give it an empty server", live.Version)
	}
	// A new epoch lets the ids return that a smaller run removed.
	file := catalog.File{Name: "bench.yaml", Data: catalogText(r.Quests, live.Version+1)}
	_, err = r.server.Publish(ctx, registry.Publish{Files: []catalog.File{file}, IfMatch: &live.Version, Note: ownNote})
	return err
}

func catalogText(quests int, epoch int64) []byte {
	var text bytes.Buffer
	text.WriteString("attributes:\n")
	for q := 1; q <= quests; q++ {
		key := keyOf(uint32(q))
		fmt.Fprintf(&text, "  a%d: {key: [%d, %d, %d]}\n", q, key[0], key[1], key[2])
	}
	text.WriteString("quests:\n")
	for q := 1; q <= quests; q++ {
		fmt.Fprintf(&text, "  - id: %d\n    name: Quest %d\n    epoch: %d\n    tasks:\n", q, q, epoch)
		for task := int64(1); task <= questTasks; task++ {
			fmt.Fprintf(&text, "      - {id: %d, complete: {when: {count: a%d, at_least: %d}}, claim: {do: "+
				"[{grant: gold, amount: %d}]}}\n",
				task, q, task*farTarget, task*100)
		}
	}
	return text.Bytes()
}
