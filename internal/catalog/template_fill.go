package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/questd/questd/internal/codec/intake"
)

// gap is an empty cell. It takes away the value that it was to fill, and then whatever cannot do without that value.
type gap struct {
	at   *value
	cell cell
}

// unfilled stands in for a value whose error has been reported.
var unfilled = scalarNode(nullNode, "null")

// fill copies v with cells in its holes, or returns the gap that leaves it out. Parts with no hole are shared.
func (x *expander) fill(v *value, at *slot, in *scope) (*node, *gap) {
	switch {
	case !v.holes || in == nil || x.exhausted:
		return v.node, nil
	case v.kind == listNode:
		return x.fillList(v, at, in)
	case v.kind == mapNode:
		return x.fillMapping(v, at, in)
	}
	if before, name, after, _ := cutHole(v.text); before == "" && after == "" {
		return x.fillWhole(v, name, at, in)
	}
	return x.fillText(v, at, in)
}

func (x *expander) fillWhole(v *value, name string, at *slot, in *scope) (*node, *gap) {
	c, ok := x.lookUp(v, name, in)
	switch {
	case !ok:
		return unfilled, nil
	case c.empty():
		return x.leaveOut(v, c)
	case c.written == nil:
		x.cellsRead++
		return x.readCell(v, c, at), nil
	case !x.spend(v, int(c.written.values), int(c.written.bytes)):
		return unfilled, nil
	case c.written.holes && c.outer != nil:
		return x.fill(v.holding(c.written), at, c.outer)
	default:
		x.cellsRead++
		return c.mark(v.holding(c.written)).node, nil
	}
}

func (x *expander) leaveOut(v *value, c cell) (*node, *gap) {
	if x.inWhere {
		x.errorf(c.mark(v), "the cell is empty, and a where needs a value; without the test it would match everything")
		return unfilled, nil
	}
	return nil, &gap{at: v, cell: c}
}

func (x *expander) needed(g *gap) *node {
	x.errorf(g.cell.mark(g.at), "the cell is empty, but a value is needed here")
	return unfilled
}

// joined is longer text, and the first cells in it that were filled and empty.
type joined struct {
	strings.Builder
	filled, empty *cell
}

func (x *expander) fillText(v *value, at *slot, in *scope) (*node, *gap) {
	var text joined
	forPeople := at.cell == textCell || at == freeSlot
	if !x.join(&text, v, v.text, forPeople, in) {
		return unfilled, nil
	}
	if text.empty != nil {
		// The d of "${days}d" means nothing by itself, whereas the sword of "sword${grade}" may.
		meaningless := text.filled == nil && (text.Len() == 0 || !forPeople && at.cell != nameCell)
		if x.inWhere || meaningless {
			return x.leaveOut(v, *text.empty)
		}
		lacksWord := text.filled == nil && strings.Join(strings.Fields(text.String()), " ") != text.String()
		if !forPeople || lacksWord {
			x.warnf(text.empty.mark(v), "the cell is empty, which leaves %.64q", text.String())
		}
	}
	return cmp.Or(text.filled, text.empty).mark(v.holding(scalarNode(textNode, text.String()))).node, nil
}

// join writes a pattern with its cells as text.
func (x *expander) join(into *joined, v *value, pattern string, forPeople bool, in *scope) bool {
	for {
		before, name, after, found := cutHole(pattern)
		if !x.spend(v, 0, len(before)+1) {
			return false
		}
		into.WriteString(before)
		if !found {
			return true
		}
		c, ok := x.lookUp(v, name, in)
		if !ok || !x.joinCell(into, v, c, forPeople) {
			return false
		}
		pattern = after
	}
}

