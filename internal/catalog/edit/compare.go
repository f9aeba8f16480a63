package edit

import (
	"github.com/questd/questd/internal/model/def"
)

// Comparison is how a catalog differs from the one that it replaces.
type Comparison struct {
	Old, Next *def.Catalog
	NowMs     int64
	Changes   []Change
}

// Versions holds a definition before and after a publish. One that is absent is nil.
type Versions[T any] struct{ Was, Is *T }

// Change is one difference. Its Kind says which fields apply.
type Change struct {
	Kind  Kind
	Quest Versions[def.Quest]
	Task  Versions[def.Task]
	Rule  def.RuleName
	Attr  Versions[def.Attr]
	Box   Versions[def.Box]
}

// Rules gives the rule that changed.
func (c Change) Rules() Versions[def.Rule] {
	return Versions[def.Rule]{c.Task.Was.Rules[c.Rule], c.Task.Is.Rules[c.Rule]}
}

// Kind is what changed.
type Kind uint8

// The kinds.
const (
	QuestAdded Kind = iota
	QuestRemoved
	QuestRestarted // at an epoch that has not run
	QuestResumed   // at an epoch that ran before; Was is the one that it replaces, if any
	QuestsReordered
	Days // `zone` or `day_starts`
	WeekStart
	Reset
	Window
	Unclaimed
	Model
	Audience
	Requires // or `unlock`
	Need
	HasEffects // whether finishing a task can be felt outside the quest, which follows from other changes
	FinishRewards
	QuestLabels // name, description, class, area or meta
	QuestShow   // `show` or `preview`

	TaskAdded
	TaskRemoved
	TaskResumed // by a rollback
	TasksReordered
	Condition
	Rewards
	NeedsTimer // whether a rule's deadline needs a timer, which follows from other changes
	Options
	OpensDay
	Runs // `times`, `from` or `carry`
	Weight
	TaskLabels
	TaskShow

	Language
	AttrChanged // or added, or removed
	BoxChanged  // or added, or removed
)

// note records the change as being of this kind, unless the two versions are the same in that.
func (c *Comparison) note(change Change, kind Kind, same bool) {
	if !same {
		change.Kind = kind
		c.Changes = append(c.Changes, change)
	}
}

func (c *Comparison) add(change Change, kind Kind) { c.note(change, kind, false) }

func (s *succession) compare(next *def.Catalog) *Comparison {
	c := &Comparison{Old: s.old, Next: next, NowMs: s.nowMs}
	for _, was := range s.old.Quests {
		if next.Quest(was.ID) == nil {
			c.add(Change{Quest: Versions[def.Quest]{Was: was}}, QuestRemoved)
		}
	}
	inOrder, last := true, -1
	for _, q := range next.Quests {
		was := s.old.Quest(q.ID)
		change := Change{Quest: Versions[def.Quest]{was, q}}
		switch {
		case was != nil && was.Epoch == q.Epoch:
			c.quest(change)
			c.tasks(change, s.target.QuestOfField(q.Field))
		case s.lastRun(q) != nil:
			c.add(change, QuestResumed)
		case was != nil:
			c.add(change, QuestRestarted)
		default:
			c.add(change, QuestAdded)
		}
		if was != nil {
			inOrder, last = inOrder && was.Index > last, was.Index
		}
	}
	c.note(Change{}, QuestsReordered, inOrder)
	c.note(Change{}, Language, s.first || s.old.Languages[0] == next.Languages[0])
	c.attrs()
	c.boxes()
	return c
}

func (c *Comparison) quest(change Change) {
	was, q := change.Quest.Was, change.Quest.Is
	weekly := was.Weekly && q.Weekly
	c.note(change, Days, sameDays(&was.Calendar, &q.Calendar))
	c.note(change, WeekStart, !weekly || was.Calendar.WeekStarts == q.Calendar.WeekStarts)
	c.note(change, Reset, was.Reset == q.Reset)
	c.note(change, Window, sameWindow(was.Window, q.Window))
	c.note(change, Unclaimed, was.Drop == q.Drop)
	c.note(change, Model, sameModel(was, q))
	c.note(change, Audience, sameAudience(was.Audience, q.Audience))
	c.note(change, Requires, sameLocks(was, q))
	c.note(change, Need, was.Need == q.Need)
	c.note(change, HasEffects, was.HasEffects == q.HasEffects)
	c.note(change, FinishRewards, sameActions(was.Finish, q.Finish))
	c.note(change, QuestLabels, sameQuestLabels(was, q))
	c.note(change, QuestShow, was.Show == q.Show && samePreview(was, q))
}

// tasks compares a quest's tasks. `back` is the quest that a rollback returns to, or nil.
func (c *Comparison) tasks(change Change, back *def.Quest) {
	for _, was := range change.Quest.Was.Tasks {
		if change.Quest.Is.Task(was.ID) == nil {
			c.add(Change{Quest: change.Quest, Task: Versions[def.Task]{Was: was}}, TaskRemoved)
		}
	}
	inOrder, last := true, -1
	for _, t := range change.Quest.Is.Tasks {
		was := change.Quest.Was.Task(t.ID)
		ofTask := Change{Quest: change.Quest, Task: Versions[def.Task]{was, t}}
		switch {
		case was != nil:
			c.task(ofTask)
			inOrder, last = inOrder && was.Index > last, was.Index
		case taskOf(back, t.ID) != nil:
			c.add(ofTask, TaskResumed)
		default:
			c.add(ofTask, TaskAdded)
		}
	}
	c.note(change, TasksReordered, inOrder)
}

func (c *Comparison) task(change Change) {
	was, t := change.Task.Was, change.Task.Is
	leads := func(rule *def.Rule) bool { return rule != nil && rule.NeedsTimer }
	for name := range def.RuleCount {
		ofRule := change
		ofRule.Rule = name
		rule := ofRule.Rules()
		c.note(ofRule, Condition, sameWhen(rule.Was, rule.Is))
		c.note(ofRule, Rewards, sameActions(actionsOf(rule.Was), actionsOf(rule.Is)))
		c.note(ofRule, NeedsTimer, leads(rule.Was) == leads(rule.Is))
	}
	c.note(change, Options, sameOptions(was.Options, t.Options))
	c.note(change, OpensDay, max(was.OpensDay, 1) == max(t.OpensDay, 1))
	c.note(change, Runs, was.Times == t.Times && was.Carry == t.Carry && was.Final == t.Final)
	c.note(change, Weight, was.Weight == t.Weight)
	c.note(change, TaskLabels, sameTaskLabels(was, t))
	c.note(change, TaskShow, was.Show == t.Show)
}

func (c *Comparison) attrs() {
	for _, was := range c.Old.Attrs {
		c.note(Change{Attr: Versions[def.Attr]{Was: was}}, AttrChanged, c.Next.Attr(was.Name) != nil)
	}
	for _, attr := range c.Next.Attrs {
		was := c.Old.Attr(attr.Name)
		c.note(Change{Attr: Versions[def.Attr]{was, attr}}, AttrChanged, bothOrNeither(was, attr, sameAttr))
	}
}

func (c *Comparison) boxes() {
	for _, was := range c.Old.Boxes {
		c.note(Change{Box: Versions[def.Box]{Was: was}}, BoxChanged, c.Next.Box(was.Name) != nil)
	}
	for _, box := range c.Next.Boxes {
		was := c.Old.Box(box.Name)
		c.note(Change{Box: Versions[def.Box]{was, box}}, BoxChanged, bothOrNeither(was, box, equal))
	}
}
