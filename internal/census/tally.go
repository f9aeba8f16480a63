package census

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/record"
	"github.com/questd/questd/internal/store"
)

const (
	// loadChunk keeps each read short, for a Redis that serves live traffic meanwhile.
	loadChunk = 32
	// maxRuns is far above the rounds in which one player's needs come to light.
	maxRuns = 16
)

var (
	questStates   = []string{"locked", "active", "done", "expired"}
	errUnreadable = errors.New("the player's records cannot be run")
)

// tally runs players through the state machines in memory, so that each is counted as a query would show
// them now, resets and deadlines included.
type tally struct {
	*Census
	catalog *def.Catalog
	nowMs   int64
	peek    call.Request
	sums    map[string]int64
	machine hfsm.Machine
	player  record.Player

	counted, unreadable int64
	quests              []questTally // by the quest's index
}

type questTally struct {
	started int64
	states  map[string]int64
	tasks   [][record.StateCount]int64
}

func newTally(c *Census, catalog *def.Catalog, nowMs int64) *tally {
	t := &tally{Census: c, catalog: catalog, nowMs: nowMs, peek: call.Request{Op: call.Peek}, sums: map[string]int64{}}
	for _, q := range catalog.Quests {
		t.peek.Only = append(t.peek.Only, q.ID) // named, so that those whose claims have ended show too
		t.quests = append(t.quests, questTally{states: map[string]int64{}, tasks: make([][record.StateCount]int64, len(q.Tasks))})
	}
	return t
}

func (t *tally) addAll(ctx context.Context, players []string) error {
	for chunk := range slices.Chunk(players, loadChunk) {
		reads := make([]*store.Read, len(chunk))
		for i, player := range chunk {
			reads[i] = &store.Read{Player: player, Partition: store.PartitionOf(player, t.store.Info().Partitions), All: true}
		}
		t.store.Load(ctx, reads)
		t.findProfiles(ctx, reads)
		for _, read := range reads {
			if err := t.add(ctx, read); errors.Is(err, errUnreadable) {
				t.unreadable++
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tally) add(ctx context.Context, read *store.Read) error {
	if read.Err != nil || read.Rev == 0 { // one with no revision was erased or sunk since the listing
		return read.Err
	}
	views, err := t.view(ctx, read)
	if err != nil {
		return err
	}
	t.counted++
	for i := range views {
		view := &views[i]
		q := &t.quests[view.Def.Index]
		q.states[view.State]++
		if rec := t.player.Quest(view.Def.Field); rec.Stored && rec.Begun() {
			q.started++
		}
		for _, task := range view.Tasks {
			q.tasks[task.Def.Index][task.State]++
		}
	}
	return nil
}

// view asks no data service: a task that waits for a remote value is counted where it was last stored.
func (t *tally) view(ctx context.Context, read *store.Read) ([]effect.QuestView, error) {
	facts := effect.Facts{
		Secret: t.store.Info().Secret, Lists: t.catalogs, Modes: t.catalogs.Live().Modes(),
		Sums: t.sums, Values: map[effect.Remote]effect.Reading{},
	}
	for range maxRuns {
		if t.player.Load(read) != nil {
			return nil, errUnreadable
		}
		version := t.player.Catalog
		t.machine.Start(t.catalog, &t.player, &facts)
		reply, refusal := t.machine.Request(&t.peek, t.nowMs)
		_, need := t.machine.Effects()
		switch {
		case need.Any():
		case refusal != nil:
			return nil, errUnreadable
		default:
			return reply.Quests, nil
		}
		if err := t.supply(ctx, &facts, need, version); err != nil {
			return nil, err
		}
	}
	return nil, errUnreadable
}

func (t *tally) supply(ctx context.Context, facts *effect.Facts, need *effect.Need, version int64) (err error) {
	facts.SummedMs = max(facts.SummedMs, need.SummedMs) // nothing is stored, so the sums need not be complete
	for _, remote := range need.Values {
		facts.Values[remote] = effect.Reading{}
	}
	if len(need.Sums) > 0 {
		sums, err := t.store.Sums(ctx, need.Sums)
		if err != nil {
			return err
		}
		for i, name := range need.Sums {
			t.sums[name] = sums[i]
		}
	}
	if need.Old {
		facts.Old, err = t.catalogs.Version(ctx, version)
	}
	return err
}

func (t *tally) result(scale float64) []QuestCount {
	scaled := func(n int64) int64 { return int64(math.Round(float64(n) * scale)) }
	counts := make([]QuestCount, len(t.quests))
	for i, q := range t.catalog.Quests {
		tallied, hidden := t.quests[i], t.counted
		count := QuestCount{ID: q.ID, Started: scaled(tallied.started), States: map[string]int64{}}
		for _, state := range questStates {
			count.States[state] = scaled(tallied.states[state])
			hidden -= tallied.states[state]
		}
		count.States["hidden"] = scaled(hidden)
		for k, task := range q.Tasks {
			states := map[string]int64{}
			for state := range record.StateCount {
				states[state.String()] = scaled(tallied.tasks[k][state])
			}
			count.Tasks = append(count.Tasks, TaskCount{task.ID, states})
		}
		counts[i] = count
	}
	return counts
}
