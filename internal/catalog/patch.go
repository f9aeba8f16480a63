package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Patch is an edit as its changes, by entry. It applies to any catalog in which those entries are as the edit found
// them. It is stored.
type Patch struct {
	Changes   []Change `json:"changes"`
	Order     []string `json:"order"`               // the ids of all the quests after the edit
	Reordered bool     `json:"reordered,omitempty"` // the edit moved a quest
}

// Change is one entry's JSON before and after an edit; "" where it is absent.
type Change struct {
	Entry
	Was string `json:"was,omitempty"`
	Is  string `json:"is,omitempty"`
}

// String reads "quest 7 added".
func (c Change) String() string {
	switch {
	case c.Was == "":
		return c.Entry.String() + " added"
	case c.Is == "":
		return c.Entry.String() + " removed"
	default:
		return c.Entry.String() + " changed"
	}
}

// MadeIn reports whether a catalog already has the entry as the change leaves it.
func (c Change) MadeIn(content *Content) bool { return alike(content.json[c.Entry], c.Is) }

// Diff finds the edit that made next of base.
func Diff(base, next *Content) *Patch {
	patch := &Patch{Order: next.quests()}
	for _, entry := range next.entries {
		if was, is := base.json[entry], next.json[entry]; !alike(was, is) {
			patch.Changes = append(patch.Changes, Change{entry, was, is})
		}
	}
	for _, entry := range base.entries {
		if next.json[entry] == "" {
			patch.Changes = append(patch.Changes, Change{Entry: entry, Was: base.json[entry]})
		}
	}
	patch.Reordered = !sameOrder(base.quests(), patch.Order)
	return patch
}

// Empty reports whether the edit changed nothing.
func (p *Patch) Empty() bool { return len(p.Changes) == 0 && !p.Reordered }

// Apply makes the edit to live. Where live has changed an entry in another way, the edit wins, and the entry is
// listed as a conflict.
func (p *Patch) Apply(live *Content) (next *Content, conflicts []Entry) {
	next = &Content{json: maps.Clone(live.json)}
	entries := slices.Clone(live.entries)
	for _, change := range p.Changes {
		if change.MadeIn(live) {
			continue
		}
		if !alike(live.json[change.Entry], change.Was) {
			conflicts = append(conflicts, change.Entry)
		}
		if live.json[change.Entry] == "" {
			entries = append(entries, change.Entry)
		}
		next.json[change.Entry] = change.Is
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool { return entry.Section == questsKey })
	order := interleave(live.quests(), p.Order)
	if p.Reordered {
		order = interleave(p.Order, live.quests())
	}
	for _, id := range order {
		entries = append(entries, questEntry(id))
	}
	next.entries = slices.DeleteFunc(entries, func(entry Entry) bool { return next.json[entry] == "" })
	return next, conflicts
}

// interleave adds to `lead` what only `other` has, each before the next item that both have.
func interleave(lead, other []string) (all []string) {
	inLead := setOf(lead)
	before := map[string][]string{}
	var waiting []string
	for _, item := range other {
		if inLead[item] {
			before[item], waiting = waiting, nil
		} else {
			waiting = append(waiting, item)
		}
	}
	for _, item := range lead {
		all = append(append(all, before[item]...), item)
	}
	return append(all, waiting...)
}

// sameOrder compares the order of the items that both lists have.
func sameOrder(a, b []string) bool { return slices.Equal(within(a, b), within(b, a)) }

// within keeps the items of list that other has too.
func within(list, other []string) []string {
	has := setOf(other)
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return !has[item] })
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// Parse checks the content as a catalog. It has no files, so the problems in its Errors name their quests instead.
func (c *Content) Parse() (*Parsed, error) {
	parsed, err := Parse([]File{{Data: c.tree().appendJSON(nil)}})
	problems, _ := errors.AsType[Errors](err)
	ids := c.quests()
	for i, problem := range problems {
		place, index := problem.Path, 0
		if _, err := fmt.Sscanf(place, "quests[%d]", &index); err == nil && index < len(ids) {
			place = questEntry(ids[index]).String()
		}
		problems[i] = Problem{Message: strings.TrimPrefix(place+": "+problem.Message, ": ")}
	}
	return parsed, err
}