func (x *expander) joinCell(into *joined, v *value, c cell, forPeople bool) bool {
	text := c.text
	switch n := c.written; {
	case c.empty():
		into.empty = cmp.Or(into.empty, &c)
		return true
	case n == nil:
		if err := intake.CheckID(text); err != nil && !forPeople {
			x.errorf(c.mark(v), "%v", err)
			return false
		}
	case n.kind == listNode || n.kind == mapNode:
		x.errorf(c.mark(v), "%s cannot stand inside text", n.describe())
		return false
	case n.holes && c.outer != nil:
		return x.join(into, v, n.text, forPeople, c.outer)
	default:
		text = n.text
	}
	if !x.spend(v, 0, len(text)) {
		return false
	}
	x.cellsRead++
	into.filled = cmp.Or(into.filled, &c)
	into.WriteString(text)
	return true
}

func (x *expander) fillList(v *value, at *slot, in *scope) (*node, *gap) {
	list := &node{kind: listNode, members: make([]member, 0, len(v.members))}
	var first *gap
	for i, m := range v.members {
		var g *gap
		m.node, g = x.fillMember(v, i, cmp.Or(at.item, freeSlot), in)
		if g == nil {
			x.add(v, list, m)
		}
		first = cmp.Or(first, g)
	}
	if len(list.members) == 0 && at.needsItem {
		return nil, first
	}
	return list, nil
}

func (x *expander) fillMember(v *value, i int, at *slot, in *scope) (*node, *gap) {
	if m := v.members[i]; !m.holes {
		return m.node, nil
	}
	return x.fill(v.child(i), at, in)
}

func (x *expander) fillMapping(v *value, at *slot, in *scope) (*node, *gap) {
	readBefore := x.cellsRead
	v, first := x.fillKeys(v, in)
	fields := at.shapeOf(v.members)
	mapping := &node{kind: mapNode, members: make([]member, 0, len(v.members))}
	var fatal *gap
	for i, m := range v.members {
		field, wasInWhere := fields.slot(m.key), x.inWhere
		x.inWhere = wasInWhere || at != freeSlot && (m.key == whereKey || m.key == "profile")
		filled, g := x.fillMember(v, i, cmp.Or(field, freeSlot), in)
		x.inWhere = wasInWhere
		switch {
		case g == nil:
			m.node = filled
			x.add(v, mapping, m)
		case field == nil:
			m.node = unfilled // so that the unknown key is still reported
			x.add(v, mapping, m)
		case slices.Contains(fields.required, m.key), at.action && (m.key == "amount" || m.key == "delta"):
			fatal = cmp.Or(fatal, g)
		default:
			first = cmp.Or(first, g)
		}
	}
	if len(mapping.members) == 0 || at.condition && lacksBounds(mapping) {
		fatal = cmp.Or(fatal, first)
	}
	switch {
	case fatal == nil:
		return mapping, nil
	case x.cellsRead > readBefore && len(mapping.members) > 0 && !at.action:
		// Its other cells are filled, so this one was more likely forgotten than meant to take them away.
		return x.needed(fatal), nil
	default:
		return nil, fatal
	}
}

// lacksBounds reports a `value` condition that has nothing left to test. Each bound by itself is optional.
func lacksBounds(condition *node) bool {
	return condition.has("value") && !condition.has("at_least") && !condition.has("at_most")
}

var keySlot = &slot{cell: anyCell}

// fillKeys fills the holes in a mapping's keys. An empty cell leaves its entry out.
func (x *expander) fillKeys(v *value, in *scope) (_ *value, first *gap) {
	if !slices.ContainsFunc(v.members, func(m member) bool { return hasHole(m.key) }) {
		return v, nil
	}
	keyed := &node{kind: mapNode}
	for i, m := range v.members {
		if hasHole(m.key) {
			at := v.child(i).holding(scalarNode(textNode, m.key))
			key, g := x.fill(at, keySlot, in)
			first = cmp.Or(first, g)
			if g != nil || key == unfilled {
				continue
			}
			if key.kind == listNode || key.kind == mapNode {
				x.errorf(at.holding(key), "a key must be text, not %s", key.describe())
			}
			value := *m.node
			value.fromRow, value.fromColumn = key.fromRow, key.fromColumn
			m.key, m.node = key.text, &value
		}
		keyed.members = append(keyed.members, m)
	}
	return v.holding(keyed), first
}
