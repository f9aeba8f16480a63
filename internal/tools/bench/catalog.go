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
	// These notes mark the versions that a benchmark may replace.
	ownNote     = "published by questd bench"
	ownGameNote = ownNote + ", with rewards"
	questTasks  = 3
	farTarget   = 1_000_000_000_000
)

// Quest q, from 1, watches the attribute keyOf(q) and nothing else.
func keyOf(quest uint32) client.Key { return client.Key{1, 0, quest} }

// strayKey is in no catalog.
func strayKey(n uint32) client.Key { return client.Key{2, 0, n} }

// replaceable returns the live version, unless it is somebody's own catalog.
func (r *run) replaceable(ctx context.Context) (registry.VersionInfo, error) {
	versions, err := r.server.Versions(ctx)
	if err != nil || len(versions) == 0 {
		return registry.VersionInfo{}, err
	}
	live := versions[0]
	if live.Quests > 0 && live.Note != ownNote && live.Note != ownGameNote {
		return live, fmt.Errorf("the server has a catalog of its own (version %d), which a benchmark would replace; "+
			"give it an empty server", live.Version)
	}
	return live, nil
}

// replace publishes what text makes for a new epoch, which lets the ids return that another run removed.
func (r *run) replace(ctx context.Context, version int64, note string, text func(epoch int64) []byte) error {
	file := catalog.File{Name: "bench.yaml", Data: text(version + 1)}
	_, err := r.server.Publish(ctx, registry.Publish{Files: []catalog.File{file}, IfMatch: &version, Note: note})
	return err
}

// publishCounters publishes the catalog of the workloads that pay no rewards, unless it is live.
func (r *run) publishCounters(ctx context.Context) error {
	live, err := r.replaceable(ctx)
	if err != nil || live.Note == ownNote && live.Quests == r.Quests {
		return err
	}
	return r.replace(ctx, live.Version, ownNote, func(epoch int64) []byte { return catalogText(r.Quests, epoch) })
}

// publishGame always publishes, since a game's catalog depends on the time.
func (r *run) publishGame(ctx context.Context, text func(epoch int64) []byte) error {
	live, err := r.replaceable(ctx)
	if err != nil {
		return err
	}
	return r.replace(ctx, live.Version, ownGameNote, text)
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
