package scenario

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

const (
	defaultPlayer = "p1"
	maxTimes      = 1_000_000
	maxWait       = 36_500 * 24 * time.Hour
)

var (
	defaultStart = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	lastTime     = time.Date(9000, time.January, 1, 0, 0, 0, 0, time.UTC)
)

type script struct {
	name    string
	catalog action
	start   time.Time
	steps   []*step
}

type action func(context.Context, *world) error

type step struct {
	line   int
	verb   string
	player string
	option string
	times  int64
	code   fault.Code // that it must fail with
	now    time.Time  // the clock once the step is done
	do     action
}

var modifiers = []string{"player", "times", "error", "option"}

var codes = []fault.Code{
	fault.InvalidRequest, fault.NotFound, fault.WrongState, fault.ConditionUnmet, fault.LimitExceeded,
	fault.InvalidCatalog, fault.TooOld, fault.Busy, fault.Unavailable, fault.Unauthorized, fault.Forbidden,
}

func parse(file catalog.File) (*script, error) {
	p := &parser{name: file.Name}
	whole, err := catalog.Inline(file)
	if problems, ok := errors.AsType[catalog.Errors](err); ok &&
		strings.HasPrefix(problems[0].Message, "the file is empty") {
		problems[0].Message = "the file is empty; a scenario has a catalog and steps"
	}
	if err != nil {
		return nil, err
	}
	raw := bytes.TrimLeft(whole.Data, " \n")
	root := node{key: "a scenario", raw: raw, line: 1 + bytes.Count(whole.Data[:len(whole.Data)-len(raw)], []byte("\n"))}
	fields := p.fields(root, "catalog", "start", "steps")

	s := &script{name: file.Name, start: defaultStart}
	if n, ok := fields["catalog"]; ok {
		s.catalog = p.publish(nil, n)
	} else {
		p.errorf(root, "catalog is missing; give a path, or the catalog itself")
	}
	if n, ok := fields["start"]; ok {
		s.start = p.moment(n, s.start)
	}
	var items []node
	if n, ok := fields["steps"]; ok && n.isList() {
		items = n.children()
	}
	if len(items) == 0 {
		p.errorf(root, "there are no steps; give a list of them under steps")
	}
	now := s.start
	for i, item := range items {
		p.path, item.key = fmt.Sprintf("steps[%d]", i), "a step"
		s.steps = append(s.steps, p.step(item, now))
		now = s.steps[i].now
	}
	if len(p.problems) > 0 {
		return nil, p.problems
	}
	return s, nil
}

func (p *parser) step(n node, now time.Time) *step {
	s := &step{line: n.line, player: defaultPlayer, times: 1, now: now}
	before := len(p.problems)
	var given []node
	for _, field := range p.entries(n) {
		switch {
		case verbs[field.key] != nil:
			given = append(given, field)
		case slices.Contains(modifiers, field.key):
			p.modifier(s, field)
		default:
			p.errorf(field, "unknown verb or field %q; the verbs are %s, and a step may add %s",
				field.key, verbNames(), strings.Join(modifiers, ", "))
		}
	}
	switch {
	case len(given) > 1:
		p.errorf(given[1], "a step has one verb, but this has %s and %s; begin each step with a dash",
			given[0].key, given[1].key)
	case len(given) == 1:
		s.verb = given[0].key
		s.do = verbs[s.verb](p, s, given[0])
		if s.option != "" && s.verb != "claim" {
			p.errorf(n, "option goes only with claim")
		}
	case len(p.problems) == before:
		p.errorf(n, "the step has no verb; the verbs are %s", verbNames())
	}
	return s
}

func verbNames() string { return strings.Join(slices.Sorted(maps.Keys(verbs)), ", ") }

func (p *parser) modifier(s *step, n node) {
	switch n.key {
	case "player":
		s.player = p.text(n)
	case "option":
		s.option = p.text(n)
	case "times":
		var err error
		if s.times, err = strconv.ParseInt(p.text(n), 10, 64); err != nil || s.times < 1 || s.times > maxTimes {
			p.errorf(n, "times must be from 1 to %d, not %.40s", maxTimes, n.raw)
			s.times = 1
		}
	case "error":
		s.code = fault.Code(strings.ToLower(p.text(n)))
		if !slices.Contains(codes, s.code) {
			p.errorf(n, "unknown error code %q; the codes are %v", s.code, codes)
		}
	}
}

// moment returns otherwise if n is not a time.
func (p *parser) moment(n node, otherwise time.Time) time.Time {
	text := strings.Replace(strings.ToUpper(p.text(n)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00",
		"2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z0700"} {
		at, err := time.Parse(layout, strings.ReplaceAll(text, " ", ""))
		if err == nil && at.Unix() > 0 && at.Before(lastTime) {
			return at
		}
	}
	p.errorf(n, "%s must be a time after 1970 with its offset, "+
		"such as 2027-03-01T10:00:00Z or 2027-03-01T18:00:00+08:00, not %.40s", n.key, n.raw)
	return otherwise
}

func (p *parser) span(n node) time.Duration {
	text := strings.TrimSpace(p.text(n))
	if !span.WholeUnits.MatchString(text) {
		p.errorf(n, "%s must be a duration in whole units of s, m, h or d, such as 90s, 1h30m or 7d, not %.40s",
			n.key, n.raw)
		return 0
	}
	total, err := span.Parse(text)
	if err != nil || total > maxWait {
		p.errorf(n, "%s is longer than the limit of %s", n.key, span.Span(maxWait))
		return 0
	}
	return total
}
