package catalog

import (
	"encoding/json"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// task is a def.Task with what only the parser needs.
type task struct {
	*def.Task
	at     *value
	quest  *quest
	broken bool
}

// when is the place of a rule's condition.
func (t *task) when(name def.RuleName) *value { return t.at.near(name.String(), "when") }

// defaultWhen holds the rules that exist even if they are not written.
var defaultWhen = [def.RuleCount]string{def.Accept: "auto", def.Claim: "manual"}

var taskFields = table[task]{
	required("id", "Unique in the quest. Progress follows it.", idForm, func(t *task, id uint32) { t.ID = id }),
	optional("name", "Shown to players: text, or text by language.", shownTextForm,
		func(t *task, name def.Text) { t.Name = name }),
	optional("description", "Shown to players: text, or text by language.", shownTextForm,
		func(t *task, text def.Text) { t.Description = text }),
	optional("show", "Hidden until it is unlocked, has progress, or has been claimable. Default: always.", showForm,
		func(t *task, show int) { t.Show = def.Show(show) }),
	optional("meta", "Anything; returned untouched.", freeForm, func(t *task, meta json.RawMessage) { t.Meta = meta }),
	optional("weight", "In a pool: how likely the task is to be dealt. Default: 1.", whole[int64](1, maxWeight),
		func(t *task, n int64) { t.Weight = n }),
	optional("opens_day", "Locked until this day of the quest's window, counted from 1.", whole(1, maxDays),
		func(t *task, n int) { t.OpensDay = n }),
	ruleField(def.Accept, "Moves the task from available to active. Default: auto."),
	ruleField(def.Complete, "Moves the task from active to claimable."),
	ruleField(def.Claim, "Moves the task from claimable to done. Default: manual.",
		optional("options", "The player must name one; its actions run after the rule's own.", optionsForm,
			func(t *task, options []*def.Option) {
				for _, option := range options {
					t.Options = append(t.Options, *option)
				}
			})),
	ruleField(def.Timeout, "Moves the task from active to expired. Default: never."),
	ruleField(def.Abandon, "Moves the task from active to abandoned. Default: never."),
	ruleField(def.Loop, "Moves the task from done, abandoned or expired back to available. Default: never.",
		optional("times", "Runs in a period, however they ended. Default: no limit.", whole[int64](1, maxTimes),
			func(t *task, n int64) { t.Times = n }),
		optional("from", "The states from which it loops. Default: all three. With it, when defaults to auto.",
			loopFromForm, func(t *task, final [def.RuleCount]bool) { t.Final = final }),
		optional("carry", "What a lone count, gain, spend or sum collects past its target starts the next run.", boolForm,
			func(t *task, carry bool) { t.Carry = carry })),
}

// endings are the rules that end a run, in the order of endStates.
var (
	endings   = [...]def.RuleName{def.Claim, def.Abandon, def.Timeout}
	endStates = [...]string{"done", "abandoned", "expired"}
)

// loopFromForm reads one state or a list of them, and gives the endings that it leaves out.
var loopFromForm = func() form[[def.RuleCount]bool] {
	state := word(endStates[:]...)
	states := listOf(state, 1, len(endStates))
	s := schema{AnyOf: []schema{state.schema, states.schema}}
	return form[[def.RuleCount]bool]{s, func(p *parser, v *value) (final [def.RuleCount]bool) {
		var named []int
		if v.kind == listNode {
			named = states.read(p, v)
		} else {
			named = []int{state.read(p, v)}
		}
		for i, name := range endings {
			final[name] = !slices.Contains(named, i)
		}
		return final
	}}
}()

func ruleField(name def.RuleName, doc string, more ...field[task]) field[task] {
	when := optional("when", "The condition on which the rule fires.", whenForm,
		func(t *task, c *def.Cond) { t.Rules[name].When = c })
	do := optional("do", "The actions, in order.", actionsForm(),
		func(t *task, do []*def.Action) { t.Rules[name].Do = do })
	when.required = name == def.Complete
	fields := append(table[task]{when, do}, more...)
	s := fields.schema()
	s.Description = doc
	return field[task]{name: name.String(), required: when.required, schema: s, read: func(p *parser, v *value, t *task) {
		t.Rules[name] = &def.Rule{}
		// The commonest slip would otherwise be reported as a heap of unknown fields.
		if kind := p.conditionNamedBy(v); kind != nil && !v.has("when") {
			p.errorf(v, "a condition goes under when, as in `%s: {when: …}`", name)
			return
		}
		fields.read(p, v, t)
	}}
}

var optionsForm = checked(listOf(object(def.Option{}, table[def.Option]{
	required("name", "What the player names in the claim.", nameForm, func(o *def.Option, name string) { o.Name = name }),
	optional("do", "The actions, in order.", actionsForm(), func(o *def.Option, do []*def.Action) { o.Do = do }),
}), 0, maxOptions), func(p *parser, v *value, options []*def.Option) {
	for i, option := range options {
		if slices.ContainsFunc(options[:i], func(o *def.Option) bool { return o.Name == option.Name }) {
			p.refusef(v.child(i).near("name"), "duplicate option name %q", option.Name)
		}
	}
})

var taskForm = form[*task]{taskFields.schema(), (*parser).task}

func (p *parser) task(v *value) *task {
	before := p.errors.count
	t := &task{at: v, Task: &def.Task{Weight: 1}}
	taskFields.read(p, v, t)
	t.broken = p.errors.count > before
	if t.broken {
		return t
	}
	for name := range def.RuleCount {
		switch rule := t.Rules[name]; {
		case rule != nil && rule.When != nil:
		case defaultWhen[name] != "":
			if rule == nil {
				t.Rules[name] = &def.Rule{}
			}
			t.Rules[name].When = newCond(p.conditionKind(defaultWhen[name]))
		case name == def.Loop && rule != nil && v.near("loop").get("from") != nil:
			rule.When = newCond(p.conditionKind("auto"))
		case rule != nil:
			p.warnf(v.near(name.String()), "%s has no when, and its default is never, so it does nothing", name)
			t.Rules[name] = nil
		}
	}
	if t.Carry && !t.Rules[def.Complete].When.Kind.Sums {
		p.errorf(v.near("loop", "carry"), "carry needs complete to be a lone %s condition",
			p.kindsThat(func(kind *def.CondKind) bool { return kind.Sums }))
	}
	if t.Rules[def.Loop] == nil {
		t.Times, t.Carry, t.Final = 0, false, [def.RuleCount]bool{}
	}
	return t
}

// actions is all that a rule may do, with the options of a claim.
func (t *task) actions(name def.RuleName) []*def.Action {
	if t.Rules[name] == nil {
		return nil
	}
	do := slices.Clip(t.Rules[name].Do)
	if name == def.Claim {
		for _, option := range t.Options {
			do = append(do, option.Do...)
		}
	}
	return do
}

// can reports whether a rule can fire when only the leaves that `given` admits can hold.
func (t *task) can(name def.RuleName, given func(leaf *def.Cond) bool) bool {
	return t.Rules[name] != nil && t.Rules[name].When.Can(given)
}

// reads visits the attribute of each condition in each rule.
func (t *task) reads(visit func(*def.Attr)) {
	t.WalkConds(func(c *def.Cond) {
		if c.Attr != nil {
			visit(c.Attr)
		}
	})
}

// mentions reports whether a rule holds a condition with this drive.
func (t *task) mentions(name def.RuleName, drive def.Drive) (found bool) {
	t.Rules[name].When.Walk(func(c *def.Cond) { found = found || c.Kind.Drive == drive })
	return found
}
