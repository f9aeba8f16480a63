package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// setProfile settles what was earned under the old profile before the new one applies.
func (m *Machine) setProfile(profile event.Tags) *fault.Error {
	if refusal := profile.Check("profile field"); refusal != nil {
		return refusal
	}
	quests := slices.DeleteFunc(m.openBegun(), func(q *quest) bool { return !q.def.UsesProfile() })
	judge := func() {
		for _, q := range quests {
			q.checkEligible()
			q.catchUp()
			if q.rec.Begun() {
				q.resume()
			}
		}
		m.runQueued()
	}
	judge()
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
		q.playedMs = m.nowMs // a rule that was not in force fires now, not in the past
	}
	judge()
	return nil
}

// noteEligibility comes before a change of profile. Where that admits the player or changes their team,
// a period that has ended untouched must remember how they stood in it.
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
