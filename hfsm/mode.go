package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

// pausedPollMs is how often a timer looks whether a paused quest, whose deadline has passed, runs again.
const pausedPollMs = 15 * 60_000

// enterMode applies an operator's mode to a quest that is being opened. What was counted in the shadow
// is dropped once that round is over, and real progress is never mixed with it: it sits the shadow out.
func (q *quest) enterMode(mode def.Mode) {
	rec, round := q.rec, mode.Round()
	if rec.Shadow != 0 && rec.Shadow != round {
		*rec = record.Quest{
			Played: max(rec.Played, rec.Period-1), EverBefore: rec.EverBefore,
			Stored: rec.Stored, Dirty: rec.Dirty, Tasks: rec.Tasks[:0],
		}
	}
	switch {
	case round == 0:
		q.paused = mode.Name == def.Paused
	case rec.Shadow == round:
		q.shadow = true
	case rec.Begun() || rec.Ever || rec.Opened != 0 || rec.Restarts != 0 || rec.PaidFinish || len(rec.Paid) > 0:
		q.paused = true
	default:
		q.shadow, q.newToShadow, rec.Shadow = true, true, round
	}
}

// countShadowPlayer counts a player whose record has just become the shadow's.
func (q *quest) countShadowPlayer() {
	if q.rec.Dirty {
		q.addShadowFigure(def.ShadowPlayers, "", 1)
	} else {
		q.rec.Shadow = 0
	}
}

// addShadowFigure adds to a figure of the shadow. It travels as a team's share does, so it is counted once.
func (q *quest) addShadowFigure(figure def.Figure, name string, amount int64) {
	share := effect.Share{Sum: def.ShadowSum(q.def.ID, q.rec.Shadow, figure, name), Amount: amount, Keep: sumRetention}
	q.m.log.Shares = append(q.m.log.Shares, share)
}

// seesDone reports whether a prerequisite is met. What was done in the shadow unlocks only in the shadow.
func (q *quest) seesDone(required *def.Quest) bool {
	rec := q.m.record(required)
	inSameShadow := q.shadow && rec.Shadow == q.m.facts.Modes[required.ID].Round()
	return rec.EverBefore || rec.Ever && (rec.Shadow == 0 || inSameShadow)
}

// pausedDue keeps a timer coming back to a deadline that a pause holds up. The grid keeps it
// from moving, and so from costing a write, at every touch.
func (q *quest) pausedDue() int64 {
	_, armedMs := q.deadlines()
	if armedMs > q.m.nowMs {
		return armedMs
	}
	return (q.m.nowMs/pausedPollMs + 1) * pausedPollMs
}
