package catalog

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// reachable visits the rules that can fire in a run when only the leaves that `given` admits can hold.
func (t *task) reachable(given func(def.RuleName, *def.Cond) bool, visit func(def.RuleName)) {
	for _, rules := range laps {
		for _, name := range rules {
			if !t.can(name, func(leaf *def.Cond) bool { return given(name, leaf) }) {
				break
			}
			visit(name)
		}
	}
}

// checkChains bounds how many emits can follow from one another within one input.
// A ring counts as one link: checkLoops has shown that it runs down.
func (p *parser) checkChains(quests []*quest) {
	type vertex struct {
		task *task
		attr *def.Attr
	}
	var g graph[vertex]
	for _, q := range quests {
		for _, t := range q.tasks {
			emitted := t.emitsAtOnce()
			for _, emit := range emitted {
				g.edge(vertex{task: t}, vertex{attr: emit.Attr})
			}
			if len(emitted) > 0 {
				t.reads(func(attr *def.Attr) { g.edge(vertex{attr: attr}, vertex{task: t}) })
			}
		}
	}
	depth := make([]int, len(g.vertices)) // the emits that can follow from a vertex
	for _, component := range g.components() {
		deepest, emitter := 0, (*task)(nil)
		for _, v := range component {
			for _, next := range g.edges[v] {
				deepest = max(deepest, depth[next])
			}
			if emitter == nil {
				emitter = g.vertices[v].task
			}
		}
		if emitter != nil {
			deepest++
			if deepest == maxEmitChain+1 {
				p.refusef(emitter.at,
					"a chain of more than %d emits, each caused by the one before, begins here; that is the limit",
					maxEmitChain)
			}
		}
		for _, v := range component {
			depth[v] = deepest
		}
	}
}

// emitsAtOnce is what the task may emit on an event, without waiting for the player or for time.
func (t *task) emitsAtOnce() (found []*def.Action) {
	for name := range def.RuleCount {
		if t.can(name, func(c *def.Cond) bool { return c.Kind.Drive == def.ByEvents || c.Kind.Drive.Standing() }) {
			found = append(found, emits(t.actions(name))...)
			if name == def.Claim {
				found = append(found, emits(t.quest.Finish)...)
			}
		}
	}
	return found
}

// checkWindowLoops refuses a repeating window that can emit, by itself or through other repeating
// quests, the event that opens it again.
func (p *parser) checkWindowLoops(quests []*quest) {
	if !slices.ContainsFunc(quests, (*quest).repeats) {
		return
	}
	search := windowSearch{readers: map[*def.Attr][]*quest{}}
	emitted := map[*def.Attr]bool{}
	for _, q := range quests {
		read := func(attr *def.Attr) {
			if known := search.readers[attr]; len(known) == 0 || known[len(known)-1] != q {
				search.readers[attr] = append(known, q)
			}
		}
		if q.repeats() {
			read(q.Window.FromEvent)
		}
		for _, t := range q.tasks {
			t.reads(read)
		}
		q.walkActions(func(_ *value, a *def.Action) { emitted[a.Attr] = true })
	}
	for _, q := range quests {
		if q.repeats() && emitted[q.Window.FromEvent] && search.reopens(q) {
			p.refusef(q.at.near("window", "repeat"),
				"the window could repeat forever with no input: what it starts can emit %q, which opens it",
				q.Window.FromEvent.Name)
		}
	}
}

func (q *quest) repeats() bool { return q.Window != nil && q.Window.Repeat }

// maxWindowSearch bounds the tasks looked at. Past it, only each window's own quest is.
const maxWindowSearch = 1_000_000

type windowSearch struct {
	readers map[*def.Attr][]*quest
	work    int
}

func (s *windowSearch) reopens(start *quest) bool {
	opener := start.Window.FromEvent
	deltas := map[*def.Attr]map[int64]bool{} // what has been emitted
	for queue := []*quest{start}; len(queue) > 0; queue = queue[1:] {
		q := queue[0]
		s.work += len(q.tasks)
		if q != start && (s.work > maxWindowSearch || q.repeats() && deltas[q.Window.FromEvent] == nil) {
			continue
		}
		for _, emit := range q.emitsUnaided(func(c *def.Cond) bool {
			for delta := range deltas[c.Attr] {
				if share(c, delta) > 0 {
					return true
				}
			}
			return q == start && c.Attr == opener && (share(c, c.AtLeast) > 0 || share(c, -c.AtLeast) > 0)
		}) {
			if emit.Attr == opener {
				return true
			}
			if deltas[emit.Attr] == nil {
				deltas[emit.Attr] = map[int64]bool{}
			}
			if !deltas[emit.Attr][emit.Amount] && s.work <= maxWindowSearch {
				deltas[emit.Attr][emit.Amount] = true
				queue = append(queue, s.readers[emit.Attr]...)
			}
		}
	}
	return false
}

// emitsUnaided is what the quest can emit time after time with no request, if `fed` counters reach their targets.
func (q *quest) emitsUnaided(fed func(*def.Cond) bool) (found []*def.Action) {
	renewed := q.repeats() || q.Recurs() || q.Reset != def.NoReset
	claimed := 0
	for _, t := range q.tasks {
		if !renewed && (t.Rules[def.Loop] == nil || t.Times > 0) {
			continue
		}
		t.reachable(func(name def.RuleName, c *def.Cond) bool {
			if c.Kind.Drive == def.ByPlayer {
				return name == def.Claim && renewed && !q.Drop // claimed for the player when the period ends
			}
			return c.Kind.Drive != def.ByEvents || fed(c)
		}, func(name def.RuleName) {
			found = append(found, emits(t.actions(name))...)
			if name == def.Claim {
				claimed++
			}
		})
	}
	if renewed && claimed >= q.needed() {
		found = append(found, emits(q.Finish)...)
	}
	return found
}

// needed is how many tasks finish the quest.
func (q *quest) needed() int {
	switch {
	case q.Need > 0:
		return q.Need
	case q.Pick > 0:
		return q.Pick
	case q.Model.OneWinner:
		return 1
	default:
		return len(q.tasks)
	}
}

// walkActions visits every action of the quest, with the place of the rule that holds it.
func (q *quest) walkActions(visit func(*value, *def.Action)) {
	for _, t := range q.tasks {
		for name := range def.RuleCount {
			walkActions(t.actions(name), func(a *def.Action) { visit(t.at.near(name.String()), a) })
		}
	}
	walkActions(q.Finish, func(a *def.Action) { visit(q.at.near("finish"), a) })
}
