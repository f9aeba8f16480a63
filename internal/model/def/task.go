package def

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/event"
)

// RuleName is one of a task's six rules.
type RuleName uint8

// The rules, in the order in which they are tried.
const (
	Accept RuleName = iota
	Complete
	Claim
	Timeout
	Abandon
	Loop
	RuleCount
)

func (r RuleName) String() string {
	return [...]string{"accept", "complete", "claim", "timeout", "abandon", "loop"}[r]
}

// Task is one state machine.
type Task struct {
	ID          uint32
	Name        Text
	Description Text
	Show        Show
	Meta        json.RawMessage // compact; nil if absent
	Weight      int64
	OpensDay    int // 0 or 1: from the start
	// Rules holds nil for "never". The parser fills in the defaults of Accept and Claim.
	Rules [RuleCount]*Rule
	Times int64 // runs in a period; 0 means no limit
	Carry bool
	// Final marks the rules that end the task for good, because the `from` of its loop leaves their state out.
	Final   [RuleCount]bool
	Options []Option

	// Endless is set by the parser when claiming again and again would never run dry,
	// so claim-all and a reset claim the task only once.
	Endless bool

	// Set by the publisher.
	AddedMs int64 // when it joined a quest that was already live; 0 if it came with its quest
	// CountsSince is the oldest version whose tiers have handed their count on to it, from tier to tier.
	// It is the version that added the task if none has, and 0 if it came with its quest.
	CountsSince int64
	// Raises lists the publishes that made a team's task harder. Each begins a further part of the team's sum,
	// so that a member who returns later can be checked against what the team had by then.
	Raises []Raise

	// Set by Link.
	Index    int
	Timed    bool // some rule reads the time since the task entered its state
	ByDay    bool // some rule counts days
	Branches bool // its accept waits for other tasks
	Eager    bool // merely unlocking it can start a clock or fire a rule
}

// Rule moves a task when its condition holds.
type Rule struct {
	When *Cond
	Do   []*Action

	// AddedMs is when a publish gave a live task this `timeout` or `abandon`, or gave it its first `after`.
	// It counts no time and no event from before then.
	AddedMs int64

	// Set by Link.
	Counters   []*Cond // the leaves that count events, one per Key
	NeedsTimer bool    // firing it may pay or send something with no further input, so its deadline needs a timer
}

// Option is a choice of extra actions at a claim.
type Option struct {
	Name string
	Do   []*Action
}

// Cond is a condition. Its Kind says which fields apply.
type Cond struct {
	Kind       *CondKind
	Attr       *Attr
	Where      Where
	Tag        string // that is measured in place of the delta, or whose values are told apart
	AtLeast    int64  // math.MinInt64 if absent
	AtMost     int64  // math.MaxInt64 if absent
	MaxPerDay  int64  // 0 means no limit
	MaxPerWeek int64  // the same
	ResetOn    *Trigger
	After      time.Duration
	Parts      []*Cond
	Settings   Settings

	// IDs name quests or tasks, in order and each once. The parser looks them up.
	IDs    []uint32
	Quests []*Quest
	Tasks  []*Task

	// Name and Meta are shown with a part of an `all` or `any`.
	Name Text
	Meta json.RawMessage

	// Key names the stored counter. Link derives it from the rule, measure, attribute and `where`.
	// The publisher replaces it with the key of the part whose count this one takes over.
	Key string
	// Splits lists, oldest first, the publishes that split this count from one that it shared.
	Splits []Split
	// SameAsPrevious says that the previous task counts the same events. Link sets it if Quest.OnlyAddsUp.
	SameAsPrevious bool
	// In is the rule that it belongs to. Link sets it.
	In RuleName
}

// Walk visits c and every condition inside it.
func (c *Cond) Walk(visit func(*Cond)) {
	visit(c)
	for _, part := range c.Parts {
		part.Walk(visit)
	}
}

// WantedQuests lists, once each, the quests whose progress brings the condition nearer. Those under a `not` do not.
func (c *Cond) WantedQuests() (quests []*Quest) {
	var visit func(c *Cond, wanted bool)
	visit = func(c *Cond, wanted bool) {
		if wanted {
			quests = append(quests, c.Quests...)
		}
		for _, part := range c.Parts {
			visit(part, wanted != (c.Kind.Drive == ByOpposite))
		}
	}
	visit(c, true)
	slices.SortFunc(quests, func(a, b *Quest) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(quests)
}

// Measure is what the condition reads from an event: its delta, or the whole number in its tag.
func (c *Cond) Measure(ev *event.Event) int64 {
	if c.Tag == "" {
		return ev.Change()
	}
	if v := TagOf(ev, c.Tag); v.Kind == event.Int {
		return v.Int
	}
	return 0
}

// Worth is how much an event adds to a condition that has an Amount, if it passes the `where`.
func (c *Cond) Worth(ev *event.Event) int64 {
	if !c.Where.MatchEvent(ev) {
		return 0
	}
	return c.Kind.Amount(c.Measure(ev))
}

// Admits reports whether a value lies within the condition's bounds.
func (c *Cond) Admits(n int64) bool { return c.AtLeast <= n && n <= c.AtMost }

// Trigger picks out events.
type Trigger struct {
	Attr  *Attr
	Where Where
}

// Action is something that a rule does. Its Kind says which fields apply.
type Action struct {
	Kind     *ActionKind
	Text     string // an item, a template or a key
	Attr     *Attr
	Box      *Box
	Amount   int64           // `amount` or `delta`; the parser defaults both to 1
	By       *Attr           // if set, the amount is one of Steps, by this attribute's value
	Steps    []Step          // lowest first
	Meta     json.RawMessage // of a grant; compact, and nil if absent
	Settings Settings
	Branches []Branch
}

// Step is an amount, and the value from which it is paid.
type Step struct{ From, Amount int64 }

// AmountAt is what the action pays when the attribute that it goes by has this value. Below the lowest step it is 0.
func (a *Action) AmountAt(value int64) int64 {
	for _, step := range slices.Backward(a.Steps) {
		if value >= step.From {
			return step.Amount
		}
	}
	return 0
}

// Branch is one outcome of a random action.
type Branch struct {
	Weight int64
	Do     []*Action
}

// Raise is a publish that made a team's task harder, and what the task asked for until then.
type Raise struct {
	Version         int64
	Key             string // of the counter
	Target          int64
	MinContribution int64
}

// Split is a publish that gave a counting part a counter of its own, as a copy of the one with the key From.
type Split struct {
	Version int64
	From    string
}

// WalkConds visits every condition of the task's rules, and their parts.
func (t *Task) WalkConds(visit func(*Cond)) {
	for _, rule := range t.Rules {
		if rule != nil {
			rule.When.Walk(visit)
		}
	}
}
