package engine

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

// This file is the commit protocol. serveBatch lists its steps, and they follow in that order.

// A worker serves one lane, a batch of players at a time. Its slices are reused from batch to batch.
type worker struct {
	batch
	rules    rules
	planner  planner
	profiles profileFinder

	together []*turn
	jobs     []*job
	reads    []*store.Read
	locks    []*store.Lock
	writes   []*store.Write
}

// serveBatch takes a batch through the protocol. Each step serves all the jobs that are at its stage in one
// round trip. A job that cannot go on leaves the batch, and its inputs come back in a later one.
func (w *worker) serveBatch(jobs []*job) {
	start := w.begin()
	w.admit(jobs, start)
	w.planner.plan(w, jobs)
	w.loadAndRun(jobs)
	w.planner.observe(jobs)
	w.lock(jobs)
	w.loadAndRun(jobs) // only those whom another writer changed before the lock was taken
	w.commit(jobs)
	w.rules.trim()
	w.engine.metrics.batch.Observe(w.engine.uptime() - start)
}

// admit takes out the jobs that must first deal with what happened to them earlier.
func (w *worker) admit(jobs []*job, now time.Duration) {
	oldest := now
	for _, j := range jobs {
		waitErr := j.State.waitErr
		j.State.waitErr = nil
		switch {
		case waitErr != nil:
			j.fail(waitErr, outage)
		case j.State.lostReply != nil:
			j.resolveLostReply()
		case now < w.downUntil[j.read.Partition]:
			j.fail(errStoreDown, outage)
		case j.State.tries == 0:
			oldest = min(oldest, j.Items[0].arrived)
		}
	}
	w.engine.metrics.queue.Observe(now - oldest)
}

// loadAndRun repeats while a run finds that it needs more than was read.
func (w *worker) loadAndRun(jobs []*job) {
	for slices.ContainsFunc(jobs, (*job).awaitsRun) {
		w.load(jobs)
		w.profiles.find(jobs)
		w.run(jobs)
		w.loadSums(jobs)
	}
}

// load reads records without a lock. A failed read is never taken for a new player.
func (w *worker) load(jobs []*job) {
	w.reads = w.reads[:0]
	for j := range at(toLoad, jobs) {
		w.reads = append(w.reads, &j.read)
	}
	if len(w.reads) == 0 {
		return
	}
	w.roundTrip(w.engine.metrics.read, func(ctx context.Context) { w.engine.opts.Store.Load(ctx, w.reads) })

	var newPlayers []*job
	for j := range at(toLoad, jobs) {
		j.stage = toRun
		j.lock.Held = j.lock.Held || j.read.Held
		j.read.Token = ""
		switch {
		case j.read.Err != nil:
			j.storeFailed(j.read.Err)
		case j.read.Cold:
			j.thaw()
		}
		if j.stage == toRun && j.read.Rev == 0 {
			newPlayers = append(newPlayers, j)
		}
	}
	loadErasures(&w.batch, newPlayers)
}

// run applies the inputs to the records in memory. A job that has nothing to write is answered here.
func (w *worker) run(jobs []*job) {
	start := w.engine.uptime()
	for j := range at(toRun, jobs) {
		asRead := w.profiles.lend(j)
		err := rescue.RunFor("a player's rules", j.Player, func() { w.rules.runMetered(j) })
		j.read.Fields = asRead
		if err != nil {
			w.dropScratch()
			j.blame()
		}
	}
	w.engine.metrics.compute.Observe(w.engine.uptime() - start)
}

// loadSums reads the team sums that the runs lacked, once for the whole batch.
func (w *worker) loadSums(jobs []*job) {
	names := slices.Compact(slices.Sorted(slices.Values(w.missingSums)))
	w.missingSums = nil
	if len(names) == 0 {
		return
	}
	var sums []int64
	var err error
	w.roundTrip(w.engine.metrics.read, func(ctx context.Context) { sums, err = w.engine.opts.Store.Sums(ctx, names) })
	if err != nil {
		for j := range at(toRun, jobs) {
			j.storeFailed(err)
		}
		return
	}
	for i, name := range names {
		w.sums[name] = sums[i]
	}
}

// lock locks the players who have something to write. One whose revision has moved since the load is loaded again.
func (w *worker) lock(jobs []*job) {
	var locking []*job
	w.locks = w.locks[:0]
	for j := range at(toCommit, jobs) {
		if j.write.Fence.NeedsLock() && !j.lock.Held {
			locking = append(locking, j)
			w.locks = append(w.locks, &j.lock)
		}
	}
	if len(locking) == 0 {
		return
	}
	w.roundTrip(w.engine.metrics.lock, func(ctx context.Context) { w.engine.opts.Store.Lock(ctx, w.token, w.locks) })

	for _, j := range locking {
		j.compareCAS()
		switch {
		case j.lock.Err != nil:
			j.lock.Held = false
			j.storeFailed(j.lock.Err)
		case !j.lock.Held:
			w.engine.metrics.conflicts.Inc()
			j.fail(errLocked, contention)
		case j.lock.Rev != j.read.Rev:
			w.engine.metrics.reloads.Inc()
			j.reload()
		}
	}
}

// commit stores each job's write whole or not at all, frees every lock, and answers the inputs.
func (w *worker) commit(jobs []*job) {
	w.writes = w.writes[:0]
	nowMs := w.engine.nowMs()
	for _, j := range jobs {
		switch {
		case j.stage == toCommit:
			j.stage = sent
			nowMs = min(nowMs, j.inputs[0].wallMs) // an id must not expire while its repeat waits in the queue
		case j.lock.Held:
			j.clearWrite() // an empty write only unlocks
		default:
			continue
		}
		w.writes = append(w.writes, &j.write)
	}
	if len(w.writes) == 0 {
		return
	}
	w.roundTrip(w.engine.metrics.commit, func(ctx context.Context) {
		w.engine.opts.Store.Commit(ctx, w.token, nowMs, w.writes)
	})

	for j := range at(sent, jobs) {
		switch j.write.Result {
		case store.Committed:
			w.committed(j)
		case store.Seen:
			j.answerDuplicates()
		case store.Fenced:
			w.engine.metrics.fenced.Inc()
			j.fail(errLocked, contention)
		case store.Unknown:
			j.noteLostReply(w.writes)
			j.storeFailed(j.write.Err)
		default:
			j.writeRefused()
		}
	}
}

// committed tells those who follow commits, and then the callers.
func (w *worker) committed(j *job) {
	e := w.engine
	if n := len(j.write.Grants); n > 0 {
		e.metrics.grants.Add(float64(n))
	}
	if len(j.write.Outbox[store.TeamOutbox]) > 0 {
		e.teams.Wake()
	}
	// The commit stands, and must be answered as such, even if one of these panics.
	err := rescue.RunFor("after a commit", j.Player, func() {
		w.planner.remember(j)
		w.rules.meter.Commit(w.live.Catalog(), j.write.Fields)
		if j.change != nil {
			e.opts.Observer.Changed(*j.change)
		}
	})
	if err != nil {
		w.dropScratch()
	}
	if j.write.Erase && j.inputs[0].skippedAhead {
		j.dropEarlierEvents()
	}
	j.finish()
}
