package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// Each condition, action and model lives in a file of its own and enters itself in these tables.
var (
	conditions []*condition
	actions    []*action
	models     []*modelEntry
)

// Vocabulary lists the conditions, actions and models that a catalog may use.
func Vocabulary() def.Vocabulary {
	var v def.Vocabulary
	for _, c := range conditions {
		v.Conds = append(v.Conds, &c.CondKind)
	}
	for _, a := range actions {
		v.Actions = append(v.Actions, &a.ActionKind)
	}
	for _, m := range models {
		v.Models = append(v.Models, &m.ModelKind)
	}
	return v
}

// A condition reads a task and the player; it changes nothing but its own counter.
type condition struct {
	def.CondKind

	// fold, for a condition driven by events, takes in one that passed its `where`.
	// It reports false if only its lateness kept the event from counting.
	count func(t task, c *def.Cond, n *record.Counter, ev *event.Event) (inTime bool)
	// amount, for a condition that Sums, is what it reads from an event.
	amount func(delta int64) int64
	// progress reaches its target exactly when the condition holds.
	progress func(t task, c *def.Cond) effect.Progress
	// holds, if set, answers as progress would, without building it.
	holds func(t task, c *def.Cond) bool
	// due, for a condition that time can change, is when it will hold if no input comes.
	due func(t task, c *def.Cond) int64
}

func addCondition(c *condition) {
	c.Index = len(conditions)
	conditions = append(conditions, c)
}

// An action has its effect at a place, which names whatever it creates.
type action struct {
	def.ActionKind
	do func(at actionSite, a *def.Action)
	// questLocal says that it is not itself felt outside its quest, so it runs also where rewards are withheld.
	questLocal bool
}

func addAction(a *action) {
	a.Index = len(actions)
	actions = append(actions, a)
}

// A model is the outer machine: it decides how a quest's tasks bear on each other.
// Embed parallel, and override what differs.
type model interface {
	// admits reports whether the player can take part.
	admits(q *quest) bool
	// prepare runs at each touch of an open quest, before any task moves.
	prepare(q *quest)
	// kept hears that a task now has something to remember.
	kept(q *quest)
	// unlocks reports whether a locked task may become available.
	unlocks(t task) bool
	// opens returns the task that claiming this one is about to unlock.
	opens(t task) (task, bool)
	// completes reports whether the task's `complete` holds, and progress how far it has come.
	completes(t task) bool
	progress(t task) effect.Progress
	// completed hears that a task became claimable.
	completed(t task)
	// collects reports whether a task that is past `complete` still counts toward it.
	collects(t task) bool
	// counted hears what an event added to a counter of `complete`.
	counted(t task, added int64)
	// awaits reports whether a task may complete with no input from this player.
	awaits(t task) bool
	// need is how many tasks finish the quest if the catalog does not say; 0 means all in play.
	need() int
}

type modelEntry struct {
	def.ModelKind
	model
}

func addModel(kind def.ModelKind, m model) {
	kind.Index = len(models)
	models = append(models, &modelEntry{kind, m})
}
