package census

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// Most quests look the same to all who have nothing stored for them. Such a quest is viewed once, for the first of
// those players, and the others are only counted. This file finds the quests that a player has to be run for.

// alwaysIndividual lists the quests that may differ between players even with nothing stored.
func alwaysIndividual(catalog *def.Catalog) questSet {
	individual := questSet{}
	for _, q := range catalog.Quests {
		if q.Eager || q.Pick > 0 || q.Model.Shared || len(q.Values) > 0 || q.Unlock != nil || opensByPlayersZone(q) {
			individual.addWithDependents(q)
		}
	}
	return individual
}

func opensByPlayersZone(q *def.Quest) bool {
	opensLater := func(t *def.Task) bool { return t.OpensDay > 1 }
	return q.Calendar.PlayerZone && (q.Window != nil || slices.ContainsFunc(q.Tasks, opensLater))
}

type questSet map[*def.Quest]bool

func (s questSet) addWithDependents(q *def.Quest) {
	s[q] = true
	for _, dependent := range q.Dependents {
		s[dependent] = true
	}
}

// addRecorded adds the quests that the player has a record of, in any epoch, and reports whether any was new.
func (s questSet) addRecorded(catalog *def.Catalog, player *record.Player) bool {
	before := len(s)
	for field, rec := range player.Quests() {
		if !rec.Stored && !rec.Dirty {
			continue
		}
		digits := field[:len(field)-len(strings.TrimLeft(field, "0123456789"))]
		id, _ := strconv.ParseUint(digits, 10, 32)
		if q := catalog.Quest(uint32(id)); q != nil {
			s.addWithDependents(q)
		}
	}
	return len(s) > before
}

// ids are in file order, in which rules fire. They are never nil, which would ask for all quests.
func (s questSet) ids() []uint32 {
	ids := make([]uint32, 0, len(s))
	for _, q := range slices.SortedFunc(maps.Keys(s), func(a, b *def.Quest) int { return a.Index - b.Index }) {
		ids = append(ids, q.ID)
	}
	return ids
}
