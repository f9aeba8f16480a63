// Package doctor checks the stores that a config names. It only reads.
package doctor

import (
	"fmt"
	"slices"
	"time"
)

// timeout bounds the look at one server.
const timeout = 10 * time.Second

// Level is how grave a finding is.
type Level string

// The levels.
const (
	OK   Level = "ok"
	Warn Level = "warn" // worth a look
	Risk Level = "risk" // it would lose data
	Fail Level = "fail" // a node would not start, or not work
)

// Finding is one thing that was found.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Fix     string `json:"fix,omitempty"`
}

// Report is the findings, in the order they were made.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Count returns how many findings have one of the levels.
func (r *Report) Count(levels ...Level) (n int) {
	for _, finding := range r.Findings {
		if slices.Contains(levels, finding.Level) {
			n++
		}
	}
	return n
}

// Subject adds findings about one thing to a report.
type Subject struct {
	report *Report
	name   string
}

// About names the subject of the next findings.
func (r *Report) About(name string) Subject { return Subject{r, name} }

// Add adds a finding. fix may be empty.
func (s Subject) Add(level Level, text, fix string) {
	s.report.Findings = append(s.report.Findings, Finding{level, s.name, text, fix})
}

// OK says what was found in order.
func (s Subject) OK(format string, args ...any) { s.Add(OK, fmt.Sprintf(format, args...), "") }

// Failed adds err, if there is one, and reports whether there was.
func (s Subject) Failed(err error) bool {
	if err != nil {
		s.Add(Fail, err.Error(), "")
	}
	return err != nil
}
