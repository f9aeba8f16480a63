package catalog

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/questd/questd/hfsm"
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

const (
	defaultModel = "parallel"
	raceModel    = "race"
)

var questFields = slices.Concat(table[quest]{
	required("id", "Unique in the catalog. Progress follows it.", idForm, func(q *quest, id uint32) { q.ID = id }),
	optional("name", "Shown to players.", textForm, func(q *quest, name string) { q.Name = name }),
	optional("class", "Filters the lobby query.", nameForm, func(q *quest, class string) { q.Class = class }),
	optional("area", "Filters the lobby query.", nameForm, func(q *quest, area string) { q.Area = area }),
	optional("meta", "Anything; returned untouched.", freeForm, func(q *quest, meta json.RawMessage) { q.Meta = meta }),
	optional("epoch", "Raising it restarts the quest for everyone. Default: 1.", positiveForm, func(q *quest, n int64) { q.Epoch = n }),
	optional("model", "How the tasks are dealt and unlocked. Default: parallel.", modelForm(),
		func(q *quest, model *def.ModelKind) { q.Model = model }),
	required("tasks", "The tasks, in the order in which their rules fire.", listOf(taskForm, 1, maxTasks),
		func(q *quest, tasks []*task) { q.tasks = tasks }),
	optional("need", "How many different tasks finish the quest. Default: all that are dealt; 1 in a race.", whole(1, maxTasks),
		func(q *quest, n int) { q.Need = n }),
	optional("finish", "What happens, once a period, when the quest is done.", finishForm,
		func(q *quest, do *[]*def.Action) { q.Finish = *do }),
	optional("requires", "Locked until all of these quests have ever been done.", listOf(idForm, 0, maxRequires),
		func(q *quest, ids []uint32) { q.requires = ids }),
	optional("requires_any", "Locked until one of these quests has ever been done.", listOf(idForm, 0, maxRequires),
		func(q *quest, ids []uint32) { q.requiresAny = ids }),
	optional("reset", "How often every task begins again. Default: never.", word("day", "week", "month"),
		func(q *quest, i int) { q.Reset = []def.Reset{def.Daily, def.Weekly, def.Monthly}[i] }),
	optional("window", "When the quest is open: between fixed times, or for some days from a player's own event.", windowForm,
		func(q *quest, w *def.Window) { q.Window = w }),
	optional("unclaimed", "What becomes of claimable tasks at a reset and when claims end. Default: grant.", word("grant", "drop"),
		func(q *quest, i int) { q.Drop = i == 1 }),
	optional("audience", "Who the quest is for. Every part must hold.", audienceForm,
		func(q *quest, a *def.Audience) { q.Audience = a }),
}, modelFields, calendarFields(func(q *quest) *def.Calendar { return &q.Calendar }))

// modelFields are allowed only under a model that lists them.
var modelFields = table[quest]{
	optional("pick", "In a pool: how many tasks a player is dealt each period.", whole(1, maxTasks), func(q *quest, n int) { q.Pick = n }),
	optional("rerolls", "In a pool: how many unfinished tasks a player may swap each period. Default: 0.", whole(0, maxRerolls),
		func(q *quest, n int) { q.Rerolls = n }),
	optional("team_by", "In a team quest: the profile field that names the team. Default: everyone is in one team.", nameForm,
		func(q *quest, field string) { q.TeamBy = field }),
	optional("min_contribution", "In a team quest: what a player must add to share a task's reward. Default: 1.", positiveForm,
		func(q *quest, n int64) { q.MinContribution = n }),
}

var finishForm = object(nil, table[[]*def.Action]{
	optional("do", "The actions, in order.", actionsForm(), func(do *[]*def.Action, actions []*def.Action) { *do = actions }),
})

// modelForm reads a misspelt model as nil.
func modelForm() form[*def.ModelKind] {
	var names []string
	var s schema
	for _, model := range hfsm.Vocabulary().Models {
		names = append(names, model.Name)
		choice := wordSchema(model.Name)
		choice.Description = model.Doc
		s.AnyOf = append(s.AnyOf, choice)
	}
	name := word(names...)
	return form[*def.ModelKind]{s, func(p *parser, v *value) *def.ModelKind {
		before := p.errors.count
		if i := name.read(p, v); p.errors.count == before {
			return p.words.Models[i]
		}
		return nil
	}}
}

var questsForm = listOf(form[*quest]{questFields.schema(), (*parser).quest}, 0, maxQuests)

