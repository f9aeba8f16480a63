package effect

import "github.com/questd/questd/internal/model/def"

// StepKind is what a Step counts. The letters are stored.
type StepKind byte

// The kinds. An attempt is one player's go at one period of a quest.
const (
	Started   StepKind = 's' // an attempt had its first progress
	Imported  StepKind = 'i' // an attempt came with progress that no funnel has counted
	Completed StepKind = 'c' // for the first time in the attempt, a task was claimable; or enough tasks have been
	Fixed     StepKind = 'f' // an operator brought that about
	Repeated  StepKind = 'r' // a later run of a looping task was completed
	Done      StepKind = 'd' // for the first time in the attempt, a task was claimed; or the quest is done
	Paid      StepKind = 'p'
)

// Untimed is the Amount of a completion whose time would say nothing about the quest.
const Untimed = -1

// Step is something that a quest's funnel counts.
type Step struct {
	Kind   StepKind
	Day    def.Day // by the quest's calendar
	Quest  uint32
	Task   uint32 // 0 for the quest itself
	Epoch  int64
	Amount int64  // what was paid; of a completion, the seconds since the start
	Item   string // what was paid
	Box    string // where it went, if not to the player
	// Experiment is that of the quest's audience, or nil. It is not stored.
	Experiment *def.Arms
}
