package catalog

import (
	"fmt"
	"strconv"
	"strings"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	textNode
	numberNode
	boolNode
	listNode
	mapNode
)

// node is a piece of YAML or JSON. Aliases share a node, so positions are kept by those who hold it.
type node struct {
	text    string // a scalar's; a number or a boolean as JSON spells it
	members []member
	// With aliases expanded: how many values it holds, at least how many bytes of JSON, and how deep it goes.
	values, bytes int32
	depth         uint8
	kind          nodeKind
	respelt       bool // text is not what was typed, as for 0x1F
	holes         bool // it has `${` in a text or a key, at any depth

	// What a template made it of: a row, and a column counted from 1, or 0 for the whole row.
	fromColumn int32
	fromRow    *row
}

// member is an item of a list, or a key of a mapping with its value. A mapping may repeat a key.
type member struct {
	*node
	key          string
	line, column int32
}

func scalarNode(kind nodeKind, text string) *node {
	return &node{kind: kind, text: text, bytes: int32(min(len(text), MaxBytes)), holes: hasHole(text)}
}

// words shares the keys and scalars that a catalog repeats, which are most of them.
type words struct {
	keys    map[string]string
	scalars map[string]*node
}

// maxWords keeps ids and names, which do not repeat, from filling the tables.
const maxWords = 4096

func newWords() words { return words{keys: map[string]string{}, scalars: map[string]*node{}} }

func (w words) key(text string) string {
	if known, ok := w.keys[text]; ok {
		return known
	}
	if len(w.keys) < maxWords {
		w.keys[text] = text
	}
	return text
}

func (w words) scalar(text string, read func(string) *node) *node {
	n := w.scalars[text]
	if n == nil {
		if len(w.scalars) == maxWords {
			clear(w.scalars)
		}
		n = read(text)
		w.scalars[text] = n
	}
	return n
}

// add appends a member. It fails as soon as the node passes a limit, so no alias is ever expanded past one.
func (n *node) add(m member) error {
	n.members = append(n.members, m)
	n.values += m.values + 1
	n.bytes += m.bytes + int32(min(len(m.key), MaxBytes)) + 1
	n.depth = max(n.depth, m.depth+1)
	n.holes = n.holes || m.holes || hasHole(m.key)
	switch {
	case n.depth > maxDepth:
		return errTooDeep
	case n.values > maxValues || n.bytes > MaxBytes:
		return errExpanded
	}
	return nil
}

// value is a member as reached by one path.
type value struct {
	member
	file   string
	parent *value
	index  int
}

func (v *value) child(i int) *value {
	return &value{member: v.members[i], file: v.file, parent: v, index: i}
}

// holding is v with another node in its place.
func (v *value) holding(n *node) *value {
	other := *v
	other.node = n
	return &other
}

// get returns the value under a key, or nil if there is none or it is null.
func (v *value) get(key string) *value {
	for i, m := range v.members {
		if v.kind == mapNode && m.key == key && m.kind != nullNode {
			return v.child(i)
		}
	}
	return nil
}

// near follows keys as far as they exist, to place a problem.
func (v *value) near(keys ...string) *value {
	for _, key := range keys {
		next := v.get(key)
		if next == nil {
			break
		}
		v = next
	}
	return v
}

func (v *value) path() string {
	switch {
	case v.parent == nil:
		return ""
	case v.parent.kind == listNode:
		return v.parent.path() + "[" + strconv.Itoa(v.index) + "]"
	default:
		return strings.TrimPrefix(fmt.Sprintf("%s.%.*s", v.parent.path(), maxNameBytes, v.key), ".")
	}
}

func (v *value) problem(message string) Problem {
	return Problem{
		File: v.file, Line: int(v.line), Column: int(v.column), Path: v.path(), Message: message, TablePlace: v.origin(),
	}
}

// origin finds the cell that v was made of, or else its row. A row of a file says more than an inline one.
func (v *value) origin() (place TablePlace) {
	for ; v != nil; v = v.parent {
		switch r := v.fromRow; {
		case r == nil:
		case v.fromColumn > 0 && place.Row == 0, r.sheet.name != "":
			return r.place(int(v.fromColumn) - 1)
		case place.Row == 0:
			place = r.place(noColumn)
		}
	}
	return place
}

// place names v in a message about another value.
func (v *value) place() string {
	place := fmt.Sprintf("%s:%d", v.file, v.line)
	if v.file == "" {
		place = fmt.Sprintf("line %d", v.line)
	}
	if origin := v.origin(); origin.Row > 0 {
		place += " (" + origin.words() + ")"
	}
	return place
}

// describe says what was written, for a message about what should have been.
func (n *node) describe() string {
	switch n.kind {
	case nullNode:
		return "nothing"
	case listNode:
		return "a list"
	case mapNode:
		return "a mapping"
	case textNode:
		return fmt.Sprintf("%.64q", n.text)
	default:
		return fmt.Sprintf("%.64s", n.text)
	}
}
