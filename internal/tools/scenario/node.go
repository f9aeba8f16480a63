package scenario

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/codec/intake"
)

// node is a piece of a scenario. catalog.Inline has made the whole file JSON with its lines kept,
// so anchors, encodings and numbers mean the same here as in a catalog.
type node struct {
	key  string
	raw  json.RawMessage
	line int
}

func (n node) isMap() bool  { return n.raw[0] == '{' }
func (n node) isList() bool { return n.raw[0] == '[' }
func (n node) isNull() bool { return n.raw[0] == 'n' }

// children returns the members of a mapping or the items of a list.
func (n node) children() (children []node) {
	decoder := json.NewDecoder(bytes.NewReader(n.raw))
	_, err := decoder.Token()
	for line, counted := n.line, 0; err == nil && decoder.More(); {
		var child node
		if n.isMap() {
			key, _ := decoder.Token() // a failure comes again from Decode
			child.key, _ = key.(string)
		}
		if err = decoder.Decode(&child.raw); err == nil {
			start := int(decoder.InputOffset()) - len(child.raw)
			line, counted = line+bytes.Count(n.raw[counted:start], []byte("\n")), start
			child.line = line
			children = append(children, child)
		}
	}
	return children
}

// parser collects every problem of one file.
type parser struct {
	name     string
	path     string // of the step that is being read
	problems catalog.Errors
}

func (p *parser) errorf(at node, format string, args ...any) {
	const maxProblems = 1000
	if len(p.problems) < maxProblems {
		p.problems = append(p.problems, catalog.Problem{
			File: p.name, Line: at.line, Path: p.path, Message: fmt.Sprintf(format, args...),
		})
	}
}

// entries reads a mapping. Nothing at all stands for an empty one.
func (p *parser) entries(n node) []node {
	if !n.isMap() {
		if !n.isNull() {
			p.errorf(n, "%s must be a mapping, not %.40s", n.key, n.raw)
		}
		return nil
	}
	entries, seen := n.children(), map[string]bool{}
	for _, entry := range entries {
		if seen[entry.key] {
			p.errorf(entry, "%q is given twice", entry.key)
		}
		seen[entry.key] = true
	}
	return entries
}

// fields reads a mapping that may hold only the named keys.
func (p *parser) fields(n node, names ...string) map[string]node {
	fields := map[string]node{}
	for _, entry := range p.entries(n) {
		if !slices.Contains(names, entry.key) {
			p.errorf(entry, "unknown field %q; %s takes %s", entry.key, n.key, strings.Join(names, ", "))
		}
		fields[entry.key] = entry
	}
	return fields
}

// text reads any scalar as it was written. A field that is absent is empty.
func (p *parser) text(n node) (text string) {
	switch {
	case n.raw == nil:
	case n.isMap() || n.isList() || n.isNull() || string(n.raw) == `""`:
		p.errorf(n, "%s must be text, not %.40s", n.key, n.raw)
	case json.Unmarshal(n.raw, &text) != nil:
		text = string(n.raw)
	}
	return text
}

func (p *parser) whole(n node) int64 {
	number, err := intake.WholeNumber(n.key, string(n.raw))
	if err != nil {
		p.errorf(n, "%s", err.Detail)
	}
	return number
}

func (p *parser) id(at node, text string) uint32 {
	id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32)
	if err != nil {
		p.errorf(at, "%q is not a quest or task id", text)
	}
	return uint32(id)
}
