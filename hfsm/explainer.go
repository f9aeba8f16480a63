package hfsm

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/model/span"
)

// maxSteps bounds what is noted of one quest, which emits may reach again and again.
const maxSteps = 40

// explainer records the machine's decisions for `questd explain` and traces. The machine calls it where it
// decides, so an explanation cannot disagree with what happens.
type explainer struct {
	effects explain.Effects
	quests  map[*def.Quest]*questNotes
	emitted *def.Attr // set while an emitted event is being delivered
	// unexplained holds the present quest's tasks, in their states before the event, until a step is noted for them.
	unexplained map[*def.Task]record.State
	statistics  []*def.Attr // those that an event has changed
}

type questNotes struct {
	steps   []explain.Cause
	counted bool
}

// Watch records the decisions of the inputs up to the next Start, for Findings and Witnessed.
func (m *Machine) Watch() {
	m.explainer = &explainer{
		effects: explain.NoEffects(), quests: map[*def.Quest]*questNotes{}, unexplained: map[*def.Task]record.State{},
	}
}

// Witnessed returns the transitions and payouts since Watch.
func (m *Machine) Witnessed() explain.Effects { return m.explainer.effects }

func (w *explainer) of(d *def.Quest) *questNotes {
	if w.quests[d] == nil {
		w.quests[d] = new(questNotes)
	}
	return w.quests[d]
}

func (w *explainer) note(d *def.Quest, c explain.Cause) {
	if w.emitted != nil {
		c.Text = fmt.Sprintf("(From an emitted %s.) %s", w.emitted.Name, c.Text)
	}
	if t := w.of(d); len(t.steps) < maxSteps {
		t.steps = append(t.steps, c)
	}
}

func cause(code, format string, args ...any) explain.Cause {
	return explain.Cause{Code: code, Text: fmt.Sprintf(format, args...)}
}

func (w *explainer) noteTask(d *def.Quest, t *def.Task, code, format string, args ...any) {
	c := cause(code, "Task %d %s.", t.ID, fmt.Sprintf(format, args...))
	c.Task = &t.ID
	w.note(d, c)
}

func (w *explainer) moved(origin effect.Origin, from, to string) {
	w.effects.Moves = append(w.effects.Moves, explain.Transition{
		Quest: origin.Quest, Task: origin.Task, From: from, To: to, Reason: origin.Reason, Shadow: origin.Shadow,
	})
}

func (w *explainer) paid(origin effect.Origin, payout explain.Payout) {
	payout.Quest, payout.Task, payout.Reason = origin.Quest, origin.Task, origin.Reason
	w.effects.Grants = append(w.effects.Grants, payout)
}

// skipped explains why the event did not reach some of the quests that watch its attribute.
func (w *explainer) skipped(m *Machine, reached []*def.Quest, attr *def.Attr, ev *event.Event) {
	for _, d := range attr.Watchers {
		if len(reached) > 0 && reached[0] == d { // both are in catalog order
			reached = reached[1:]
		} else {
			w.filtered(m, d, attr, ev)
		}
	}
}

func (w *explainer) filtered(m *Machine, d *def.Quest, attr *def.Attr, ev *event.Event) {
	if why, outside := m.outsideAudience(d); outside {
		w.note(d, why)
		return
	}
	for _, t := range d.Tasks {
		for name, rule := range t.Rules {
			if rule != nil {
				for _, c := range rule.Counters {
					w.missed(d, t, def.RuleName(name), c, attr, ev)
				}
			}
		}
		t.WalkConds(func(c *def.Cond) {
			if readsStatistic(c) && c.Attr.Statistic.Attr == attr {
				w.missedTest(d, t, "reads "+c.Attr.Name+", which counts", c.Attr.Statistic.Where, attr, ev)
			}
		})
	}
}

// noGap explains why an event is no comeback.
func (w *explainer) noGap(d *def.Quest, previousMs int64) {
	previous := "no earlier one is on record"
	if previousMs != 0 {
		previous = "that was at " + formatTime(previousMs)
	}
	w.note(d, cause("no_gap", "Only an event at least %s after the previous one opens its window, and %s.",
		span.Span(d.Window.AfterGap), previous))
}

// stopped explains why a quest that the event reached counted nothing.
func (w *explainer) stopped(q *quest) {
	if q.paused || !q.eligible || q.locked {
		w.note(q.def, q.why())
	} else {
		w.note(q.def, cause("just_unlocked",
			"The event that unlocks a quest does not count in it, nor does an earlier one."))
	}
}

// noteAt notes a cause whose text names one time. It may be called on a nil explainer.
func (w *explainer) noteAt(d *def.Quest, code, format string, ms int64) {
	if w != nil {
		w.note(d, cause(code, format, formatTime(ms)))
	}
}

// missed explains which test of a counter's `where` the event failed.
func (w *explainer) missed(d *def.Quest, t *def.Task, name def.RuleName, c *def.Cond, attr *def.Attr, ev *event.Event) {
	verb, where := "counts", c.Where
	if c.Attr != attr {
		if c.ResetOn == nil || c.ResetOn.Attr != attr {
			return
		}
		verb, where = "is set back by", c.ResetOn.Where
	}
	w.missedTest(d, t, forRule(name)+verb, where, attr, ev)
}

