// Package scenario runs a designer's test of a catalog on the real engine, with a virtual clock.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// Result is how a scenario went.
type Result struct {
	File     string
	Steps    int
	Failures []Failure
}

// Failure is one thing that was not as a step expected.
type Failure struct {
	Line     int
	Subject  string
	Expected string
	Actual   string
}

// Failed reports whether any step did.
func (r *Result) Failed() bool { return len(r.Failures) > 0 }

// String gives the verdict, and then a line for each failure. It does not end in a newline.
func (r *Result) String() string {
	if !r.Failed() {
		return fmt.Sprintf("ok    %s (%d steps)", r.File, r.Steps)
	}
	lines := []string{"FAIL  " + r.File}
	for _, f := range r.Failures {
		actual := strings.ReplaceAll(f.Actual, "\n", "\n        ")
		lines = append(lines,
			fmt.Sprintf("    %s:%d: %s: expected %s, actual %s", r.File, f.Line, f.Subject, f.Expected, actual))
	}
	return strings.Join(lines, "\n")
}

// RunFile is Run for a file on disk.
func RunFile(ctx context.Context, path string, s store.Store) (*Result, error) {
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	return Run(ctx, catalog.File{Name: path, Data: data}, s)
}

// Run plays a scenario on a fresh store. Paths in it start from the folder of file.Name. An error
// means that it could not be run: a catalog.Errors if the scenario or its first catalog is invalid.
func Run(ctx context.Context, file catalog.File, s store.Store) (*Result, error) {
	script, err := parse(file)
	if err != nil {
		return nil, err
	}
	w, err := newWorld(ctx, s, script.start)
	if err != nil {
		return nil, err
	}
	result, err := script.play(ctx, w)
	return result, errors.Join(err, w.engine.Close(context.WithoutCancel(ctx)))
}

func (s *script) play(ctx context.Context, w *world) (*Result, error) {
	if err := s.catalog(ctx, w); err != nil {
		return nil, err
	}
	result := &Result{File: s.name, Steps: len(s.steps)}
	for _, step := range s.steps {
		result.Failures = append(result.Failures, step.play(ctx, w)...)
		if _, err := w.settle(ctx); err != nil {
			return nil, fmt.Errorf("%s:%d: after this step: %w", s.name, step.line, err)
		}
	}
	return result, nil
}

// mismatches is the error of a step that checks something. No `error:` can expect it.
type mismatches []Failure

func (m mismatches) Error() string { return fmt.Sprintf("%d expectations are unmet", len(m)) }

func (m *mismatches) check(at node, subject, expected, actual string) {
	if expected != actual {
		*m = append(*m, Failure{Line: at.line, Subject: subject, Expected: expected, Actual: actual})
	}
}

func (m mismatches) orNil() error {
	if len(m) == 0 {
		return nil
	}
	return m
}

func (s *step) play(ctx context.Context, w *world) []Failure {
	for i := range s.times {
		err := w.patiently(ctx, s.do)
		if unmet, ok := errors.AsType[mismatches](err); ok {
			return unmet
		}
		if err == nil && s.code == "" || s.code != "" && codeOf(err) == s.code {
			continue
		}
		failure := Failure{Line: s.line, Subject: s.verb, Expected: "success", Actual: "success"}
		if s.times > 1 {
			failure.Subject += fmt.Sprintf(" (%d of %d)", i+1, s.times)
		}
		if s.code != "" {
			failure.Expected = string(s.code)
		}
		if _, invalid := errors.AsType[catalog.Errors](err); invalid {
			failure.Actual = string(fault.InvalidCatalog) + ":\n" + err.Error()
		} else if err != nil {
			failure.Actual = err.Error()
		}
		return []Failure{failure}
	}
	return nil
}

// codeOf is empty for an error that no server would answer with, such as a missing file.
func codeOf(err error) fault.Code {
	if _, invalid := errors.AsType[catalog.Errors](err); invalid {
		return fault.InvalidCatalog
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal.Code
	}
	return ""
}
