package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/questd/questd/internal/codec/intake"
)

// Tables picks out those of a catalog's files that hold rows, and not YAML or JSON.
func Tables(files []File) []File {
	isTable := tableTest(files)
	return slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !isTable(file) })
}

// tableTest goes by the extension. Excel saves tab-separated text as .txt, but so may YAML be saved: such a file is
// a table only in a catalog that has a use for one.
func tableTest(files []File) func(File) bool {
	isText := func(file File) bool { return strings.EqualFold(path.Ext(file.Name), ".txt") }
	textIsTable := slices.ContainsFunc(files, isText) &&
		slices.ContainsFunc(files, func(file File) bool { return !hasTableExtension(file.Name) && mayHoldTemplate(file) })
	return func(file File) bool { return hasTableExtension(file.Name) && (textIsTable || !isText(file)) }
}

func hasTableExtension(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt"}, strings.ToLower(path.Ext(name)))
}

var eachInText = regexp.MustCompile(`each["']?\s*:`)

// mayHoldTemplate is much quicker than parsing the file.
func mayHoldTemplate(file File) bool {
	text, err := decodeText(file.Data)
	return err == nil && bytes.Contains(text, []byte(eachKey)) && eachInText.Match(text)
}

// tableKey is the same for every spelling of a path, since a server may run on another system than its publisher.
func tableKey(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func baseName(name string) string { return path.Base(tableKey(name)) }

var absolutePath = regexp.MustCompile(`^(?:[/\\]|\w+:)`)

// tableFile reads, once, the table that a template names. It returns nil if it cannot.
func (x *expander) tableFile(t *template, source *value) *sheet {
	switch {
	case !hasTableExtension(source.text):
		x.errorf(source, "must name a .csv, .tsv or .txt file, not %s; export a workbook's sheet as CSV", source.describe())
		return nil
	case absolutePath.MatchString(source.text):
		x.errorf(source, "%s must be a path from this file's folder, such as tables/tiers.csv", source.describe())
		return nil
	}
	folder := source.file[:strings.LastIndexAny(source.file, `/\`)+1]
	name := folder + strings.ReplaceAll(source.text, `\`, "/")
	s, known := x.tables[tableKey(name)]
	if !known {
		s = x.readTable(t, source, filepath.Clean(name))
		x.tables[tableKey(name)] = s
	}
	return s
}

func (x *expander) readTable(t *template, source *value, name string) *sheet {
	file, err := x.open(name)
	if err != nil {
		x.errorf(source, "%v", err)
		return nil
	}
	wanted := t.body.columnNames(nil)
	if t.where != nil {
		for _, m := range t.where.members {
			wanted = append(wanted, m.key)
		}
	}
	read, err := intake.ReadSheet(file.Data, wanted, maxCells-x.cells)
	if broken, ok := errors.AsType[*intake.SheetError](err); ok {
		problem := source.problem(broken.Cause)
		problem.TablePlace = TablePlace{Table: file.Name, Row: broken.Number, TableLine: broken.Line}
		x.errors.add(problem)
		return nil
	} else if err != nil {
		x.exhaust(source, fmt.Errorf("with %s, the tables have more than the limit of %d cells", file.Name, maxCells))
		return nil
	}
	x.cells += read.Cells

	s := newSheet(source)
	s.name, s.file = file.Name, read
	for _, heading := range read.Headings {
		s.addColumn(heading)
	}
	rows := make([]row, len(read.Rows))
	s.rows = make([]*row, len(rows))
	for i := range rows {
		rows[i] = row{sheet: s, SheetRow: &read.Rows[i]}
		s.rows[i] = &rows[i]
	}
	return s
}

// lintTable warns of rows that were surely meant to be in the catalog, and are not.
func (x *expander) lintTable(file File) {
	s := x.tables[tableKey(file.Name)]
	switch {
	case s == nil:
		x.warnings.add(Problem{File: file.Name, Message: "no `each` names this table"})
	case len(s.rows) == 0:
		x.warnf(s.at, "%s has no rows below its headings", s.name)
	case !s.unwatched:
		for _, r := range s.rows {
			if !r.used {
				x.warnf(r.mark(s.at, noColumn), "no quest takes this row")
			}
		}
	}
}
