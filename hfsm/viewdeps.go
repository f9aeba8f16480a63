package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// ViewDeps says what the views of a catalog's quests depend on, besides each quest's own record.
type ViewDeps struct {
	// Drifting lists the quests whose view can change although the player's record and the catalog have not:
	// with the time, a team's sum, a remote value, a list, or a profile that is kept outside. It is never nil.
	Drifting []uint32

	readers   map[string][]reader // by def.Attr.Field
	byProfile []*def.Quest
}

// A reader is a quest that shows something of one value.
type reader struct {
	quest *def.Quest
	attr  *def.Attr
}

// NewViewDeps goes through a catalog once.
func NewViewDeps(catalog *def.Catalog) *ViewDeps {
	deps := &ViewDeps{Drifting: []uint32{}, readers: map[string][]reader{}}
	for _, d := range catalog.Quests {
		remote := false
		for _, attr := range shownValues(d) {
			deps.readers[attr.Field] = append(deps.readers[attr.Field], reader{d, attr})
			remote = remote || attr.Source != ""
		}
		byDay := slices.ContainsFunc(d.Tasks, func(t *def.Task) bool { return t.ByDay })
		if remote || byDay || d.Timed || d.Model.Shared || d.Model.Deals || d.UsesProfile() ||
			releaseDrifts(d) || slices.ContainsFunc(d.Needs, releaseDrifts) {
			deps.Drifting = append(deps.Drifting, d.ID)
		}
		if d.UsesProfile() || slices.ContainsFunc(d.Needs, (*def.Quest).UsesProfile) {
			deps.byProfile = append(deps.byProfile, d)
		}
	}
	return deps
}

func releaseDrifts(d *def.Quest) bool { return d.Window != nil || d.Audience != nil }

// shownValues lists the attributes whose values a quest's tasks, amounts and `unlock` read.
func shownValues(d *def.Quest) (attrs []*def.Attr) {
	for _, attr := range slices.Concat(d.Values, d.StepsBy, gateValues(d)) {
		if !slices.Contains(attrs, attr) {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}

func gateValues(d *def.Quest) (attrs []*def.Attr) {
	if d.Unlock != nil {
		d.Unlock.Walk(func(c *def.Cond) {
			if c.Kind.Drive == def.ByValue {
				attrs = append(attrs, c.Attr)
			}
		})
	}
	return attrs
}

// ChangedViews lists, in order, the ids of the released quests whose view the inputs since Start may have changed.
// stored is the player as they were at Start.
func (m *Machine) ChangedViews(deps *ViewDeps, stored *record.Player) (ids []uint32) {
	var changed []*def.Quest
	for field, rec := range m.player.QuestsAtHand() {
		d := m.catalog.QuestOfField(field)
		if d == nil || !rec.Dirty || rec.Shadow != 0 {
			continue
		}
		changed = append(changed, d)
		if len(d.Dependents) > 0 && standingOf(rec) != standingOf(stored.Quest(field)) {
			changed = append(changed, d.Dependents...)
		}
	}
	for field, v := range m.player.DirtyValues {
		for _, r := range deps.readers[field] {
			if from := stored.Value(field).N; from != v.N && r.showsChange(m.record(r.quest), from, v.N) {
				changed = append(changed, r.quest)
			}
		}
	}
	if m.player.ProfileDirty {
		changed = append(changed, deps.byProfile...)
	}
	for _, d := range changed {
		if m.Released(d) {
			ids = append(ids, d.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// standing is what other quests' views show of a quest: whether it counts for them, and whether it is released.
type standing struct{ done, completed, revealed, begun, opened bool }

func standingOf(rec *record.Quest) standing {
	return standing{
		done: rec.Ever.Reached || rec.Ever.Before, completed: rec.EverCompleted.Reached || rec.EverCompleted.Before,
		revealed: rec.Revealed, begun: rec.Begun(), opened: rec.Opened != 0,
	}
}

// showsChange reports whether the quest may look different now that the value has moved.
func (r reader) showsChange(rec *record.Quest, from, to int64) (shows bool) {
	d := r.quest
	if slices.Contains(d.Values, r.attr) && !showsAllAsMet(d, rec) {
		return true
	}
	if !rec.Unlocked && slices.Contains(gateValues(d), r.attr) {
		return true
	}
	d.WalkActions(func(a *def.Action) { shows = shows || a.By == r.attr && a.AmountAt(from) != a.AmountAt(to) })
	return shows
}

// showsAllAsMet reports whether every task is done, and has no parts whose progress would go on showing.
func showsAllAsMet(d *def.Quest, rec *record.Quest) bool {
	for _, t := range d.Tasks {
		done := slices.ContainsFunc(rec.Tasks, func(stored record.Task) bool {
			return stored.ID == t.ID && stored.State == record.Done
		})
		if !done || len(t.Rules[def.Complete].When.Parts) > 0 {
			return false
		}
	}
	return true
}
