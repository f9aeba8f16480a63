package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/questd/questd/client"
)

const hidden = "hidden"

var (
	questStates = []string{hidden, "locked", "active", "done", "expired"}
	taskStates  = []string{hidden, "locked", "available", "active", "claimable", "done", "abandoned", "expired"}
	stateSyntax = regexp.MustCompile(`^([a-z]+)(?:\s+(-?\d+)\s*/\s*(-?\d+))?$`)
)

// expectation is one entry of `expect`.
type expectation struct {
	at       node
	quest    uint32
	task     *uint32
	state    string
	progress string // " n/m", or empty if it is not checked
}

func (p *parser) expectation(n node) expectation {
	quest, task, isTask := strings.Cut(n.key, "/")
	e, states := expectation{at: n, quest: p.id(n, quest)}, questStates
	if isTask {
		e.task, states = new(p.id(n, task)), taskStates
	}
	parts := stateSyntax.FindStringSubmatch(strings.ToLower(strings.TrimSpace(p.text(n))))
	if parts == nil || !slices.Contains(states, parts[1]) {
		p.errorf(n, "%s: %.40s is not a state, or a state and progress such as active 2/5; the states are %s",
			n.key, n.raw, strings.Join(states, ", "))
		return e
	}
	e.state = parts[1]
	if parts[2] != "" {
		e.progress = " " + parts[2] + "/" + parts[3]
	}
	return e
}

// actual spells what a view shows. A quest's progress is its tasks done, of those needed.
func (e *expectation) actual(view *client.Quest) (state, progress string) {
	if view == nil {
		return hidden, ""
	}
	if e.task == nil {
		return view.State, fmt.Sprintf(" %d/%d", view.Done, view.Need)
	}
	for _, task := range view.Tasks {
		if task.ID == *e.task {
			return task.State, fmt.Sprintf(" %d/%d", task.Progress, task.Target)
		}
	}
	return hidden, ""
}

func (p *parser) expect(s *step, arg node) action {
	var expectations []expectation
	for _, entry := range p.some(arg) {
		expectations = append(expectations, p.expectation(entry))
	}
	return func(ctx context.Context, w *world) (err error) {
		var unmet mismatches
		views := map[uint32]*client.Quest{}
		for _, e := range expectations {
			if _, asked := views[e.quest]; !asked {
				if views[e.quest], err = w.view(ctx, s.player, e.quest); err != nil {
					return err
				}
			}
			if state, progress := e.actual(views[e.quest]); state != e.state || e.progress != "" {
				unmet.check(e.at, s.about(e.at.key), e.state+e.progress, state+progress)
			}
		}
		return unmet.orNil()
	}
}

func (s *step) about(subject string) string {
	if s.player == defaultPlayer {
		return subject
	}
	return subject + " of " + s.player
}

func (p *parser) data(s *step, arg node) action {
	entries := p.some(arg)
	quests := make([]uint32, len(entries))
	for i, entry := range entries {
		quests[i] = p.id(entry, entry.key)
		p.entries(entry)
	}
	return func(ctx context.Context, w *world) error {
		var unmet mismatches
		for i, entry := range entries {
			view, err := w.view(ctx, s.player, quests[i])
			if err != nil {
				return err
			}
			actual := hidden
			if view != nil {
				raw, err := json.Marshal(view.Data)
				if err != nil {
					return err
				}
				actual = sortedObject(raw)
			}
			unmet.check(entry, s.about("data of "+entry.key), sortedObject(entry.raw), actual)
		}
		return unmet.orNil()
	}
}

// sortedObject spells a valid JSON object, or null, the same whatever the order of its keys.
func sortedObject(raw []byte) string {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil || object == nil {
		return "{}"
	}
	sorted, _ := json.Marshal(object) // it was just decoded
	return string(sorted)
}

// tally sums by name, exactly also past int64.
type tally map[string]*big.Int

func (t tally) add(name string, n *big.Int) {
	if t[name] == nil {
		t[name] = new(big.Int)
	}
	t[name].Add(t[name], n)
}

func (t tally) String() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if t[name].Sign() != 0 {
			parts = append(parts, fmt.Sprintf("%s: %s", name, t[name]))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (p *parser) granted(s *step, arg node) action {
	return p.tally(s, arg, func(w *world) *ledger { return &w.grants })
}

func (p *parser) messages(s *step, arg node) action {
	return p.tally(s, arg, func(w *world) *ledger { return &w.messages })
}

func (p *parser) tally(s *step, arg node, of func(*world) *ledger) action {
	expected := tally{}
	for _, entry := range p.entries(arg) {
		if n, ok := new(big.Int).SetString(p.text(entry), 10); ok {
			expected.add(entry.key, n)
		} else {
			p.errorf(entry, "%s must be a whole number in digits, not %.40s", entry.key, entry.raw)
		}
	}
	return func(_ context.Context, w *world) error {
		var unmet mismatches
		unmet.check(arg, s.about(arg.key), expected.String(), of(w).sums[s.player].String())
		return unmet.orNil()
	}
}
