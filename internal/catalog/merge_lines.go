package catalog

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// folder is one side's files, by keys that are the same on every side, wherever its publisher kept them.
type folder struct {
	root  string // what all its names begin with
	keys  []string
	files map[string]File
}

// pairFiles gives each file a key: the name alone where that tells it apart, and else its path in the folder.
func pairFiles(sides ...[]File) []folder {
	ambiguous, oneDocument := map[string]bool{}, true
	for _, files := range sides {
		seen := map[string]bool{}
		for _, file := range files {
			name := baseName(file.Name)
			ambiguous[name], seen[name] = ambiguous[name] || seen[name], true
		}
		oneDocument = oneDocument && len(files)-len(Tables(files)) <= 1
	}
	folders := make([]folder, len(sides))
	for i, files := range sides {
		f, isTable := folder{root: commonFolder(files), files: map[string]File{}}, tableTest(files)
		for _, file := range files {
			key := baseName(file.Name)
			if oneDocument && !isTable(file) {
				key = "" // a body that was sent alone has no name of its own
			} else if ambiguous[key] {
				key = f.pathOf(file)
			}
			f.keys, f.files[key] = append(f.keys, key), file
		}
		folders[i] = f
	}
	return folders
}

func (f folder) pathOf(file File) string { return strings.TrimPrefix(tableKey(file.Name), f.root) }

func commonFolder(files []File) (root string) {
	for i, file := range files {
		name := tableKey(file.Name)
		if i == 0 {
			root, _ = path.Split(name)
		}
		for !strings.HasPrefix(name, root) {
			root, _ = path.Split(strings.TrimSuffix(root, "/"))
		}
	}
	return root
}

// mergeLines merges file by file. Where both sides changed the same lines, the edited side wins.
func mergeLines(sides Sides) (merged []File) {
	folders := pairFiles(sides.Base, sides.Edited, sides.Live)
	base, edited, live := folders[0], folders[1], folders[2]
	for _, key := range interleave(edited.keys, live.keys) {
		was, inBase := base.files[key]
		ours, inEdited := edited.files[key]
		theirs, inLive := live.files[key]
		switch {
		case inEdited && inLive:
			merged = append(merged, File{Name: ours.Name, Data: mergeFile(was.Data, ours.Data, theirs.Data)})
		case inEdited && (!inBase || plainLines(ours.Data) != plainLines(was.Data)):
			merged = append(merged, ours)
		case inLive && (!inBase || plainLines(theirs.Data) != plainLines(was.Data)):
			merged = append(merged, File{Name: edited.root + live.pathOf(theirs), Data: theirs.Data})
		}
	}
	return merged
}

// plainLines leaves out what depends on the editor: the encoding and the line ends.
func plainLines(data []byte) string {
	decoded, _ := decodeText(data) // it has been parsed
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text
}

func mergeFile(base, edited, live []byte) []byte {
	was, ours, theirs := plainLines(base), plainLines(edited), plainLines(live)
	switch was {
	case theirs:
		return edited
	case ours:
		return live
	}
	text, err := udiff.Apply(was, combine(udiff.Lines(was, ours), udiff.Lines(was, theirs)))
	if err != nil {
		return edited
	}
	return []byte(text)
}

// combine adds to our edits those of theirs that touch other lines. Both lists are in order.
func combine(ours, theirs []udiff.Edit) []udiff.Edit {
	var kept []udiff.Edit
	first := 0
	for _, their := range theirs {
		for first < len(ours) && ours[first].End < their.Start {
			first++
		}
		clashes := false
		for i := first; i < len(ours) && ours[i].Start <= their.End; i++ {
			our := &ours[i]
			samePlace := our.Start == their.Start && our.End == their.End
			if samePlace && our.New != "" && strings.Contains(their.New, our.New) {
				our.New = their.New // they added the same, and more
			}
			overlaps := our.Start < their.End && their.Start < our.End
			clashes = clashes || overlaps || samePlace && strings.Contains(our.New, their.New)
		}
		if !clashes {
			kept = append(kept, their)
		}
	}
	// Of two insertions at one place, that which is live stays first.
	return slices.SortedStableFunc(slices.Values(append(kept, ours...)), func(a, b udiff.Edit) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End)
	})
}
