package census

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

const (
	// loadChunk keeps each read short, for a Redis that serves live traffic meanwhile.
	loadChunk = 32
	// maxRuns is far above the rounds in which one player's needs come to light.
	maxRuns = 16
)

var (
	questStates   = [...]string{"locked", "active", "done", "expired"}
	errUnreadable = errors.New("the player's records cannot be run")
)

// tally runs players through the state machines in memory, so that each is counted as a query would show
// them now, resets and deadlines included.
type tally struct {
	*Census
	catalog *def.Catalog
	modes   def.Modes
	nowMs   int64
	sums    map[string]int64
	machine hfsm.Machine
	player  record.Player

	always     questSet // see alwaysIndividual
	unrecorded []int    // scratch: indexes of quests

	counted, unreadable int64
	viewed              int          // quests that were run, for all players together
	quests              []questTally // by the quest's index
}

type questTally struct {
	started int64
	states  [len(questStates)]int64
	tasks   [][record.StateCount]int64

	// unrecorded counts the players in its audience with nothing stored for it, who all see it as blank shows.
	unrecorded int64
	blank      *effect.QuestView // nil if it is hidden from them
}

func (q *questTally) count(view *effect.QuestView, players int64) {
	q.states[slices.Index(questStates[:], view.State)] += players
	for _, task := range view.Tasks {
		q.tasks[task.Def.Index][task.State] += players
	}
}

func newTally(c *Census, catalog *def.Catalog, nowMs int64) *tally {
	t := &tally{Census: c, catalog: catalog, nowMs: nowMs, sums: map[string]int64{}, always: alwaysIndividual(catalog)}
	// A pause hides a quest and keeps its progress, which is what an operator then wants to see.
	t.modes = maps.Clone(c.catalogs.Live().Modes())
	maps.DeleteFunc(t.modes, func(_ uint32, mode def.Mode) bool { return mode.Name == def.Paused })
	t.quests = make([]questTally, len(catalog.Quests))
	for i, q := range catalog.Quests {
		t.quests[i].tasks = make([][record.StateCount]int64, len(q.Tasks))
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
	if t.player.Load(read.Records()) != nil {
		return errUnreadable
	}
	individual := maps.Clone(t.always)
	individual.addRecorded(t.catalog, &t.player)
	var views []effect.QuestView
	// A run may reach further quests, by an emit or by finishing one that they require.
	for grew := true; grew; grew = individual.addRecorded(t.catalog, &t.player) {
		var err error
		if views, err = t.view(ctx, read, individual.ids()); err != nil {
			return err
		}
	}
	var started []int
	for i := range views {
		if rec := t.player.Quest(views[i].Def.Field); rec.Stored && rec.Begun() {
			started = append(started, views[i].Def.Index)
		}
	}
	if err := t.addUnrecorded(ctx, read, individual); err != nil {
		return err
	}
	t.counted++
	for i := range views {
		t.quests[views[i].Def.Index].count(&views[i], 1)
	}
	for _, index := range started {
		t.quests[index].started++
	}
	return nil
}

// addUnrecorded counts the player for all other quests, and views those that have not been viewed yet.
func (t *tally) addUnrecorded(ctx context.Context, read *store.Read, individual questSet) error {
	isIndividual := make([]bool, len(t.quests))
	for q := range individual {
		isIndividual[q.Index] = true
	}
	var unseen []uint32
	t.unrecorded = t.unrecorded[:0]
	for i, q := range t.catalog.Quests {
		if isIndividual[i] || !t.admits(q.Audience) {
			continue
		}
		t.unrecorded = append(t.unrecorded, i)
		if t.quests[i].unrecorded == 0 {
			unseen = append(unseen, q.ID)
		}
	}
	if unseen != nil {
		views, err := t.view(ctx, read, unseen)
		if err != nil {
			return err
		}
		for i := range views {
			t.quests[views[i].Def.Index].blank = &views[i]
		}
	}
	for _, i := range t.unrecorded {
		t.quests[i].unrecorded++
	}
	return nil
}

func (t *tally) admits(a *def.Audience) bool {
	return a == nil || a.Profile.MatchProfile(t.player.Profile) && a.Admits(t.player.ID, t.catalogs)
}

// view asks no data service: a task that waits for a remote value is counted where it was last stored.
func (t *tally) view(ctx context.Context, read *store.Read, ids []uint32) ([]effect.QuestView, error) {
	peek := call.Request{Op: call.Peek, Only: ids} // named, so that those whose claims have ended show too
	t.viewed += len(ids)
	facts := effect.Facts{
		Secret: t.store.Info().Secret, Lists: t.catalogs, Modes: t.modes,
		ShowAll: true, Sums: t.sums, Values: map[effect.Remote]effect.Reading{},
	}
	for range maxRuns {
		if t.player.Load(read.Records()) != nil {
			return nil, errUnreadable
		}
		version := t.player.Catalog
		t.machine.Start(t.catalog, &t.player, &facts)
		reply, refusal := t.machine.Request(&peek, t.nowMs)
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
		if tallied.blank != nil {
			tallied.count(tallied.blank, tallied.unrecorded)
		}
		count := QuestCount{ID: q.ID, Started: scaled(tallied.started), States: map[string]int64{}}
		for k, state := range questStates {
			count.States[state] = scaled(tallied.states[k])
			hidden -= tallied.states[k]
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
