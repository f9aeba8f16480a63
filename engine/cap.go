package engine

import (
	"context"
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

var errOwedTooMuch = fault.New(fault.Busy,
	"the player has too many pending grants, and too many rewards waiting behind them; acknowledge some")

// grantRoom is what a turn knows of the room among its player's pending grants.
type grantRoom struct {
	short   bool // the store has refused a commit's grants
	counted bool
	free    int
	// rev is the revision before the count. Only a commit adds grants, so free is a floor while rev stands.
	rev int64
}

// ration returns the grants that the run's commit makes pending. At the cap the others wait in the player's record.
// It reports false if the job cannot go on in this pass.
func (w *worker) ration(j *job, log *effect.Log) (offered []effect.Grant, ok bool) {
	p, room := &w.player, &j.State.room
	settles := slices.ContainsFunc(j.inputs, func(in *input) bool { return in.is(call.Settle) && !in.void })
	waits := room.short || p.ReleaseMs != 0
	if !waits || len(log.Grants) == 0 && !settles {
		return log.Grants, true
	}
	if !p.Whole {
		w.supply(j, &effect.Need{Whole: true}, 0)
		return nil, false
	}
	if !room.counted {
		w.countRoom(j)
		return nil, false
	}
	free := room.free
	if room.rev != j.read.Rev {
		free = 0 // the timer will count again
	}
	if len(log.Grants) > free && p.Waiting.Full() {
		w.refuse(j, errOwedTooMuch, ownTrouble)
		return nil, false
	}
	return w.machine.Ration(free), true
}

func (w *worker) countRoom(j *job) {
	player, rev := j.Player, j.read.Rev
	w.park(j, func(state *turnState) error {
		ctx, cancel := storeContext()
		defer cancel()
		pending, err := w.opts.Store.CountPending(ctx, player)
		if err != nil {
			return err
		}
		state.room = grantRoom{short: true, counted: true, free: max(w.opts.MaxPending-pending, 0), rev: rev}
		return nil
	})
}

// releaseWaiting fills the room that an acknowledgement has made, so that a game which asks until
// nothing is pending gets everything. If that fails, the player's timer does it.
func (e *Engine) releaseWaiting(ctx context.Context, player string) {
	read := &store.Read{Player: player, Partition: e.partition(player), Names: []string{record.HeaderField}}
	e.opts.Store.Load(ctx, []*store.Read{read})
	var p record.Player
	if read.Err == nil && p.Load(read.Records()) == nil && p.ReleaseMs != 0 {
		_, _ = e.await(ctx, &call.Request{Op: call.Settle, Player: player})
	}
}
