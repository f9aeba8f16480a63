package engine

import (
	"strconv"
	"time"

	"github.com/questd/questd/engine/cache"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
)

// This file makes batches of a lane's turns, so that a panic fails only the player who causes it.

func newWorker(e *Engine, lane int) *worker {
	w := &worker{batch: batch{
		engine:      e,
		sums:        map[string]int64{},
		tokenPrefix: e.name + strconv.Itoa(lane) + "-",
		downUntil:   make([]time.Duration, e.info.Partitions),
	}}
	w.rules = rules{batch: &w.batch, meter: e.costs.NewMeter()}
	w.cache = cache.New(e.opts.CacheBytes / e.opts.Lanes)
	w.cacheBytes = &e.cacheBytes[lane]
	w.profiles = profileFinder{batch: &w.batch}
	return w
}

func (w *worker) serve(turns []*turn) {
	w.together = w.together[:0]
	for _, t := range turns {
		if t.State.ownBatch {
			w.serveTogether([]*turn{t})
		} else {
			w.together = append(w.together, t)
		}
	}
	if len(w.together) > 0 {
		w.serveTogether(w.together)
	}
}

// serveTogether serves turns as one batch. If that panics, each comes back in a batch of its own, which shows whose
// fault it is. Their locks are left to expire.
func (w *worker) serveTogether(turns []*turn) {
	for len(w.jobs) < len(turns) {
		w.jobs = append(w.jobs, new(job))
	}
	jobs := w.jobs[:len(turns)]
	for i, t := range turns {
		jobs[i].reset(&w.batch, t)
	}
	if rescue.Run("a batch", func() { w.serveBatch(jobs) }) == nil {
		return
	}
	w.rules.dropScratch()
	for _, j := range jobs {
		w.cache.Drop(j.Player)
		if j.stage == done {
			continue
		}
		j.State.ownBatch = true
		switch {
		case j.stage == sent:
			j.noteLostReply(w.writes)
			j.fail(rescue.ErrPanicked, playerTrouble)
		case len(jobs) == 1:
			j.blame()
		}
	}
}

// blame refuses the input that panicked, or has the inputs tried one by one to find it. Nothing is written.
func (j *job) blame() {
	switch {
	case j.stage == done:
	case len(j.inputs) > 1:
		j.split()
	default:
		j.inputs[0].answer = call.Answer{Err: rescue.ErrPanicked}
		j.finish()
	}
}
