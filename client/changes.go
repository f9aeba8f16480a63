package client

import (
	"encoding/json"
	"fmt"
)

// PlayerChanges is what some events did to one player, for an end-of-match screen.
type PlayerChanges struct {
	Player string       `json:"player"`
	Tasks  []TaskChange `json:"tasks"`
	Grants []Grant      `json:"grants"`
}

// TaskChange is a task that moved. Before and Was are its progress and state ahead of the events.
type TaskChange struct {
	Quest  uint32       `json:"quest"`
	Task   uint32       `json:"task"`
	Before int64        `json:"before"`
	After  int64        `json:"after"`
	Target int64        `json:"target"`
	Was    string       `json:"was" enum:"locked,available,active,claimable,done,abandoned,expired"`
	State  string       `json:"state" enum:"locked,available,active,claimable,done,abandoned,expired"`
	Run    int64        `json:"run"`
	Parts  []PartChange `json:"parts,omitempty"`
}

// PartChange is the progress of one part of an `all` or `any` condition, before and after.
type PartChange struct {
	Before int64        `json:"before"`
	After  int64        `json:"after"`
	Target int64        `json:"target"`
	Parts  []PartChange `json:"parts,omitempty"`
}

// MergeChanges makes one entry for each player out of the reports that came with a list of events.
// Each report is a PlayerChanges in JSON, or empty.
func MergeChanges(reports [][]byte) ([]PlayerChanges, error) {
	type place struct {
		player      string
		quest, task uint32
	}
	merged, players, tasks := []PlayerChanges{}, map[string]int{}, map[place]int{}
	for _, text := range reports {
		if len(text) == 0 {
			continue
		}
		var report PlayerChanges
		if err := json.Unmarshal(text, &report); err != nil {
			return nil, fmt.Errorf("questd: decode what events changed: %w", err)
		}
		if _, known := players[report.Player]; !known {
			players[report.Player] = len(merged)
			merged = append(merged, PlayerChanges{Player: report.Player, Tasks: []TaskChange{}, Grants: []Grant{}})
		}
		all := &merged[players[report.Player]]
		all.Grants = append(all.Grants, report.Grants...)
		for _, change := range report.Tasks {
			at := place{report.Player, change.Quest, change.Task}
			i, known := tasks[at]
			if !known {
				tasks[at], all.Tasks = len(all.Tasks), append(all.Tasks, change)
				continue
			}
			change.Before, change.Was = all.Tasks[i].Before, all.Tasks[i].Was
			keepBefore(change.Parts, all.Tasks[i].Parts)
			all.Tasks[i] = change
		}
	}
	return merged, nil
}

func keepBefore(later, earlier []PartChange) {
	for i := range min(len(later), len(earlier)) {
		later[i].Before = earlier[i].Before
		keepBefore(later[i].Parts, earlier[i].Parts)
	}
}
