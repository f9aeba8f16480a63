package registry

import (
	"time"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

// resumesWithin is how long after a window's end its tasks can still resume.
const resumesWithin = 30 * 24 * time.Hour

// deadlines tells what a quest's new window, reset and calendar do at once.
func (t *reportWriter) deadlines(q edit.Versions[def.Quest]) {
	name, fate := questName(q.Is), unclaimedFate(q.Is, q.Is.Tasks)
	if q.Is.Recurs() {
		t.occurrence(q, fate)
	} else {
		t.fixedWindow(q, fate)
	}
	if t.EndsPeriod(q) {
		t.alert(name, "the running period ends %s; %s, and progress starts again", t.now(q.Is, edit.Passed), fate)
	}
	t.ownWindow(q, fate)
}

// occurrence tells what a schedule does to the period that players are in.
func (t *reportWriter) occurrence(q edit.Versions[def.Quest], fate string) {
	name, now := questName(q.Is), t.now(q.Is, edit.Passed)
	was, is := t.Running(q)
	wasOpen := was.StartMs <= t.NowMs && t.NowMs < was.UntilMs
	tookClaims := was.StartMs <= t.NowMs && t.NowMs < was.ClaimsMs
	switch {
	case wasOpen && is.ClaimsMs <= t.NowMs:
		t.alert(name, "the running period ends %s; unfinished tasks expire, and %s", now, fate)
	case wasOpen && is.UntilMs <= t.NowMs:
		t.alert(name, "the running period ends %s; unfinished tasks expire; claims stay open until %s, when %s",
			now, spellInstant(is.ClaimsMs), fate)
	case tookClaims && is.ClaimsMs <= t.NowMs:
		t.alert(name, "claims end %s; %s", now, fate)
	case tookClaims && is.StartMs > t.NowMs:
		t.alert(name, "closes now, and counts nothing until %s, when the same period goes on; progress is kept",
			spellInstant(is.StartMs))
	case wasOpen:
		t.say(name, "the running period goes on until %s; progress is kept", spellInstant(is.UntilMs))
	default:
		t.opening(q, was, is)
	}
}

// opening tells of a period that had not begun or had ended, and that the publish opens.
func (t *reportWriter) opening(q edit.Versions[def.Quest], was, is def.Occurrence) {
	switch {
	case is.StartMs > t.NowMs || is.ClaimsMs <= t.NowMs:
	case was.StartMs > t.NowMs && t.NowMs < is.UntilMs:
		t.say(questName(q.Is), "opens now; progress is kept")
	case was.UntilMs == 0 || !q.Was.Recurs() && was.UntilMs <= is.StartMs:
		t.say(questName(q.Is), "a new period is running, and progress starts at 0")
	case was.UntilMs <= t.NowMs && t.NowMs < is.UntilMs:
		t.reopens(q.Is, "its latest period reopens", edit.Edge{FirstMs: was.UntilMs, LastMs: was.UntilMs})
	case was.ClaimsMs <= t.NowMs:
		t.reopens(q.Is, "claims reopen", edit.Edge{FirstMs: was.ClaimsMs, LastMs: was.ClaimsMs})
	}
}

func spellInstant(ms int64) string { return spellMoment(def.Moment{Time: time.UnixMilli(ms)}) }

func (t *reportWriter) fixedWindow(q edit.Versions[def.Quest], fate string) {
	name := questName(q.Is)
	if q.Was.Recurs() {
		t.say(name, "no longer recurs; players go on from their latest occurrence, and what was paid in it stays done")
	}
	ends, claims := t.Crossed(q, edit.Ends), t.Crossed(q, edit.ClaimsEnd)
	switch {
	case passed(ends) && edit.ClaimsEnd(q.Is).LastMs <= t.NowMs, passed(ends) && ends == claims:
		t.alert(name, "ends %s; unfinished tasks expire, and %s", t.now(q.Is, ends), fate)
	case passed(ends):
		t.alert(name, "ends %s; unfinished tasks expire; claims stay open until %s, when %s",
			t.now(q.Is, ends), spellMoment(q.Is.Window.ClaimUntil), fate)
	case passed(claims):
		t.alert(name, "claims end %s; %s", t.now(q.Is, claims), fate)
	case q.Was.Recurs():
		was, is := t.Running(q)
		t.opening(q, was, is)
	case ends == edit.Ahead:
		t.reopens(q.Is, "reopens", edit.Ends(q.Was))
	case claims == edit.Ahead:
		t.reopens(q.Is, "claims reopen", edit.ClaimsEnd(q.Was))
	}
	if t.Crossed(q, edit.Begins) == edit.Ahead && !edit.Ended(q.Was, t.NowMs) {
		t.alert(name, "closes now, and counts nothing until %s; progress is kept", spellMoment(q.Is.Window.From))
	}
}

func passed(c edit.Crossing) bool { return c == edit.Passed || c == edit.PassedForSome }

// now says when, and for whom, a deadline that the publish has put in the past takes effect.
func (t *reportWriter) now(q *def.Quest, c edit.Crossing) string {
	text := "now"
	if c == edit.PassedForSome {
		text += " in the players' zones where that time has passed"
	}
	if t.modes[q.ID].Name == def.Paused {
		text += " (it is paused, so this is settled once it is live again)"
	}
	return text
}

func (t *reportWriter) reopens(q *def.Quest, what string, oldEnd edit.Edge) {
	if t.NowMs-oldEnd.LastMs > resumesWithin.Milliseconds() {
		t.say(questName(q),
			"%s, but more than 30 days after its end: the tasks that it expired or dropped may stay so", what)
		return
	}
	t.say(questName(q), "%s; the tasks that it expired or dropped resume as they stood, and what was paid stays done",
		what)
}

// ownWindow tells of a window that opens at each player's own event.
func (t *reportWriter) ownWindow(q edit.Versions[def.Quest], fate string) {
	name, was, is := questName(q.Is), q.Was.Window, q.Is.Window
	switch {
	case is == nil || is.FromEvent == nil:
	case was == nil || was.FromEvent == nil:
		t.alert(name, "closes now for each player, until their next %s event", is.FromEvent.Name)
	case is.Days < was.Days:
		t.alert(name,
			"ends now for players who are past day %d of their window: unfinished tasks expire; past day %d, %s",
			is.Days, is.Days+is.ClaimDays, fate)
	case is.Days+is.ClaimDays < was.Days+was.ClaimDays:
		t.alert(name, "claims end now for players who are past day %d of their window; %s", is.Days+is.ClaimDays,
			fate)
	case is.Days > was.Days:
		t.say(name, "reopens for players who are not past day %d of their window, if it ended within the last 30 days",
			is.Days)
	}
}

// spellEnd names the end of a fixed window, or of the last occurrence.
func spellEnd(q *def.Quest) string {
	if q.Recurs() {
		return spellInstant(edit.Ends(q).LastMs)
	}
	if q.Window.Until.Time.IsZero() {
		return spellMoment(q.Window.ClaimUntil)
	}
	return spellMoment(q.Window.Until)
}
