package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

// This file tells a player what stands in their way. It neither names nor counts a hidden quest or task.

// lockedBy lists what keeps a quest locked.
func (q *quest) lockedBy() (parts []effect.Unmet) {
	for _, required := range q.def.Requires {
		if !q.seesDone(required) && q.m.mayName(required) {
			parts = append(parts, effect.Unmet{IDs: []uint32{required.ID}, Target: 1})
		}
	}
	if !slices.ContainsFunc(q.def.RequiresAny, q.seesDone) {
		var ids []uint32
		for _, required := range q.def.RequiresAny {
			if q.m.mayName(required) {
				ids = append(ids, required.ID)
			}
		}
		if ids != nil {
			parts = append(parts, effect.Unmet{IDs: ids, Target: 1})
		}
	}
	if q.def.Unlock != nil {
		parts = append(parts, q.gate().obstacles(q.def.Unlock)...)
	}
	return parts
}

// claimOutlook reports whether the player's claim of a claimable task would succeed now and, if not, why.
func (t task) claimOutlook() (can bool, blockedBy []effect.Unmet) {
	t.asked = true
	if t.ready(def.Claim) {
		return !t.q.stalled, nil
	}
	return false, t.obstacles(t.def.Rules[def.Claim].When)
}

// obstacles lists conditions that must all come to hold before c does.
func (t task) obstacles(c *def.Cond) []effect.Unmet {
	part, found := t.obstacle(c, true)
	if !found {
		return nil
	}
	return unwrapped(part)
}

// unwrapped takes away an `all` that has nothing of its own to show.
func unwrapped(part effect.Unmet) []effect.Unmet {
	if c := part.Cond; c.Kind.Drive != def.ByAllParts || c.Name.Default != "" || c.Meta != nil {
		return []effect.Unmet{part}
	}
	var parts []effect.Unmet
	for _, inner := range part.Parts {
		parts = append(parts, unwrapped(inner)...)
	}
	return parts
}

// obstacle describes what keeps c from holding or, if it is not wanted, from failing.
func (t task) obstacle(c *def.Cond, wanted bool) (part effect.Unmet, found bool) {
	if wanted && t.holds(c) || !wanted && t.fails(c) {
		return part, false
	}
	switch c.Kind.Drive {
	case def.ByAllParts, def.ByAnyPart:
		return t.groupObstacle(c, wanted)
	case def.ByQuests, def.ByTasks:
		return t.listObstacle(c, wanted)
	default:
	}
	progress := t.progress(c)
	part = effect.Unmet{Cond: c, N: progress.N, Target: progress.Target}
	if c.Kind.Drive != def.ByOpposite {
		return part, true
	}
	inner, found := t.obstacle(c.Parts[0], !wanted)
	part.Parts = []effect.Unmet{inner}
	return part, found
}

// groupObstacle is obstacle for an `all` or `any`. Its progress goes by the parts that may be shown.
func (t task) groupObstacle(c *def.Cond, wanted bool) (group effect.Unmet, found bool) {
	group.Cond = c
	for _, part := range c.Parts {
		if inner, found := t.obstacle(part, wanted); found {
			group.Parts = append(group.Parts, inner)
		}
	}
	progress := progressIf(!wanted)
	switch {
	case !wanted:
	case c.Kind.Drive == def.ByAllParts:
		held := t.partsHeld(c)
		progress = progressOf(int64(held), int64(held+len(group.Parts)))
	default:
		for i, part := range group.Parts {
			if own := progressOf(part.N, part.Target); i == 0 || nearer(own, progress) {
				progress = own
			}
		}
	}
	group.N, group.Target = progress.N, progress.Target
	return group, group.Parts != nil
}

// listObstacle is obstacle for a condition that counts quests or tasks.
func (t task) listObstacle(c *def.Cond, wanted bool) (part effect.Unmet, found bool) {
	part.Cond = c
	target, named := c.AtLeast, int64(0)
	note := func(id uint32, mayName, counts bool) {
		switch {
		case mayName && counts != wanted:
			part.IDs = append(part.IDs, id)
		case !mayName && counts:
			target--
		}
		if mayName {
			named++
		}
		if mayName && counts {
			part.N++
		}
	}
	one := *c
	one.AtLeast = 1
	for i, d := range c.Quests {
		one.Quests = c.Quests[i : i+1]
		note(d.ID, t.q.m.mayName(d), t.holds(&one))
	}
	for i, d := range c.Tasks {
		one.Tasks = c.Tasks[i : i+1]
		note(d.ID, t.q.mayNameTask(d), t.holds(&one))
	}
	part.Target = max(min(target, named), 1)
	part.N = min(part.N, part.Target)
	return part, part.IDs != nil
}

// mayName reports whether a quest is released, and has not been paused or shadowed since.
func (m *Machine) mayName(d *def.Quest) bool {
	if mode, set := m.facts.Modes[d.ID]; set && mode.Name != def.Live {
		return false
	}
	return m.knowsOf(d)
}

func (q *quest) mayNameTask(d *def.Task) bool {
	t := q.task(d.Index)
	return !t.rec.Undealt && t.shown()
}

// wordsFor spells a condition for a refusal.
func (t task) wordsFor(c *def.Cond) string {
	words := c.String()
	c.Walk(func(c *def.Cond) {
		hiddenQuest := slices.ContainsFunc(c.Quests, func(d *def.Quest) bool { return !t.q.m.mayName(d) })
		hiddenTask := slices.ContainsFunc(c.Tasks, func(d *def.Task) bool { return !t.q.mayNameTask(d) })
		if hiddenQuest || hiddenTask {
			words = "a condition on other quests or tasks"
		}
	})
	return words
}
