package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// maxDraftBytes bounds the YAML and JSON that is held as the library's nodes, which take about 40 times as much.
const maxDraftBytes = 4 << 20

// draft is a catalog's files in a form that can be edited entry by entry.
type draft struct {
	files     []File
	documents []*documentFile // the files but the tables
	content   *Content
	items     map[string]*questItem // by quest id
	notes     []string
}

// questItem is an item of a `quests` list as it is written: a quest, or a template for many.
type questItem struct {
	file       *documentFile
	list, node *yaml.Node
	ids        []string
}

// openDraft is nil for files that are too large, or do not load, or whose quests stand behind an alias.
func openDraft(files []File) *draft {
	d := &draft{files: slices.Clone(files), items: map[string]*questItem{}}
	written := map[Problem]*questItem{}
	isTable, room := tableTest(files), maxDraftBytes
	for i, file := range files {
		if isTable(file) {
			continue
		}
		room -= len(file.Data)
		if room < 0 {
			return nil
		}
		document, err := openDocumentFile(&d.files[i])
		if err != nil {
			return nil
		}
		d.documents = append(d.documents, document)
		for _, list := range document.sections(questsKey) {
			for _, item := range list.Content {
				place := Problem{File: file.Name, Line: item.Line, Column: item.Column}
				written[place] = &questItem{file: document, list: list, node: item}
			}
		}
	}
	parsed, err := Load(files)
	if err == nil {
		d.content, err = ContentOf(parsed.JSON)
	}
	if err != nil {
		return nil
	}
	for _, q := range parsed.Catalog.Quests {
		place, id := parsed.Locate(q.ID), strconv.FormatUint(uint64(q.ID), 10)
		item := written[Problem{File: place.File, Line: place.Line, Column: place.Column}]
		if item == nil {
			return nil
		}
		item.ids, d.items[id] = append(item.ids, id), item
	}
	return d
}

// mend makes the files say `want`, with quests as the donors wrote them where it can. It gives nil if it fails.
func (d *draft) mend(want *Content, donors []*draft) []File {
	changed := map[string]bool{}
	for _, change := range Diff(d.content, want).Changes {
		if change.Section == questsKey {
			changed[change.Name] = true
		} else {
			d.set(change)
		}
	}
	write := func(id string) *yaml.Node {
		text := want.json[questEntry(id)]
		for _, donor := range donors {
			if item := donor.plainItem(id); item != nil && alike(donor.content.json[questEntry(id)], text) {
				return item
			}
		}
		return yamlOf(member{node: treeOf(text)})
	}
	d.addQuests(want.quests(), write)
	for _, id := range d.content.quests() {
		if item := d.items[id]; changed[id] && item.node != nil {
			d.rewrite(item, want, write)
		}
	}
	for _, document := range d.documents {
		if document.save() != nil {
			return nil
		}
	}
	return d.files
}

// plainItem is a quest as it is written, unless it comes from a template.
func (d *draft) plainItem(id string) *yaml.Node {
	if d == nil || d.items[id] == nil || d.items[id].isTemplate() {
		return nil
	}
	return d.items[id].node
}

func (item *questItem) isTemplate() bool {
	n, err := newYAMLReader().read(item.node)
	return len(item.ids) > 1 || err != nil || involvesTemplate(member{node: n})
}

// addQuests puts each quest that the draft lacks before the next one that it has, or else last.
func (d *draft) addQuests(order []string, write func(string) *yaml.Node) {
	var added []*yaml.Node
	for _, id := range order {
		item := d.items[id]
		if item == nil {
			added = append(added, write(id))
		} else if added != nil {
			item.list.Content = slices.Insert(item.list.Content, slices.Index(item.list.Content, item.node), added...)
			item.file.edited, added = true, nil
		}
	}
	if added != nil {
		list := d.lastSection(questsKey, yaml.SequenceNode)
		list.Content = append(list.Content, added...)
	}
}

// rewrite puts an item's quests in its place, as they are wanted.
func (d *draft) rewrite(item *questItem, want *Content, write func(string) *yaml.Node) {
	var quests []*yaml.Node
	for _, id := range item.ids {
		if want.json[questEntry(id)] != "" {
			quest := *write(id)
			quests = append(quests, &quest)
		}
	}
	if len(quests) > 0 {
		quests[0].HeadComment = cmp.Or(quests[0].HeadComment, item.node.HeadComment)
	}
	if len(quests) > 0 && item.isTemplate() {
		d.notes = append(d.notes, fmt.Sprintf(
			"the template at %s:%d is written out as plain quests, since its rows no longer give them all",
			item.file.Name, item.node.Line))
	}
	at := slices.Index(item.list.Content, item.node)
	item.list.Content = slices.Replace(item.list.Content, at, at+1, quests...)
	item.file.edited, item.node = true, nil
}

// set changes an entry that is no quest, in every file that declares it.
func (d *draft) set(change Change) {
	if change.Was == "" {
		section := d.lastSection(change.Section, yaml.MappingNode)
		section.Content = append(section.Content, yamlText(change.Name), yamlOf(member{node: treeOf(change.Is)}))
		return
	}
	for _, document := range d.documents {
		for _, section := range document.sections(change.Section) {
			at := valueIndex(section, change.Name)
			switch {
			case at < 0:
				continue
			case change.Is == "":
				section.Content = slices.Delete(section.Content, at-1, at+1)
			default:
				replacement := yamlOf(member{node: treeOf(change.Is)})
				replacement.LineComment = section.Content[at].LineComment
				section.Content[at] = replacement
			}
			document.edited = true
		}
	}
}

// lastSection is where new entries go. It is made if no file has one.
func (d *draft) lastSection(name string, kind yaml.Kind) *yaml.Node {
	for _, document := range slices.Backward(d.documents) {
		if found := document.sections(name); len(found) > 0 {
			section := found[len(found)-1]
			if len(section.Content) == 0 {
				*section = yaml.Node{Kind: kind} // it may have been null, or []
			}
			document.edited = true
			return section
		}
	}
	section, root := &yaml.Node{Kind: kind}, d.lastSection("", yaml.MappingNode)
	root.Content = append(root.Content, yamlText(name), section)
	return section
}
