package record

import (
	"maps"
	"slices"
)

// EndedPrefix, followed by a quest's field, names the field of its ended periods. No event that is on time reads it.
const EndedPrefix = "e:"

// Ended holds the periods that a quest has moved on from, but that have not closed, oldest first.
// Only the latest takes late events. An older one is there while it waits for its team's sum.
type Ended struct {
	Periods []*Quest
	Dirty   bool // not stored
}

// Ended returns a quest's ended periods, or nil if they were not read.
func (p *Player) Ended(field string) *Ended {
	if p.ended[field] == nil && p.Whole {
		p.ended[field] = new(Ended)
		p.fetch(EndedPrefix, field)
	}
	return p.ended[field]
}

// ReplaceEnded makes these a quest's ended periods, whatever the store holds.
func (p *Player) ReplaceEnded(field string, periods ...*Quest) {
	p.ended[field] = &Ended{Periods: periods, Dirty: true}
}

// EndedFields lists, in order, the fields of the quests whose ended periods can be had.
func (p *Player) EndedFields() []string {
	p.useAll()
	return slices.Sorted(maps.Keys(p.ended))
}

func (w *writer) ended(e *Ended) {
	w.put('[')
	for _, period := range e.Periods {
		w.quest(period)
	}
	w.put(']')
}

func (e *Ended) decode(text string) error {
	s := scanner{text: text}
	*e = Ended{}
	for more := s.first('[', ']'); more; more = s.next(']') {
		period := &Quest{Stored: true}
		period.decodeFrom(&s)
		e.Periods = append(e.Periods, period)
	}
	return s.end()
}
