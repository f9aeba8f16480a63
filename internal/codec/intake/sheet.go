package intake

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Sheet is a whole table whose columns its author chose.
type Sheet struct {
	Headings []string
	Rows     []SheetRow
	Cells    int // how many the rows count as

	decimalComma bool
	truths       map[int]truthColumn
}

// SheetRow is a row that holds something. Its cells are trimmed, and empty ones at its end are left off.
type SheetRow struct {
	Cells  []string
	Number int // as a spreadsheet shows it
	Line   int // where it starts in the file
}

// SheetError is why a sheet cannot be read. Number and Line are those of the row at fault, or 0.
type SheetError struct {
	Number, Line int
	Cause        string

	quoteAmongTabs bool
}

func (e *SheetError) Error() string { return e.Cause }

// leastRowCells is what a row counts as at least, since it costs about as much memory and time.
const leastRowCells = 8

// ErrTooManyCells refuses a sheet that is larger than its reader allows.
var ErrTooManyCells = errors.New("the table has too many cells")

// FoldHeading makes "Max Level", "max_level" and "maxLevel" one name.
func FoldHeading(heading string) string { return fold(norm.NFC.String(heading)) }

// ReadSheet reads CSV as spreadsheets export it. The header is the row that has the most of the wanted headings.
// The error is a *SheetError or ErrTooManyCells.
func ReadSheet(data []byte, wanted []string, maxCells int) (*Sheet, error) {
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		return nil, &SheetError{Cause: "this is a workbook; save its sheet as CSV UTF-8"}
	}
	text, err := io.ReadAll(&lineFeeds{r: Text(bytes.NewReader(data))})
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil, &SheetError{Cause: "the file is not UTF-8 text; save it as CSV UTF-8"}
	}
	names := map[string]bool{}
	for _, name := range wanted {
		names[FoldHeading(name)] = true
	}
	delete(names, "")

	sheet, err := readSheet(text, names, maxCells)
	// Google Sheets quotes nothing in tab-separated text, so a quote there is part of its cell.
	if broken, ok := errors.AsType[*SheetError](err); ok && broken.quoteAmongTabs {
		if unquoted, err := readSheet(quoteCells(text), names, maxCells); err == nil {
			return unquoted, nil
		}
	}
	return sheet, err
}

// candidate is a row that may be the header, if the file has this separator.
type candidate struct {
	table
	matches int
	filled  int
}

// compare ranks by the wanted headings. Then a lone cell is more likely a title, and a later row more likely data.
func (c *candidate) compare(other *candidate) int {
	return cmp.Or(c.matches-other.matches, min(c.filled, 2)-min(other.filled, 2), other.above-c.above,
		c.filled-other.filled)
}

// findHeader returns nil if no row holds anything.
func findHeader(text []byte, wanted map[string]bool) *table {
	separators, skipped := usualSeparators, 0
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	if separator, ok := namedSeparator(string(first)); ok {
		separators, skipped, text = []rune{separator}, 1, rest
	}
	var best *candidate
	for _, separator := range separators {
		for _, c := range candidates(text, separator, wanted) {
			if best == nil || c.compare(best) > 0 {
				best = c
			}
		}
	}
	if best == nil {
		return nil
	}
	best.above += skipped
	best.hidden += skipped
	return &best.table
}

func candidates(text []byte, separator rune, wanted map[string]bool) (found []*candidate) {
	reader := newCSV(bytes.NewReader(text[:min(len(text), MaxEventBytes)]), separator)
	reader.ReuseRecord = false
	hidden, lines, offset := 0, 0, 0
	for len(found) < maxTitleRows {
		cells, err := reader.Read()
		if _, broken := errors.AsType[*csv.ParseError](err); broken {
			continue // a title may hold anything
		} else if err != nil {
			break
		}
		hidden += lineBreaks(cells)
		end := int(reader.InputOffset())
		lines, offset = lines+bytes.Count(text[offset:end], []byte("\n")), end

		c := &candidate{table: table{header: trim(cells), separator: separator, above: lines, hidden: hidden}}
		c.body = bytes.NewReader(text[end:])
		matched := map[string]bool{}
		for _, cell := range cells {
			if cell == "" {
				continue
			}
			c.filled++
			if name := FoldHeading(cell); wanted[name] {
				matched[name] = true
			}
		}
		c.matches = len(matched)
		if c.filled > 0 {
			found = append(found, c)
		}
	}
	return found
}

func readSheet(text []byte, wanted map[string]bool, maxCells int) (*Sheet, error) {
	t := findHeader(text, wanted)
	if t == nil {
		return nil, &SheetError{Cause: "the table is empty, or has a stray quote in each row; it needs a row of headings"}
	}
	for _, heading := range t.header {
		if !utf8.ValidString(heading) {
			return nil, &SheetError{Number: t.above - t.hidden, Line: t.above, Cause: notUTF8(heading).Detail}
		}
	}
	s := &Sheet{Headings: t.header, decimalComma: t.separator == ';', truths: map[int]truthColumn{}}
	for row := range t.rows() {
		if row.err != nil {
			amongTabs := row.cells == nil && t.separator == '\t'
			return nil, &SheetError{Number: row.number, Line: row.line, Cause: row.err.Detail, quoteAmongTabs: amongTabs}
		}
		cells := row.cells
		for cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		s.Cells += max(len(cells), leastRowCells)
		if s.Cells > maxCells {
			return nil, ErrTooManyCells
		}
		s.Rows = append(s.Rows, SheetRow{Cells: slices.Clone(cells), Number: row.number, Line: row.line})
	}
	return s, nil
}

// quoteCells quotes each cell of tab-separated text that holds a quote.
func quoteCells(text []byte) []byte {
	var out bytes.Buffer
	for line := range strings.Lines(string(text)) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			if strings.Contains(cell, `"`) {
				cells[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		fmt.Fprintln(&out, strings.Join(cells, "\t"))
	}
	return out.Bytes()
}
