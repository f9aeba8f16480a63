package engine

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/store/switches"
)

// needsProfile reports whether running the job can read the profile. A run that goes beyond what its
// inputs name, as when a deadline is due, first asks for the whole player, and so comes here again.
func (w *worker) needsProfile(j *job) bool {
	catalog := w.live.Catalog()
	if first := j.inputs[0].request; first != nil && first.Op == call.Erase {
		return false
	}
	if old := j.State.facts.Old; j.read.All && (catalog.UsesProfile || old != nil && old.UsesProfile) {
		return true
	}
	if w.reach.catalog != catalog {
		w.reach = reachOf(catalog)
	}
	return slices.ContainsFunc(j.inputs, func(in *input) bool {
		req := in.request
		switch {
		case req == nil:
			return in.attr != nil && slices.ContainsFunc(w.reach.watchers[in.attr.Index], func(q *def.Quest) bool {
				return w.modes.prefilter != switches.On || q.Heeds(in.attr, &in.event)
			})
		case req.Op == call.GetProfile || writesProfile(in):
			return true
		default:
			return req.Quest != nil && w.reach.has(*req.Quest) || slices.ContainsFunc(req.Only, w.reach.has)
		}
	})
}

// profileReach knows which quests read the profile, or can set going one that does, by an emit or by being done.
type profileReach struct {
	catalog  *def.Catalog
	quests   []bool         // by the quest's index
	watchers [][]*def.Quest // those of each attribute
}

func (r *profileReach) has(id uint32) bool {
	q := r.catalog.Quest(id)
	return q != nil && r.quests[q.Index]
}

func reachOf(catalog *def.Catalog) profileReach {
	r := profileReach{catalog, make([]bool, len(catalog.Quests)), make([][]*def.Quest, len(catalog.Attrs))}
	emitters, watched := make([][]*def.Quest, len(catalog.Attrs)), make([][]*def.Attr, len(catalog.Quests))
	for _, attr := range catalog.Attrs {
		for _, q := range attr.Watchers {
			watched[q.Index] = append(watched[q.Index], attr)
		}
	}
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
	for len(todo) > 0 {
		q := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; r.quests[q.Index] {
			continue
		}
		r.quests[q.Index] = true
		todo = append(append(todo, q.Requires...), q.RequiresAny...)
		for _, attr := range watched[q.Index] {
			r.watchers[attr.Index] = append(r.watchers[attr.Index], q)
			todo, emitters[attr.Index] = append(todo, emitters[attr.Index]...), nil
		}
	}
	return r
}
