package simulate

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Table is the report for a terminal. Names come last, where wide letters cannot bend the columns.
func (r *Report) Table() []byte {
	var text bytes.Buffer
	out := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	line := func(name string, cells ...string) {
		fmt.Fprintf(out, "%s\t  %s\n", strings.Join(cells, "\t"), printable(name))
	}
	fmt.Fprintf(out, "%s\n%s\n\n", printable(r.Title()), r.Summary())

	columns := func(paid, perPlayer, reached, estimate, change string) []string {
		cells := []string{paid, perPlayer, reached}
		if r.Sample != 1 {
			cells = append(cells, estimate)
		}
		if r.Compares() {
			cells = append(cells, change)
		}
		return cells
	}
	line("ITEM", columns("PAID", "PER PLAYER", "PLAYERS PAID", "ALL PLAYERS", "CHANGE")...)
	for _, row := range r.itemRows() {
		line(row.Name, columns(beside(row.Paid, total), beside(row.Paid, perPlayer),
			beside(row.Paid, reached), beside(row.Paid, estimate), row.Change)...)
	}
	fmt.Fprintln(out)
	line("QUEST", "ATTEMPTS", "COMPLETED", "MEDIAN TIME", "90% WITHIN")
	for _, row := range r.questRows() {
		name := strings.TrimSpace(row.ID + " " + row.Name)
		if row.Task {
			name = "  " + name
		}
		line(name, beside(row.Fared, attempts), beside(row.Fared, rate),
			beside(row.Fared, median), beside(row.Fared, slowest))
	}
	if len(r.Notes) > 0 {
		fmt.Fprintln(out)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "Note:", printable(note))
	}
	_ = out.Flush() // a Buffer does not fail
	return text.Bytes()
}

// Title names the catalogs.
func (r *Report) Title() string {
	return beside(r.Results, func(result Result) string { return result.Catalog })
}

// printable keeps a designer's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
