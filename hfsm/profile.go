package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// setProfile replaces the profile. It first fires what was earned under the old one.
func (m *Machine) setProfile(profile event.Tags) *fault.Error {
	if refusal := profile.Check("profile field"); refusal != nil {
		return refusal
	}
	quests := slices.DeleteFunc(m.openBegun(), func(q *quest) bool { return !q.def.UsesProfile() })
	fireRules := func() {
		for _, q := range quests {
			q.checkEligible()
			q.catchUp()
			if q.rec.Begun() {
				q.resume()
			}
		}
		m.runQueued()
	}
	fireRules()
	for _, q := range quests {
		if field := q.def.TeamBy; field != "" && m.player.Profile.Get(field) != profile.Get(field) && q.awaitsTeam() {
			m.awaitSums(m.wallMs) // the team that the player leaves may have got there just now
		}
	}
	if m.player.Stored {
		m.noteEligibility(profile)
	}
	if !m.player.ProfileDirty {
		m.player.FormerProfile = m.player.Profile
	}
	m.player.Profile, m.player.ProfileDirty, m.changed = profile, true, true
	for _, q := range quests {
		q.playedMs = m.nowMs // a rule that the new profile enables fires now, not at its past deadline
	}
	fireRules()
	return nil
}

// noteEligibility runs before a change of profile. If the change admits the player to a quest or moves them to
// another team, the period that has just ended must record how things were before. Otherwise a late event would
// count there under the new profile.
func (m *Machine) noteEligibility(next event.Tags) {
	old := m.player.Profile
	for _, d := range m.catalog.Quests {
		if d.Reset == def.NoReset && d.Window == nil {
			continue
		}
		admits := d.Audience != nil && !d.Audience.Profile.MatchProfile(old) && d.Audience.Profile.MatchProfile(next)
		if admits || d.TeamBy != "" && old.Get(d.TeamBy) != next.Get(d.TeamBy) {
			m.open(d).noteEligibility()
		}
	}
}

func (q *quest) noteEligibility() {
	if q.paused || q.shadow || !q.started() {
		return
	}
	q.enterPeriod()
	past := q.latestEnded()
	if past == nil || past.rec.Begun() || past.rec.Outside || past.rec.Team != "" {
		return
	}
	if until, _ := past.ends(); q.m.wallMs >= until+lateMs || q.def.AddedMs >= until {
		return
	}
	past.rec.Outside = !q.eligible
	past.model.prepare(past)
	past.markDirty()
	past.saveEnded()
}
