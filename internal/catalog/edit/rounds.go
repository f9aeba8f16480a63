package edit

import "github.com/questd/questd/internal/model/def"

// rounds numbers the occurrences of a window that recurs, so that the running one keeps its number, and with it the
// players' progress, and no later one gets a number that has been used.
func (s *succession) rounds(was, q, back *def.Quest) {
	q.LastRound = was.LastRound
	if was.Recurs() {
		q.LastRound = max(q.LastRound, was.Schedule().Latest(s.nowMs))
	}
	switch {
	case !q.Recurs():
	case was.Recurs():
		q.Window.Shift = shiftBetween(was.Schedule(), q.Schedule(), s.nowMs)
	case back != nil && back.Recurs() && back.Schedule().Begun(s.nowMs) >= q.LastRound:
		q.Window.Shift = back.Window.Shift
	default:
		q.Window.Shift = max(q.LastRound+1-max(q.Schedule().Begun(s.nowMs), 1), 0)
	}
}

// shiftBetween pairs the latest occurrence of each schedule. If only one of the two is running, it has been moved,
// and pairs with the other schedule's nearest.
func shiftBetween(was, is def.Schedule, nowMs int64) int64 {
	before, after := was.Begun(nowMs), is.Begun(nowMs)
	wasRunning, isRunning := runs(was, before, nowMs), runs(is, after, nowMs)
	switch {
	case wasRunning && !isRunning:
		after = nearest(is, after, was.Start(before))
	case isRunning && !wasRunning:
		before = nearest(was, before, is.Start(after))
	}
	return before - after
}

func runs(s def.Schedule, round, nowMs int64) bool {
	return round >= s.First() && nowMs < s.Occurrence(round).ClaimsMs
}

// nearest picks an occurrence or the one after it, whichever begins nearer to a time.
func nearest(s def.Schedule, round, ms int64) int64 {
	if round < s.First() || s.Start(round+1)-ms < ms-s.Start(round) {
		return round + 1
	}
	return round
}

// Running gives the times of the period that players are in, before and after a publish. One of the two windows must
// recur. With `zone: player` it answers for those who have no zone of their own.
func (c *Comparison) Running(q Versions[def.Quest]) (was, is def.Occurrence) {
	recurring := q.Is
	if q.Was.Recurs() {
		recurring = q.Was
	}
	s := recurring.Schedule()
	round := max(s.Latest(c.NowMs), s.First())
	if q.Was.Recurs() {
		round = max(round, q.Was.LastRound) // one that an earlier publish has put off is still the players' period
	}
	return timesOf(q.Was, round), timesOf(q.Is, round)
}

// timesOf gives the times of an occurrence, or those of a window that does not recur. They are zero, and so long past,
// for an occurrence that does not take place.
func timesOf(q *def.Quest, round int64) def.Occurrence {
	switch {
	case !q.Recurs():
		return def.Occurrence{StartMs: Begins(q).FirstMs, UntilMs: Ends(q).LastMs, ClaimsMs: ClaimsEnd(q).LastMs}
	case q.Schedule().Takes(round):
		return q.Schedule().Occurrence(round)
	default:
		return def.Occurrence{}
	}
}
