package registry

import (
	"fmt"
	"maps"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/def"
)

// lineage holds the highest epoch of each quest id that is no longer live at that epoch.
// Players may still have records of it, which a new quest must not inherit.
type lineage map[uint32]int64

// check applies the rules on epochs, from which a rollback is exempt.
func (l lineage) check(before *def.Catalog, parsed *catalog.Parsed) (refusals, warnings []catalog.Problem) {
	for _, q := range parsed.Catalog.Quests {
		old, highest := before.Quest(q.ID), l[q.ID]
		switch {
		case old == nil && q.Epoch <= highest:
			refusals = append(refusals, at(parsed, q,
				"quest %d was removed: set `epoch: %d` to start it afresh, use another id, "+
					"or roll back to resume its progress", q.ID, highest+1))
		case old != nil && q.Epoch < old.Epoch:
			refusals = append(refusals, at(parsed, q,
				"quest %d is live at epoch %d, and only a rollback can lower that to %d", q.ID, old.Epoch, q.Epoch))
		case old != nil && q.Epoch > old.Epoch && q.Epoch <= highest:
			warnings = append(warnings, at(parsed, q,
				"quest %d ran at epochs up to %d before a rollback, and progress made at epoch %d resumes; "+
					"`epoch: %d` restarts it for everyone",
				q.ID, highest, q.Epoch, highest+1))
		}
	}
	return refusals, warnings
}

// after is the lineage once next has replaced before.
func (l lineage) after(before, next *def.Catalog) lineage {
	result := lineage{}
	maps.Copy(result, l)
	for _, q := range before.Quests {
		result[q.ID] = max(result[q.ID], q.Epoch)
	}
	for _, q := range next.Quests {
		if q.Epoch >= result[q.ID] {
			delete(result, q.ID)
		}
	}
	return result
}

func at(parsed *catalog.Parsed, q *def.Quest, format string, args ...any) catalog.Problem {
	problem := parsed.Locate(q.ID)
	problem.Message = fmt.Sprintf(format, args...)
	return problem
}
