// Package costs finds out, from samples, what each quest costs in time and in writes, and shows that as metrics.
package costs

import (
	"math/rand/v2"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

const (
	// sampleGap is the time between one lane's samples that a sampler aims for.
	sampleGap = 10 * time.Millisecond
	maxStride = 512
)

// A sampler picks every case while they are few, and about a hundred a second when they are many.
type sampler struct {
	skip, weight, stride int
	last                 time.Duration
}

// skips reports whether this case is left out of the sample. If not, call take.
func (s *sampler) skips() bool {
	s.skip--
	return s.skip >= 0
}

// take returns how many cases this one stands for. Gaps are random, so that no rhythm in the input hides a quest.
func (s *sampler) take(now time.Duration) float64 {
	if now-s.last < sampleGap {
		s.stride = min(2*s.stride+1, maxStride)
	} else {
		s.stride /= 2
	}
	weight := max(s.weight, 1)
	s.last = now
	s.skip = rand.N(s.stride + 1)
	s.weight = s.skip + 1
	return float64(weight)
}

// A Meter takes one lane's samples. It is for one goroutine.
type Meter struct {
	book          *Book
	born          time.Time
	runs, commits sampler
}

// NewMeter returns a meter that adds to the book.
func (b *Book) NewMeter() *Meter { return &Meter{book: b, born: time.Now()} }

// SamplesRun reports whether the next run should be timed, and given to Run.
func (m *Meter) SamplesRun() bool { return !m.runs.skips() && !m.book.metrics.Muted() }

// Run shares a run's time among the quests that it had at hand, by their number of tasks.
func (m *Meter) Run(catalog *def.Catalog, player *record.Player, took time.Duration) {
	weight := m.runs.take(time.Since(m.born))
	var charges []charge
	tasks := 0
	for field := range player.QuestsAtHand() {
		q := catalog.QuestOfField(field)
		if q != nil {
			charges = append(charges, charge{quest: q})
			tasks += len(q.Tasks)
		}
	}
	for i := range charges {
		c := &charges[i]
		c.cost[costRuns] = weight
		c.cost[costSeconds] = weight * took.Seconds() * float64(len(c.quest.Tasks)) / float64(max(tasks, 1))
	}
	m.book.add(catalog, charges)
}

// Commit now and then charges the records that a commit wrote to their quests.
func (m *Meter) Commit(catalog *def.Catalog, fields []record.Field) {
	if m.commits.skips() || m.book.metrics.Muted() {
		return
	}
	weight := m.commits.take(time.Since(m.born))
	var charges []charge
	for _, field := range fields {
		q := catalog.QuestOfField(field.Name)
		if q != nil {
			size := float64(len(field.Value))
			charges = append(charges, charge{q, cost{costWrites: weight, costBytes: weight * size}})
		}
	}
	m.book.add(catalog, charges)
}
