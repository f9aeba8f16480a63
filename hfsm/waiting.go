package hfsm

import (
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

const (
	// How long the timer waits before it looks for room again, if the game has just made some, and if it has not.
	releaseSoonMs  = 5_000
	releaseLaterMs = 30_000
	// maxReleased bounds one commit.
	maxReleased = 10_000
)

// Ration limits how many rewards leave at once. It queues the new grants behind those that already wait in the
// player's record, and returns the oldest, at most room of them. Call it after the last input, with all of the
// player's records loaded.
func (m *Machine) Ration(room int) (released []effect.Grant) {
	p := m.player
	for i := range m.log.Grants {
		g := &m.log.Grants[i]
		p.Waiting.Add(rewardOf(g), g.Run, g.TimeMs)
	}
	most := min(room, maxReleased)
	for len(p.Waiting.Series) > 0 && len(released) < most {
		reward, span := p.Waiting.Take(int64(most - len(released)))
		for run := range span.Count {
			released = append(released, m.grantOf(&reward, span.First+run, span.TimeMs))
		}
	}
	before := p.ReleaseMs
	switch {
	case len(p.Waiting.Series) == 0:
		p.ReleaseMs = 0
	case len(released) < room:
		p.ReleaseMs = m.wallMs
	case len(released) > 0 || before == 0:
		p.ReleaseMs = m.wallMs + releaseSoonMs
	case before <= m.wallMs:
		p.ReleaseMs = m.wallMs + releaseLaterMs
	}
	p.Dirty = p.Dirty || len(released) > 0 || p.ReleaseMs != before
	return released
}

func rewardOf(g *effect.Grant) record.Reward {
	reward := record.Reward{
		Source: g.Source, Item: g.Item, Amount: g.Amount, Reason: g.Reason, Box: g.Box, Shown: g.Period,
		Meta: g.Meta,
	}
	if g.Source == (record.Source{}) {
		reward.ID = g.ID
	}
	return reward
}

func (m *Machine) grantOf(r *record.Reward, run, timeMs int64) effect.Grant {
	id := r.ID
	if id == "" {
		id = m.idOf(r.Source, run)
	}
	origin := effect.Origin{
		TimeMs: timeMs, Quest: r.Quest, Epoch: r.Epoch, Period: r.Shown, Task: r.Task, Run: run, Reason: r.Reason,
	}
	return effect.Grant{
		Origin: origin, Source: r.Source, ID: id, Item: r.Item, Amount: r.Amount, Box: r.Box, Meta: r.Meta,
	}
}
