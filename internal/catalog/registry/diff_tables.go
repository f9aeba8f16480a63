package registry

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/codec/intake"
)

// maxTableDiffBytes leaves most of a diff to the quests, which say what the rows became.
const maxTableDiffBytes = maxDiffBytes / 4

// diffTables writes the rows that differ, as they stand in the files.
func diffTables(out *strings.Builder, from, to Source) {
	before, after := tableTexts(from.Files), tableTexts(to.Files)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] == after[name] {
			continue
		}
		fromLabel, toLabel := fmt.Sprintf("v%d/%s", from.Version, name), fmt.Sprintf("v%d/%s", to.Version, name)
		rows := udiff.Unified(fromLabel, toLabel, before[name], after[name])
		if out.Len()+len(rows) > maxTableDiffBytes {
			rows = fmt.Sprintf("%s differs in too many rows to show\n", name)
		}
		out.WriteString(rows)
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// tableTexts leaves out what depends on who published: the encoding, the line ends, and the folder unless it is
// needed to tell two tables apart.
func tableTexts(files []catalog.File) map[string]string {
	base := func(file catalog.File) string { return file.Name[strings.LastIndexAny(file.Name, `/\`)+1:] }
	tables, namesakes := catalog.Tables(files), map[string]int{}
	for _, table := range tables {
		namesakes[base(table)]++
	}
	texts := make(map[string]string, len(tables))
	for _, table := range tables {
		name := base(table)
		if namesakes[name] > 1 {
			name = table.Name
		}
		text, _ := io.ReadAll(intake.Text(bytes.NewReader(table.Data))) // decoding replaces what is wrong, and never fails
		texts[name] = strings.TrimRight(lineEnds.Replace(string(text)), "\n") + "\n"
	}
	return texts
}
