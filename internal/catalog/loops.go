package catalog

import (
	"fmt"
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// checkLoops refuses tasks that could run for ever with no input, and marks those that a player
// could claim for ever.
func (p *parser) checkLoops(quests []*quest) {
	var loopers []*looper
	for _, q := range quests {
		for _, t := range q.tasks {
			if t.Rules[def.Loop] == nil {
				continue
			}
			l := newLooper(t)
			switch {
			case t.Times == 0 && l.spins():
				p.refusef(t.at.near("loop"), "the task could loop forever with no input: nothing on its way round needs an event, "+
					"a request or time; give loop a `times`, or make one rule wait")
			case t.Times == 0:
				loopers = append(loopers, l)
			case t.Times > maxUnaidedTimes && l.spins():
				p.refusef(t.at.near("loop", "times"),
					"all %d runs would happen at once; the limit for such a loop is %d", t.Times, maxUnaidedTimes)
			}
		}
	}

	alone, rings := (&weighing{}).sustained(loopers)
	for _, l := range alone {
		p.refusef(l.at.near("loop"), "the task could loop forever with no input, on time alone; "+
			"give loop a `times`, or the quest a reset or a window that ends")
	}
	for _, ring := range rings {
		p.refusef(ring[0].at.near("loop"), "emitted events could keep %s running forever with no input; give loop a `times`",
			join(ring, ", ", func(l *looper) string { return fmt.Sprintf("task %d/%d", l.quest.ID, l.ID) }))
	}

	alone, rings = (&weighing{claiming: true}).sustained(loopers)
	for _, l := range slices.Concat(alone, slices.Concat(rings...)) {
		l.Endless = l.claimedByHand()
		if l.Endless {
			p.warnf(l.at.near("loop"), "a player can claim this task again and again without end; "+
				"claim-all and a reset claim it only once; give loop a `times`")
		}
	}
}

// The search for rings stops after this much work, and then takes what is left for a ring.
const (
	maxRounds   = 2_000
	maxWeighing = 50_000_000
	tolerance   = 1 - 1e-9 // so that three thirds make a whole
	negligible  = 1e-30
)

// weighing works out how often tasks can run on nothing but each other's emits.
type weighing struct {
	// claiming means that the player claims whatever can be claimed while no time passes.
	// Otherwise time passes and the player does nothing.
	claiming bool
	supply   map[*def.Attr]map[int64]float64 // events in a round, by delta
	work     int
}

// sustained finds the tasks that run for ever alone, and the groups that keep each other running.
func (w *weighing) sustained(loopers []*looper) (alone []*looper, rings [][]*looper) {
	// Attributes are vertices too, so that many emitters and many readers do not make many times many edges.
	type vertex struct {
		looper *looper
		attr   *def.Attr
	}
	var g graph[vertex]
	for _, l := range loopers {
		if total, _ := l.runs(w); total > 0 {
			alone = append(alone, l)
			continue
		}
		g.vertex(vertex{looper: l})
		l.reads(func(attr *def.Attr) { g.edge(vertex{attr: attr}, vertex{looper: l}) })
		for _, emit := range slices.Concat(l.emits[:]...) {
			g.edge(vertex{looper: l}, vertex{attr: emit.Attr})
		}
	}
	for _, component := range g.components() {
		if len(component) == 1 {
			continue
		}
		var group []*looper
		for _, v := range component {
			if l := g.vertices[v].looper; l != nil {
				group = append(group, l)
			}
		}
		if ring := w.ring(group); ring != nil {
			rings = append(rings, ring)
		}
	}
	return alone, rings
}

// ring returns the tasks of a group that never run down, if any.
//
// Each task starts at one run a round, and is lowered to what the group's emits pay for. Rates that
// sustain each other do so at any scale, so one of them would stay at 1. Once all are below 1 the
// group takes more than it gives, as when 100 xp earn a bonus of 10 xp, and must stop.
func (w *weighing) ring(group []*looper) (ring []*looper) {
	rates := make([]float64, len(group))
	fired := make([][def.RuleCount]float64, len(group))
	for i := range group {
		rates[i] = 1
		for name := range fired[i] {
			fired[i][name] = 1
		}
	}
	for round, changed := 0, true; changed && round < maxRounds && w.work < maxWeighing; round++ {
		w.restock(group, fired)
		changed = false
		for i := 0; i < len(group) && w.work < maxWeighing; i++ {
			total, byRule := group[i].runs(w)
			changed = lower(&rates[i], total) || changed
			for name, rate := range byRule {
				changed = lower(&fired[i][name], min(rate, rates[i])) || changed
			}
		}
		if slices.Max(rates) < 1 {
			return nil
		}
	}
	for i, l := range group {
		if rates[i] > 0 {
			ring = append(ring, l)
		}
	}
	return ring
}

func (w *weighing) restock(group []*looper, fired [][def.RuleCount]float64) {
	w.supply = map[*def.Attr]map[int64]float64{}
	for i, l := range group {
		for name, emits := range l.emits {
			w.work += len(emits) + 1
			for _, emit := range emits {
				if w.supply[emit.Attr] == nil {
					w.supply[emit.Attr] = map[int64]float64{}
				}
				w.supply[emit.Attr][emit.Amount] += fired[i][name]
			}
		}
	}
}

func lower(rate *float64, to float64) bool {
	if to >= *rate*tolerance {
		return false
	}
	*rate = to
	if to < negligible {
		*rate = 0
	}
	return true
}

// sum adds up what the round's events of one attribute are worth.
func (w *weighing) sum(attr *def.Attr, worth func(delta int64) float64) (total float64) {
	w.work += len(w.supply[attr]) + 1
	for delta, events := range w.supply[attr] {
		total += events * worth(delta)
	}
	return total
}

// rate is how many times in a round a condition can come true.
func (w *weighing) rate(t *task, name def.RuleName, c *def.Cond) float64 {
	free := false
	switch c.Kind.Drive {
	case def.ByAllParts:
		least := math.Inf(1)
		for _, part := range c.Parts {
			least = min(least, w.rate(t, name, part))
		}
		return least
	case def.ByAnyPart:
		total := 0.0
		for _, part := range c.Parts {
			total += w.rate(t, name, part)
		}
		return total
	case def.ByEvents:
		return w.sum(c.Attr, func(delta int64) float64 {
			if t.Carry && name == def.Complete {
				return share(c, delta)
			}
			return min(share(c, delta), 1) // what passes the target is lost
		})
	case def.ByPlayer:
		free = w.claiming && (name == def.Complete || name == def.Claim)
	case def.ByTime:
		free = !w.claiming && !t.quest.ends()
	case def.Always, def.ByValue, def.ByQuests, def.ByTasks, def.ByOpposite:
		free = true
	}
	if free {
		return math.Inf(1)
	}
	return 0
}

// ends reports whether the quest stops by itself for a player who is left alone.
func (q *quest) ends() bool {
	return q.Reset != def.NoReset || q.Recurs() ||
		q.Window != nil && (q.Window.FromEvent != nil || !q.Window.ClaimUntil.Time.IsZero())
}
