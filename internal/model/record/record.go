// Package record holds what is stored about a player, and its encoding.
package record

import (
	"encoding/json"
	"slices"

	"github.com/questd/questd/internal/model/def"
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

// Format is the format of the records that this release writes. A header of format 1 does not name its own.
const Format = 2

// Header is read and written with every commit, so it holds only what spans quests.
type Header struct {
	Format  int64
	Catalog int64 // the version that the player last ran with
	ClockMs int64 // never runs backwards
	DueMs   int64 // no deadline that pays or sends anything comes earlier; 0 if there is none
	AgainMs int64 // when to take up unfinished work, or look at a team's sum again; 0 if never
	SweepMs int64 // when to look at the ended periods, and drop those that have closed; 0 if there are none
	Boxes   []Box
	// Erasures is how often a player with this id was erased before. It is part of every grant's id.
	Erasures int64
	// ReleaseMs is when to look for room for the rewards that wait; 0 if none does.
	ReleaseMs int64
	// Admitted lists the quests that an operator has given the player, whatever their audience.
	Admitted []uint32
}

// Box is a piggy bank's content, and the count that names its next grant.
type Box struct {
	Name     string
	Amount   int64
	Openings int64
}

// Value is the last value of a remembered attribute. Its times are those of events.
type Value struct {
	N         int64
	AtMs      int64 // the latest event
	ChangedMs int64 // the latest event that changed N
	SetMs     int64 // the latest event that gave a whole value; 0 if none has
	Seen      Seen  // of a statistic that counts distinct values

	Dirty bool // not stored
}

// Quest is one player's progress in one period of one epoch of one quest.
type Quest struct {
	Period   def.Day // of a quest that resets; it never falls, so no period comes twice
	Opened   def.Day // the first day of a per-player window
	Round    int64   // the number of the occurrence, in a window that recurs
	RoundDay def.Day // the day on which that began; it stays if a publish moves the schedule
	Restarts int64   // by an operator; part of every grant id, so that rewards can be earned again
	Phase    Phase
	Done     bool // in this period
	Rerolls  int
	Carried  int   // how many tasks a pool with `hold` has kept from the period before
	LastMs   int64 // the event time of its latest progress, if def.Quest.NeedsEventTime
	Data     []Datum
	Tasks    []Task

	// What its funnel has counted in this period.
	StartedSec int64 // the Unix time of its first progress, StartUntimed or StartUncounted; 0 if it has had none
	Completed  bool  // enough of its tasks have been claimable

	// What outlasts a period.
	Ever          Milestone // it has been done
	EverCompleted Milestone // enough of its tasks have been claimable
	Revealed      bool      // its `show` has let the player see it
	Unlocked      bool      // its prerequisites were met once
	UnlockedMs    int64     // when; 0 if they were met before it asked
	Played        def.Day   // the last day of the latest ended period in which anything happened
	PlayedRound   int64     // the latest occurrence in whose last period anything happened

	Team    string
	AddedMs int64 // the last contribution to the team
	Summed  bool  // the period has ended, and its tasks were checked against the team's final sum

	EndMs   int64 // set in Ended: when claims for the period ended
	Outside bool  // the player was outside the audience when the period ended

	Shadow int64 // the round of shadow mode in which this was counted; 0 for real progress
	// What will not be paid again in this period, after an operator's reset.
	Paid       []Paid
	PaidFinish bool

	// What an operator has done, for explanations.
	Rewarded bool    // granted its reward, in this period
	Waived   bool    // unlocked it
	MadeGood def.Day // acted in an ended period; the latest date that was named

	// Not stored.
	Stored bool // the store holds a record
	Dirty  bool
}

// What Quest.StartedSec holds in place of a time.
const (
	StartUntimed   = -1 // an operator or an import has helped, or the time is unknown
	StartUncounted = -2 // the progress is from format 1, and the funnel has yet to hear of it
)

// Milestone is something that a quest reaches once, for good.
type Milestone struct {
	Reached bool  // in this epoch
	Before  bool  // in another
	AtMs    int64 // when it was reached; 0 if no quest asked at the time
}

// Clone returns a copy that can be changed without changing q.
func (q *Quest) Clone() *Quest {
	c := *q
	c.Data, c.Tasks, c.Paid = slices.Clone(q.Data), slices.Clone(q.Tasks), slices.Clone(q.Paid)
	for i := range c.Tasks {
		c.Tasks[i].Counters = slices.Clone(c.Tasks[i].Counters)
	}
	return &c
}

// Datum is what a `set` action wrote.
type Datum struct {
	Key   string
	Value json.RawMessage
}

// Task is one task's progress in one period.
type Task struct {
	ID       uint32
	State    State
	WasDone  bool // has been done in this period
	Undealt  bool // a pool has not dealt it, or the player swapped it away
	Deferred bool // has runs left that did not fit one commit
	Started  bool // has had progress, even if that has fallen back since; noted only for `show: started`
	Loops    int64
	Used     int64 // the target that this run met, if a publish has changed it since
	Counters []Counter

	SinceMs int64 // when it entered its state, if a rule asks or the run has ended
	FromMs  int64 // no earlier event counts: the player's own accept, or the end of a cooldown or a failed run
	BeganMs int64 // no earlier day counts toward `days` or `streak`
	DealtMs int64 // when a pool with `hold` dealt it

	// A task that the end of its period expired is interrupted. It keeps its counters and its former state,
	// in case a late event arrives or a publish moves the end.
	Interrupted   bool
	InterruptedIn State
	StoppedMs     int64 // when the end stopped its clock

	// A claim at or after the period's end began this run, or unlocked this task.
	ClaimedLate, OpenedLate bool

	// Not stored.
	Persistent      bool // the task is stored; false while it is as a fresh start would leave it
	InterruptLogged bool // a replay has undone the interruption, which history already shows
}

// equalButForID reports whether two tasks would be stored alike but for their ids.
func (t *Task) equalButForID(o *Task) bool {
	return t.Persistent == o.Persistent && t.State == o.State && t.WasDone == o.WasDone && t.Undealt == o.Undealt &&
		t.Deferred == o.Deferred && t.Started == o.Started && t.Loops == o.Loops && t.Used == o.Used &&
		t.SinceMs == o.SinceMs && t.FromMs == o.FromMs && t.BeganMs == o.BeganMs && t.DealtMs == o.DealtMs &&
		t.Interrupted == o.Interrupted && t.InterruptedIn == o.InterruptedIn && t.StoppedMs == o.StoppedMs &&
		t.ClaimedLate == o.ClaimedLate && t.OpenedLate == o.OpenedLate && sameCounters(t.Counters, o.Counters)
}

// Begun reports whether anything has happened in the current period.
func (q *Quest) Begun() bool {
	for i := range q.Tasks {
		if q.Tasks[i].Persistent {
			return true
		}
	}
	return q.Done
}

// Has reports whether some task in play is in this state.
func (q *Quest) Has(state State) bool {
	for i := range q.Tasks {
		if q.Tasks[i].State == state && !q.Tasks[i].Undealt {
			return true
		}
	}
	return false
}
