// Package index finds the few quests that care about an event, before anything is read from a store.
package index

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/record"
)

// Index is built once for a catalog version and then only read, so a publish swaps it whole.
type Index struct {
	catalog  *def.Catalog
	reach    profileReach
	modes    def.Modes
	byKey    map[event.Key]*def.Attr
	byName   map[string]*def.Attr
	declared map[event.Key]bool // watched or not
	values   []string           // each attribute's field
	extras   [][]string         // the fields that each quest reads besides its own
}

// New indexes a linked catalog.
func New(catalog *def.Catalog) *Index {
	x := &Index{
		catalog: catalog, reach: reachOf(catalog),
		byKey: map[event.Key]*def.Attr{}, byName: map[string]*def.Attr{}, declared: map[event.Key]bool{},
		values: make([]string, len(catalog.Attrs)), extras: make([][]string, len(catalog.Quests)),
	}
	for _, attr := range catalog.Attrs {
		if attr.Key != nil {
			x.declared[*attr.Key] = true
		}
		if attr.Recorded() {
			x.values[attr.Index] = record.ValuePrefix + attr.Field
		} else if len(attr.Watchers)+len(attr.Feeds) == 0 {
			continue
		}
		x.byName[attr.Name] = attr
		if attr.Key != nil {
			x.byKey[*attr.Key] = attr
		}
	}
	for i, q := range catalog.Quests {
		for _, attr := range slices.Concat(q.Values, q.StepsBy) {
			if attr.Remember {
				x.extras[i] = append(x.extras[i], x.values[attr.Index])
			}
		}
		for _, needed := range q.Needs {
			x.extras[i] = append(x.extras[i], needed.Field)
		}
	}
	return x
}

// Catalog returns what was indexed.
func (x *Index) Catalog() *def.Catalog { return x.catalog }

// WithModes returns the same index, under which the quests have these modes.
func (x *Index) WithModes(modes def.Modes) *Index {
	with := *x
	with.modes = modes
	return &with
}

// Modes returns the quests that are paused or shadowed.
func (x *Index) Modes() def.Modes { return x.modes }

// Attr returns the event's attribute, or nil if no quest watches it and nothing remembers it.
func (x *Index) Attr(ev *event.Event) *def.Attr {
	if ev.HasKey {
		return x.byKey[ev.Key]
	}
	return x.byName[ev.Attr]
}

// Declares reports whether the catalog has the event's attribute, even if nothing reads it.
func (x *Index) Declares(ev *event.Event) bool {
	if ev.HasKey {
		return x.declared[ev.Key]
	}
	return x.catalog.Attr(ev.Attr) != nil
}

// Matters applies every filter that needs no stored state: `where`, experiments and lists. It allocates nothing.
func (x *Index) Matters(attr *def.Attr, ev *event.Event, lists def.Lists) bool {
	if attr.Recorded() {
		return true
	}
	for range attr.Feeding(ev) {
		return true
	}
	for q := range attr.Heeding(ev) {
		if admits(q, ev, lists) {
			return true
		}
	}
	return false
}

func admits(q *def.Quest, ev *event.Event, lists def.Lists) bool {
	return q.Audience == nil || q.Audience.Admits(ev.Player, lists) ||
		lists != nil && lists.Has(def.AdmittedList, ev.Player)
}
