// Package record holds what is stored about a player, and its encoding.
package record

import (
	"encoding/json"

	"github.com/questd/questd/internal/def"
)

// State is a task's state. The numbers are stored.
type State uint8

// The seven states.
const (
	Locked State = iota
	Available
	Active
	Claimable
	Done
	Abandoned
	Expired
	StateCount
)

func (s State) String() string {
	return [...]string{"locked", "available", "active", "claimable", "done", "abandoned", "expired"}[s]
}

// Phase is how far a quest's window has run. The numbers are stored.
type Phase uint8

// The phases.
const (
	Open       Phase = iota
	ClaimsOnly       // `until` has passed
	Over             // claims have ended too
)

// Header is read and written with every commit, so it holds only what spans quests.
type Header struct {
	Catalog int64 // the version that the player last ran with
	ClockMs int64 // never runs backwards
	DueMs   int64 // no deadline that pays or sends anything comes earlier; 0 if there is none
	AgainMs int64 // when to take up unfinished work, or look at a team's sum again; 0 if never
	Boxes   []Box
}

// Box is a piggy bank's content, and the count that names its next grant.
type Box struct {
	Name     string
	Amount   int64
	Openings int64
}

// Value is the last value of a remembered attribute.
type Value struct {
	N    int64
	AtMs int64

	Dirty bool // not stored
}

// Quest is one player's progress in one epoch of one quest.
type Quest struct {
	Period   def.Day // of a quest that resets; it never falls, so no period comes twice
	Opened   def.Day // the first day of a per-player window
	Restarts int64   // by an operator; part of every grant id, so that rewards can be earned again
	Phase    Phase
	Done     bool // in this period
	Ever     bool // in any period
	Unlocked bool // its prerequisites were met once
	Rerolls  int
	Team     string
	AddedMs  int64 // the last contribution to the team
	Data     []Datum
	Tasks    []Task

	Shadow int64 // the round of shadow mode in which this was counted; 0 for real progress
	// What will not be paid again in this period, after an operator's reset.
	Paid       []Paid
	PaidFinish bool

	// Not stored.
	Stored bool // the store holds a record
	Dirty  bool
}

// Datum is what a `set` action wrote.
type Datum struct {
	Key   string
	Value json.RawMessage
}

// Task is one task's progress in the current period.
type Task struct {
	ID         uint32
	State      State
	CutFrom    State // with Cut: where the task resumes if a publish moves the window's end
	Cut        bool  // expired by the window's end
	Did        bool  // has been done in this period
	Out        bool  // not in play: undealt, or swapped away
	Held       bool  // has runs left that did not fit one commit
	Loops      int64
	SinceMs    int64 // when it entered its state, if a rule asks
	AcceptedMs int64 // the player's own accept
	Counters   []Counter

	// Kept is false while the task is as a fresh start would leave it. Only kept tasks are stored.
	Kept bool
}

// Counter is what one condition has counted.
type Counter struct {
	Key   string
	N     int64
	Day   def.Day // the last day counted, if the condition counts by day
	Today int64   // what that day added
}

// Counter returns the counter with this key, or a zero one.
func (t *Task) Counter(key string) Counter {
	for i := range t.Counters {
		if t.Counters[i].Key == key {
			return t.Counters[i]
		}
	}
	return Counter{Key: key}
}

// SetCounter adds or replaces a counter.
func (t *Task) SetCounter(c Counter) {
	for i := range t.Counters {
		if t.Counters[i].Key == c.Key {
			t.Counters[i] = c
			return
		}
	}
	t.Counters = append(t.Counters, c)
}

// Begun reports whether anything has happened in the current period.
func (q *Quest) Begun() bool {
	for i := range q.Tasks {
		if q.Tasks[i].Kept {
			return true
		}
	}
	return q.Done
}

// Has reports whether some task in play is in this state.
func (q *Quest) Has(state State) bool {
	for i := range q.Tasks {
		if q.Tasks[i].State == state && !q.Tasks[i].Out {
			return true
		}
	}
	return false
}
