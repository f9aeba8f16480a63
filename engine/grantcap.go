package engine

import (
	"context"
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
)

// A player may have Options.MaxPending unacknowledged grants. Further rewards wait in the player's record.

var errOwedTooMuch = fault.New(fault.Busy,
	"the player has too many pending grants, and too many rewards waiting behind them; acknowledge some")

// grantRoom is what a turn knows about how many more grants its player may have pending.
type grantRoom struct {
	short   bool // the store has refused a commit for its grants
	counted bool
	free    int
	// rev is the revision before the count. Only a commit adds grants, so at least `free` fit while rev stands.
	rev int64
}

// grantsThatFit returns the grants that the run's commit makes pending. It reports false if the job must first
// read more, or was refused.
func (r *rules) grantsThatFit(j *job, log *effect.Log) (grants []effect.Grant, ok bool) {
	room := &j.State.grantRoom
	settles := slices.ContainsFunc(j.inputs, func(in *input) bool { return in.is(call.Settle) && !in.rejected })
	atCap := room.short || r.player.ReleaseMs != 0
	if !atCap || len(log.Grants) == 0 && !settles {
		return log.Grants, true
	}
	if !room.counted {
		j.countGrantRoom()
		return nil, false
	}
	free := room.free
	if room.rev != j.record.Rev {
		free = 0 // the player's timer will count again
	}
	if len(log.Grants) > free && r.player.Waiting.Full() {
		if !j.checkFirst() {
			j.refuseOne(errOwedTooMuch, playerTrouble)
		}
		return nil, false
	}
	return r.machine.Ration(free), true
}

func (j *job) countGrantRoom() {
	opts, player, rev := &j.batch.engine.opts, j.Player, j.record.Rev
	j.park(storeTimeout, func(ctx context.Context, state *turnState) error {
		pending, err := opts.Store.CountPending(ctx, player)
		if err != nil {
			return err
		}
		state.grantRoom = grantRoom{short: true, counted: true, free: max(opts.MaxPending-pending, 0), rev: rev}
		return nil
	})
}
