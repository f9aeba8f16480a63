package hfsm

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/model/span"
)

// Findings explains the state of quests, and what the inputs since Watch did in them: of every quest if all is
// set, and otherwise of those that the inputs reached. It fires rules as a query would, so do not store the
// records afterwards.
func (m *Machine) Findings(all bool, wallMs int64) []explain.QuestFinding {
	w, log := m.explainer, m.log
	moved := map[uint32]bool{}
	for _, move := range w.effects.Moves {
		moved[move.Quest] = true
	}
	if !all {
		m.explainer = nil // what a later query would do is not the input's doing
	}
	var quests []*quest
	if m.begin(wallMs, wallMs, true) {
		for _, d := range m.catalog.Quests {
			if all || w.quests[d] != nil || moved[d.ID] {
				q := m.open(d)
				q.evaluate()
				quests = append(quests, q)
			}
		}
		m.runQueued()
	}
	m.explainer = w
	findings := m.describe(quests)
	_ = m.end() // it refuses only what a query would, and the states are still worth showing
	m.log = log
	return findings
}

func (m *Machine) describe(quests []*quest) []explain.QuestFinding {
	findings := make([]explain.QuestFinding, len(quests))
	for i, q := range quests {
		seen := m.explainer.of(q.def)
		f := explain.QuestFinding{
			ID: q.def.ID, Name: q.def.Name.Default, State: q.state(), Why: q.why(), Counted: seen.counted,
			Steps: append([]explain.Cause{}, seen.steps...), Tasks: make([]explain.TaskFinding, len(q.def.Tasks)),
		}
		f.Fixes = q.fixes()
		if !q.visible() {
			f.State = "hidden"
		} else if q.previewed() {
			f.State = "locked"
		}
		if !q.shown() {
			f.Why.Text += hiddenUntil(q.def.Show)
		}
		if period := q.period(); period != 0 {
			f.Period = period.String()
		}
		for j := range q.def.Tasks {
			f.Tasks[j] = q.task(j).finding()
		}
		findings[i] = f
	}
	return findings
}

func hiddenUntil(stage def.Show) string {
	return " The player does not see it until it is " + stage.String() + "."
}

func (m *Machine) outsideAudience(d *def.Quest) (why explain.Cause, outside bool) {
	a, p := d.Audience, m.player
	if a == nil || m.admittedByOperator(d) {
		return why, false
	}
	for i, test := range a.Profile {
		if !a.Profile[i : i+1].MatchProfile(p.Profile) {
			return cause("audience_profile", "It is for profiles where %s, and this one has %s.",
				test.Sentence(), describeTag(test.Tag, p.Profile.Get(test.Tag))), true
		}
	}
	if e := a.Experiment; !(&def.Audience{Experiment: e}).Admits(p.ID, nil) {
		return cause("audience_experiment", "It is for buckets %d to %d of experiment %q, and the player is in %d.",
			e.From, e.Until-1, e.Name, def.Bucket(e.Name, p.ID)), true
	}
	return cause("audience_list", "The player is not on list %q.", a.List), !a.Admits(p.ID, m.facts.Lists)
}

// why names the first thing that keeps the quest from the player, or else how far it has come.
func (q *quest) why() explain.Cause {
	d, mode := q.def, q.m.facts.Modes[q.def.ID]
	switch {
	case mode.Name == def.Paused:
		return cause("paused", "An operator paused it at %s.", formatTime(mode.SinceMs))
	case q.paused:
		return cause("shadow", "It has been in shadow mode since %s; the player's real progress is kept as it was.",
			formatTime(mode.SinceMs))
	case !q.scorer.admits(q):
		return cause("no_team", "It is a team quest, and the profile has no %s.", d.TeamBy)
	case !q.admitted():
		why, _ := q.m.outsideAudience(d)
		return why
	case !q.started() && q.ownWindow() && d.Window.AfterGap > 0:
		return cause("window_not_open", "It opens with a %s event that comes at least %s after the one before it.",
			d.Window.FromEvent.Name, span.Span(d.Window.AfterGap))
	case !q.started() && q.ownWindow():
		return cause("window_not_open", "It opens with the player's first %s event, and none has been counted.",
			d.Window.FromEvent.Name)
	case !q.started():
		return cause("window_not_open", "It opens at %s.", formatTime(q.opensNextAt()))
	case d.Recurs() && q.rec.Phase == record.Over && q.opensNextAt() != def.Never:
		why := q.howFar()
		why.Text += " It opens again at " + formatTime(q.opensNextAt()) + "."
		return why
	case q.locked && q.rec.Phase == record.Open:
		return q.whyLocked()
	case q.shadow:
		return cause("shadow", "It has been in shadow mode since %s: it counts, hidden, and pays nothing.",
			formatTime(mode.SinceMs))
	}
	return q.howFar()
}

func (q *quest) whyLocked() explain.Cause {
	if q.hasPrerequisites() && q.def.Unlock != nil {
		return cause("requires", "It is locked, and needs %s.", q.gate().needs(q.def.Unlock))
	}
	undone := func(quests []*def.Quest) (ids []string) {
		for _, required := range quests {
			if !q.seesDone(required) {
				ids = append(ids, strconv.FormatUint(uint64(required.ID), 10))
			}
		}
		return ids
	}
	if ids := undone(q.def.Requires); len(ids) > 0 {
		return cause("requires", "It is locked until the player has done quest %s.", strings.Join(ids, " and "))
	}
	return cause("requires", "It is locked until the player has done quest %s.",
		strings.Join(undone(q.def.RequiresAny), " or "))
}

