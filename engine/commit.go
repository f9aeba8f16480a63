package engine

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

// commit writes every job that has something to write, frees every lock, and tells the results.
func (w *worker) commit(jobs []*job) {
	w.writes = w.writes[:0]
	nowMs := int64(math.MaxInt64)
	for _, j := range jobs {
		if j.over {
			j.clearWrite() // all that is left is to unlock
		} else if j.writes {
			nowMs = min(nowMs, j.inputs[0].wallMs) // an id is judged as of its event's arrival
		}
		if j.writes || j.locked {
			w.writes = append(w.writes, &j.write)
		}
	}
	if len(w.writes) == 0 {
		return
	}
	nowMs = min(nowMs, w.nowMs())
	w.committing = true
	failed := w.roundTrip(w.probes.commit.Observe, func(ctx context.Context) { w.opts.Store.Commit(ctx, w.token, nowMs, w.writes) })
	for _, j := range jobs {
		switch result := j.write.Result; {
		case !j.writes:
		case result == store.Committed:
			w.committed(j)
		case result == store.Seen:
			w.dropDuplicates(j)
		case result == store.Fenced:
			w.probes.fenced.Inc()
			w.retry(j, errLocked)
		case result == store.Unknown:
			w.suspect(j)
			failed(j, j.write.Err)
		default:
			w.overLimit(j)
		}
	}
}

func (w *worker) committed(j *job) {
	if n := len(j.write.Grants); n > 0 {
		w.probes.grants.Add(float64(n))
	}
	if len(j.write.Outbox[store.TeamOutbox]) > 0 {
		select {
		case w.teams.added <- struct{}{}:
		default:
		}
	}
	// The commit stands whatever happens here, and must be told as such.
	err := rescue.RunFor("after a commit", j.Player, func() {
		w.toCache(j)
		w.tally(j)
		if j.change != nil {
			w.opts.Observer.Changed(*j.change)
		}
	})
	if err != nil {
		w.dropScratch()
	}
	if j.write.Erase && j.inputs[0].ahead {
		w.forgetHeld(j)
	}
	w.finish(j)
}

// dropDuplicates answers the events whose ids the store had. The others run again in the next batch.
func (w *worker) dropDuplicates(j *job) {
	w.remove(j, func(in *input) bool {
		seen := in.idUntilMs != 0 && slices.ContainsFunc(j.write.IDs, func(id store.ID) bool { return id.Seen && id.Digest == in.eventID })
		if seen {
			in.outcome, in.answer = call.Duplicate, call.Answer{}
		}
		return seen
	})
}

// A doubt is a commit whose reply was lost while it held events that nobody will send again.
// Running them again could count them twice, so the receipt is asked first.
type doubt struct {
	token string
	place int // among the writes of its partition
	at    time.Duration

	resolved, committed bool
}

// suspect notes a doubt. The failure that follows takes all but unattended events out of the turn.
func (w *worker) suspect(j *job) {
	d := &doubt{token: w.token, at: w.uptime()}
	for _, in := range j.inputs {
		if in.inDoubt = true; in.unattended() {
			j.State.doubt = d
		}
	}
	for _, write := range w.writes {
		if write == &j.write {
			break
		}
		if write.Partition == j.write.Partition {
			d.place++
		}
	}
}

func (w *worker) resolve(j *job) {
	d, partition := j.State.doubt, j.read.Partition
	switch failed := j.State.failed; {
	case failed != nil:
		j.State.failed = nil
		w.fail(j, failed, outage)
	case w.uptime()-d.at > store.ReceiptTTL-time.Minute && !d.resolved:
		w.giveUpDoubt(j)
	case !d.resolved:
		j.over = true
		state := &j.State
		j.Wait = func() {
			ctx, cancel := storeContext()
			defer cancel()
			var results []store.Result
			err := rescue.Try("a lost reply", func() (err error) {
				results, err = w.opts.Store.Resolve(ctx, d.token, partition)
				return err
			})
			d.resolved, d.committed = err == nil, d.place < len(results) && results[d.place] == store.Committed
			state.failed = fault.From(err)
		}
	default:
		j.State.doubt = nil
		w.remove(j, func(in *input) bool {
			held := in.inDoubt
			in.inDoubt = false
			return held && d.committed
		})
	}
}

// giveUpDoubt follows an outage that has outlasted the receipt. An event with an id can safely run again.
// One without may have been counted, and must not count twice.
func (w *worker) giveUpDoubt(j *job) {
	var unsure, rest []*input
	for _, in := range j.Items {
		if in.inDoubt && in.idUntilMs <= w.nowMs() {
			unsure = append(unsure, in)
		} else {
			in.inDoubt, rest = false, append(rest, in)
		}
	}
	j.Items, j.State.doubt, j.over = rest, nil, true
	w.turnAway(j.Player, unsure, fault.New(fault.Unavailable, "it is no longer known whether their commit was stored"))
}
