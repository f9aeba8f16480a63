// Package catalog turns what designers write, in YAML or JSON, into a linked def.Catalog.
//
// Parse works in four steps: each file becomes a tree with positions (tree.go); templates are repeated
// for their rows (template.go); tables of fields read the trees (top.go, quest.go, task.go); then the
// whole is checked for cycles, for rules that could fire for ever and for likely mistakes. Schema is
// made from the same tables of fields.
//
// Diff, Patch.Apply and Merge join two edits of one catalog, quest by quest.
//
// A catalog that stands inside another file, as in a scenario, is cut out with Inline:
//
//	file, err := catalog.Inline(scenario, "steps", "3", "publish")
//	parsed, err := catalog.Parse([]catalog.File{file})
package catalog

import (
	"strconv"

	"github.com/questd/questd/internal/model/def"
)

// File is one file of a catalog. Its Name labels problems, marks a table by its extension, and is how a
// template finds that table. Parse never opens a file of that name.
type File struct {
	Name string
	Data []byte
}

// Parsed is a valid catalog.
type Parsed struct {
	Catalog  *def.Catalog // linked
	Warnings []Problem
	// JSON is all the files as one compact object, with anchors and templates expanded. It parses to the same catalog.
	JSON []byte

	places     map[uint32]Problem
	attrPlaces map[string]Problem
}

// Locate gives the file, line and path of a quest, for an error that is found later.
func (p *Parsed) Locate(questID uint32) Problem { return p.places[questID] }

// LocateAttr is Locate for an attribute.
func (p *Parsed) LocateAttr(name string) Problem { return p.attrPlaces[name] }

// Parse reads the files, in the order given, as one catalog. Its error is Errors.
func Parse(files []File) (*Parsed, error) { return newParser().parse(files) }

// Load is Parse for a catalog that this or an earlier release has published. It waives the limits and the checks
// of what is wise, which may have become stricter since: players who last ran with it cannot go on without it.
func Load(files []File) (*Parsed, error) {
	p := newParser()
	p.stored = true
	return p.parse(files)
}

func (p *parser) parse(files []File) (*Parsed, error) {
	documents := p.load(files)
	if p.errors.count == 0 {
		p.expandTemplates(documents, Tables(files))
	}
	if p.errors.count > 0 {
		// Going on without one file would blame the others for every name that it declares.
		return nil, Errors(p.errors.sorted(files))
	}
	merged := p.readTop(documents)
	p.resolveRequires()
	sound := p.soundQuests()
	p.checkLoops(sound)
	p.checkWindowLoops(sound)
	p.checkChains(sound)
	text := merged.appendJSON(nil)
	if len(text) > MaxBytes {
		p.refusef(documents[0], "%v", errExpanded)
	}
	if p.errors.count > 0 {
		return nil, blameSlips(p.errors.sorted(files), files)
	}
	p.catalog.Link()
	p.lint(documents[0])
	parsed := &Parsed{Catalog: p.catalog, Warnings: p.warnings.sorted(files), JSON: text, places: map[uint32]Problem{}}
	for _, q := range p.quests {
		parsed.places[q.ID] = q.at.problem("")
	}
	parsed.attrPlaces = make(map[string]Problem, len(p.attrs))
	for name, attr := range p.attrs {
		parsed.attrPlaces[name] = attr.at.problem("")
	}
	return parsed, nil
}

// Inline cuts a catalog out of a larger YAML or JSON file. Each step of the path is a key or, in a
// list, an index from 0. The result may use anchors from anywhere in the file, and keeps its line
// numbers. The error is Errors.
func Inline(file File, path ...string) (File, error) {
	p := newParser()
	p.partial = true
	documents := p.load([]File{file})
	if len(documents) > 1 {
		p.errorf(documents[1], "a second YAML document begins here; this file may hold only one")
	}
	if p.errors.count > 0 {
		return File{}, Errors(p.errors.sorted(nil))
	}
	v := documents[0]
	for _, step := range path {
		next := v.get(step)
		if i, err := strconv.Atoi(step); err == nil && v.kind == listNode && i >= 0 && i < len(v.members) {
			next = v.child(i)
		}
		if next == nil {
			return File{}, Errors{v.problem(strconv.Quote(step) + " is missing")}
		}
		v = next
	}
	p.checkTyping(file, []*value{v})
	if p.errors.count > 0 {
		return File{}, Errors(p.errors.sorted(nil))
	}
	out := jsonWriter{line: 1, keepLines: true}
	out.moveTo(v.line)
	out.write(v.node)
	return File{Name: file.Name, Data: out.text}, nil
}
