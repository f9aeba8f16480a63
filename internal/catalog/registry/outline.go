package registry

import (
	"time"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// Outline is a catalog's shape: enough to list its quests and draw what requires what.
type Outline struct {
	Version    int64          `json:"version"`
	Attributes []AttrOutline  `json:"attributes" nullable:"false"`
	Quests     []QuestOutline `json:"quests" nullable:"false"`
}

// AttrOutline is one attribute.
type AttrOutline struct {
	Name      string     `json:"name"`
	Key       *event.Key `json:"key,omitempty"`
	Statistic string     `json:"statistic,omitempty" doc:"What questd counts for it, in words. It takes no events."`
}

// QuestOutline is one quest, without its rules.
type QuestOutline struct {
	ID          uint32   `json:"id"`
	Name        string   `json:"name,omitempty"`
	Class       string   `json:"class,omitempty"`
	Area        string   `json:"area,omitempty"`
	Model       string   `json:"model"`
	Reset       string   `json:"reset" enum:"none,day,week,month"`
	TaskCount   int      `json:"task_count"`
	Requires    []uint32 `json:"requires,omitempty"`
	RequiresAny []uint32 `json:"requires_any,omitempty"`
	Unlock      string   `json:"unlock,omitempty" doc:"The condition, in words."`
	UnlockedBy  []uint32 `json:"unlocked_by,omitempty" doc:"The quests that bring its unlock nearer."`
	Ended       bool     `json:"ended,omitempty" doc:"Its window is over for every player."`

	Phase edit.Phase `json:"phase" enum:"upcoming,open,claims,between,ended" doc:"Where it stands in its window."`
}

// QuestWords is one quest with its defaults filled in and its rules put into words. The words are for people, and
// may change.
type QuestWords struct {
	QuestOutline
	Description string      `json:"description,omitempty"`
	Show        string      `json:"show"`
	Epoch       int64       `json:"epoch"`
	Dealing     string      `json:"dealing" doc:"The model with its settings."`
	Need        int         `json:"need,omitempty" doc:"Absent for the model's default."`
	Calendar    string      `json:"calendar"`
	Window      string      `json:"window"`
	Audience    string      `json:"audience"`
	Unclaimed   string      `json:"unclaimed" enum:"grant,drop"`
	Finish      string      `json:"finish"`
	Tasks       []TaskWords `json:"tasks" nullable:"false"`
}

// TaskWords is one state machine.
type TaskWords struct {
	ID          uint32      `json:"id"`
	Name        string      `json:"name,omitempty"`
	Description string      `json:"description,omitempty"`
	Show        string      `json:"show" enum:"always,unlocked,started,completed"`
	LoopsFrom   string      `json:"loops_from,omitempty" doc:"Absent if it loops from every state."`
	OpensDay    int         `json:"opens_day,omitempty"`
	Times       int64       `json:"times,omitempty"`
	Carry       bool        `json:"carry,omitempty"`
	Options     string      `json:"options,omitempty"`
	Rules       []RuleWords `json:"rules" nullable:"false" doc:"Only those that can fire."`
}

// RuleWords is one rule.
type RuleWords struct {
	Rule string `json:"rule" enum:"accept,complete,claim,timeout,abandon,loop"`
	When string `json:"when"`
	Do   string `json:"do,omitempty"`
}

// OutlineOf lists a catalog's attributes and quests.
func OutlineOf(c *def.Catalog, now time.Time) Outline {
	outline := Outline{
		Version: c.Version, Attributes: make([]AttrOutline, len(c.Attrs)), Quests: make([]QuestOutline, len(c.Quests)),
	}
	for i, attr := range c.Attrs {
		outline.Attributes[i] = AttrOutline{Name: attr.Name, Key: attr.Key}
		if attr.Statistic != nil {
			outline.Attributes[i].Statistic = attr.Statistic.Words()
		}
	}
	for i, q := range c.Quests {
		outline.Quests[i] = outlineQuest(q, now)
	}
	return outline
}

func outlineQuest(q *def.Quest, now time.Time) QuestOutline {
	ids := func(quests []*def.Quest) (list []uint32) {
		for _, required := range quests {
			list = append(list, required.ID)
		}
		return list
	}
	outline := QuestOutline{
		ID: q.ID, Name: q.Name.Default, Class: q.Class, Area: q.Area, Model: q.Model.Name, Reset: spellReset(q),
		TaskCount: len(q.Tasks), Requires: ids(q.Requires), RequiresAny: ids(q.RequiresAny),
		Ended: edit.Ended(q, now.UnixMilli()), Phase: edit.PhaseAt(q, now.UnixMilli()),
	}
	if q.Unlock != nil {
		outline.Unlock, outline.UnlockedBy = q.Unlock.Words(), ids(q.Unlock.WantedQuests())
	}
	return outline
}

// WordsOf describes a quest in the words that a publish's report uses.
func WordsOf(q *def.Quest, now time.Time) QuestWords {
	words := QuestWords{
		QuestOutline: outlineQuest(q, now), Epoch: q.Epoch, Dealing: q.ModelWords(), Need: q.Need, Calendar: spellCalendar(q),
		Window: spellWindow(q), Audience: spellAudience(q), Unclaimed: spellUnclaimed(q), Finish: def.ActionWords(q.Finish),
		Description: q.Description.Default, Show: spellShow(q),
	}
	for _, t := range q.Tasks {
		words.Tasks = append(words.Tasks, taskWords(t))
	}
	return words
}

func taskWords(t *def.Task) TaskWords {
	words := TaskWords{
		ID: t.ID, Name: t.Name.Default, Description: t.Description.Default, Show: t.Show.String(),
		OpensDay: t.OpensDay, Times: t.Times, Carry: t.Carry, LoopsFrom: spellLoopFrom(t),
	}
	if len(t.Options) > 0 {
		words.Options = spellOptions(t.Options)
	}
	for name := range def.RuleCount {
		rule := t.Rules[name]
		if rule == nil {
			continue
		}
		said := RuleWords{Rule: name.String(), When: spellWhen(rule)}
		if len(rule.Do) > 0 {
			said.Do = spellDo(rule)
		}
		words.Rules = append(words.Rules, said)
	}
	return words
}
