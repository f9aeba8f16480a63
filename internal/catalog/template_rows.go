package catalog

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/codec/intake"
)

// sheet is the rows that a template may be repeated for: a table's, or inline ones.
type sheet struct {
	name string        // of the table's file; empty for inline rows
	file *intake.Sheet // nil for inline rows
	at   *value        // where it is first used
	rows []*row

	headings     []string
	exact, loose map[string][]int // columns, by exactHeading and by intake.FoldHeading
	found        map[string][]int // by the name that a template gave
	indexes      map[int]*columnIndex

	inTemplate bool // the rows are written in a quest's template, so their holes are filled from its row
	unwatched  bool // no row of it can be unused by mistake
}

type row struct {
	*intake.SheetRow
	sheet   *sheet
	written map[int]*node // an inline row's cells, by column
	used    bool
}

const noColumn = -1

func newSheet(at *value) *sheet {
	return &sheet{
		at: at, exact: map[string][]int{}, loose: map[string][]int{}, found: map[string][]int{},
		indexes: map[int]*columnIndex{},
	}
}

func exactHeading(heading string) string { return strings.ToLower(norm.NFC.String(heading)) }

func (s *sheet) addColumn(heading string) {
	column := len(s.headings)
	s.headings = append(s.headings, heading)
	if heading == "" {
		return
	}
	exact := exactHeading(heading)
	s.exact[exact] = append(s.exact[exact], column)
	if loose := intake.FoldHeading(heading); loose != "" {
		s.loose[loose] = append(s.loose[loose], column)
	}
}

// columns finds those that a name may mean. Spaces and marks count only if they tell columns apart.
func (s *sheet) columns(name string) []int {
	columns, known := s.found[name]
	if !known {
		columns = s.exact[exactHeading(name)]
		if columns == nil {
			columns = s.loose[intake.FoldHeading(name)]
		}
		s.found[name] = columns
	}
	return columns
}

func (s *sheet) describe() string {
	if s.name == "" {
		return "the inline rows"
	}
	return s.name
}

func (r *row) place(column int) TablePlace {
	place := TablePlace{Table: r.sheet.name, Row: r.Number, TableLine: r.Line}
	if column != noColumn {
		place.Heading = fmt.Sprintf("%.*s", maxNameBytes, r.sheet.headings[column])
	}
	return place
}

// mark makes the problems of v name the row, and the column if there is one.
func (r *row) mark(v *value, column int) *value {
	marked := *v.node
	marked.fromRow, marked.fromColumn = r, int32(column+1)
	return v.holding(&marked)
}

// scope is the rows that a hole can see: a task's own, and then its quest's. It is nil outside a template.
type scope struct {
	row   *row
	outer *scope
}

func (in *scope) mark(v *value) *value {
	if in == nil {
		return v
	}
	return in.row.mark(v, noColumn)
}

// cell is a table's text or an inline row's value. With neither, it is empty.
type cell struct {
	row     *row
	column  int
	text    string
	written *node
	outer   *scope // fills the holes of what is written
}

func (r *row) cell(column int) cell {
	c := cell{row: r, column: column}
	if n := r.written[column]; n != nil && n.kind != nullNode && (n.kind != textNode || n.text != "") {
		c.written = n
	} else if column < len(r.Cells) {
		c.text = r.Cells[column]
	}
	return c
}

func (c cell) empty() bool { return c.text == "" && c.written == nil }

func (c cell) mark(v *value) *value { return c.row.mark(v, c.column) }

