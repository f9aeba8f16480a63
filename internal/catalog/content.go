package catalog

import (
	"errors"
	"slices"
	"strings"
)

const questsKey = "quests"

// Entry names the unit in which catalogs are compared and merged: a quest, a member of a top-level mapping such as
// `boxes`, or a setting.
type Entry struct {
	Section string `json:"section,omitempty"` // empty for a setting
	Name    string `json:"name"`              // a quest's id
}

func questEntry(id string) Entry { return Entry{questsKey, id} }

// String reads "quest 7" or "box piggy".
func (e Entry) String() string {
	switch e.Section {
	case "":
		return "setting " + e.Name
	case "boxes":
		return "box " + e.Name
	default:
		return strings.TrimSuffix(e.Section, "s") + " " + e.Name
	}
}

// Content is what a catalog says, whatever its files, anchors and templates. It never changes.
type Content struct {
	entries []Entry          // in order
	json    map[Entry]string // of each entry
}

// ContentOf reads a Parsed.JSON.
func ContentOf(merged []byte) (*Content, error) {
	roots, err := parseJSON(merged)
	if err != nil || len(roots) == 0 {
		return nil, errors.Join(errors.New("the catalog's JSON is damaged"), err)
	}
	c := &Content{json: map[Entry]string{}}
	add := func(entry Entry, n *node) {
		c.entries = append(c.entries, entry)
		c.json[entry] = string(n.appendJSON(nil))
	}
	for _, top := range roots[0].members {
		switch {
		case top.key == questsKey:
			for _, quest := range top.members {
				add(questEntry((&value{member: quest}).near("id").text), quest.node)
			}
		case top.kind == mapNode:
			for _, m := range top.members {
				add(Entry{top.key, m.key}, m.node)
			}
		default:
			add(Entry{Name: top.key}, top.node)
		}
	}
	return c, nil
}

// quests lists the ids, in the order in which the quests' rules fire.
func (c *Content) quests() (ids []string) {
	for _, entry := range c.entries {
		if entry.Section == questsKey {
			ids = append(ids, entry.Name)
		}
	}
	return ids
}

// tree is the content as one document, with the quests last.
func (c *Content) tree() *node {
	root, quests := &node{kind: mapNode}, &node{kind: listNode}
	sections := map[string]*node{"": root, questsKey: quests}
	for _, entry := range c.entries {
		if sections[entry.Section] == nil {
			sections[entry.Section] = &node{kind: mapNode}
			root.members = append(root.members, member{key: entry.Section, node: sections[entry.Section]})
		}
		section := sections[entry.Section]
		section.members = append(section.members, member{key: entry.Name, node: treeOf(c.json[entry])})
	}
	root.members = append(root.members, member{key: questsKey, node: quests})
	return root
}

// treeOf reads an entry's JSON, which this package wrote.
func treeOf(text string) *node {
	roots, _ := parseJSON([]byte(text))
	if len(roots) == 0 {
		return &node{kind: mapNode} // `wolf:` declares what `wolf: {}` does
	}
	return roots[0].node
}

// alike compares two entries' JSON, in which "" is an absent entry. The order of keys means nothing.
func alike(a, b string) bool {
	return a == b || a != "" && b != "" && sameTree(treeOf(a), treeOf(b))
}

func sameTree(a, b *node) bool {
	sorted := func(n *node) []member {
		byKey := func(a, b member) int { return strings.Compare(a.key, b.key) }
		return slices.SortedStableFunc(slices.Values(n.members), byKey)
	}
	same := func(a, b member) bool { return a.key == b.key && sameTree(a.node, b.node) }
	return a.kind == b.kind && a.text == b.text && slices.EqualFunc(sorted(a), sorted(b), same)
}
