package engine

import (
	"slices"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/store"
)

// lateMark is where a late event "moves" to. The quest itself has not moved.
const lateMark = "late"

// postHistory adds a run's transitions, grants and messages to its write, and how each quest that moved now stands.
// The lines hold their ids, so however often they are drained they make the same rows.
func (w *worker) postHistory(j *job, log *effect.Log) {
	rows := len(log.Moves) + len(log.Grants) + len(log.Messages)
	if rows == 0 {
		return
	}
	const lineBytes, rowBytes = 160, 128 // so that the common line needs one allocation
	outbox := &j.write.Outbox[store.HistoryOutbox]
	out := historyline.NewWriter(slices.Grow(*outbox, lineBytes+rows*rowBytes), j.Player, j.write.Rev)
	out.Log(log)

	told := make([]uint32, 0, 16)
	for i := len(log.Moves) - 1; i >= 0; i-- {
		move := &log.Moves[i]
		if move.To == lateMark || slices.Contains(told, move.Quest) {
			continue
		}
		told = append(told, move.Quest)
		// A quest that a publish has retired makes its last moves under the old catalog.
		for _, catalog := range [...]*def.Catalog{w.live.Catalog(), j.State.facts.Old} {
			if catalog == nil {
				continue
			}
			if q := catalog.Quest(move.Quest); q != nil && q.Epoch == move.Epoch {
				if rec := w.player.Quest(q.Field); rec != nil {
					out.State(q.ID, q.Epoch, rec)
				}
				break
			}
		}
	}
	*outbox = out.Lines()
}
