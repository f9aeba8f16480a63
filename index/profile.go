package index

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// profileReach knows which quests can lead a run to the player's profile: those that read it, and those that
// can set one of them going, by an emit or by being done.
type profileReach struct {
	quests   []bool         // by the quest's index
	watchers [][]*def.Quest // by the attribute's index: those of its watchers
	gates    []bool         // by the attribute's index: whether its events can unlock such a quest
}

// QuestReachesProfile reports whether running the quest can lead to a read of the profile.
func (x *Index) QuestReachesProfile(id uint32) bool {
	q := x.catalog.Quest(id)
	return q != nil && x.reach.quests[q.Index]
}

// EventReachesProfile is the same for an event. Without filter, it goes to every quest that watches its attribute.
func (x *Index) EventReachesProfile(attr *def.Attr, ev *event.Event, filter bool) bool {
	return x.reach.gates[attr.Index] || slices.ContainsFunc(x.reach.watchers[attr.Index], func(q *def.Quest) bool {
		return !filter || q.Heeds(attr, ev)
	})
}

func reachOf(catalog *def.Catalog) profileReach {
	watched, gating := make([][]*def.Attr, len(catalog.Quests)), make([][]*def.Attr, len(catalog.Quests))
	for _, attr := range catalog.Attrs {
		for _, q := range attr.Watchers {
			watched[q.Index] = append(watched[q.Index], attr)
		}
		changedBy := attr
		if attr.Statistic != nil {
			changedBy = attr.Statistic.Attr
		}
		for _, gate := range attr.Gates {
			gating[gate.Quest.Index] = append(gating[gate.Quest.Index], changedBy)
		}
	}
	emitters := make([][]*def.Quest, len(catalog.Attrs))
	var todo []*def.Quest
	for _, q := range catalog.Quests {
		q.WalkActions(func(a *def.Action) {
			if a.Attr != nil {
				emitters[a.Attr.Index] = append(emitters[a.Attr.Index], q)
			}
		})
		if q.UsesProfile() {
			todo = append(todo, q)
		}
	}

	r := profileReach{
		quests: make([]bool, len(catalog.Quests)), watchers: make([][]*def.Quest, len(catalog.Attrs)),
		gates: make([]bool, len(catalog.Attrs)),
	}
	for len(todo) > 0 {
		q := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if r.quests[q.Index] {
			continue
		}
		r.quests[q.Index] = true
		todo = append(todo, q.Needs...)
		for _, attr := range gating[q.Index] {
			r.gates[attr.Index] = true
			todo = append(todo, emitters[attr.Index]...)
			emitters[attr.Index] = nil
		}
		for _, attr := range watched[q.Index] {
			r.watchers[attr.Index] = append(r.watchers[attr.Index], q)
			todo = append(todo, emitters[attr.Index]...)
			emitters[attr.Index] = nil
		}
	}
	return r
}
