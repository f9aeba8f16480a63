package hfsm

import (
	"slices"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// nextBoundary is when the quest next resets, ends or stops taking claims. It is def.Never while runs are
// deferred, so that a reset cannot take what they have earned.
func (q *quest) nextBoundary() int64 {
	if !q.rec.Begun() || q.hasDeferred() {
		return def.Never
	}
	switch q.rec.Phase {
	case record.Open:
		return q.endsAt()
	case record.ClaimsOnly:
		_, claims := q.ends()
		return claims
	default:
		return def.Never
	}
}

func (q *quest) hasDeferred() bool {
	for t := range q.tasks {
		if t.rec.Deferred {
			return true
		}
	}
	return false
}

// deadlines returns the quest's next deadline, and its next one that may pay or send something. Only the second
// needs a timer. The others can wait for the next input, since nobody can tell when they were played.
func (q *quest) deadlines() (nextMs, timerMs int64) {
	if !q.def.Timed {
		return def.Never, def.Never
	}
	nextMs, timerMs = q.nextBoundary(), def.Never
	note := func(at int64, needsTimer bool) {
		if at > q.playedMs {
			nextMs = min(nextMs, at)
			if needsTimer {
				timerMs = min(timerMs, at)
			}
		}
	}
	owes := false
	for t := range q.tasks {
		if !t.rec.Persistent {
			continue
		}
		owes = owes || t.rec.State == record.Claimable && !q.def.Drop || q.scorer.awaits(t)
		if t.rec.State == record.Locked && q.running() && q.model.unlocks(t) {
			note(t.opensAt(), q.def.HasEffects)
		}
		for _, name := range t.exitRules() {
			if t.def.ReadsTime(name) && t.inForce(name) {
				rule := t.def.Rules[name]
				note(t.due(rule.When), rule.NeedsTimer)
			}
		}
	}
	if owes && q.def.HasEffects {
		timerMs = min(timerMs, q.nextBoundary())
	}
	return nextMs, timerMs
}

const (
	// teamPollMs is the shortest wait before a timer looks at a team's sum again.
	teamPollMs = 30_000
	// laggingPollMs is the wait once a period has closed, if its sums are still not complete.
	laggingPollMs = 15 * 60_000
)

// nextPollMs is when the timer should come back although no deadline is due: to resume deferred runs, or to look
// at a team's sum.
func (q *quest) nextPollMs() int64 {
	at := def.Never
	if q.awaitsLastSum() && (q.def.HasEffects || q.current != nil) {
		until, _ := q.ends()
		wallMs := q.m.wallMs
		latestMs := q.sumFinalAt() + teamPollMs
		if wallMs >= q.sumFinalAt() {
			latestMs = wallMs + laggingPollMs
		}
		at = min(wallMs+max(teamPollMs, wallMs-until), latestMs)
	}
	if q.paused {
		return at
	}
	for t := range q.tasks {
		switch {
		case t.rec.Deferred:
			return q.m.wallMs
		case q.running() && q.def.HasEffects && q.scorer.awaits(t) && t.paysUnasked():
			// Nothing tells a member when the team reaches its target, so poll. The wait doubles while they are idle.
			at = q.m.wallMs + max(teamPollMs, q.m.wallMs-q.rec.AddedMs)
		}
	}
	return at
}

// paysUnasked reports whether completing the task has effects without a request from the player. Another quest may
// wait for this one to be `completed`.
func (t task) paysUnasked() bool {
	return len(t.def.Rules[def.Complete].Do) > 0 || slices.ContainsFunc(t.q.def.Dependents, hasOwnConditions) ||
		t.def.Rules[def.Claim].When.Can(func(leaf *def.Cond) bool { return leaf.Kind.Drive != def.ByPlayer })
}
