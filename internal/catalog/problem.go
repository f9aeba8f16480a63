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
}

// String reads "file:line:column: path: message", without the parts that are unknown.
func (p Problem) String() string {
	place := p.File
	for _, n := range []int{p.Line, p.Column} {
		if n > 0 {
			place += ":" + strconv.Itoa(n)
		}
	}
	parts := []string{strings.TrimPrefix(place, ":"), p.Path, p.Message}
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

// problems collects up to maxProblems. A mistake under an anchor is listed once, however often it is used.
type problems struct {
	list     []Problem
	seen     map[Problem]bool
	count    int // with the repeats
	overflow bool
}

func (ps *problems) add(problem Problem) {
	ps.count++
	identity := problem
	identity.Path = ""
	switch {
	case ps.seen[identity]:
	case len(ps.list) == maxProblems:
		ps.overflow = true
	default:
		if ps.seen == nil {
			ps.seen = map[Problem]bool{}
		}
		ps.seen[identity] = true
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