// lookUp finds the cell for a hole in v.
func (x *expander) lookUp(v *value, name string, in *scope) (c cell, ok bool) {
	if name == "" {
		x.errorf(v, "in a template, ${ must be followed by a column's name and }")
		return c, false
	}
	for s := in; s != nil; s = s.outer {
		columns := s.row.sheet.columns(name)
		if len(columns) == 0 {
			continue
		}
		if !x.unique(v, name, s.row.sheet, columns) {
			return c, false
		}
		c, ok = s.row.cell(columns[0]), true
		if s.row.sheet.inTemplate {
			c.outer = s.outer
		}
		// An inline row that does not mention the column leaves it to the quest's row.
		if s.row.sheet.file != nil || s.row.written[c.column] != nil {
			break
		}
	}
	if !ok {
		var sheets []*sheet
		for s := in; s != nil; s = s.outer {
			sheets = append(sheets, s.row.sheet)
		}
		x.noSuchColumn(v, name, sheets...)
		return c, false
	}
	if err := intake.CheckCell(c.text); err != nil {
		x.errorf(c.mark(v), "%v", err)
		return c, false
	}
	return c, true
}

func (x *expander) unique(v *value, name string, s *sheet, columns []int) bool {
	if len(columns) > 1 {
		x.errorf(v, "%.64q may mean column %d or %d of %s; give them different headings",
			name, columns[0]+1, columns[1]+1, s.describe())
	}
	return len(columns) == 1
}

// missingColumn keeps each row from searching for the same suggestion again.
type missingColumn struct {
	file, name   string
	line, column int32
}

func (x *expander) noSuchColumn(v *value, name string, sheets ...*sheet) {
	key := missingColumn{v.file, name, v.line, v.column}
	if x.reported[key] {
		x.errors.count++
		return
	}
	x.reported[key] = true
	var headings []string
	for _, s := range sheets {
		headings = append(headings, s.headings...)
	}
	headings = slices.DeleteFunc(headings, func(heading string) bool { return heading == "" })
	quote := func(heading string) string { return fmt.Sprintf("%.32q", heading) }
	hint := x.suggest(name, slices.Values(headings), "; the columns are "+join(headings, ", ", quote))
	x.errorf(v, "there is no column %.64q in %s%s", name, join(sheets, " or ", (*sheet).describe), hint)
}

// rowsOf finds the rows of a template. For a task, outer is its quest's row.
func (x *expander) rowsOf(t *template, outer *scope) []*row {
	source, inTemplate, before := t.source, true, x.errors.count
	if source.kind == textNode && source.holes && outer != nil {
		n, gap := x.fill(source, sourceSlot, outer)
		if gap != nil || x.errors.count > before {
			return nil
		}
		source, inTemplate = source.holding(n), false
	}
	var s *sheet
	switch source.kind {
	case textNode:
		s = x.tableFile(t, source)
	case listNode:
		s = x.inlineRows(source, inTemplate)
	default:
		x.errorf(source, "must be a table's file or a list of rows, not %s", source.describe())
	}
	if s == nil || x.exhausted {
		x.errors.count++ // it may have been reported for an earlier quest, and must not pass for a table with no rows
		return nil
	}
	if t.where == nil {
		s.unwatched = true
		return s.rows
	}
	return x.pick(s, t.where, outer)
}

func (x *expander) inlineRows(list *value, inTemplate bool) *sheet {
	s, known := x.inline[list.node]
	if !known {
		s = x.readInline(list, inTemplate)
		x.inline[list.node] = s
	}
	return s
}

func (x *expander) readInline(list *value, inTemplate bool) *sheet {
	s := newSheet(list)
	s.inTemplate = inTemplate
	for i := range list.members {
		item := list.child(i)
		if item.kind != mapNode {
			x.errorf(item, "a row must be a mapping of columns, such as {n: 1}, not %s", item.describe())
			return nil
		}
		r := &row{sheet: s, SheetRow: &intake.SheetRow{Number: i + 1}, written: make(map[int]*node, len(item.members))}
		for j, m := range item.members {
			columns := s.exact[exactHeading(m.key)]
			if columns == nil {
				columns = []int{len(s.headings)}
				s.addColumn(m.key)
			}
			if r.written[columns[0]] != nil {
				x.errorf(item.child(j), "the row has the column %.64q twice", m.key)
			}
			r.written[columns[0]] = m.node
		}
		s.rows = append(s.rows, r)
	}
	return s
}
