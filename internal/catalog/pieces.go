package catalog

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The YAML library builds a whole document before we see any of it, at about 200 bytes a value. So a long list of
// quests is handed to it in pieces, each of which is a document that begins with `quests:`.

const pieceBytes = 64 << 10

// entryStart is where an entry of a top-level section begins.
type entryStart struct {
	offset int
	line   int
}

var sectionLine = regexp.MustCompile(`^(\w+):\s*(\s#.*\s*)?$`)

// blockEntries finds, by their indentation, the entries of a top-level section in block style. It stops past `most`.
func blockEntries(data []byte, section string, most int) (starts []entryStart) {
	inside, indent := false, -1
	next := entryStart{line: 1}
	for line := range bytes.Lines(data) {
		here := next
		next = entryStart{here.offset + len(line), here.line + 1}
		text := bytes.TrimLeft(line, " ")
		depth := len(line) - len(text)
		text = bytes.TrimSpace(text)
		isItem := bytes.HasPrefix(text, []byte("- ")) || string(text) == "-"
		switch {
		case !inside:
			inside = bytes.HasPrefix(line, []byte(section+":")) && sectionLine.Match(line)
		case len(text) == 0 || text[0] == '#' || indent >= 0 && depth > indent:
		case depth < indent || depth == 0 && !isItem || isItem != (section == "quests") || len(starts) > most:
			return starts
		default:
			indent = depth
			starts = append(starts, here)
		}
	}
	return starts
}

// cutQuests chooses where the pieces after the first begin.
func cutQuests(data []byte, size int) (cuts []entryStart) {
	last := -1
	for _, start := range blockEntries(data, "quests", maxValues) {
		if last < 0 {
			last = start.offset
		}
		if start.offset-last >= size {
			cuts, last = append(cuts, start), start.offset
		}
	}
	return cuts
}

var errBadCut = errors.New("the text cannot be read in pieces")

// parsePieces gives what a reading of the whole would, or fails.
// A split that falls inside quotes or brackets leaves them open,
// so it cannot pass unnoticed.
func parsePieces(data []byte, cuts []entryStart) (member, error) {
	r := newYAMLReader()
	anchors := yaml.WithPlugin(sharedAnchors{})
	var root member
	var top []member
	quests := &node{kind: listNode}
	from, head := entryStart{line: 1}, ""
	for i, until := range append(cuts, entryStart{offset: len(data)}) {
		r.linesAbove = from.line - 1 - strings.Count(head, "\n")
		piece := io.MultiReader(strings.NewReader(head), bytes.NewReader(data[from.offset:until.offset]))
		roots, err := r.documents(piece, anchors)
		if err != nil || len(roots) != 1 || roots[0].kind != mapNode || r.mergedAtTop {
			return root, errBadCut
		}
		members := roots[0].members
		part := members[0]
		switch {
		case i == 0:
			root, part = roots[0], members[len(members)-1]
			top = members
			top[len(top)-1].node = quests
		case i < len(cuts) && len(members) > 1:
			return root, errBadCut
		default:
			top = append(top, members[1:]...)
		}
		if part.key != "quests" || part.kind != listNode {
			return root, errBadCut
		}
		if err := quests.addAll(part.members); err != nil {
			return root, err
		}
		from, head = until, "quests:\n"
	}
	root.node = &node{kind: mapNode}
	return root, root.addAll(top)
}

func (n *node) addAll(members []member) error {
	for _, m := range members {
		if err := n.add(m); err != nil {
			return err
		}
	}
	return nil
}

// sharedAnchors lets a piece use the anchors of those before it.
type sharedAnchors map[string]*yaml.Node

func (a sharedAnchors) NewAliasDataContext(yaml.AliasDataServices) (yaml.AliasDataContext, error) {
	return a, nil
}

func (sharedAnchors) BeginDocument() error { return nil }
func (sharedAnchors) EndDocument() error   { return nil }

func (a sharedAnchors) DefineAnchor(name string, n *yaml.Node) error {
	a[name] = n
	return nil
}

func (a sharedAnchors) ResolveAlias(name string) (*yaml.Node, bool, error) {
	n, found := a[name]
	return n, found, nil
}