func (q *quest) howFar() explain.Cause {
	done, need := q.tally()
	until, claims := q.ends()
	switch q.rec.Phase {
	case record.Over:
		return cause("window_ended", "It ended at %s with %d of %d tasks done, and takes no more claims.",
			formatTime(until), done, need)
	case record.ClaimsOnly:
		return cause("window_ended", "It ended at %s with %d of %d tasks done; claims are open until %s.",
			formatTime(until), done, need, formatTime(claims))
	}
	why := cause("unfinished", "%d of the %d tasks that it needs are done.", done, need)
	switch {
	case q.rec.Has(record.Claimable):
		why = cause("unclaimed", "A task is complete, and its reward has not been claimed.")
	case q.rec.Done:
		why = cause("done", "It is done.")
	case q.stale:
		why = cause("stale", "It reads a value whose data service did not answer.")
	}
	if at := q.resetsAt(); at != def.Never {
		why.Text += fmt.Sprintf(" This period is %s, and it resets at %s.", q.rec.Period, formatTime(at))
	}
	return why
}

func (t task) finding() explain.TaskFinding {
	v := t.view()
	f := explain.TaskFinding{
		ID: t.def.ID, Name: t.def.Name.Default, State: v.State.String(), Run: v.Run,
		Progress: v.N, Target: v.Target, Why: t.why(v),
	}
	if !t.rec.Undealt && !t.shown() {
		f.Why += hiddenUntil(t.def.Show)
	}
	if t.rec.Undealt {
		f.State = "undealt"
	}
	if t.unfinished() && t.wasPaid(def.Claim) {
		f.Why += " It has been paid, before a reset or by an operator, and will not pay again."
	}
	return f
}

func (t task) why(v effect.TaskView) string {
	q, rules := t.q, t.def.Rules
	switch {
	case t.rec.Undealt:
		return "It is not among the tasks that the player holds in this period."
	case t.rec.Deferred:
		return "It has more runs than fit one commit, and goes on in a moment."
	case v.State == record.Claimable && !q.paused:
		t.asked = true
		if t.ready(def.Claim) {
			return "It is complete, and waits for the player to claim it."
		}
		return "It is complete, but its claim still needs " + t.needs(rules[def.Claim].When) + "."
	case v.State >= record.Done && t.inForce(def.Loop):
		return fmt.Sprintf("It is %s; its next run needs %s.", v.State, t.needs(rules[def.Loop].When))
	case v.State >= record.Done:
		return t.whyEnded(v.State)
	case q.paused || !q.running():
		return "It waits for its quest."
	case v.State == record.Locked && v.OpensAtMs != def.Never:
		return fmt.Sprintf("It opens on day %d, at %s.", t.def.OpensDay, formatTime(v.OpensAtMs))
	case v.State == record.Locked:
		return "It unlocks once the task before it has been done and claimed."
	case v.State == record.Available:
		return "It counts nothing until it is accepted, which needs " + t.needs(rules[def.Accept].When) + "."
	case q.def.Model.Shared:
		return fmt.Sprintf("The team has %d of %d (%s); the player has added %d, and must add at least %d.",
			v.N, v.Target, t.goal(), v.Mine, q.def.MinContribution)
	default:
		return "It still needs " + t.needs(t.goal()) + "."
	}
}

func (t task) whyEnded(state record.State) string {
	switch {
	case state == record.Done:
		return "It has been claimed."
	case state == record.Abandoned && t.def.Rules[def.Abandon] == nil:
		return "It was abandoned when another task won the race."
	case state == record.Abandoned:
		return "It was abandoned."
	case t.rec.Interrupted && t.rec.InterruptedIn == record.Claimable:
		return "It was not claimed in time."
	case t.rec.Interrupted || t.unfinished():
		return "The quest's window ended before it was complete."
	default:
		return "It timed out."
	}
}

// needs spells the parts of a condition that do not hold.
func (t task) needs(c *def.Cond) string {
	switch c.Kind.Drive {
	case def.ByAllParts, def.ByAnyPart:
		var unmet []string
		for _, part := range c.Parts {
			switch {
			case t.holds(part):
			case part.Kind.Arg == def.PartsArg:
				unmet = append(unmet, "["+t.needs(part)+"]")
			default:
				unmet = append(unmet, t.needs(part))
			}
		}
		if c.Kind.Drive == def.ByAnyPart {
			return strings.Join(unmet, ", or ")
		}
		return strings.Join(unmet, ", and ")
	case def.ByPlayer:
		return "the player's own request"
	case def.ByTime:
		return "the time to reach " + formatTime(t.due(c))
	case def.ByOpposite:
		return c.Words()
	case def.ByValue:
		return fmt.Sprintf("%s (it is %s)", c, t.q.valueText(c.Attr))
	default:
		return fmt.Sprintf("%s (it has %d)", c.Sentence(), t.progress(c).N)
	}
}

func (q *quest) valueText(attr *def.Attr) string {
	if n, known := q.value(attr); known {
		return strconv.FormatInt(n, 10)
	}
	return "unknown, since its data service did not answer"
}

func formatTime(ms int64) string {
	if ms == def.Never {
		return "no set time"
	}
	return time.UnixMilli(ms).UTC().Format(time.RFC3339)
}

// forRule names a rule in an explanation. It leaves out `complete`, which is what people mean by the task.
func forRule(name def.RuleName) string {
	if name == def.Complete {
		return ""
	}
	return "(its " + name.String() + " rule) "
}

func describeTag(name string, got event.Scalar) string {
	if got == noValue {
		return "no " + name
	}
	return name + " " + def.ValueWords(got)
}