func (p *parser) quest(v *value) *quest {
	before := p.errors.count
	q := &quest{at: v, Quest: &def.Quest{Epoch: 1, MinContribution: 1, Calendar: p.calendar}}
	q.Model = p.words.Models[slices.IndexFunc(p.words.Models, func(m *def.ModelKind) bool { return m.Name == defaultModel })]
	questFields.read(p, v, q)
	p.addTasks(q)
	if q.Model != nil {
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

func (p *parser) checkModel(q *quest) {
	for _, f := range modelFields {
		if v := q.at.get(f.name); v != nil && !slices.Contains(q.Model.Fields, f.name) {
			var models []string
			for _, model := range p.words.Models {
				if slices.Contains(model.Fields, f.name) {
					models = append(models, model.Name)
				}
			}
			p.refusef(v, "%s needs `model: %s`; this quest's model is %s", f.name, oneOf(models), q.Model.Name)
		}
	}
	dealt := len(q.Tasks)
	switch {
	case dealt == 0:
		return
	case !q.deals():
	case q.at.get("pick") == nil:
		p.errorf(q.at, "pick is missing; a %s must say how many tasks a player is dealt", q.Model.Name)
	case q.Pick > dealt:
		p.refusef(q.at.near("pick"), "pick is %d, but the quest has only %d tasks", q.Pick, dealt)
	case q.Pick > 0:
		dealt = q.Pick
	}
	if q.Need > dealt {
		p.refusef(q.at.near("need"), "need is %d, but a player has only %d tasks", q.Need, dealt)
	}
	for _, t := range q.tasks {
		if q.Model.Shared && !t.broken {
			p.checkShared(t)
		}
	}
}

// deals reports whether each player gets only some of the tasks.
func (q *quest) deals() bool { return slices.Contains(q.Model.Fields, "pick") }

func (p *parser) checkShared(t *task) {
	model := t.quest.Model.Name
	switch when := t.Rules[def.Complete].When; {
	case !when.Kind.Sums:
		p.errorf(t.when(def.Complete), "a %s task must complete on a lone %s condition", model, p.summingKinds())
	case when.ResetOn != nil:
		p.refusef(t.when(def.Complete).near("reset_on"), "a %s task cannot take reset_on: its counter is shared", model)
	}
	if t.Rules[def.Loop] != nil {
		p.refusef(t.at.near("loop"), "a %s task cannot loop: it is claimable once a period", model)
	}
}

var windowForm = checked(object(def.Window{}, table[def.Window]{
	optional("from", "Hidden before this time. A time without an offset is in the quest's zone.", momentForm,
		func(w *def.Window, m def.Moment) { w.From = m }),
	optional("until", "When tasks that are not yet claimable expire.", momentForm, func(w *def.Window, m def.Moment) { w.Until = m }),
	optional("claim_until", "When claims end. Default: until.", momentForm, func(w *def.Window, m def.Moment) { w.ClaimUntil = m }),
	optional("from_event", "The attribute whose first event opens the player's own window.", attrRef,
		func(w *def.Window, attr *def.Attr) { w.FromEvent = attr }),
	optional("days", "With from_event: the window ends when this day of it does.", whole(1, maxDays),
		func(w *def.Window, n int) { w.Days = n }),
	optional("claim_days", "With from_event: how many days later claims end. Default: 0.", whole(0, maxDays),
		func(w *def.Window, n int) { w.ClaimDays = n }),
	optional("repeat", "With from_event: the next such event after claims end opens a new period.", boolForm,
		func(w *def.Window, repeat bool) { w.Repeat = repeat }),
}), func(p *parser, v *value, w *def.Window) {
	foreign, why := []string{"days", "claim_days", "repeat"}, "needs from_event"
	if w.FromEvent != nil {
		foreign, why = []string{"from", "until", "claim_until"}, "cannot stand beside from_event: a window is fixed or per player"
		if w.Days == 0 {
			p.errorf(v, "days is missing; a window with from_event must say how long it lasts")
		}
	}
	for _, name := range foreign {
		if at := v.get(name); at != nil {
			p.refusef(at, "%s %s", name, why)
		}
	}
	if w.ClaimUntil.Time.IsZero() {
		w.ClaimUntil = w.Until
	}
})

// checkWindow applies the rules that need the quest's zone or its tasks.
func (p *parser) checkWindow(q *quest) {
	at := q.at.near("window")
	hasStart := q.Window != nil && (at.get("from") != nil || at.get("from_event") != nil)
	for _, t := range q.tasks {
		if t.OpensDay > 0 && !hasStart {
			p.errorf(t.at.near("opens_day"), "opens_day needs a window with from or from_event, to count days from")
		}
	}
	if q.Window == nil {
		return
	}
	from, until := q.Calendar.At(q.Window.From, math.MinInt64), q.Calendar.At(q.Window.Until, def.Never)
	switch claimUntil := q.Calendar.At(q.Window.ClaimUntil, def.Never); {
	case until <= from:
		p.refusef(at.near("until"), "until must be after from")
	case claimUntil < until && until != def.Never:
		p.refusef(at.near("claim_until"), "claim_until must not be before until")
	case claimUntil <= from:
		p.refusef(at.near("claim_until"), "claim_until must be after from")
	}
}

const buckets = 100

var audienceForm = object(def.Audience{}, table[def.Audience]{
	optional("profile", "Fields of the player's profile, matched like `where`.", whereForm(false),
		func(a *def.Audience, w def.Where) { a.Profile = w }),
	optional("experiment", "A stable share of the players.", object(def.Experiment{Until: buckets}, table[def.Experiment]{
		required("name", "With the player's id, it fixes a bucket from 0 to 99.", nameForm,
			func(e *def.Experiment, name string) { e.Name = name }),
		optional("from", "The first bucket admitted. Default: 0.", whole(0, buckets), func(e *def.Experiment, n int) { e.From = n }),
		optional("until", "The first bucket no longer admitted. Default: 100.", whole(0, buckets),
			func(e *def.Experiment, n int) { e.Until = n }),
	}), func(a *def.Audience, e *def.Experiment) { a.Experiment = e }),
	optional("list", "The name of an imported list of players.", nameForm, func(a *def.Audience, name string) { a.List = name }),
})

// soundQuests are those that are whole enough to be analysed.
func (p *parser) soundQuests() []*quest {
	return slices.DeleteFunc(slices.Clone(p.quests), func(q *quest) bool { return q.broken })
}
