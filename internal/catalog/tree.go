package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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
}

// member is an item of a list, or a key of a mapping with its value. A mapping may repeat a key.
type member struct {
	*node
	key          string
	line, column int32
}

func scalarNode(kind nodeKind, text string) *node {
	return &node{kind: kind, text: text, bytes: int32(min(len(text), MaxBytes))}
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
	return Problem{File: v.file, Line: int(v.line), Column: int(v.column), Path: v.path(), Message: message}
}

// place names v in a message about another value.
func (v *value) place() string {
	if v.file == "" {
		return fmt.Sprintf("line %d", v.line)
	}
	return fmt.Sprintf("%s:%d", v.file, v.line)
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

// syntaxError is why a file could not be made into a tree.
type syntaxError struct {
	line, column int
	cause        error
}

func (e *syntaxError) Error() string { return e.cause.Error() }

func (e *syntaxError) problem(file string) Problem {
	return Problem{File: file, Line: e.line, Column: e.column, Message: e.Error()}
}

// load returns the documents of all the files.
func (p *parser) load(files []File) (documents []*value) {
	size := 0
	for _, file := range files {
		size += len(file.Data)
	}
	switch {
	case len(files) == 0:
		p.errors.add(Problem{Message: "the catalog has no files"})
	case len(files) > maxFiles:
		p.errors.add(Problem{Message: errTooMany.Error()})
	case size > MaxBytes:
		p.errors.add(Problem{File: files[0].Name, Message: errTooLarge.Error()})
	}
	if p.errors.count > 0 {
		return nil
	}
	var whole node
	for _, file := range files {
		roots, err := p.parseFile(file.Data)
		if err != nil {
			problem := Problem{File: file.Name, Line: 1, Message: err.Error()}
			if syntax, ok := errors.AsType[*syntaxError](err); ok {
				problem = syntax.problem(file.Name)
			}
			p.errors.add(problem)
		}
		for _, root := range roots {
			documents = append(documents, &value{member: root, file: file.Name})
			whole.values, whole.bytes = whole.values+root.values, whole.bytes+root.bytes
			if whole.values > maxValues || whole.bytes > MaxBytes {
				p.errorf(documents[len(documents)-1], "%v", errExpanded)
				return nil
			}
		}
	}
	return documents
}

// decodeText drops a byte-order mark and decodes UTF-16.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func (p *parser) parseFile(data []byte) (roots []member, err error) {
	if data, err = decodeText(data); err != nil {
		return nil, err
	}
	line := 0
	for text := range bytes.Lines(data) {
		if line++; !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return nil, &syntaxError{line: line, cause: errors.New("this is not UTF-8 text; save the file as UTF-8")}
		}
	}
	// The YAML library refuses some JSON, such as an emoji written as two \u escapes.
	isJSON := json.Valid(data)
	if !p.stored {
		if err := checkCounts(data, isJSON); err != nil {
			return nil, err
		}
	}
	if !p.stored && !isJSON {
		if comment := findJSONComment(data); comment != nil {
			return nil, comment
		}
	}
	if isJSON {
		roots, err = parseJSON(data)
	} else {
		roots, err = parseYAML(data)
	}
	if syntax, ok := errors.AsType[*syntaxError](err); ok && !isJSON {
		if slip := findSlip(data, syntax.line, true); slip != nil {
			return nil, slip
		}
	}
	if err == nil && len(roots) == 0 {
		err = errors.New("the file is empty; a catalog with no quests says `quests: []`")
	}
	return roots, err
}
