package engine

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// A lostReply is a commit that got no reply, and that held events which nobody will send again.
// Running them again could count them twice, so the store is first asked for the commit's receipt.
type lostReply struct {
	token string
	place int           // among the commit's writes to the player's partition
	at    time.Duration // uptime

	resolved, committed bool
}

var errOutcomeUnknown = fault.New(fault.Unavailable, "it is no longer known whether their commit was stored")

// noteLostReply is followed by fail, which leaves only unattended events in the turn.
func (j *job) noteLostReply(commit []*store.Write) {
	lost := &lostReply{token: j.batch.token, at: j.batch.engine.uptime()}
	for _, write := range commit[:slices.Index(commit, &j.write)] {
		if write.Partition == j.write.Partition {
			lost.place++
		}
	}
	for _, in := range j.inputs {
		in.maybeStored = true
		if in.unattended() {
			j.State.lostReply = lost
		}
	}
}

// resolveLostReply asks for the receipt or, once that is here, answers the events that were stored.
func (j *job) resolveLostReply() {
	lost := j.State.lostReply
	switch {
	case lost.resolved:
		j.State.lostReply = nil
		j.finishOnly(func(in *input) bool {
			stored := in.maybeStored && lost.committed
			in.maybeStored = false
			return stored
		})
	case j.batch.engine.uptime()-lost.at > store.ReceiptTTL-time.Minute:
		j.giveUpOnReceipt()
	default:
		j.askForReceipt(lost)
	}
}

func (j *job) askForReceipt(lost *lostReply) {
	players, partition := j.batch.engine.opts.Store, j.read.Partition
	j.leaveLane(storeTimeout, func(ctx context.Context, _ *turnState) error {
		results, err := players.Resolve(ctx, lost.token, partition)
		lost.resolved = err == nil
		lost.committed = lost.place < len(results) && results[lost.place] == store.Committed
		return err
	})
}

// giveUpOnReceipt follows an outage that has outlasted the receipt. An event whose id is still remembered can safely
// run again. Any other may have been counted, and must not count twice.
func (j *job) giveUpOnReceipt() {
	var unsure, rest []*input
	for _, in := range j.Items {
		if in.maybeStored && in.id.UntilMs <= j.batch.engine.nowMs() {
			unsure = append(unsure, in)
		} else {
			in.maybeStored = false
			rest = append(rest, in)
		}
	}
	j.Items = rest
	j.State.lostReply = nil
	j.stage = done
	j.refuseAll(unsure, errOutcomeUnknown)
}
