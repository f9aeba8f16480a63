package engine

import (
	"slices"

	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// grantsPerRev leaves room in a grant's Seq for every grant of one commit.
const grantsPerRev = 1 << 20

// standing is how a player stood before a run.
type standing struct {
	catalog, clockMs, wakeMs int64
}

func (w *worker) note() standing {
	p := &w.player
	return standing{catalog: p.Catalog, clockMs: p.ClockMs, wakeMs: w.machine.WakeMs()}
}

// prepareWrite turns a run into all that its commit must store.
func (w *worker) prepareWrite(j *job, before standing, log *effect.Log, offered []effect.Grant) {
	p, write := &w.player, &j.write
	timer := slices.ContainsFunc(j.inputs, func(in *input) bool { return in.timer && !in.void })
	if j.writes = p.Dirty || timer; !j.writes {
		return
	}
	write.Fence, write.OldRev, write.WakeMs = w.fence(j), j.read.Rev, w.machine.WakeMs()
	write.SetWake = timer || write.WakeMs != before.wakeMs
	if !p.Dirty {
		return
	}
	wallMs := j.inputs[len(j.inputs)-1].wallMs
	byPlayer := slices.ContainsFunc(j.inputs, (*input).byPlayer)
	write.Rev = nextRev(j.read.Rev, wallMs, byPlayer)
	if j.read.Rev == 0 || byPlayer && !activityIsNoted(j.read.Rev, wallMs) {
		write.ActiveMs = wallMs
	}
	w.encode(j)

	grants := renderGrants(j.Player, offered)
	for i, grant := range grants {
		write.Grants = append(write.Grants, store.Grant{ID: offered[i].ID, Seq: write.Rev*grantsPerRev + int64(i), JSON: grant})
	}
	for _, old := range log.Reissued {
		write.Grants = append(write.Grants, store.Grant{ID: old.ID, Seq: write.Rev*grantsPerRev + int64(len(grants)), JSON: old.JSON})
		grants = append(grants, old.JSON)
	}
	write.MaxPending = w.opts.MaxPending

	var messages [][]byte
	for i := range log.Messages {
		message := view.Message(j.Player, &log.Messages[i])
		messages = append(messages, message)
		if w.opts.Messages != nil && w.opts.Messages() {
			j.post(store.MessageOutbox, message)
		}
	}
	for _, share := range foldShares(log.Shares) {
		j.post(store.TeamOutbox, jsonout.Must(share))
	}
	if w.opts.History {
		w.postHistory(j, log)
	}
	if o := w.opts.Observer; o != nil && (len(grants) > 0 || o.Wants(j.Player)) {
		j.change = &call.Change{Player: j.Player, Quests: w.changedQuests(), Boxes: log.Boxes, Grants: grants, Messages: messages}
	}
}

func (j *job) post(outbox store.Outbox, line []byte) {
	j.write.Outbox[outbox] = append(append(j.write.Outbox[outbox], line...), '\n')
}

// changedQuests lists the quests whose view the run may have changed: those rewritten, and those that
// show a value or a profile that was.
func (w *worker) changedQuests() (ids []uint32) {
	catalog := w.live.Catalog()
	for field, rec := range w.player.QuestsAtHand() {
		if q := catalog.QuestOfField(field); q != nil && rec.Shadow == 0 && (rec.Dirty || w.player.ShowsChange(q)) {
			ids = append(ids, q.ID)
		}
	}
	if w.player.ProfileDirty {
		for _, q := range catalog.Quests {
			if q.UsesProfile() {
				ids = append(ids, q.ID)
			}
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id uint32) bool { return !w.machine.Released(catalog.Quest(id)) })
}
