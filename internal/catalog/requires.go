package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/def"
)

// resolveTasks looks up the tasks that the quest's conditions list.
func (p *parser) resolveTasks(q *quest) {
	for _, t := range q.tasks {
		if t.broken {
			continue
		}
		t.WalkConds(func(c *def.Cond) {
			if c.Kind.Arg != def.TasksArg {
				return
			}
			for _, id := range c.IDs {
				if other := q.Task(id); other != nil {
					c.Tasks = append(c.Tasks, other)
				} else {
					p.errorf(p.lists[c], "the quest has no task %d", id)
				}
			}
		})
	}
}

// resolveRequires turns ids into quests, and refuses cycles.
func (p *parser) resolveRequires() {
	for c, at := range p.lists {
		if c.Kind.Arg == def.QuestsArg {
			c.Quests = p.resolveQuests(c.IDs, func(int) *value { return at })
		}
	}
	var g graph[*quest]
	for _, q := range p.quests {
		q.Requires = p.resolveQuests(q.requires, func(i int) *value { return q.at.near("requires").child(i) })
		q.RequiresAny = p.resolveQuests(q.requiresAny, func(i int) *value { return q.at.near("requires_any").child(i) })
		for _, other := range slices.Concat(q.Requires, q.RequiresAny, q.unlockedBy()) {
			g.edge(q, p.byID[other.ID])
		}
	}
	for _, component := range g.components() {
		if way := g.cycle(component); way != nil {
			p.refuseCycle(append(way, way[0]))
		}
	}
}

func (p *parser) resolveQuests(ids []uint32, place func(i int) *value) (quests []*def.Quest) {
	seen := make(map[uint32]bool, len(ids))
	for i, id := range ids {
		switch other := p.byID[id]; {
		case id == 0 || seen[id]: // 0 was reported as it was read
		case other == nil:
			p.errorf(place(i), "there is no quest %d", id)
		default:
			seen[id], quests = true, append(quests, other.Quest)
		}
	}
	return quests
}

func (q *quest) unlockedBy() []*def.Quest {
	if q.Unlock == nil || q.broken {
		return nil
	}
	return q.Unlock.WantedQuests()
}

func (p *parser) refuseCycle(way []*quest) {
	field, of := "unlock", "unlock"
	switch first, second := way[0], way[1].ID; {
	case slices.Contains(first.requires, second):
		field, of = "requires", "requires"
	case slices.Contains(first.requiresAny, second):
		field, of = "requires_any", "requires"
	}
	p.refusef(way[0].at.near(field), "a cycle of %s: %s", of,
		join(way, " → ", func(q *quest) string { return fmt.Sprint(q.ID) }))
}

// join names the items of a list that may be long.
func join[T any](items []T, separator string, name func(T) string) string {
	const most = 12
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("%d more", len(items)-most))
	}
	return strings.Join(names, separator)
}
