package view

import (
	"slices"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
)

// Changes returns a client.PlayerChanges in JSON, or nil if no task has moved and there is no grant.
func Changes(player string, before, after []effect.QuestView, grants [][]byte) []byte {
	type place struct{ quest, task uint32 }
	earlier := map[place]*effect.TaskView{}
	for i := range before {
		for j := range before[i].Tasks {
			t := &before[i].Tasks[j]
			earlier[place{before[i].Def.ID, t.Def.ID}] = t
		}
	}
	tasks := []client.TaskChange{}
	for i := range after {
		quest := after[i].Def.ID
		for j := range after[i].Tasks {
			now := &after[i].Tasks[j]
			was := earlier[place{quest, now.Def.ID}]
			if was == nil { // its window has only just opened
				was = &effect.TaskView{State: record.Locked, Run: now.Run}
			}
			if change, moved := taskChange(quest, was, now); moved {
				tasks = append(tasks, change)
			}
		}
	}
	if len(tasks)+len(grants) == 0 {
		return nil
	}
	buf := jsonout.String([]byte(`{"player":`), player)
	buf = append(append(buf, `,"tasks":`...), jsonout.Must(tasks)...)
	return append(jsonout.List(append(buf, `,"grants":`...), grants), '}')
}

func taskChange(quest uint32, was, now *effect.TaskView) (change client.TaskChange, moved bool) {
	change = client.TaskChange{
		Quest: quest, Task: now.Def.ID, Before: was.N, After: now.N, Target: now.Target,
		Was: was.State.String(), State: now.State.String(), Run: now.Run, Parts: partChanges(was.Parts, now.Parts),
	}
	if added := now.Mine - was.Mine; added > 0 { // a team's sum gets it only after the commit
		change.After = max(now.N, was.N+min(added, now.Target-was.N))
	}
	partMoved := slices.ContainsFunc(change.Parts, partHasMoved)
	return change, change.Before != change.After || was.State != now.State || was.Run != now.Run || partMoved
}

func partChanges(was, now []effect.Progress) (parts []client.PartChange) {
	for i, part := range now {
		var earlier effect.Progress
		if i < len(was) {
			earlier = was[i]
		}
		parts = append(parts, client.PartChange{
			Before: earlier.N, After: part.N, Target: part.Target, Parts: partChanges(earlier.Parts, part.Parts),
		})
	}
	return parts
}

func partHasMoved(part client.PartChange) bool {
	return part.Before != part.After || slices.ContainsFunc(part.Parts, partHasMoved)
}