func (w *explainer) missedTest(
	d *def.Quest, t *def.Task, does string, where def.Where, attr *def.Attr, ev *event.Event,
) {
	for i, test := range where {
		if !where[i : i+1].MatchEvent(ev) {
			delete(w.unexplained, t)
			w.noteTask(d, t, "where", "%s %s only where %s, and the event has %s",
				does, attr.Name, test.Sentence(), describeTag(test.Tag, def.TagOf(ev, test.Tag)))
			return
		}
	}
}

// counted explains what an event that passed a counter's `where` did to it.
func (w *explainer) counted(t task, c *def.Cond, ev *event.Event, before, after *record.Counter, resets, inTime bool) {
	delete(w.unexplained, t.def)
	d, rule := t.q.def, forRule(c.In)
	w.of(d).counted = w.of(d).counted || progressed(before, after)
	switch daily := c.Kind.ByDay; {
	case resets:
		w.noteTask(d, t.def, "reset_on", "%sis set back by this event: %d to %d", rule, before.N, after.N)
	case !inTime && ev.TimeMs < before.ResetMs:
		w.noteTask(d, t.def, "too_late", "%swas set back at %s, after the event's time", rule, formatTime(before.ResetMs))
	case !inTime:
		w.noteTask(d, t.def, "too_late", "%shas counted %s, and no longer remembers the event's day", rule, before.Day)
	case after.N != before.N || daily && progressed(before, after):
		w.noteTask(d, t.def, "counted", "%scounts it: %s %s goes from %d to %d, of %d",
			rule, c.Kind.Name, c.Attr.Name, before.N, after.N, c.AtLeast)
	case daily && t.beganOnLaterDay(ev):
		w.noteTask(d, t.def, "before_run", "%sbegan to count on a later day than the event's", rule)
	case daily:
		w.noteTask(d, t.def, "same_day", "%shas already counted %s, and counts each day once", rule, t.dayFor(before, ev))
	case c.Kind.Sums && c.Worth(ev) > 0 && (c.MaxPerDay > 0 || c.MaxPerWeek > 0):
		w.limited(t, c, ev, *after)
	case c.Tag != "":
		w.noteTask(d, t.def, "adds_nothing", "%sgains nothing: an event with %s leaves %s %s at %d",
			rule, describeTag(c.Tag, def.TagOf(ev, c.Tag)), c.Kind.Name, c.Attr.Name, before.N)
	default:
		w.noteTask(d, t.def, "adds_nothing", "%sgains nothing: a delta of %d leaves %s %s at %d",
			rule, ev.Change(), c.Kind.Name, c.Attr.Name, before.N)
	}
}

// limited explains which limit left no room for the event.
func (w *explainer) limited(t task, c *def.Cond, ev *event.Event, n record.Counter) {
	d, rule := t.q.def, forRule(c.In)
	if c.MaxPerDay > 0 && *addedOn(&n, t.dayFor(&n, ev)) >= c.MaxPerDay {
		w.noteTask(d, t.def, "daily_limit", "%shas reached its limit of %d a day", rule, c.MaxPerDay)
		return
	}
	w.noteTask(d, t.def, "weekly_limit", "%shas reached its limit of %d a week", rule, c.MaxPerWeek)
}

// received explains the tasks that use the attribute, but whose counters did not see the event.
func (w *explainer) received(q *quest, attr *def.Attr, ev *event.Event) {
	defer clear(w.unexplained)
	if q.rec.Phase != record.Open && !w.of(q.def).counted {
		w.note(q.def, q.why())
		return
	}
	for i, d := range q.def.Tasks {
		state, silent := w.unexplained[d]
		counts, reads := usesAttr(d, attr)
		switch t := q.task(i); {
		case t.rec.Undealt && (counts || reads != nil):
			w.noteTask(q.def, d, "undealt", "was not dealt to this player in this period")
		case !silent:
		case reads != nil:
			w.of(q.def).counted = w.of(q.def).counted || slices.Contains(w.statistics, reads)
			w.noteTask(q.def, d, "value", "reads the value of %s, which is now %s", reads.Name, q.valueText(reads))
		case !counts:
		case t.openedAfterEnd():
			w.noteTask(q.def, d, "before_run", "was opened by a claim at or after the period's end")
		case t.beganAfter(ev) && state <= record.Active:
			w.noteTask(q.def, d, "before_accept", "counts only from %s, after the event's time",
				formatTime(max(t.rec.FromMs, t.rec.DealtMs, t.opensAt())))
		case state == record.Available:
			w.noteTask(q.def, d, "not_accepted", "counts only once it has been accepted")
		default:
			w.noteTask(q.def, d, "task_state", "was %s, and does not count %s in that state", state, attr.Name)
		}
	}
	if q.ownWindow() && q.def.Window.FromEvent == attr && len(w.of(q.def).steps) == 0 {
		w.note(q.def, cause("window_open", "Here %s only opens the player's window, which is open from %s.",
			attr.Name, q.rec.Opened))
	}
}

// usesAttr reports whether some rule of the task counts the attribute's events, and which value it reads that they
// change: the attribute's own, a statistic's, or none.
func usesAttr(t *def.Task, attr *def.Attr) (counts bool, reads *def.Attr) {
	t.WalkConds(func(c *def.Cond) {
		counts = counts || c.Attr == attr && c.Kind.Drive == def.ByEvents || c.ResetOn != nil && c.ResetOn.Attr == attr
		if c.Kind.Drive == def.ByValue && c.Attr.SentAs() == attr {
			reads = c.Attr
		}
	})
	return counts, reads
}
