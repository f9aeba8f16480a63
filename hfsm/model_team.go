package hfsm

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

func init() {
	teamBy := &def.Setting{
		Name: "team_by", Type: def.NameSetting, Words: "team_by %q",
		Doc: "In a team quest: the profile field that names the team. Default: everyone is in one team.",
	}
	minContribution := &def.Setting{
		Name: "min_contribution", Min: 1, Max: math.MaxInt64, Default: def.Value{N: 1}, Words: "min_contribution %d",
		Doc: "In a team quest: what a player must add to share a task's reward. Default: 1.",
	}
	addModel(def.ModelKind{
		Name: "team", Doc: "The players who share the profile field `team_by`, or all players, count together.",
		Settings: []*def.Setting{teamBy, minContribution}, Shared: true,
		Configure: func(q *def.Quest) {
			q.TeamBy = q.Settings.Get(teamBy).Text
			q.MinContribution = q.Settings.Get(minContribution).N
		},
	}, team{})
}

// sumRetention is how long a team's sum is kept after its period, for members who come back much later.
const sumRetention = 400 * 24 * time.Hour

// team adds up the progress of several players. The task's counter holds the player's own contribution, and the
// caller supplies the team's sum in Facts.Sums.
type team struct{ parallel }

// maxFormerTeams is how many former teams a task remembers the player's contribution to.
const maxFormerTeams = 100

func (team) name(q *quest) string {
	if v := q.m.player.Profile.Get(q.def.TeamBy); q.def.TeamBy != "" && v != noValue {
		return norm.NFC.String(v.String())
	}
	return ""
}

func (m team) admits(q *quest) bool { return q.def.TeamBy == "" || m.name(q) != "" }

// prepare moves the quest to the player's present team. A period that has ended stays with the team that it ended
// in.
func (m team) prepare(q *quest) {
	name, former := m.name(q), norm.NFC.String(q.rec.Team)
	ended := q.rec.Phase != record.Open || q.replay != nil
	if name == former || ended && former != "" {
		return
	}
	q.rec.Team = name
	for t := range q.tasks {
		if t.unfinished() {
			m.swapContribution(t, former, name)
		}
	}
	if q.rec.Begun() {
		q.markDirty()
	}
}

// swapContribution sets aside what the player added to one team, and brings back what they had added to another.
func (team) swapContribution(t task, from, to string) {
	key, counters := t.goal().Key, t.rec.Counters
	for i := range counters {
		switch counters[i].Key {
		case key:
			counters[i].Key = key + "@" + from
		case key + "@" + to:
			counters[i].Key = key
		}
	}
	if len(counters) > maxFormerTeams {
		oldest := slices.IndexFunc(counters, func(c record.Counter) bool { return c.Key != key })
		t.rec.Counters = slices.Delete(counters, oldest, oldest+1)
	}
}

// sumName names one part of a team's sum. Each publish that raises the target begins another part, so that the sum
// up to that publish stays known.
func (team) sumName(t task, teamName string, raisedIn int64) string {
	q, key := t.q, t.goal().Key
	if raisedIn != 0 {
		key += "." + strconv.FormatInt(raisedIn, 10)
	}
	name := fmt.Sprintf("%s/%d/%d/%s/%s", q.def.Field, q.rec.Period, t.def.ID, key, teamName)
	if q.def.Recurs() {
		name = strconv.FormatInt(q.rec.Round, 10) + "@" + name
	}
	if q.shadow {
		return def.ShadowSum(q.def.ID, q.rec.Shadow, "team/", name)
	}
	return name
}

// sumNames lists the parts that the team's sum has after these raises. The last one takes new contributions.
func (m team) sumNames(t task, raises []def.Raise) []string {
	var names []string
	name := norm.NFC.String(t.q.rec.Team)
	if decomposed := norm.NFD.String(name); decomposed != name {
		names = append(names, m.sumName(t, decomposed, 0)) // format 1 kept a sum for each spelling
	}
	names = append(names, m.sumName(t, name, 0))
	for _, raise := range raises {
		names = append(names, m.sumName(t, name, raise.Version))
	}
	return names
}

func (team) mine(t task) int64 { return t.rec.Count(t.goal().Key) }

func (m team) sum(t task) int64 { return m.sumAfter(t, t.def.Raises) }

// sumAfter adds the parts of the team's sum up to the given raises. While the task is active it is at least the
// player's own contribution, which may not have reached the sum yet.
func (m team) sumAfter(t task, raises []def.Raise) (sum int64) {
	machine := t.q.m
	for _, name := range m.sumNames(t, raises) {
		part, known := machine.facts.Sums[name]
		if !known && !slices.Contains(machine.need.Sums, name) {
			machine.need.Sums = append(machine.need.Sums, name)
		}
		sum = capped.Add(sum, part)
	}
	if stateBeforeEnd(t.rec) <= record.Active {
		return max(sum, m.mine(t))
	}
	return sum
}

func (m team) completes(t task) bool {
	return m.mine(t) >= t.q.def.MinContribution && m.sum(t) >= t.goal().AtLeast || m.qualifiedWhileAway(t)
}

// qualifiedWhileAway reports whether the task would have been complete just before a raise that the player missed.
func (m team) qualifiedWhileAway(t task) bool {
	raises := t.raisesByNow()
	for i := len(t.def.Raises); i < len(raises); i++ {
		qualified := raises[i].Key == t.goal().Key && m.mine(t) >= raises[i].MinContribution
		if qualified && m.sumAfter(t, raises[:i]) >= raises[i].Target {
			return true
		}
	}
	return false
}

// raisesByNow lists the task's raises, and those of the newer catalog that the player is being taken to.
func (t task) raisesByNow() []def.Raise {
	live := t.q.m.migratingTo
	if live == nil {
		return t.def.Raises
	}
	successor := taskAfter(t, live.QuestOfField(t.q.def.Field))
	if successor == nil || len(successor.Raises) < len(t.def.Raises) {
		return t.def.Raises
	}
	return successor.Raises
}

func (m team) progress(t task) effect.Progress { return progressOf(m.sum(t), t.goal().AtLeast) }

// collects lets a player who was paid in one team still help the next.
func (m team) collects(t task) bool { return t.reached() && m.sum(t) < t.goal().AtLeast }

func (m team) counted(t task, added int64) {
	q := t.q
	names := m.sumNames(t, t.def.Raises)
	share := effect.Share{Sum: names[len(names)-1], Amount: added}
	if q.def.Reset != def.NoReset || q.def.Recurs() || q.shadow {
		share.Keep = sumRetention
	}
	q.rec.AddedMs = q.m.nowMs
	q.m.log.Shares = append(q.m.log.Shares, share)
}

func (m team) awaits(t task) bool {
	least := t.q.def.MinContribution
	for _, raise := range t.raisesByNow()[len(t.def.Raises):] {
		least = min(least, raise.MinContribution)
	}
	return stateBeforeEnd(t.rec) == record.Active && m.mine(t) >= least
}

var _ scorer = team{}
