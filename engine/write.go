package engine

import (
	"slices"
	"time"

	"github.com/questd/questd/engine/teams"
	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// grantsPerRev leaves room in a grant's Seq for every grant of one commit.
const grantsPerRev = 1 << 20

// baseline is how a player stood before a run.
type baseline struct{ catalog, wakeMs int64 }

// prepareWrite turns a run into all that its commit must store.
func (r *rules) prepareWrite(j *job, before baseline, log *effect.Log, grants []effect.Grant) {
	write, opts := &j.write, &r.engine.opts
	timerFired := slices.ContainsFunc(j.inputs, func(in *input) bool { return in.timerFired && !in.rejected })
	write.Fence = j.fence()
	write.OldRev = j.record.Rev
	if !r.player.Dirty && !timerFired {
		return
	}
	write.WakeMs = r.machine.WakeMs()
	write.SetWake = timerFired || write.WakeMs != before.wakeMs
	if !r.player.Dirty {
		return
	}
	j.setRevision()
	r.encode(j)

	rendered := renderGrants(j.Player, grants)
	for i, grant := range rendered {
		j.addGrant(grants[i].ID, grant)
	}
	for _, old := range log.Reissued {
		j.addGrant(old.ID, old.JSON)
		rendered = append(rendered, old.JSON)
	}
	write.MaxPending = opts.MaxPending

	var messages [][]byte
	for i := range log.Messages {
		message := view.Message(j.Player, &log.Messages[i])
		messages = append(messages, message)
		if opts.Messages != nil && opts.Messages() {
			j.addLine(store.MessageOutbox, message)
		}
	}
	for _, share := range teams.Fold(log.Shares) {
		j.addLine(store.TeamOutbox, jsonout.Must(share))
	}
	if opts.History {
		r.addHistory(j, log)
		r.addSteps(j, log.Steps)
	}
	watched, reported := opts.Observer != nil && opts.Observer.Wants(j.Player), j.inputs[0].reporter() != nil
	var quests []uint32
	if watched || reported {
		quests = r.changedViews(j)
	}
	if watched || opts.Observer != nil && len(rendered) > 0 {
		j.change = &call.Change{Player: j.Player, Quests: quests, Boxes: log.Boxes, Grants: rendered, Messages: messages}
	}
	if reported {
		r.prepareReport(j, quests, rendered)
	}
}

// triesBeforeLock is how often a turn may fail before it takes the lock ahead of its commit, which keeps rivals out.
const triesBeforeLock = 2

// fence is what the job's commit must find in place.
func (j *job) fence() store.Fence {
	if j.lock.Held || j.State.tries >= triesBeforeLock {
		return store.LockedUnchanged
	}
	return store.Unchanged
}

// activityStepMs is how finely the store indexes a player's last activity. Finer would cost a write on every commit.
const activityStepMs = int64(time.Hour / time.Millisecond)

// setRevision makes a revision that the player has never had, not even before an erase. It follows the clock, and is
// even if the commit is the player's own doing.
// The old revision thus shows whether this step's activity is indexed.
func (j *job) setRevision() {
	even := func(rev int64) bool { return rev%2 == 0 }
	oldRev := j.record.Rev
	wallMs := j.inputs[len(j.inputs)-1].wallMs
	byPlayer := slices.ContainsFunc(j.inputs, (*input).byPlayer)

	j.write.Rev = max(oldRev+1, j.erased.MaxRev+1, wallMs)
	if even(j.write.Rev) != byPlayer {
		j.write.Rev++
	}
	indexed := even(oldRev) && oldRev/activityStepMs == wallMs/activityStepMs
	if oldRev == 0 || byPlayer && !indexed {
		j.write.ActiveMs = wallMs
	}
}

func renderGrants(player string, grants []effect.Grant) [][]byte {
	rendered := make([][]byte, len(grants))
	for i := range grants {
		rendered[i] = view.Grant(player, &grants[i])
	}
	return rendered
}

func (j *job) addGrant(id string, rendered []byte) {
	seq := j.write.Rev*grantsPerRev + int64(len(j.write.Grants))
	j.write.Grants = append(j.write.Grants, store.Grant{ID: id, Seq: seq, JSON: rendered})
}

func (j *job) addLine(outbox store.Outbox, line []byte) {
	j.write.Outbox[outbox] = append(append(j.write.Outbox[outbox], line...), '\n')
}

// lateMove is the To of a move that only records a late event. The quest itself has not moved.
const lateMove = "late"

// addHistory adds a run's moves, grants and messages to its write, and the new state of each quest that moved.
// The lines hold their own ids, so however often they are delivered they make the same rows.
func (r *rules) addHistory(j *job, log *effect.Log) {
	rows := len(log.Moves) + len(log.Grants) + len(log.Messages)
	if rows == 0 {
		return
	}
	const lineBytes, rowBytes = 160, 128 // so that the common line needs one allocation
	outbox := &j.write.Outbox[store.HistoryOutbox]
	out := historyline.NewWriter(slices.Grow(*outbox, lineBytes+rows*rowBytes), j.Player, j.write.Rev)
	out.Log(log)

	written := make([]uint32, 0, 16)
	for i := range slices.Backward(log.Moves) {
		move := &log.Moves[i]
		if move.To == lateMove || slices.Contains(written, move.Quest) {
			continue
		}
		written = append(written, move.Quest)
		// A quest that a publish has retired makes its last moves under the old catalog.
		q := questOf(move, r.live.Catalog(), j.State.facts.Old)
		if q != nil && r.player.Quest(q.Field) != nil {
			out.State(q.ID, q.Epoch, r.player.Quest(q.Field))
		}
	}
	*outbox = out.Lines()
}

// addSteps adds what the run did for the funnels.
func (r *rules) addSteps(j *job, steps []effect.Step) {
	if len(steps) == 0 {
		return
	}
	const stepBytes = 32
	outbox := &j.write.Outbox[store.HistoryOutbox]
	room := slices.Grow(*outbox, (len(steps)+1)*stepBytes)
	*outbox = historyline.AppendSteps(room, j.Player, j.write.Rev, r.live.Catalog().SharedExperiments(), steps)
}

func questOf(move *effect.Move, catalogs ...*def.Catalog) *def.Quest {
	for _, catalog := range catalogs {
		if catalog == nil {
			continue
		}
		q := catalog.Quest(move.Quest)
		if q != nil && q.Epoch == move.Epoch {
			return q
		}
	}
	return nil
}
