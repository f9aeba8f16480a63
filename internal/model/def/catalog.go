// Package def holds a catalog in the form that the state machines run.
// The parser fills the fields and calls Link; from then on nothing changes.
package def

import (
	"encoding/json"
	"slices"
	"time"

	"golang.org/x/text/language"

	"github.com/questd/questd/internal/model/event"
)

// Catalog is one whole set of definitions.
type Catalog struct {
	Attrs  []*Attr
	Boxes  []*Box
	Quests []*Quest // in file order
	// Languages are those that some text is given in, as canonical tags. The first is the catalog's own.
	Languages []string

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
	// Experiments are set by Link, in file order.
	Experiments []*Arms

	attrs  map[string]*Attr
	boxes  map[string]*Box
	quests map[uint32]*Quest
	fields map[string]*Quest

	matcher language.Matcher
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
	Remember bool   // Link also sets it for a local attribute whose value some quest reads
	Dated    bool   // the time of its latest event is kept, even if its value is not

	// Statistic, if set, says what questd counts for this attribute. It has no target, and no event may be sent.
	Statistic *Cond
	Feeds     []*Attr // the statistics that count this attribute's events

	// StatesDedupe is false if Dedupe is the default.
	StatesDedupe bool

	// Set by the publisher: IDsFromMs is when Dedupe last grew, and FormerDedupe the shortest that it was before.
	// An event from before then may have had its id kept only that long, and so is too old after that long.
	IDsFromMs    int64
	FormerDedupe time.Duration
	// DatedFromMs, set by the publisher, is since when the time of every event has been kept or, for a
	// statistic, since when it counts.
	DatedFromMs int64

	// Field names the stored value. For a statistic it also stands for what is counted: Link derives it, and the
	// publisher replaces it with that of the statistic whose count this one takes over.
	Field string

	// Set by Link.
	Index      int
	Watchers   []*Quest // in file order: those that its events can move and, of a statistic, those that read it
	Gates      []Gate
	Emitted    bool // some action emits it
	watchers   sieve[*Quest]
	statistics sieve[*Attr]
}

// Recorded reports whether every event of the attribute leaves a trace in the player's record.
func (a *Attr) Recorded() bool { return a.Remember || a.Dated }

// SentAs is the attribute whose events change this one's value. It may be called on nil.
func (a *Attr) SentAs() *Attr {
	if a != nil && a.Statistic != nil {
		return a.Statistic.Attr
	}
	return a
}

// Gate is a `value` condition inside a quest's `unlock`.
type Gate struct {
	Quest *Quest
	Value *Cond
}

// Show says from when a quest or a task is shown to the player.
type Show uint8

// The choices.
const (
	ShowAlways Show = iota
	ShowUnlocked
	ShowStarted
	ShowCompleted
)

// ShowWords are the catalog's words for each Show.
var ShowWords = [...]string{"always", "unlocked", "started", "completed"}

func (s Show) String() string { return ShowWords[s] }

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
	Name        Text
	Description Text
	Show        Show
	Class       string
	Area        string
	Meta        json.RawMessage // compact; nil if absent
	Model       *ModelKind
	Tasks       []*Task
	Need        int // 0 means the model's default
	Finish      []*Action
	Requires    []*Quest
	RequiresAny []*Quest
	Unlock      *Cond // nil if absent
	Calendar    Calendar
	Reset       Reset
	Window      *Window
	Drop        bool // unclaimed: drop
	Audience    *Audience

	Settings Settings // the model's
	// Set by the model's Configure.
	Pick            int
	Hold            int
	Rerolls         int
	TeamBy          string
	MinContribution int64

	// Set by the publisher.
	AddedMs  int64 // when this epoch first went live; 0 in a store's first catalog
	EditedIn int64 // the newest version that changed a condition, `unlock`, `need` or `min_contribution`; 0 if none has
	// OtherEpochs are those that it has been restarted from. An id that was removed and used again has none.
	OtherEpochs []int64
	// LastRound is the highest number that an occurrence of its window had by the publish.
	LastRound int64

	// Set by Link.
	Index          int
	Field          string   // names the record: the id, then the epoch if above 1, so that a rollback finds the old one
	Needs          []*Quest // those that it requires, or that its conditions name
	Dependents     []*Quest // those that need this one
	ReadsQuests    bool     // some rule of its tasks names a quest
	HasEffects     bool     // it has actions, or other quests need it
	Weekly         bool     // it resets each week, or has a weekly limit
	Eager          bool     // merely starting it can start a clock or fire a rule
	NeedsEventTime bool     // what follows from its progress depends on when that was made
	Timed          bool     // time alone can move it
	OnlyAddsUp     bool     // its tasks do nothing but add up one thing each, side by side, until they reach their targets
	Values         []*Attr  // those that the `value` conditions of its tasks name
	StepsBy        []*Attr  // those that its amounts go by
	Arms           *Arms    // of its audience's experiment; nil if it has none

	triggers []Trigger
	feeds    []Trigger // the events that change a statistic which it reads
}

// Locks reports whether the quest has anything to unlock.
func (q *Quest) Locks() bool { return len(q.Requires)+len(q.RequiresAny) > 0 || q.Unlock != nil }

// MayBeUnlockedBy reports whether events of an attribute can have a share in unlocking the quest: through a value of
// its `unlock`, or a quest that it needs. Any event may be behind an emit, or a quest that needs no event of its own.
func (q *Quest) MayBeUnlockedBy(attr *Attr) (may bool) {
	reaches := func(read *Attr) bool { return read != nil && (read == attr || read.Emitted) }
	if q.Unlock != nil {
		q.Unlock.Walk(func(c *Cond) { may = may || reaches(c.Attr.SentAs()) })
	}
	return may || slices.ContainsFunc(q.Needs, func(needed *Quest) bool {
		return needed.Eager || slices.ContainsFunc(needed.triggers, func(t Trigger) bool { return reaches(t.Attr) })
	})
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
