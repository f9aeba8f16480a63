package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/jsonout"
)

// Inheritance is all that Follow gave a catalog, in the form that is stored beside its files.
// With it, a version loads without those before it.
type Inheritance struct {
	Reconcile   int64             `json:"reconcile,omitempty"`
	ReconcileMs int64             `json:"reconcile_ms,omitempty"`
	Rearm       int64             `json:"rearm,omitempty"`
	Attrs       map[string]ofAttr `json:"attributes,omitempty"`
	// Each is an ofQuest, kept as JSON: its maps would take as much memory as the catalog.
	Quests map[uint32]json.RawMessage `json:"quests"`
}

type ofAttr struct {
	IDsFromMs    int64         `json:"ids_from_ms,omitempty"`
	FormerDedupe time.Duration `json:"former_dedupe_ns,omitempty"`
	DatedFromMs  int64         `json:"dated_from_ms,omitempty"`
	Field        string        `json:"field,omitempty"` // of a statistic
}

type ofQuest struct {
	AddedMs     int64             `json:"added_ms,omitempty"`
	EditedIn    int64             `json:"edited_in,omitempty"`
	OtherEpochs []int64           `json:"other_epochs,omitempty"`
	LastRound   int64             `json:"last_round,omitempty"`
	Shift       int64             `json:"shift,omitempty"`
	WeekMoves   []weekMove        `json:"week_moves,omitempty"`
	Tasks       map[uint32]ofTask `json:"tasks"`
}

type weekMove struct {
	AtMs int64        `json:"at_ms"`
	Was  time.Weekday `json:"was"`
}

type ofTask struct {
	AddedMs     int64             `json:"added_ms,omitempty"`
	CountsSince int64             `json:"counts_since,omitempty"`
	Raises      []raise           `json:"raises,omitempty"`
	Rules       map[string]ofRule `json:"rules,omitempty"`
}

type raise struct {
	Version         int64  `json:"version"`
	Key             string `json:"key"`
	Target          int64  `json:"target"`
	MinContribution int64  `json:"min_contribution"`
}

type ofRule struct {
	AddedMs int64    `json:"added_ms,omitempty"`
	Parts   []ofPart `json:"parts,omitempty"` // the counting ones, in the order written
}

type ofPart struct {
	Key      string    `json:"key"`
	Partings []parting `json:"partings,omitempty"`
}

type parting struct {
	Version int64  `json:"version"`
	From    string `json:"from"`
}

// InheritanceOf reads what Follow gave the catalog.
func InheritanceOf(c *def.Catalog) Inheritance {
	h := Inheritance{
		Reconcile: c.Reconcile, ReconcileMs: c.ReconcileMs, Rearm: c.Rearm,
		Attrs: map[string]ofAttr{}, Quests: make(map[uint32]json.RawMessage, len(c.Quests)),
	}
	for _, attr := range c.Attrs {
		stored := ofAttr{IDsFromMs: attr.IDsFromMs, FormerDedupe: attr.FormerDedupe, DatedFromMs: attr.DatedFromMs}
		if attr.Statistic != nil {
			stored.Field = attr.Field
		}
		if stored != (ofAttr{}) {
			h.Attrs[attr.Name] = stored
		}
	}
	for _, q := range c.Quests {
		stored := ofQuest{AddedMs: q.AddedMs, EditedIn: q.EditedIn, OtherEpochs: q.OtherEpochs, Tasks: map[uint32]ofTask{}}
		stored.LastRound, stored.Shift = q.LastRound, windowOf(q).Shift
		for _, move := range q.Calendar.WeekMoves {
			stored.WeekMoves = append(stored.WeekMoves, weekMove(move))
		}
		for _, t := range q.Tasks {
			stored.Tasks[t.ID] = inheritanceOfTask(t)
		}
		h.Quests[q.ID] = jsonout.Must(stored)
	}
	return h
}

func inheritanceOfTask(t *def.Task) ofTask {
	stored := ofTask{AddedMs: t.AddedMs, CountsSince: t.CountsSince, Rules: map[string]ofRule{}}
	for _, r := range t.Raises {
		stored.Raises = append(stored.Raises, raise(r))
	}
	for name := range def.RuleCount {
		rule := t.Rules[name]
		if rule == nil || rule.AddedMs == 0 && len(rule.Counters) == 0 {
			continue
		}
		var parts []ofPart
		for _, part := range rule.Counting() {
			parts = append(parts, inheritanceOfPart(part))
		}
		stored.Rules[name.String()] = ofRule{rule.AddedMs, parts}
	}
	return stored
}

func inheritanceOfPart(part *def.Cond) ofPart {
	stored := ofPart{Key: part.Key}
	for _, p := range part.Splits {
		stored.Partings = append(stored.Partings, parting(p))
	}
	return stored
}

// Apply gives the inheritance to a freshly linked catalog with the same content as the one that it was read from.
func (h Inheritance) Apply(c *def.Catalog) error {
	c.Reconcile, c.ReconcileMs, c.Rearm = h.Reconcile, h.ReconcileMs, h.Rearm
	for _, attr := range c.Attrs {
		stored := h.Attrs[attr.Name]
		attr.IDsFromMs, attr.FormerDedupe = stored.IDsFromMs, stored.FormerDedupe
		attr.DatedFromMs, attr.Field = stored.DatedFromMs, cmp.Or(stored.Field, attr.Field)
	}
	for _, q := range c.Quests {
		var stored ofQuest
		if err := json.Unmarshal(h.Quests[q.ID], &stored); err != nil {
			return fmt.Errorf("quest %d: %w", q.ID, err)
		}
		q.AddedMs, q.EditedIn, q.OtherEpochs = stored.AddedMs, stored.EditedIn, stored.OtherEpochs
		q.LastRound = stored.LastRound
		if q.Recurs() {
			q.Window.Shift = stored.Shift
		}
		for _, move := range stored.WeekMoves {
			q.Calendar.WeekMoves = append(q.Calendar.WeekMoves, def.WeekMove(move))
		}
		for _, t := range q.Tasks {
			if err := stored.Tasks[t.ID].apply(t); err != nil {
				return fmt.Errorf("task %d/%d: %w", q.ID, t.ID, err)
			}
		}
	}
	return nil
}

func (stored ofTask) apply(t *def.Task) error {
	t.AddedMs, t.CountsSince = stored.AddedMs, stored.CountsSince
	for _, r := range stored.Raises {
		t.Raises = append(t.Raises, def.Raise(r))
	}
	for name := range def.RuleCount {
		rule := t.Rules[name]
		if rule == nil {
			continue
		}
		ofRule, parts := stored.Rules[name.String()], rule.Counting()
		if len(parts) != len(ofRule.Parts) {
			return fmt.Errorf("%s has %d counting parts, but %d keys are stored", name, len(parts), len(ofRule.Parts))
		}
		rule.AddedMs = ofRule.AddedMs
		for i, part := range parts {
			part.Key = ofRule.Parts[i].Key
			for _, p := range ofRule.Parts[i].Partings {
				part.Splits = append(part.Splits, def.Split(p))
			}
		}
		rule.Rekeyed()
	}
	return nil
}
