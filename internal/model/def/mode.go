package def

import "fmt"

// ModeName says whether a quest runs. Operators set it; it is not part of the catalog.
type ModeName string

// The modes.
const (
	Live   ModeName = "live"
	Paused ModeName = "paused" // hidden, and nothing in it moves
	Shadow ModeName = "shadow" // hidden; it counts, and reports what it would pay
)

// Mode is a quest's mode, and since when it has had it.
type Mode struct {
	Name    ModeName `json:"mode"`
	SinceMs int64    `json:"since"`
}

// Modes holds the quests that are not live, by id.
type Modes map[uint32]Mode

// Round identifies one stretch of time in shadow mode. It is 0 in any other mode.
func (m Mode) Round() int64 {
	if m.Name == Shadow {
		return m.SinceMs
	}
	return 0
}

// Figure is something that a shadowed quest reports.
type Figure string

// The figures. The last two are followed by an item's or a box's name.
const (
	ShadowPlayers  Figure = "players"
	ShadowFinished Figure = "finished"
	ShadowItem     Figure = "item/"
	ShadowBox      Figure = "box/"
)

// ShadowSum names the shared sum that holds a figure. No team's sum begins with a letter.
func ShadowSum(quest uint32, round int64, figure Figure, name string) string {
	return fmt.Sprintf("shadow/%d/%d/%s%s", quest, round, figure, name)
}
