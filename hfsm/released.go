package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// Released reports whether the player may know of a quest: it is live, has opened or is previewed, has been shown,
// and is meant for the player, or was so before this run changed the profile.
// No other quest's id may reach a client.
func (m *Machine) Released(d *def.Quest) bool {
	p := m.player
	rec := p.Quest(d.Field)
	if rec == nil {
		rec = new(record.Quest)
	}
	if d.Show != def.ShowAlways && !rec.Revealed {
		return false
	}
	if rec.Shadow == 0 && (rec.Begun() || rec.Ever.Reached) {
		return true
	}
	if mode, set := m.facts.Modes[d.ID]; set && mode.Name != def.Live {
		return false
	}
	if w := d.Window; w != nil && (m.shownFrom(d) > m.nowMs || w.FromEvent != nil && rec.Opened == 0) {
		return false
	}
	a := d.Audience
	if a == nil || m.admittedByOperator(d) {
		return true
	}
	matches := a.Profile.MatchProfile(p.Profile) || p.ProfileDirty && a.Profile.MatchProfile(p.FormerProfile)
	return matches && a.Admits(p.ID, m.facts.Lists)
}

// shownFrom is when a quest's window, or its preview, first begins.
func (m *Machine) shownFrom(d *def.Quest) int64 {
	if d.Window.From.Time.IsZero() {
		return always
	}
	calendar := m.calendarOf(d)
	return d.Window.PreviewFrom(&calendar, calendar.At(d.Window.From, always))
}

// knowsOf is Released for a quest that the input has not opened.
func (m *Machine) knowsOf(d *def.Quest) bool {
	if d.UsesProfile() && !m.player.Whole {
		m.need.Whole = true // the profile is loaded with the whole player
	}
	return m.Released(d)
}

// releasedIDs names those of a quest's prerequisites that the player may know of.
func (m *Machine) releasedIDs(quests []*def.Quest) (ids []uint32) {
	for _, d := range quests {
		if m.knowsOf(d) {
			ids = append(ids, d.ID)
		}
	}
	return ids
}
