package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// yamlReader turns the library's nodes into ours, and resolves aliases and merge keys.
type yamlReader struct {
	anchors map[*yaml.Node]*node // nil while the anchor's own value is being read
	copied  int                  // members that merge keys have gone through
	words   words

	// For a file that is read in pieces.
	linesAbove  int
	top         *yaml.Node
	mergedAtTop bool
}

func newYAMLReader() *yamlReader {
	return &yamlReader{anchors: map[*yaml.Node]*node{}, words: newWords()}
}

// parseYAML returns the documents that hold something.
func parseYAML(data []byte) (roots []member, err error) {
	// The library may have to build the whole document, so its size is estimated from the text.
	marks := 0
	for _, mark := range []string{",", "\n", "- ", "[", "{"} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > maxValues {
		return nil, fmt.Errorf("the file has more than the limit of %d lines and values", maxValues)
	}
	if cuts := cutQuests(data, pieceBytes); cuts != nil {
		// An error is left to the reading of the whole, which knows its true cause and place.
		if root, err := parsePieces(data, cuts); err == nil {
			return []member{root}, nil
		}
	}
	return newYAMLReader().documents(bytes.NewReader(data))
}

func (r *yamlReader) documents(text io.Reader, options ...yaml.Option) (roots []member, err error) {
	loader, err := yaml.NewLoader(text, options...)
	if err != nil {
		return nil, err
	}
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, explainYAML(err)
		}
		for _, content := range document.Content {
			r.top = content
			root, err := r.read(content)
			if err != nil {
				return nil, err
			}
			if root.kind != nullNode {
				roots = append(roots, r.memberAt(content, "", root))
			}
		}
	}
}

func explainYAML(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	message := "not valid YAML or JSON: " + load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		message += fmt.Sprintf(" (%s that begins on line %d)", load.ContextMsg, load.ContextMark.Line)
	}
	return &syntaxError{line: max(load.Mark.Line, 1), column: load.Mark.Column, cause: errors.New(message)}
}

func (r *yamlReader) memberAt(at *yaml.Node, key string, n *node) member {
	line, column := min(r.linesAbove+at.Line, math.MaxInt32), min(at.Column, math.MaxInt32)
	return member{node: n, key: r.words.key(key), line: int32(line), column: int32(column)}
}

func errorAt(at *yaml.Node, cause error) error {
	return &syntaxError{line: at.Line, column: at.Column, cause: cause}
}

func (r *yamlReader) read(y *yaml.Node) (n *node, err error) {
	at := y
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if y.Anchor != "" {
		if known, ok := r.anchors[y]; ok {
			if known == nil {
				return nil, errorAt(at, fmt.Errorf("the anchor %.64q contains itself", y.Anchor))
			}
			return known, nil
		}
		r.anchors[y] = nil
		defer func() { r.anchors[y] = n }()
	}
	switch {
	case y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.ShortTag(), "!!"):
		return nil, errorAt(y, fmt.Errorf("the YAML tag %.64s is not supported; text that begins with ! needs quotes", y.Tag))
	case y.Kind == yaml.SequenceNode:
		return r.list(y)
	case y.Kind == yaml.MappingNode:
		return r.mapping(y)
	case y.Style == 0 || y.Style&yaml.TaggedStyle != 0 && y.ShortTag() != "!!str":
		return r.words.scalar(y.Value, plainScalar), nil
	default:
		return scalarNode(textNode, y.Value), nil
	}
}

func (r *yamlReader) list(y *yaml.Node) (*node, error) {
	list := &node{kind: listNode, members: make([]member, 0, len(y.Content))}
	for _, item := range y.Content {
		n, err := r.read(item)
		if err != nil {
			return nil, err
		}
		if err := list.add(r.memberAt(item, "", n)); err != nil {
			return nil, errorAt(item, err)
		}
	}
	return list, nil
}

func (r *yamlReader) mapping(y *yaml.Node) (*node, error) {
	mapping := &node{kind: mapNode, members: make([]member, 0, len(y.Content)/2)}
	var taken map[string]bool // made at the first merge key
	for i := 0; i+1 < len(y.Content); i += 2 {
		at, key := y.Content[i], unalias(y.Content[i])
		if key.Kind != yaml.ScalarNode {
			return nil, errorAt(at, errors.New("a key must be text, not a list or a mapping"))
		}
		n, err := r.read(y.Content[i+1])
		if err != nil {
			return nil, err
		}
		if key.Value == "<<" && key.Style == 0 {
			r.mergedAtTop = r.mergedAtTop || y == r.top
			if taken == nil {
				taken = ownKeys(y)
			}
			err = r.merge(mapping, n, taken)
		} else {
			err = mapping.add(r.memberAt(at, key.Value, n))
		}
		if err != nil {
			return nil, errorAt(at, err)
		}
	}
	return mapping, nil
}

func unalias(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

func ownKeys(mapping *yaml.Node) map[string]bool {
	keys := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		keys[unalias(mapping.Content[i]).Value] = true
	}
	return keys
}

// merge copies the members whose keys are not taken: a mapping's own keys win, then those of earlier sources.
func (r *yamlReader) merge(into, from *node, taken map[string]bool) error {
	sources := []member{{node: from}}
	if from.kind == listNode {
		sources = from.members
	}
	for _, source := range sources {
		if source.kind != mapNode {
			return fmt.Errorf("<< takes a mapping or a list of mappings, not %s", source.describe())
		}
		r.copied += len(source.members) + 1
		if r.copied > maxValues {
			return errExpanded
		}
		for _, m := range source.members {
			if taken[m.key] {
				continue
			}
			if err := into.add(m); err != nil {
				return err
			}
		}
		// Only now, so that a key which the source repeats is still there to be reported.
		for _, m := range source.members {
			taken[m.key] = true
		}
	}
	return nil
}

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	yamlWhole  = regexp.MustCompile(`^(\+(0|[1-9]\d*)|0x[[:xdigit:]]+|0o[0-7]+)$`)
	yamlFloat  = regexp.MustCompile(`^[-+]?(\.\d+|(0|[1-9]\d*)\.\d*)([eE][-+]?\d+)?$`)
)

// plainScalar types unquoted text as YAML 1.2 does, except that 007 stays text. The library's own
// typing would read 010 as 8, the stage 1_2 as 12, and round a long id.
func plainScalar(text string) *node {
	respelt := func(kind nodeKind, as string) *node {
		n := scalarNode(kind, as)
		n.respelt = as != text
		return n
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return scalarNode(nullNode, "null")
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return respelt(boolNode, strings.ToLower(text))
	}
	switch {
	case text[0] > '9':
	case jsonNumber.MatchString(text):
		return scalarNode(numberNode, text)
	case yamlWhole.MatchString(text):
		if n, err := strconv.ParseInt(text, 0, 64); err == nil {
			return respelt(numberNode, strconv.FormatInt(n, 10))
		}
	case yamlFloat.MatchString(text):
		if f, err := strconv.ParseFloat(text, 64); err == nil {
			return respelt(numberNode, strconv.FormatFloat(f, 'g', -1, 64))
		}
	}
	return scalarNode(textNode, text)
}
