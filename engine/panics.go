package engine

import (
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/model/rescue"
)

// serve takes turns through the protocol, so that a panic fails only the player who causes it.
func (w *worker) serve(turns []*turn) {
	alone := func(t *turn) bool { return t.State.alone }
	if !slices.ContainsFunc(turns, alone) {
		w.serveTogether(turns)
		return
	}
	var others []*turn
	for _, t := range turns {
		if alone(t) {
			w.serveTogether([]*turn{t})
		} else {
			others = append(others, t)
		}
	}
	if len(others) > 0 {
		w.serveTogether(others)
	}
}

// serveTogether handles a panic that is nobody's as yet: each turn comes back in a batch of its own, which
// shows whose it is. Their locks are left to expire.
func (w *worker) serveTogether(turns []*turn) {
	jobs := w.jobsFor(turns)
	w.committing = false
	if rescue.Run("a batch", func() { w.serveBatch(jobs) }) == nil {
		return
	}
	w.dropScratch()
	for _, j := range jobs {
		if j.over {
			continue
		}
		j.State.alone = true
		switch {
		case w.committing && j.writes: // it may have been written
			w.suspect(j)
			w.fail(j, rescue.ErrPanicked, ownTrouble)
		case len(jobs) == 1:
			w.blame(j)
		}
	}
}

// guardedRun is timedRun. The state machines are the likeliest to panic, and here it is known for whom.
func (w *worker) guardedRun(j *job) (missingSums []string) {
	if rescue.RunFor("a player's rules", j.Player, func() { missingSums = w.timedRun(j) }) == nil {
		return missingSums
	}
	w.dropScratch()
	if !j.over {
		w.blame(j)
	}
	return nil
}

// blame refuses the input that panicked, or has the inputs tried one by one to find it. Nothing is written.
func (w *worker) blame(j *job) {
	if len(j.inputs) > 1 {
		j.State.singly, j.over = true, true
		return
	}
	j.inputs[0].answer = call.Answer{Err: rescue.ErrPanicked}
	w.finish(j)
}

// dropScratch forgets what a panic may have left half changed.
func (w *worker) dropScratch() {
	w.machine, w.player = hfsm.Machine{}, record.Player{}
	w.candidates, w.cache = index.Candidates{}, recordCache{room: w.cache.room}
}
