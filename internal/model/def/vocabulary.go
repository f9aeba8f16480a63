package def

import "cmp"

// Vocabulary lists the conditions, actions and models that exist. Each is declared beside its
// behaviour in hfsm; the parser and the JSON Schema are driven by this list.
type Vocabulary struct {
	Conds   []*CondKind
	Actions []*ActionKind
	Models  []*ModelKind
}

// Arg is what follows a kind's name in the catalog.
type Arg uint8

// The forms of argument, and the field of Cond or Action that each fills.
const (
	NoArg       Arg = iota // a bare word, such as `auto`
	AttrArg                // Attr
	DurationArg            // After
	PartsArg               // Parts
	PartArg                // Parts, with one
	QuestsArg              // IDs and Quests
	TasksArg               // IDs and Tasks
	TextArg                // Text
	BoxArg                 // Box
	BranchesArg            // Branches
)

// Drive is what can make a condition true.
type Drive uint8

// The drives.
const (
	Always     Drive = iota // nothing is needed
	ByPlayer                // the player's own request
	ByEvents                // events since the task entered its state; at_least is 1 or more
	ByValue                 // a value, which may hold already
	ByTime                  // time since the task entered its state
	ByAllParts              // every part
	ByAnyPart               // one part
	ByQuests                // what other quests have come to
	ByTasks                 // what the quest's other tasks have come to
	ByOpposite              // its one part, which is made of standing conditions, does not hold
)

// Standing reports whether such a condition is about how things stand, and so may hold with no event, request or wait.
func (d Drive) Standing() bool {
	return d == ByValue || d == ByQuests || d == ByTasks || d == ByOpposite
}

// CondKind describes one kind of condition. Code outside hfsm goes by these properties, never by the name.
type CondKind struct {
	Name     string
	Doc      string
	Arg      Arg
	Fields   []string   // the common fields that it takes, such as at_least and where
	Settings []*Setting // the fields of its own
	Drive    Drive
	// Amount is what an event is worth by its Cond.Measure. It is nil if that does not matter, as when counting days.
	Amount func(delta int64) int64
	// Sums says that the amounts add up, so a loop can carry them and a team can share them.
	// Otherwise one amount must reach the target by itself.
	Sums      bool
	ByDay     bool  // it counts days
	Statistic bool  // it needs no calendar, so it can be kept for a player's whole life
	MaxTarget int64 // 0 means no limit
	Index     int   // in hfsm's table
}

// Falls reports whether some event takes from the count.
func (k *CondKind) Falls() bool { return k.Amount != nil && k.Amount(-1) < 0 }

// DeltaSign is 1 if only positive deltas bring the condition nearer, -1 if only negative ones do, and otherwise 0.
func (k *CondKind) DeltaSign() int {
	if k.Amount == nil {
		return 0
	}
	return cmp.Compare(k.Amount(1), k.Amount(-1))
}

// ActionKind describes one kind of action.
type ActionKind struct {
	Name     string
	Doc      string
	Arg      Arg
	Fields   []string   // the common fields that it takes: amount, delta or meta
	Settings []*Setting // the fields of its own
	Reward   bool       // a quest's view shows it among the rewards
	Index    int        // in hfsm's table
}

// ModelKind describes one quest model.
type ModelKind struct {
	Name     string
	Doc      string
	Settings []*Setting // the quest fields that only this model takes
	// Configure, if set, runs once a quest is parsed. It copies settings to the Quest fields that other packages read.
	Configure func(q *Quest)

	Independent bool // no task affects another, so tasks that count the same thing are tiers of one count
	OneWinner   bool // only one task can be done, and by default that finishes the quest
	Deals       bool // each player gets only Quest.Pick of the tasks
	Shared      bool // progress belongs to a team: `complete` is a lone condition that Sums, with no reset_on or loop
	Index       int  // in hfsm's table
}

// Can reports whether c can come true when only the leaves that `given` admits can. A `not` is a leaf.
func (c *Cond) Can(given func(leaf *Cond) bool) bool {
	switch c.Kind.Drive {
	case Always:
		return true
	case ByAllParts, ByAnyPart:
		one := c.Kind.Drive == ByAnyPart
		for _, part := range c.Parts {
			if part.Can(given) == one {
				return one
			}
		}
		return !one
	default:
		return given(c)
	}
}
