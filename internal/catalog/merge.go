package catalog

import (
	"slices"
)

// What a merge must say is settled by Patch.Apply, entry by entry. The files that say it are then sought in the ways
// below, from the one that keeps most of what designers wrote. Each try is parsed and compared with what it must say,
// so none of them has to be right.
//
//  1. Merge the files line by line (merge_lines.go). It keeps all but one side of lines that both changed.
//  2. Put right the entries that differ, in those files or in either side's (merge_entries.go). It keeps comments,
//     but lays a file out anew, and writes out a template if one of its quests must differ from its row.
//  3. Write the whole catalog out as one file.

// Sides are the files of a merge.
type Sides struct {
	Base   []File // what the edit began from; none for an empty catalog
	Edited []File
	Live   []File
}

// Merged is the outcome of a merge.
type Merged struct {
	Files  []File
	Parsed *Parsed
	// Notes say what could not be kept as it was written.
	Notes []string
}

// Merge writes files for `want`, which a patch made of `live`. Its error is Errors, if that is no valid catalog.
func Merge(sides Sides, live, want *Content) (*Merged, error) {
	goal := goal{want: want, settled: within(want.quests(), live.quests())}
	byLine := mergeLines(sides)
	if merged := goal.reachedBy(byLine); merged != nil {
		return merged, nil
	}
	if _, err := want.Parse(); err != nil {
		return nil, err
	}
	liveWins := mergeLines(Sides{Base: sides.Base, Edited: sides.Live, Live: sides.Edited})
	var best *Merged
	donors := []*draft{openDraft(sides.Edited), openDraft(sides.Live)}
	for _, files := range [][]File{byLine, liveWins, sides.Live, sides.Edited} {
		d := openDraft(files)
		if d == nil {
			continue
		}
		merged := goal.reachedBy(d.mend(want, donors))
		if merged != nil && (best == nil || len(d.notes) < len(best.Notes)) {
			best, merged.Notes = merged, d.notes
		}
		if best != nil && len(best.Notes) == 0 {
			break
		}
	}
	if best != nil {
		return best, nil
	}
	return writeOut(want)
}

// goal is what merged files must say.
type goal struct {
	want *Content
	// settled are the quests whose order is fixed. A new one goes where the text puts it.
	settled []string
}

// reachedBy is nil unless the files are valid, and say what is wanted.
func (g goal) reachedBy(files []File) *Merged {
	parsed, err := Parse(files)
	if err != nil {
		return nil
	}
	got, err := ContentOf(parsed.JSON)
	if err != nil || len(Diff(got, g.want).Changes) > 0 || !slices.Equal(within(got.quests(), g.settled), g.settled) {
		return nil
	}
	return &Merged{Files: files, Parsed: parsed}
}

// writeOut gives each quest a line of JSON, so that the file is no larger than a catalog may be.
func writeOut(want *Content) (*Merged, error) {
	root, line := want.tree(), int32(1)
	for i := range root.members {
		line++
		root.members[i].line = line
		for j := range root.members[i].members {
			line++
			root.members[i].members[j].line = line
		}
	}
	out := jsonWriter{line: 1, keepLines: true}
	out.write(root)
	files := []File{{Name: "catalog.json", Data: append(out.text, '\n')}}
	parsed, err := Parse(files)
	const note = "the files could not be merged as they were written, so the catalog is written out in catalog.json"
	return &Merged{Files: files, Parsed: parsed, Notes: []string{note}}, err
}
