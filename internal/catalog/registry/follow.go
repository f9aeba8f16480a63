package registry

import (
	"context"
	"slices"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

// compare gives the proposed catalog what it inherits from the live one and those before it.
func (r *Registry) compare(
	ctx context.Context,
	p *proposal,
	live *def.Catalog,
	past lineage,
) (*edit.Comparison, error) {
	var target *def.Catalog
	if p.rollbackTo != 0 {
		var err error
		if target, err = r.Version(ctx, p.rollbackTo); err != nil {
			return nil, err
		}
	}
	former, err := r.lastRuns(ctx, live.Version, returning(live, p, past))
	if err != nil {
		return nil, err
	}
	return edit.Follow(live, p.parsed.Catalog, target, p.now.UnixMilli(), former...), nil
}

// sought names a quest at one epoch or, if task is not 0, one of its tasks.
type sought struct {
	field string
	task  uint32
}

func (s sought) in(c *def.Catalog) bool {
	q := c.QuestOfField(s.field)
	return q != nil && (s.task == 0 || q.Task(s.task) != nil)
}

// returning lists what may have run before, is not live, and comes back.
func returning(live *def.Catalog, p *proposal, past lineage) (list []sought) {
	for _, q := range p.parsed.Catalog.Quests {
		if q.Epoch <= past[q.ID] && live.QuestOfField(q.Field) == nil {
			list = append(list, sought{field: q.Field})
		}
		if p.rollbackTo == 0 {
			continue
		}
		for _, t := range q.Tasks {
			task := sought{q.Field, t.ID}
			if !task.in(live) {
				list = append(list, task)
			}
		}
	}
	return list
}

// lastRuns loads the versions in which each of `wanted` was last live, newest first.
func (r *Registry) lastRuns(ctx context.Context, live int64, wanted []sought) (found []*def.Catalog, err error) {
	for version := live - 1; version > 0 && len(wanted) > 0; version-- {
		c, err := r.Version(ctx, version)
		if err != nil {
			return nil, err
		}
		before := len(wanted)
		wanted = slices.DeleteFunc(wanted, func(s sought) bool { return s.in(c) })
		if len(wanted) < before {
			found = append(found, c)
		}
	}
	return found, nil
}
