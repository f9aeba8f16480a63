package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

// pausedPollMs is how often a timer looks whether a paused quest, whose deadline has passed, runs again.
const pausedPollMs = 15 * 60_000

// enterMode applies an operator's mode to a quest that is being opened. Progress made in shadow mode is dropped
// once that round of it is over. Real progress is never mixed with it: a player who has some sees the quest as
// paused.
func (q *quest) enterMode(mode def.Mode) {
	rec, round := q.rec, mode.Round()
	if rec.Shadow != 0 && rec.Shadow != round {
		*rec = record.Quest{
			Played: max(rec.Played, rec.Period-1), PlayedRound: max(rec.PlayedRound, rec.Round-1),
			Ever: record.Milestone{Before: rec.Ever.Before}, EverCompleted: record.Milestone{Before: rec.EverCompleted.Before},
			Stored: rec.Stored, Dirty: rec.Dirty, Tasks: rec.Tasks[:0],
		}
	}
	switch {
	case round == 0:
		q.paused = mode.Name == def.Paused
	case rec.Shadow == round:
		q.shadow = true
	case rec.Begun() || rec.EverCompleted.Reached || rec.Opened != 0 || rec.Restarts != 0 || wasRestarted(rec):
		q.paused = true
	default:
		q.shadow, q.newToShadow, rec.Shadow = true, true, round
	}
}

// countShadowPlayer counts a player in the shadow mode's figures, the first time that they make progress in it.
func (q *quest) countShadowPlayer() {
	if q.rec.Dirty {
		q.addShadowFigure(def.ShadowPlayers, "", 1)
	} else {
		q.rec.Shadow = 0
	}
}

// addShadowFigure adds to one of the figures that shadow mode reports. It is sent like a contribution to a team's
// sum, which is counted exactly once.
func (q *quest) addShadowFigure(figure def.Figure, name string, amount int64) {
	share := effect.Share{Sum: def.ShadowSum(q.def.ID, q.rec.Shadow, figure, name), Amount: amount, Keep: sumRetention}
	q.m.log.Shares = append(q.m.log.Shares, share)
}

// pausedDue is when the timer should check a paused quest's deadline. An overdue one is rounded up to a fixed
// grid, so that the time does not change, and cost a write, with every input.
func (q *quest) pausedDue() int64 {
	_, timerMs := q.deadlines()
	if timerMs > q.m.nowMs {
		return timerMs
	}
	return (q.m.nowMs/pausedPollMs + 1) * pausedPollMs
}
