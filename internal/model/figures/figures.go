// Package figures adds up the steps of a funnel. Sums of any parts, in any order, come to the same.
package figures

import (
	"cmp"
	"slices"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/effect"
)

// Figures count the steps of a quest or of one task, by their effect.StepKind.
type Figures struct {
	Started, Imported, Completed, Fixed, Repeated, Done int64

	Times Times
	Paid  Payments
}

// Count adds one step.
func (f *Figures) Count(step *effect.Step) {
	switch step.Kind {
	case effect.Started:
		f.Started++
	case effect.Imported:
		f.Imported++
	case effect.Completed:
		f.Completed++
		if step.Amount >= 0 {
			f.Times.Note(step.Amount)
		}
	case effect.Fixed:
		f.Fixed++
	case effect.Repeated:
		f.Repeated++
	case effect.Done:
		f.Done++
	case effect.Paid:
		f.Paid.Add(Payment{Item: step.Item, Box: step.Box, Amount: step.Amount})
	}
}

// Add adds other figures, and shares no memory with them.
func (f *Figures) Add(more *Figures) {
	f.Started += more.Started
	f.Imported += more.Imported
	f.Completed += more.Completed
	f.Fixed += more.Fixed
	f.Repeated += more.Repeated
	f.Done += more.Done
	f.Times.Add(more.Times)
	f.Paid.Add(more.Paid...)
}

// Payment is how much of an item was paid.
type Payment struct {
	Item   string `json:"item"`
	Box    string `json:"box,omitempty" doc:"The box that it was deposited in; absent if it was granted."`
	Amount int64  `json:"amount" doc:"It stops at the limit of 64 bits."`
}

// Payments have one member for each item and box, in their order.
type Payments []Payment

// Add adds amounts that are not negative.
func (p *Payments) Add(more ...Payment) {
	for _, one := range more {
		i, found := slices.BinarySearchFunc(*p, one, func(a, b Payment) int {
			return cmp.Or(cmp.Compare(a.Item, b.Item), cmp.Compare(a.Box, b.Box))
		})
		if found {
			(*p)[i].Amount = capped.Add((*p)[i].Amount, one.Amount)
		} else {
			*p = slices.Insert(*p, i, one)
		}
	}
}
