package def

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
)

// CondKind describes one kind of condition.
type CondKind struct {
	Name   string
	Doc    string
	Arg    Arg
	Fields []string // allowed beside the name: at_least, at_most, where, grace, max_per_day, reset_on
	Drive  Drive
	Sums   bool // it adds up, so a loop can carry it and a team can share it
	ByDay  bool // it counts days
	Index  int
}

// ActionKind describes one kind of action.
type ActionKind struct {
	Name   string
	Doc    string
	Arg    Arg
	Fields []string // allowed beside the name: amount, delta, to
	Reward bool     // a quest's view shows it among the rewards
	Index  int
}

// ModelKind describes one quest model.
type ModelKind struct {
	Name   string
	Doc    string
	Fields []string // quest fields that only this model takes: pick, rerolls, team_by, min_contribution
	Shared bool     // progress belongs to a team: `complete` is a lone condition that Sums, with no reset_on or loop
	Index  int
}

// Can reports whether c can come true when only the leaves that `given` admits can.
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
