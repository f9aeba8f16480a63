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
}

// QuestReachesProfile reports whether running the quest can lead to a read of the profile.
func (x *Index) QuestReachesProfile(id uint32) bool {
	q := x.catalog.Quest(id)
	return q != nil && x.reach.quests[q.Index]
}

// EventReachesProfile is the same for an event. Without filter, it goes to every quest that watches its attribute.
func (x *Index) EventReachesProfile(attr *def.Attr, ev *event.Event, filter bool) bool {
	return slices.ContainsFunc(x.reach.watchers[attr.Index], func(q *def.Quest) bool {
		return !filter || q.Heeds(attr, ev)
	})
}

func reachOf(catalog *def.Catalog) profileReach {
	watched := make([][]*def.Attr, len(catalog.Quests))
	for _, attr := range catalog.Attrs {
		for _, q := range attr.Watchers {
			watched[q.Index] = append(watched[q.Index], attr)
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

	r := profileReach{make([]bool, len(catalog.Quests)), make([][]*def.Quest, len(catalog.Attrs))}
	for len(todo) > 0 {
		q := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if r.quests[q.Index] {
			continue
		}
		r.quests[q.Index] = true
		todo = append(todo, q.Requires...)
		todo = append(todo, q.RequiresAny...)
		for _, attr := range watched[q.Index] {
			r.watchers[attr.Index] = append(r.watchers[attr.Index], q)
			todo = append(todo, emitters[attr.Index]...)
			emitters[attr.Index] = nil
		}
	}
	return r
}
