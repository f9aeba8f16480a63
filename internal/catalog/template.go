package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A quest or a task with `each` is a template. The expander first finds the rows of every template, which is cheap and
// tells how large the catalog would become, and then puts a filled copy for each row in the template's place.

const (
	eachKey  = "each"
	rowsKey  = "rows"
	whereKey = "where"
	tasksKey = "tasks"
)

type expander struct {
	*parser
	open   func(name string) (File, error)
	tables map[string]*sheet // by tableKey; nil for one that cannot be read
	inline map[*node]*sheet

	// What has been used of the limits.
	quests, values, bytes, cells, compares int
	exhausted                              bool

	inWhere   bool // a `where` is being filled
	cellsRead int  // how many cells that hold something have been filled in
	reported  map[missingColumn]bool
}

func newExpander(p *parser, open func(name string) (File, error)) *expander {
	return &expander{
		parser: p, open: open,
		tables: map[string]*sheet{}, inline: map[*node]*sheet{}, reported: map[missingColumn]bool{},
	}
}

// template is a quest or a task as it is written. One without `each` stands for itself.
type template struct {
	body   *value // without `each`
	source *value // the table's name or the rows; nil without `each`
	where  *value
}

// questPlan is one quest of the expanded catalog.
type questPlan struct {
	body  *value
	scope *scope     // nil outside a template
	tasks []taskPlan // nil if none of them is a template
}

// taskPlan is a task as it is written, and its rows in one quest.
type taskPlan struct {
	*template
	rows []*row
}

// expandTemplates rewrites the documents. Their templates may use only these tables.
func (p *parser) expandTemplates(documents []*value, tables []File) {
	byKey := make(map[string]File, len(tables))
	var baseNames []string
	for _, table := range tables {
		if _, repeated := byKey[tableKey(table.Name)]; repeated {
			p.errors.add(Problem{File: table.Name, Message: "two tables have this name"})
		}
		byKey[tableKey(table.Name)] = table
		baseNames = append(baseNames, baseName(table.Name))
	}
	x := newExpander(p, func(name string) (File, error) {
		table, found := byKey[tableKey(name)]
		if !found {
			return table, fmt.Errorf("the table %s is not among the catalog's files%s", name,
				p.suggest(baseName(name), slices.Values(baseNames), "; publish it with them"))
		}
		return table, nil
	})
	plans := x.plan(documents)
	if p.errors.count > 0 {
		return
	}
	var whole node
	for i, document := range documents {
		if plans[i] != nil {
			quests := document.get("quests")
			document.node = document.with(quests.index, x.fillQuests(quests, plans[i]))
		}
		if errors.Is(whole.add(document.member), errExpanded) {
			x.exhaust(document, errRepeated)
			return
		}
	}
	for _, table := range tables {
		x.lintTable(table)
	}
}

// plan lists each document's quests, or nil for a document with no template.
func (x *expander) plan(documents []*value) [][]questPlan {
	plans := make([][]questPlan, len(documents))
	for i, document := range documents {
		quests := document.get("quests")
		if quests == nil || quests.kind != listNode || !slices.ContainsFunc(quests.members, involvesTemplate) {
			continue
		}
		plans[i] = []questPlan{}
		for j := 0; j < len(quests.members) && !x.exhausted; j++ {
			plans[i] = x.planQuest(plans[i], quests.child(j))
		}
	}
	return plans
}

func isTemplate(m member) bool { return m.has(eachKey) }

func involvesTemplate(quest member) bool { return isTemplate(quest) || hasTaskTemplate(quest) }

func hasTaskTemplate(quest member) bool {
	return slices.ContainsFunc(quest.members, func(m member) bool {
		return m.key == tasksKey && m.kind == listNode && slices.ContainsFunc(m.members, isTemplate)
	})
}

func (x *expander) planQuest(plans []questPlan, v *value) []questPlan {
	quest := x.template(v)
	scopes := []*scope{nil}
	if quest.source != nil {
		scopes = nil
		for _, r := range x.rowsOf(quest, nil) {
			scopes = append(scopes, &scope{row: r})
		}
	}
	x.quests += len(scopes)
	if x.quests > x.limit(maxQuests) {
		x.exhaust(v, fmt.Errorf("the catalog has more than the limit of %d quests", maxQuests))
	}
	var tasks []*template
	ownValues := int(quest.body.values) + 1
	if list := quest.body.get(tasksKey); list != nil && hasTaskTemplate(v.member) {
		ownValues -= int(list.values)
		for i := range list.members {
			tasks = append(tasks, x.template(list.child(i)))
		}
	}
	x.spend(v, len(scopes)*ownValues, 0)
	for i := 0; i < len(scopes) && !x.exhausted; i++ {
		plans = append(plans, questPlan{body: quest.body, scope: scopes[i], tasks: x.planTasks(quest, tasks, scopes[i])})
	}
	return plans
}

