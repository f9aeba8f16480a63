package index

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// Candidates gathers the quests that one player's inputs may touch, and names the fields to read for them.
// The zero value is ready for Reset, and serves many players in turn.
type Candidates struct {
	index  *Index
	filter bool
	set    bitset.BitSet
	quests []*def.Quest // the members of set, so that no step costs by the size of the catalog
	values []string
}

// Reset empties the set. Without filter, an event brings in every quest that watches its attribute.
func (c *Candidates) Reset(x *Index, filter bool) {
	for _, q := range c.quests {
		c.set.Clear(uint(q.Index))
	}
	c.index, c.filter, c.quests, c.values = x, filter, c.quests[:0], c.values[:0]
}

// AddEvent adds the quests that pass the static filters.
func (c *Candidates) AddEvent(attr *def.Attr, ev *event.Event, lists def.Lists) {
	if attr.Recorded() {
		c.values = append(c.values, c.index.values[attr.Index])
	}
	for statistic := range attr.Feeding(ev) {
		c.values = append(c.values, c.index.values[statistic.Index])
	}
	if !c.filter {
		for _, q := range attr.Watchers {
			c.add(q)
		}
		return
	}
	for q := range attr.Heeding(ev) {
		if admits(q, ev, lists) {
			c.add(q)
		}
	}
}

func (c *Candidates) add(q *def.Quest) {
	if !c.set.Test(uint(q.Index)) {
		c.set.Set(uint(q.Index))
		c.quests = append(c.quests, q)
	}
}

// AppendFields appends the names of the fields that running the candidates reads, each once.
func (c *Candidates) AppendFields(names []string) []string {
	names = append(names, record.HeaderField)
	if c.index.catalog.UsesProfile {
		names = append(names, record.ProfileField)
	}
	names = append(names, c.values...)
	repeats := len(c.values) > 1
	for _, q := range c.quests {
		extras := c.index.extras[q.Index]
		names, repeats = append(append(names, q.Field), extras...), repeats || len(extras) > 0
	}
	if repeats {
		slices.Sort(names)
		names = slices.Compact(names)
	}
	return names
}
