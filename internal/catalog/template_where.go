package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// rowTestsForm reads the `where` of an `each`, whose names are columns.
var rowTestsForm = whereForm(false)

// columnIndex lets each quest find its rows without going through the table.
type columnIndex struct {
	values []event.Scalar // by row; Null for an empty cell
	rows   map[event.Scalar][]int
}

// rowTest is one test of a `where`, on its column.
type rowTest struct {
	def.Test
	*columnIndex
	listed  bool // it names the values that match, so the index has its rows
	negated bool // an empty cell passes, since it is none of the values
}

// pick returns the rows that pass a `where`, in their order.
func (x *expander) pick(s *sheet, where *value, outer *scope) (picked []*row) {
	tests, ok := x.rowTests(s, where, outer)
	if !ok {
		return nil
	}
	// A test that is the same for every quest leaves rows out on purpose.
	if outer == nil || slices.ContainsFunc(where.members, func(m member) bool { return !m.holes }) {
		s.unwatched = true
	}
	candidates, rest := fewestRows(len(s.rows), tests)
	cost := 1
	for _, test := range rest {
		cost += 1 + len(test.OneOf)
	}
	x.compares += cost * len(candidates)
	if x.compares > maxRowTests {
		x.exhaust(where, fmt.Errorf("finding the rows takes more than the limit of %d comparisons; "+
			"test a column that holds the quest's id", maxRowTests))
		return nil
	}
	for _, i := range candidates {
		if !slices.ContainsFunc(rest, func(test rowTest) bool { return !test.passes(i) }) {
			s.rows[i].used = true
			picked = append(picked, s.rows[i])
		}
	}
	return picked
}

func (t *rowTest) passes(row int) bool {
	if t.values[row].Kind == event.Null {
		return t.negated
	}
	return t.Passes(t.values[row])
}

// fewestRows takes the rows of the test that has the fewest, and returns the other tests.
func fewestRows(rows int, tests []rowTest) (candidates []int, rest []rowTest) {
	best, fewest := -1, rows+1
	for i, test := range tests {
		count := 0
		for _, value := range test.OneOf {
			count += len(test.rows[value])
		}
		if test.listed && count < fewest {
			best, fewest = i, count
		}
	}
	if best < 0 {
		candidates = make([]int, rows)
		for i := range candidates {
			candidates[i] = i
		}
		return candidates, tests
	}
	for _, value := range tests[best].OneOf {
		candidates = append(candidates, tests[best].rows[value]...)
	}
	slices.Sort(candidates)
	return slices.Compact(candidates), slices.Delete(tests, best, best+1)
}

func (x *expander) rowTests(s *sheet, where *value, outer *scope) (tests []rowTest, ok bool) {
	before := x.errors.count
	x.inWhere = true
	filled, _ := x.fill(where, rowTestsSlot(), outer) // in a where, an empty cell is an error and not a gap
	x.inWhere = false
	if !x.spend(where, int(filled.values), 0) || x.errors.count > before || len(s.headings) == 0 {
		return nil, false
	}
	where = where.holding(filled)
	for _, test := range rowTestsForm.read(x.parser, where) {
		at, columns := where.near(test.Tag), s.columns(test.Tag)
		if len(columns) == 0 {
			x.noSuchColumn(at.holding(&node{}), test.Tag, s)
		} else if x.unique(at, test.Tag, s, columns) {
			for i, value := range test.OneOf {
				test.OneOf[i] = matchable(value)
			}
			index := x.index(s, columns[0], at)
			tests = append(tests, rowTest{Test: test, columnIndex: index, listed: at.kind != mapNode, negated: at.has("not")})
		}
	}
	return tests, x.errors.count == before
}

// matchable makes "10" and 10 one value, since a table cannot say which of them it holds.
func matchable(value event.Scalar) event.Scalar {
	if value.Kind != event.Text {
		return value
	}
	if n, err := strconv.ParseInt(value.Text, 10, 64); err == nil && strconv.FormatInt(n, 10) == value.Text {
		return event.IntOf(n)
	}
	return event.TextOf(norm.NFC.String(value.Text))
}

func (x *expander) index(s *sheet, column int, at *value) *columnIndex {
	if index := s.indexes[column]; index != nil {
		return index
	}
	index := &columnIndex{values: make([]event.Scalar, len(s.rows)), rows: map[event.Scalar][]int{}}
	s.indexes[column] = index
	for i, r := range s.rows {
		c := r.cell(column)
		if c.empty() || x.errors.overflow {
			continue
		}
		value := x.indexValue(at, c)
		// As numbers, the chapters 1.1 and 1.10 would be one.
		if same := index.rows[value]; value.Kind == event.Float && same != nil {
			if other := s.rows[same[0]]; other.cell(column).text != c.text {
				x.errorf(c.mark(at), "%.32s is the same number as %.32s in row %d; if they differ, put both in quotes",
					c.text, other.cell(column).text, other.Number)
			}
		}
		index.values[i], index.rows[value] = value, append(index.rows[value], i)
	}
	return index
}

func (x *expander) indexValue(at *value, c cell) event.Scalar {
	n := c.written
	if n == nil {
		var err error
		if err = intake.CheckCell(c.text); err == nil {
			n, err = c.scalar(anyCell)
		}
		if err != nil {
			x.errorf(c.mark(at), "%v", err)
			return event.Scalar{}
		}
	} else if n.holes && c.row.sheet.inTemplate {
		x.errorf(c.mark(at), "a column that `where` tests cannot hold a ${column} of the quest's row")
		return event.Scalar{}
	}
	return matchable(tagForm.read(x.parser, c.mark(at.holding(n))))
}
