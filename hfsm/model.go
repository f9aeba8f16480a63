package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

// A model decides how a quest's tasks depend on each other. Embed parallel, and override what differs.
// A model that needs more also implements chain, dealer or scorer.
type model interface {
	// prepare runs whenever an input reaches the quest, before any task moves. It must be safe to repeat.
	prepare(q *quest)
	// unlocks reports whether a locked task may become available.
	unlocks(t task) bool
	// completed is called when a task has become claimable.
	completed(t task)
}

// A chain is a model in which claiming one task unlocks another.
type chain interface {
	// opens returns the task that claiming t is about to unlock, if any.
	opens(t task) (task, bool)
}

// A dealer is a model that gives each player only some of the tasks: their hand.
type dealer interface {
	// persistHand is called when a task is first marked for storing.
	persistHand(q *quest)
	// reroll handles the player's request to swap a task for another.
	reroll(t task) *fault.Error
}

// A scorer measures a task's progress toward `complete`. A model that is not one gets ownScore.
type scorer interface {
	// admits reports whether the player can take part.
	admits(q *quest) bool
	// completes reports whether the task has reached its goal.
	completes(t task) bool
	progress(t task) effect.Progress
	// collects reports whether a task that is already complete still counts events toward its goal.
	collects(t task) bool
	// counted is called with what an event added to a counter of the goal.
	counted(t task, added int64)
	// awaits reports whether the task may complete with no input from this player.
	awaits(t task) bool
}

// ownScore goes by the player's own counters alone.
type ownScore struct{}

func (ownScore) admits(*quest) bool              { return true }
func (ownScore) completes(t task) bool           { return t.holds(t.goal()) }
func (ownScore) progress(t task) effect.Progress { return t.progress(t.goal()) }
func (ownScore) collects(t task) bool            { return t.def.Carry && t.rec.State == record.Claimable }
func (ownScore) counted(task, int64)             {}
func (ownScore) awaits(task) bool                { return false }

type modelEntry struct {
	def.ModelKind
	model  model
	scorer scorer
}

func addModel(kind def.ModelKind, m model) {
	kind.Index = len(models)
	entry := &modelEntry{ModelKind: kind, model: m, scorer: ownScore{}}
	if s, ok := m.(scorer); ok {
		entry.scorer = s
	}
	models = append(models, entry)
}
