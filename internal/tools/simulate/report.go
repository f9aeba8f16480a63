package simulate

import (
	"slices"
	"strings"
	"time"
)

// Report is all that a simulation found. docs/reference/files.md describes its JSON.
type Report struct {
	Format  int       `json:"format"`
	MadeUp  bool      `json:"made_up"`
	Seed    uint64    `json:"seed"`
	Sample  float64   `json:"sample"`
	Players int       `json:"players"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
	Results []Result  `json:"results"` // the baseline's first
	Changes []Change  `json:"changes,omitempty"`
	Notes   []string  `json:"notes,omitempty"`
}

// Result is one catalog's.
type Result struct {
	Catalog string      `json:"catalog"`
	Events  EventCounts `json:"events"`
	Items   []Item      `json:"items"`
	Quests  []Quest     `json:"quests"`
}

// EventCounts says how many events there were, and how many of them had no effect for each reason.
type EventCounts struct {
	Total     int64 `json:"total"`
	Ignored   int64 `json:"ignored"`
	Duplicate int64 `json:"duplicate"`
	Refused   int64 `json:"refused"`
}

// Item is what was paid of one item.
type Item struct {
	Item      string   `json:"item"`
	Total     int64    `json:"total"`
	Estimate  int64    `json:"estimate"` // for all players, of whom these are a sample
	Grants    int64    `json:"grants"`
	Players   int      `json:"players"`    // who were paid any
	PerPlayer float64  `json:"per_player"` // over all players of the run
	Daily     []int64  `json:"daily"`
	Sources   []Source `json:"sources"`
}

// Source is a quest or a box, and what it paid.
type Source struct {
	Quest *uint32 `json:"quest,omitempty"`
	Name  string  `json:"name,omitempty"`
	Box   string  `json:"box,omitempty"`
	Total int64   `json:"total"`
}

// Quest is how players fared in one quest.
type Quest struct {
	Completion
	Tasks []Completion `json:"tasks"`
}

// Completion is of a quest or a task. An attempt is one player's one period in which it was open.
type Completion struct {
	ID        uint32     `json:"id"`
	Name      string     `json:"name,omitempty"`
	Attempts  int        `json:"attempts"`
	Completed int        `json:"completed"`
	Rate      float64    `json:"rate"`
	Runs      int        `json:"runs"`    // completions, with those of loops
	Seconds   *Quantiles `json:"seconds"` // from the start of the quest's attempt; nil if none was completed
}

// Quantiles are the 10th, 50th and 90th percentiles.
type Quantiles struct {
	P10 int64 `json:"p10"`
	P50 int64 `json:"p50"`
	P90 int64 `json:"p90"`
}

// Change compares one item's payout with the baseline's.
type Change struct {
	Item   string   `json:"item"`
	Before int64    `json:"before"`
	After  int64    `json:"after"`
	Ratio  *float64 `json:"ratio"` // nil if the baseline pays none
}

func (r *Result) item(name string) Item {
	i, found := slices.BinarySearchFunc(r.Items, name, func(item Item, name string) int {
		return strings.Compare(item.Item, name)
	})
	if found {
		return r.Items[i]
	}
	return Item{Item: name}
}

func itemNames(results ...*Result) (names []string) {
	for _, r := range results {
		for _, item := range r.Items {
			names = append(names, item.Item)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func compare(before, after *Result) (changes []Change) {
	for _, name := range itemNames(before, after) {
		c := Change{Item: name, Before: before.item(name).Total, After: after.item(name).Total}
		if c.Before != 0 {
			c.Ratio = new(float64(c.After) / float64(c.Before))
		}
		changes = append(changes, c)
	}
	return changes
}
