package engine

import (
	"math/rand/v2"
	"time"

	"github.com/questd/questd/internal/model/def"
)

const (
	// sampleGap is the time between one lane's samples that a sampler steers for.
	sampleGap = 10 * time.Millisecond
	maxStride = 512
)

// sampler picks every case while they are few, and about a hundred a second when they are many.
type sampler struct {
	skip, weight, stride int
	last                 time.Duration
}

// skips is all that a case which is not sampled pays.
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
	s.last, s.skip = now, rand.N(s.stride+1)
	s.weight = s.skip + 1
	return float64(weight)
}

// costs is one lane's part in finding what each quest costs.
type costs struct {
	runs, commits sampler
	charges       []charge
}

// timedRun is run, and now and then shares its time among the quests that it had at hand, by their tasks.
func (w *worker) timedRun(j *job) (missingSums []string) {
	if w.costs.runs.skips() || w.opts.Metrics.Muted() {
		return w.run(j)
	}
	start := w.uptime()
	missingSums = w.run(j)
	end := w.uptime()
	weight := w.costs.runs.take(end)
	if w.player.ID != j.Player {
		return missingSums // it ended before the records were decoded
	}
	catalog, charges, tasks := w.live.Catalog(), w.costs.charges[:0], 0
	for field := range w.player.QuestsAtHand() {
		if q := catalog.QuestOfField(field); q != nil {
			charges, tasks = append(charges, charge{quest: q}), tasks+len(q.Tasks)
		}
	}
	for i := range charges {
		c := &charges[i]
		c.cost[costRuns] = weight
		c.cost[costSeconds] = weight * (end - start).Seconds() * float64(len(c.quest.Tasks)) / float64(max(tasks, 1))
	}
	w.book(catalog, charges)
	return missingSums
}

// tally now and then charges a commit's records to their quests.
func (w *worker) tally(j *job) {
	if w.costs.commits.skips() || w.opts.Metrics.Muted() {
		return
	}
	weight := w.costs.commits.take(w.uptime())
	catalog, charges := w.live.Catalog(), w.costs.charges[:0]
	for _, field := range j.write.Fields {
		if q := catalog.QuestOfField(field.Name); q != nil {
			charges = append(charges, charge{q, cost{costWrites: weight, costBytes: weight * float64(len(field.Value))}})
		}
	}
	w.book(catalog, charges)
}

func (w *worker) book(catalog *def.Catalog, charges []charge) {
	w.probes.costs.add(catalog, charges)
	clear(charges) // they would keep an old catalog alive
	w.costs.charges = charges
}
