package intake

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/questd/questd/internal/model/fault"
)

// maxTitleRows is how many rows with text are searched for the header.
const maxTitleRows = 50

var usualSeparators = []rune{',', ';', '\t', '|'}

// table is the rows below a CSV file's header.
type table struct {
	header    []string // nil if none was found; the rows are then the whole file
	titles    []string // the rows above the header
	separator rune
	above     int // lines before the first row
	hidden    int // those of them that begin no row in a spreadsheet
	body      io.Reader
}

// row is a record's trimmed cells, valid until the next row, or why it cannot be read.
type row struct {
	cells  []string // nil if its quotes are wrong
	line   int
	number int // as a spreadsheet shows it
	err    *fault.Error
	fatal  bool
}

// findTable looks for the first line that isHeader accepts under one of the usual separators.
func findTable(in *input, isHeader func(cells []string) bool) (*table, *fault.Error) {
	separators := usualSeparators
	t := &table{separator: ','}
	var passed []byte
	for len(t.titles) < maxTitleRows && len(passed) <= MaxEventBytes {
		text, err := in.line()
		switch {
		case errors.Is(err, io.EOF):
			t.body = bytes.NewReader(passed)
			return t, nil
		case err != nil:
			return nil, unreadable(err)
		case len(text) > MaxEventBytes:
			return nil, tooLong("row")
		case bytes.IndexByte(text, 0) >= 0:
			return nil, invalid("the file is not UTF-8 text; save it as CSV UTF-8")
		}
		line := strings.TrimSuffix(string(text), "\n")
		if named, ok := namedSeparator(line); ok && len(t.titles) == 0 {
			t.separator, separators = named, []rune{named}
			passed = append(passed, '\n')
			continue
		}
		if t.readHeader(line, separators, isHeader) {
			t.above, t.body = in.lines, in
			return t, nil
		}
		passed = append(passed, text...)
		if title := strings.Trim(line, " ,;|\t\""); title != "" {
			t.titles = append(t.titles, title)
		}
	}
	t.body = io.MultiReader(bytes.NewReader(passed), in)
	return t, nil
}

// namedSeparator reads the line `sep=;`, which Excel understands.
func namedSeparator(line string) (rune, bool) {
	named, ok := strings.CutPrefix(strings.ToLower(strings.Trim(line, `"`)), "sep=")
	separator, _ := utf8.DecodeRuneInString(named)
	return separator, ok && named != ""
}

// readHeader takes the separator that gives the widest header, if any gives one.
func (t *table) readHeader(line string, separators []rune, isHeader func([]string) bool) bool {
	for _, separator := range separators {
		cells, err := newCSV(strings.NewReader(strings.TrimRight(line, " ")), separator).Read()
		if err == nil && len(cells) > len(t.header) && isHeader(trim(cells)) {
			t.header, t.separator = cells, separator
		}
	}
	return t.header != nil
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = !unicode.IsSpace(separator) // or it would swallow empty cells
	return reader
}

func trim(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

func lineBreaks(cells []string) (n int) {
	for _, cell := range cells {
		n += strings.Count(cell, "\n")
	}
	return n
}

// rowBudget stops a quote that never closes from drawing the whole file into memory.
type rowBudget struct {
	r    io.Reader
	left int
}

func (b *rowBudget) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, tooLong("row, or a quote that is not closed,")
	}
	n, err := b.r.Read(p)
	b.left -= n
	return n, err
}

// rows leaves out empty rows and repeats of the header, as in files that were joined.
func (t *table) rows() iter.Seq[row] {
	return func(yield func(row) bool) {
		budget := &rowBudget{r: t.body}
		reader := newCSV(budget, t.separator)
		for line, hidden := t.above, t.hidden; ; {
			budget.left = MaxEventBytes
			cells, err := reader.Read()
			hiddenAbove := hidden
			hidden += lineBreaks(cells)
			next := row{cells: trim(cells)}
			if broken, ok := errors.AsType[*csv.ParseError](err); ok {
				line, next.cells = t.above+broken.StartLine, nil
				next.err = invalid("a quote is stray or not closed; write a quote inside a cell as \"\", and quote that cell")
				if broken.Line > broken.StartLine {
					next.err = invalid("a quote is not closed, so lines %d to %d cannot be read", line, t.above+broken.Line)
				}
			} else if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(row{line: line + 1, err: unreadable(err), fatal: true})
				return
			} else if !slices.ContainsFunc(cells, filled) || slices.Equal(cells, t.header) {
				continue
			} else {
				line, _ = reader.FieldPos(0)
				line += t.above
				next.err = t.check(cells)
			}
			next.line, next.number = line, line-hiddenAbove
			if !yield(next) {
				return
			}
		}
	}
}

func filled(cell string) bool { return cell != "" }

func (t *table) check(cells []string) *fault.Error {
	for _, cell := range cells {
		if !utf8.ValidString(cell) {
			return notUTF8(cell)
		}
	}
	if t.header != nil && slices.ContainsFunc(cells[min(len(cells), len(t.header)):], filled) {
		return invalid("the row has %d cells and the header %d; quote a cell that holds %q",
			len(cells), len(t.header), t.separator)
	}
	return nil
}

func notUTF8(cell string) *fault.Error {
	return invalid("%.48q is not UTF-8 text; save the file as CSV UTF-8", cell)
}

// fold makes "Player ID", "player_id" and "playerId" one name.
func fold(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// findColumn returns the place of the first of the folded names that the header has, or -1.
func findColumn(header, names []string) int {
	for _, name := range names {
		if i := slices.IndexFunc(header, func(heading string) bool { return fold(heading) == name }); i >= 0 {
			return i
		}
	}
	return -1
}
