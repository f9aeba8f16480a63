package hfsm

import (
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/def"
	"github.com/questd/questd/internal/effect"
	"github.com/questd/questd/internal/record"
)

func init() {
	addModel(def.ModelKind{
		Name: "team", Doc: "The players who share the profile field `team_by`, or all players, count together.",
		Fields: []string{"team_by", "min_contribution"}, Shared: true,
	}, team{})
}

// keepSum is how long a sum outlives the period that it belongs to, for players settled late.
const keepSum = 400 * 24 * time.Hour

// team keeps the player's own contribution in the task's counter. The team's sum is a fact from outside.
type team struct{ parallel }

func (team) name(q *quest) string {
	if v := q.m.player.Profile.Get(q.def.TeamBy); q.def.TeamBy != "" && v != noValue {
		return v.String()
	}
	return ""
}

func (m team) admits(q *quest) bool { return q.def.TeamBy == "" || m.name(q) != "" }

func (m team) prepare(q *quest) {
	name := m.name(q)
	if name == q.rec.Team {
		return
	}
	q.rec.Team = name
	for t := range q.tasks {
		if t.unfinished() {
			t.rec.Counters = slices.DeleteFunc(t.rec.Counters, func(c record.Counter) bool { return c.Key == t.goal().Key })
		}
	}
	if q.rec.Begun() {
		q.change()
	}
}

func (team) sumName(t task) string {
	q := t.q
	name := fmt.Sprintf("%s/%d/%d/%s/%s", q.def.Field, q.rec.Period, t.def.ID, t.goal().Key, q.rec.Team)
	if q.shadow {
		return def.ShadowSum(q.def.ID, q.rec.Shadow, "team/", name)
	}
	return name
}

func (team) mine(t task) int64 { return t.rec.Counter(t.goal().Key).N }

// sum is never below the player's own part, which may still be on its way to the team.
func (m team) sum(t task) int64 {
	name, machine := m.sumName(t), t.q.m
	sum, known := machine.facts.Sums[name]
	if !known && !slices.Contains(machine.need.Sums, name) {
		machine.need.Sums = append(machine.need.Sums, name)
	}
	if t.unfinished() {
		return max(sum, m.mine(t))
	}
	return sum
}

func (m team) completes(t task) bool {
	return m.mine(t) >= t.q.def.MinContribution && m.sum(t) >= t.goal().AtLeast
}

func (m team) progress(t task) effect.Progress { return toward(m.sum(t), t.goal().AtLeast) }

// collects lets a player who was paid in one team still help the next.
func (m team) collects(t task) bool { return t.reached() && m.sum(t) < t.goal().AtLeast }

func (m team) counted(t task, added int64) {
	q := t.q
	share := effect.Share{Sum: m.sumName(t), Amount: added}
	if q.def.Reset != def.NoReset || q.shadow {
		share.Keep = keepSum
	}
	q.rec.AddedMs = q.m.nowMs
	q.m.log.Shares = append(q.m.log.Shares, share)
}

func (m team) awaits(t task) bool {
	return t.rec.State == record.Active && m.mine(t) >= t.q.def.MinContribution
}