func (x *expander) planTasks(quest *template, tasks []*template, in *scope) (plans []taskPlan) {
	total, before := 0, x.errors.count
	for _, task := range tasks {
		plan, copies := taskPlan{template: task}, 1
		if task.source != nil {
			plan.rows = x.rowsOf(task, in)
			copies = len(plan.rows)
			// A quest that takes only some rows of its table leaves the tasks of the others unused on purpose.
			if quest.where != nil && copies > 0 {
				plan.rows[0].sheet.unwatched = true
			}
		}
		// A template with no rows counts too, since it has cost a search.
		x.spend(task.body, max(copies, 1)*(int(task.body.values)+1), 0)
		total += copies
		plans = append(plans, plan)
	}
	switch {
	case len(tasks) == 0 || x.errors.count > before:
	case total == 0:
		x.errorf(in.mark(tasks[0].source), "no row is found for this quest, so it has no tasks")
	case total > x.limit(maxTasks):
		x.errorf(in.mark(tasks[0].body.parent), "the quest has %d tasks; the limit is %d", total, maxTasks)
	}
	return plans
}

// template takes `each` apart.
func (x *expander) template(v *value) *template {
	if !isTemplate(v.member) {
		return &template{body: v}
	}
	body := &node{kind: mapNode}
	for _, entry := range x.entries(v) {
		if entry.key != eachKey {
			_ = body.add(entry.member) // it is smaller than v
		}
	}
	t := &template{body: v.holding(body), source: v.get(eachKey)}
	if each := t.source; each != nil && each.kind == mapNode {
		t.source = nil
		eachFields.read(x.parser, each, t)
	}
	return t
}

var eachFields = table[template]{
	required(rowsKey, "A table's file, relative to this one, or a list of rows.", later(sourceSchema),
		func(t *template, v *value) { t.source = v }),
	optional(whereKey, "Keeps only the rows whose cells match.", later(rowTestsForm.schema),
		func(t *template, v *value) { t.where = v }),
}

// spend counts what a template makes against the catalog's limits.
func (x *expander) spend(at *value, values, bytes int) bool {
	x.values, x.bytes = x.values+values, x.bytes+bytes
	if x.values > maxValues || x.bytes > MaxBytes {
		x.exhaust(at, errRepeated)
	}
	return !x.exhausted
}

// exhaust reports the first limit that is passed, which ends all work.
func (x *expander) exhaust(at *value, cause error) {
	if !x.exhausted {
		x.errorf(at, "%v", cause)
	}
	x.exhausted = true
}

func (x *expander) fillQuests(at *value, plans []questPlan) *node {
	quests := &node{kind: listNode, members: make([]member, 0, len(plans))}
	for _, plan := range plans {
		if x.exhausted || x.errors.overflow {
			break
		}
		body := plan.body
		if plan.tasks != nil {
			tasks := body.get(tasksKey)
			body = body.holding(body.with(tasks.index, x.fillTasks(tasks, plan)))
		}
		x.add(at, quests, x.fillCopy(body, questSlot(), plan.scope))
	}
	return quests
}

func (x *expander) fillTasks(at *value, quest questPlan) *node {
	tasks, place := &node{kind: listNode}, questSlot().shapes[0].fields[tasksKey].item
	for _, plan := range quest.tasks {
		if plan.source == nil {
			x.add(at, tasks, x.fillCopy(plan.body, place, quest.scope))
		}
		for _, r := range plan.rows {
			x.add(at, tasks, x.fillCopy(plan.body, place, &scope{row: r, outer: quest.scope}))
		}
	}
	tasks.holes = false // a `${` that came from a cell is text, also when the quest is filled
	return tasks
}

// fillCopy makes one quest or task, which no empty cell can leave out.
func (x *expander) fillCopy(body *value, at *slot, in *scope) member {
	n, gap := x.fill(body, at, in)
	if gap != nil {
		n = x.needed(gap)
	}
	return in.mark(body.holding(n)).member
}

func (x *expander) add(at *value, into *node, m member) {
	if err := into.add(m); errors.Is(err, errExpanded) {
		x.exhaust(at, errRepeated)
	} else if err != nil {
		x.exhaust(at, err)
	}
}

// with copies a list or a mapping, with one of its values replaced.
func (n *node) with(index int, replacement *node) *node {
	out := &node{kind: n.kind, members: make([]member, 0, len(n.members))}
	for i, m := range n.members {
		if i == index {
			m.node = replacement
		}
		_ = out.add(m) // whatever comes to hold it finds the same excess
	}
	return out
}

// hasHole reports whether a text has a ${column} for a cell to fill.
func hasHole(text string) bool { return strings.Contains(text, "${") }

// cutHole splits a text around its first hole. If that is not closed, name is empty.
func cutHole(text string) (before, name, after string, found bool) {
	before, rest, found := strings.Cut(text, "${")
	name, after, closed := strings.Cut(rest, "}")
	if !closed {
		name = ""
	}
	return before, strings.TrimSpace(name), after, found
}

// columnNames adds those that the holes of n name.
func (n *node) columnNames(names []string) []string {
	add := func(text string) {
		for _, name, rest, found := cutHole(text); found; _, name, rest, found = cutHole(rest) {
			names = append(names, name)
		}
	}
	if n.holes {
		add(n.text)
		for _, m := range n.members {
			add(m.key)
			names = m.columnNames(names)
		}
	}
	return names
}
