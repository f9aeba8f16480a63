// Package effect holds what the state machines ask of the world, and what they need from it.
package effect

import (
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// Origin says where in a player's quests something happened.
type Origin struct {
	TimeMs int64
	Quest  uint32 // 0 for a box
	Shadow bool   // the quest is in shadow mode, so this is in no Log
	Epoch  int64
	Period def.Day // 0 if the quest has none
	Task   uint32  // 0 for the quest itself
	Run    int64
	Reason string // the rule, or what else caused it
}

// Grant is a reward.
type Grant struct {
	Origin
	Source record.Source // what ID is made from, with Run; zero for a box
	ID     string
	Item   string
	Amount int64
	Box    string
	Meta   string // JSON; empty if absent
}

// Reissue is an old grant that an operator has made pending again.
type Reissue struct {
	ID   string
	JSON []byte
}

// Message is what a `message` action sends.
type Message struct {
	Origin
	ID       string
	Template string
}

// Move is a task's or a quest's change of state. A task's opening state in a period is not one.
type Move struct {
	Origin
	From, To string
}

// Share is a contribution to a team's sum.
type Share struct {
	Sum    string        `json:"s"`
	Amount int64         `json:"n"`
	Keep   time.Duration `json:"k,omitempty"`
}

// Log is all that a player's inputs did besides changing records. It is committed with them.
type Log struct {
	Grants   []Grant
	Messages []Message
	Moves    []Move
	Steps    []Step
	Shares   []Share
	Reissued []Reissue
	Counts   int  // changes of a counter
	Late     int  // events that some quest would have counted but for their lateness
	Boxes    bool // a box was filled or opened
}

// Facts are what the state machines may read besides the catalog and the player.
type Facts struct {
	Secret []byte
	Lists  def.Lists
	Modes  def.Modes
	Old    *def.Catalog // the version that the player last ran with
	Values map[Remote]Reading
	Sums   map[string]int64 // of teams
	// SummedMs says that Sums hold every contribution that was committed before this time.
	SummedMs int64

	// Idle, if set, is where the state machines note the quests, by index, that no event can move for this player.
	// It holds only for this catalog and these modes, and while nobody else writes the player.
	Idle *bitset.BitSet

	// ShowAll has views ignore `show`, for those who count players and do not speak to one.
	ShowAll bool

	// The slow ways, which switches keep for comparison.
	Unfiltered bool // show an event to every quest that watches its attribute
	PerQuest   bool // each quest fetches its own values
}

// Remote names a value that a data service holds. Quest is 0 unless Facts.PerQuest.
type Remote struct {
	Attr  *def.Attr
	Quest uint32
}

// Reading is a data service's answer.
type Reading struct {
	N  int64
	OK bool // false if the service did not answer
}

// Need lists what was missing. If anything was, discard the results, supply it, and run again
// from the stored records.
type Need struct {
	Whole  bool
	Old    bool
	Values []Remote
	Sums   []string
	// SummedMs, if not 0, is the Facts.SummedMs to wait for.
	SummedMs int64
}

// Any reports whether anything was missing.
func (n *Need) Any() bool {
	return n.Whole || n.Old || len(n.Values) > 0 || len(n.Sums) > 0 || n.SummedMs != 0
}

// Add takes in what another run on the same player lacked.
func (n *Need) Add(other *Need) {
	n.Whole, n.Old, n.SummedMs = n.Whole || other.Whole, n.Old || other.Old, max(n.SummedMs, other.SummedMs)
	n.Values, n.Sums = union(n.Values, other.Values), union(n.Sums, other.Sums)
}

func union[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Progress is how far a condition has come.
type Progress struct {
	N, Target int64
	Parts     []Progress
}

// QuestView is a quest with one player's progress. A time that does not apply is def.Never.
type QuestView struct {
	Def                              *def.Quest
	State                            string
	Period                           def.Day
	StartsAtMs                       int64 // of one that is shown before it opens
	ResetsAtMs, EndsAtMs, ClaimEndMs int64
	RerollsLeft                      int // negative if the model has none
	Done, Need                       int
	Requires, RequiresAny            []uint32 // without those that the player may not know of
	LockedBy                         []Unmet
	Stale                            bool
	Data                             []record.Datum
	Tasks                            []TaskView
	Values                           map[*def.Attr]int64 // those of Def.StepsBy that are known
}

// TaskView is a task with one player's progress.
type TaskView struct {
	Def   *def.Task
	State record.State
	Run   int64
	Progress
	Mine                int64 // what the player added to a team
	EndsAtMs, OpensAtMs int64
	CanClaim            bool
	BlockedBy           []Unmet // if it is claimable, but cannot be claimed
}

// Unmet is a condition that stands in a player's way, with only what the player may know of.
type Unmet struct {
	Cond      *def.Cond // nil for a prerequisite
	IDs       []uint32  // the quests or tasks that it waits for
	N, Target int64
	Parts     []Unmet
}
