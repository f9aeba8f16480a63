package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/def"
)

// resolveRequires turns ids into quests, and refuses cycles.
func (p *parser) resolveRequires() {
	var g graph[*quest]
	for _, q := range p.quests {
		resolve := func(field string, ids []uint32) (quests []*def.Quest) {
			for i, id := range ids {
				switch other := p.byID[id]; {
				case id == 0: // reported as it was read
				case other == nil:
					p.errorf(q.at.near(field).child(i), "there is no quest %d", id)
				case !slices.Contains(quests, other.Quest):
					quests = append(quests, other.Quest)
					g.edge(q, other)
				}
			}
			return quests
		}
		q.Requires, q.RequiresAny = resolve("requires", q.requires), resolve("requires_any", q.requiresAny)
	}
	for _, component := range g.components() {
		way := g.cycle(component)
		if way == nil {
			continue
		}
		way = append(way, way[0])
		field := "requires_any"
		if slices.Contains(way[0].requires, way[1].ID) {
			field = "requires"
		}
		p.refusef(way[0].at.near(field), "a cycle of requires: %s",
			join(way, " → ", func(q *quest) string { return fmt.Sprint(q.ID) }))
	}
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
