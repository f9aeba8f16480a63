package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Problem is an error or a warning, and where it is. Line and Column count from 1; 0 means unknown.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Path    string `json:"path"`
	Message string `json:"message"`
	TablePlace
}

// TablePlace is where a template took the value at fault from.
type TablePlace struct {
	Table     string `json:"table,omitempty" doc:"The table's file; absent for inline rows."`
	Row       int    `json:"row,omitempty" doc:"As a spreadsheet numbers it; inline rows count from 1."`
	Heading   string `json:"heading,omitempty" doc:"The cell's column."`
	TableLine int    `json:"table_line,omitempty" doc:"The line of the table's file on which the row starts."`
}

// words reads "tiers.csv, row 3, column gems", without the parts that are unknown.
func (t TablePlace) words() string {
	if t.Row == 0 {
		return t.Table
	}
	words := fmt.Sprintf("%s, row %d", t.Table, t.Row)
	if t.Table == "" {
		words = fmt.Sprintf("inline row %d", t.Row)
	}
	if t.Heading != "" {
		words += ", column " + strings.Join(strings.Fields(t.Heading), " ")
	}
	return words
}

// String reads "file:line:column: path: table, row, column: message", without the parts that are unknown.
func (p Problem) String() string {
	place := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n > 0 {
			place += ":" + strconv.Itoa(n)
		}
	}
	parts := []string{strings.TrimPrefix(place, ":"), p.Path, p.words(), p.Message}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Errors is everything that is wrong with a catalog, in file order.
type Errors []Problem

// Error gives one problem a line.
func (e Errors) Error() string {
	lines := make([]string, len(e))
	for i, problem := range e {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

// problems collects up to maxProblems. A mistake under an anchor is listed once, however often it is used,
// and so is one in a template that is no cell's fault.
type problems struct {
	list     []Problem
	seen     map[Problem]int // places in the list
	moreRows map[int]bool    // by place in the list
	count    int             // with the repeats
	overflow bool
}

func (ps *problems) add(problem Problem) {
	ps.count++
	identity := problem
	identity.Path = ""
	if problem.Heading == "" {
		identity.Row, identity.TableLine = 0, 0
	}
	first, repeated := ps.seen[identity]
	switch {
	case repeated:
		if ps.list[first].Row != problem.Row {
			ps.moreRows[first] = true
		}
	case len(ps.list) == maxProblems:
		ps.overflow = true
	default:
		if ps.seen == nil {
			ps.seen, ps.moreRows = map[Problem]int{}, map[int]bool{}
		}
		ps.seen[identity] = len(ps.list)
		ps.list = append(ps.list, problem)
	}
}

func (ps *problems) addf(v *value, format string, args ...any) {
	if ps.overflow {
		ps.count++
		return
	}
	ps.add(v.problem(fmt.Sprintf(format, args...)))
}

func (ps *problems) sorted(files []File) []Problem {
	for i := range ps.moreRows {
		ps.list[i].Message += " (also in later rows)"
	}
	order := make(map[string]int, len(files))
	for i, file := range files {
		order[file.Name] = i
	}
	slices.SortStableFunc(ps.list, func(a, b Problem) int {
		return cmp.Or(order[a.File]-order[b.File], a.Line-b.Line, a.Column-b.Column)
	})
	if ps.overflow {
		return append(ps.list, Problem{Message: fmt.Sprintf("there are more; only %d are listed", maxProblems)})
	}
	return ps.list
}
