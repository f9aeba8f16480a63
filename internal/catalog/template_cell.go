package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/questd/questd/internal/codec/intake"
)

// readCell reads a table's cell that is the whole of v, as what that place takes.
func (x *expander) readCell(v *value, c cell, at *slot) *node {
	if !x.spend(v, 0, len(c.text)) {
		return unfilled
	}
	n, err := c.read(at)
	if err != nil {
		x.errorf(c.mark(v), "%v", err)
		return unfilled
	}
	if !x.spend(v, int(n.values), 0) {
		return unfilled
	}
	n.moveTo(v.line, v.column)
	n.fromRow, n.fromColumn = c.row, int32(c.column+1)
	return n
}

// moveTo puts what a cell holds on the template's line.
func (n *node) moveTo(line, column int32) {
	for i := range n.members {
		n.members[i].line, n.members[i].column = line, column
		n.members[i].moveTo(line, column)
	}
}

func (c cell) read(at *slot) (*node, error) {
	if at.cell != textCell && c.looksNested(at) {
		n, err := parseNested(c.text)
		// Where anything goes, "[Event] Wolves [hard]" is text.
		if err == nil || at != freeSlot {
			return n, err
		}
	}
	if at.cell != noCell || at.item == nil {
		return c.scalar(at.cell)
	}
	// A column of prerequisites mostly holds one, with no brackets.
	if strings.ContainsAny(c.text, ",; ") {
		return nil, fmt.Errorf("must be a list in brackets, such as [1, 2], not %.64q", c.text)
	}
	item, err := c.scalar(at.item.cell)
	if err != nil {
		return nil, err
	}
	list := &node{kind: listNode}
	return list, list.add(member{node: item})
}

// looksNested is false for "[Event] Wolves" and "{player}", and true for a list that lacks its end.
func (c cell) looksNested(at *slot) bool {
	switch c.text[0] {
	case '[':
		return at.item != nil && (strings.HasSuffix(c.text, "]") || !strings.Contains(c.text, "]"))
	case '{':
		return at.shapes != nil && strings.HasSuffix(c.text, "}") && strings.Contains(c.text, ":")
	default:
		return false
	}
}

func parseNested(text string) (*node, error) {
	parse := parseYAML
	if json.Valid([]byte(text)) {
		parse = parseJSON
	}
	roots, err := parse([]byte(text))
	if err == nil && (len(roots) != 1 || roots[0].kind != listNode && roots[0].kind != mapNode) {
		err = errors.New("it is not one list or mapping")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %.64q: %w", text, err)
	}
	return roots[0].node, nil
}

// scalar returns a new node. What is wrong with it in its field is for that field's reader to say.
func (c cell) scalar(kind cellKind) (*node, error) {
	if kind == textCell {
		return scalarNode(textNode, c.text), nil
	}
	if text, quoted := unquote(c.text); quoted {
		return scalarNode(textNode, text), nil
	}
	text, err := c.text, error(nil)
	switch kind {
	case nameCell:
		return scalarNode(textNode, text), intake.CheckID(text)
	case timeCell:
		if !momentSyntax.MatchString(text) {
			text = intake.Date(text)
		}
		return scalarNode(textNode, text), nil
	case numberCell:
		text, err = intake.Number(text)
	case boolCell:
		text = intake.Truth(text)
	case anyCell:
		text, err = c.row.sheet.file.Value(text, c.column)
	default:
		return scalarNode(textNode, text), nil
	}
	if n := plainScalar(text); n.kind != nullNode {
		return n, err
	}
	return scalarNode(textNode, text), err // only an empty cell leaves a value out
}

// unquote reads "7" and '7', which is how a cell says that it is text.
func unquote(cell string) (text string, quoted bool) {
	for _, quote := range []string{`"`, `'`} {
		if len(cell) > 1 && strings.HasPrefix(cell, quote) && strings.Index(cell[1:], quote) == len(cell)-2 {
			return cell[1 : len(cell)-1], true
		}
	}
	return cell, false
}
