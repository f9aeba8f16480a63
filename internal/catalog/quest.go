package catalog

import (
	"encoding/json"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// quest is a def.Quest with what only the parser needs.
type quest struct {
	*def.Quest
	at                    *value
	tasks                 []*task
	requires, requiresAny []uint32
	broken                bool // it has an error, so parts of it may be nil
}

const defaultModel = "parallel"

var questFields = slices.Concat(table[quest]{
	required("id", "Unique in the catalog. Progress follows it.", idForm, func(q *quest, id uint32) { q.ID = id }),
	optional("name", "Shown to players: text, or text by language.", shownTextForm,
		func(q *quest, name def.Text) { q.Name = name }),
	optional("description", "Shown to players: text, or text by language.", shownTextForm,
		func(q *quest, text def.Text) { q.Description = text }),
	optional("show", "Hidden until it is unlocked, has progress, or has had a task claimable. Default: always.", showForm,
		func(q *quest, show int) { q.Show = def.Show(show) }),
	optional("class", "Filters the lobby query.", nameForm, func(q *quest, class string) { q.Class = class }),
	optional("area", "Filters the lobby query.", nameForm, func(q *quest, area string) { q.Area = area }),
	optional("meta", "Anything; returned untouched.", freeForm, func(q *quest, meta json.RawMessage) { q.Meta = meta }),
	optional("epoch", "Raising it restarts the quest for everyone. Default: 1.", positiveForm,
		func(q *quest, n int64) { q.Epoch = n }),
	optional("model", "How the tasks are dealt and unlocked. Default: parallel.", modelForm(),
		func(q *quest, model *def.ModelKind) { q.Model = model }),
	required("tasks", "The tasks, in the order in which their rules fire.", listOf(taskForm, 1, maxTasks),
		func(q *quest, tasks []*task) { q.tasks = tasks }),
	optional("need", "How many different tasks finish the quest. Default: all that are dealt; 1 in a race.",
		whole(1, maxTasks),
		func(q *quest, n int) { q.Need = n }),
	optional("finish", "What happens, once a period, when the quest is done.", finishForm,
		func(q *quest, do *[]*def.Action) { q.Finish = *do }),
	optional("requires", "Locked until all of these quests have ever been done.", listOf(idForm, 0, maxRequires),
		func(q *quest, ids []uint32) { q.requires = ids }),
	optional("requires_any", "Locked until one of these quests has ever been done.", listOf(idForm, 0, maxRequires),
		func(q *quest, ids []uint32) { q.requiresAny = ids }),
	optional("unlock", "Locked until this has held once. It is made of value, done, completed and not.", unlockForm,
		func(q *quest, c *def.Cond) { q.Unlock = c }),
	optional("reset", "How often every task begins again. Default: never.", word("day", "week", "month"),
		func(q *quest, i int) { q.Reset = []def.Reset{def.Daily, def.Weekly, def.Monthly}[i] }),
	optional("window", "When the quest is open: between fixed times, on a schedule, or from a player's own event.",
		windowForm,
		func(q *quest, w *def.Window) { q.Window = w }),
	optional("unclaimed", "What becomes of claimable tasks at a reset and when claims end. Default: grant.",
		word("grant", "drop"),
		func(q *quest, i int) { q.Drop = i == 1 }),
	optional("audience", "Who the quest is for. Every part must hold.", audienceForm,
		func(q *quest, a *def.Audience) { q.Audience = a }),
}, modelFields, calendarFields(func(q *quest) *def.Calendar { return &q.Calendar }))

var showForm = word(def.ShowWords[:]...)

var unlockForm = checked(standingForm("unlock"), func(p *parser, v *value, c *def.Cond) {
	p.checkWhole(v, c)
	c.Walk(func(part *def.Cond) {
		if part.Kind.Drive == def.ByTasks {
			p.errorf(p.lists[part], "unlock cannot hold %s: no task of a locked quest can be done", part.Kind.Name)
		}
	})
})

var finishForm = object(nil, table[[]*def.Action]{
	optional("do", "The actions, in order.", actionsForm(),
		func(do *[]*def.Action, actions []*def.Action) { *do = actions }),
})

var questsForm = listOf(form[*quest]{questFields.schema(), (*parser).quest}, 0, maxQuests)

func (p *parser) quest(v *value) *quest {
	before := p.errors.count
	q := &quest{at: v, Quest: &def.Quest{Epoch: 1, MinContribution: 1, Calendar: p.calendar}}
	isDefault := func(m *def.ModelKind) bool { return m.Name == defaultModel }
	q.Model = p.words.Models[slices.IndexFunc(p.words.Models, isDefault)]
	questFields.read(p, v, q)
	p.addTasks(q)
	p.resolveTasks(q)
	if q.Model != nil {
		if q.Model.Configure != nil {
			q.Model.Configure(q.Quest)
		}
		p.checkModel(q)
	}
	p.checkWindow(q)
	q.broken = p.errors.count > before
	return q
}

func (p *parser) addTasks(q *quest) {
	first := make(map[uint32]*task, len(q.tasks))
	for _, t := range q.tasks {
		if other := first[t.ID]; other != nil {
			p.errorf(t.at.near("id"), "duplicate task id %d; it is first used at %s", t.ID, other.at.place())
		} else if t.ID != 0 {
			first[t.ID] = t
		}
		t.quest = q
		q.Tasks = append(q.Tasks, t.Task)
	}
}

const buckets = 100

var audienceForm = object(def.Audience{}, table[def.Audience]{
	optional("profile", "Fields of the player's profile, matched like `where`.", whereForm(false),
		func(a *def.Audience, w def.Where) { a.Profile = w }),
	optional("experiment", "A stable share of the players.", object(def.Experiment{Until: buckets}, table[def.Experiment]{
		required("name", "With the player's id, it fixes a bucket from 0 to 99.", nameForm,
			func(e *def.Experiment, name string) { e.Name = name }),
		optional("from", "The first bucket admitted. Default: 0.", whole(0, buckets),
			func(e *def.Experiment, n int) { e.From = n }),
		optional("until", "The first bucket no longer admitted. Default: 100.", whole(0, buckets),
			func(e *def.Experiment, n int) { e.Until = n }),
	}), func(a *def.Audience, e *def.Experiment) { a.Experiment = e }),
	optional("list", "The name of an imported list of players.", nameForm,
		func(a *def.Audience, name string) { a.List = name }),
})

// soundQuests are those that are whole enough to be analysed.
func (p *parser) soundQuests() []*quest {
	return slices.DeleteFunc(slices.Clone(p.quests), func(q *quest) bool { return q.broken })
}
