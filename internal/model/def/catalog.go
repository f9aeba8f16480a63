// Package def holds a catalog in the form that the state machines run.
// The parser fills the fields and calls Link; from then on nothing changes.
package def

import (
	"encoding/json"
	"time"

	"github.com/questd/questd/internal/model/event"
)

// Catalog is one whole set of definitions.
type Catalog struct {
	Attrs  []*Attr
	Boxes  []*Box
	Quests []*Quest // in file order

	// Version counts publishes from 1. The publisher sets it.
	Version int64
	// Reconcile is the newest version that changed what stored progress means, and ReconcileMs is when it went live.
	// A player who last ran with an older one has all records gone through. The publisher sets both.
	Reconcile   int64
	ReconcileMs int64
	// Rearm is the newest version after which every stored player must be visited, because a deadline may have come
	// earlier or a removed task is to be paid. It is never above Reconcile. The publisher sets it.
	Rearm int64

	// UsesProfile is set by Link when some quest reads the player's profile.
	UsesProfile bool

	attrs  map[string]*Attr
	boxes  map[string]*Box
	quests map[uint32]*Quest
	fields map[string]*Quest
}

// Attr returns the named attribute, or nil.
func (c *Catalog) Attr(name string) *Attr { return c.attrs[name] }

// Box returns the named box, or nil.
func (c *Catalog) Box(name string) *Box { return c.boxes[name] }

// Quest returns the quest with this id, or nil.
func (c *Catalog) Quest(id uint32) *Quest { return c.quests[id] }

// QuestOfField returns the quest whose record is stored under this name, or nil.
func (c *Catalog) QuestOfField(field string) *Quest { return c.fields[field] }

// DefaultDedupe is how long an event id is remembered unless its attribute says otherwise.
const DefaultDedupe = 24 * time.Hour

// Attr is something about a player that events change.
type Attr struct {
	Name     string
	Key      *event.Key
	Dedupe   time.Duration
	Source   string // a data service; empty means local
	Remember bool   // Link also sets it for a local attribute that a `value` condition names

	// StatesDedupe is false if Dedupe is the default.
	StatesDedupe bool

	// Set by the publisher: IDsFromMs is when Dedupe last grew, and FormerDedupe the shortest that it was before.
	// An event from before then may have had its id kept only that long, and so is too old after that long.
	IDsFromMs    int64
	FormerDedupe time.Duration

	// Set by Link.
	Index    int
	Watchers []*Quest // in file order
	sieve    sieve
}

// Box is a piggy bank.
type Box struct {
	Name      string
	Item      string
	Cap       int64
	OpensFrom int64
}

// Quest is a set of tasks under one model and calendar.
type Quest struct {
	ID          uint32
	Epoch       int64
	Name        string
	Class       string
	Area        string
	Meta        json.RawMessage // compact; nil if absent
	Model       *ModelKind
	Tasks       []*Task
	Need        int // 0 means the model's default
	Finish      []*Action
	Requires    []*Quest
	RequiresAny []*Quest
	Calendar    Calendar
	Reset       Reset
	Window      *Window
	Drop        bool // unclaimed: drop
	Audience    *Audience

	Settings Settings // the model's
	// Set by the model's Configure.
	Pick            int
	Rerolls         int
	TeamBy          string
	MinContribution int64

	// Set by the publisher.
	AddedMs  int64 // when this epoch first went live; 0 in a store's first catalog
	EditedIn int64 // the newest version that changed a condition, `need` or `min_contribution`; 0 if none has
	// OtherEpochs are those that it has been restarted from. An id that was removed and used again has none.
	OtherEpochs []int64

	// Set by Link.
	Index          int
	Field          string   // names the record: the id, then the epoch if above 1, so that a rollback finds the old one
	Dependents     []*Quest // those that require this one
	HasEffects     bool     // it has actions, or other quests require it
	Eager          bool     // merely starting it can start a clock or fire a rule
	NeedsEventTime bool     // what follows from its progress depends on when that was made
	Timed          bool     // time alone can move it
	OnlyAddsUp     bool     // its tasks do nothing but add up one thing each, side by side, until they reach their targets
	Values         []*Attr  // those that its `value` conditions name

	triggers []Trigger
}

// Task returns the task with this id, or nil.
func (q *Quest) Task(id uint32) *Task {
	for _, t := range q.Tasks {
		if t.ID == id {
			return t
		}
	}
	return nil
}

// Window is when a quest is open: between fixed times, or for Days from a player's first FromEvent.
type Window struct {
	From, Until, ClaimUntil Moment // the parser defaults ClaimUntil to Until

	FromEvent *Attr
	Days      int
	ClaimDays int
	Repeat    bool
}

// Moment is a window's edge. The zero value means none.
type Moment struct {
	Time time.Time
	// Local means that no offset was written: Time is in UTC, and stands for that reading of the quest's zone.
	Local bool
}
