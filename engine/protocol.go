package engine

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/questd/questd/engine/cache"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

// This file is the commit protocol. serveBatch lists its steps, and they follow in that order.
//
// A lane keeps its recent players in a cache, which other nodes can make stale at any moment. So no input is answered
// until the store has confirmed the revision that it ran on. Usually the commit does that: in one atomic step it
// finds the lock free and the revision unchanged, and writes. A job with nothing to write reads the revision instead.

// A worker serves one lane, a batch of players at a time. Its slices are reused from batch to batch.
type worker struct {
	batch
	rules      rules
	cacheBytes *atomic.Int64 // for the metrics
	profiles   profileFinder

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
	w.recall(jobs)
	w.loadAndRun(jobs)
	w.lock(jobs)
	w.loadAndRun(jobs) // only those whom another writer changed before the lock was taken
	w.commit(jobs)
	w.remember(jobs)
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

// recall takes records from the cache. A job that will probably write runs on them at once. Any other, and one that
// has been here before, first has them checked.
func (w *worker) recall(jobs []*job) {
	for j := range at(toLoad, jobs) {
		j.record = w.cache.Get(j.Player)
		if j.record == nil {
			w.engine.metrics.cacheMisses.Inc()
			continue
		}
		if j.State.tries == 0 && !slices.ContainsFunc(j.inputs, (*input).needsRead) {
			j.stage, j.unchecked = toRun, true
		}
	}
}

// loadAndRun repeats while some run needs its records checked, or more facts.
func (w *worker) loadAndRun(jobs []*job) {
	for slices.ContainsFunc(jobs, (*job).awaitsRun) {
		w.load(jobs)
		w.profiles.find(jobs)
		w.run(jobs)
		w.loadSums(jobs)
	}
}

// load reads, without a lock, the revision of a player whose records are at hand, and all of any other.
// A failed read is never taken for a new player.
func (w *worker) load(jobs []*job) {
	w.reads = w.reads[:0]
	for j := range at(toLoad, jobs) {
		j.read.All = j.record == nil
		w.reads = append(w.reads, &j.read)
	}
	if len(w.reads) == 0 {
		return
	}
	w.roundTrip(w.engine.metrics.read, func(ctx context.Context) { w.engine.opts.Store.Load(ctx, w.reads) })

	var newPlayers []*job
	for j := range at(toLoad, jobs) {
		j.stage, j.unchecked = toRun, false
		switch {
		case j.read.Err != nil:
			j.storeFailed(j.read.Err)
		case j.read.All:
			j.record = cache.NewPlayer(j.Player, j.read.Rev, j.read.Fields)
			j.read.Fields = nil
			if j.read.Cold {
				j.thaw()
			}
		case j.read.Rev != j.record.Rev:
			w.stale(j)
			j.stage = toLoad
		}
		if j.stage == toRun && j.record.Rev == 0 {
			newPlayers = append(newPlayers, j)
		}
	}
	loadErasures(&w.batch, newPlayers)
}

// stale drops records that another writer has changed.
func (w *worker) stale(j *job) {
	w.engine.metrics.reloads.Inc()
	j.forget()
}

// run applies the inputs to the records in memory. A job that has nothing to write is answered here.
func (w *worker) run(jobs []*job) {
	start := w.engine.uptime()
	for j := range at(toRun, jobs) {
		err := rescue.RunFor("a player's rules", j.Player, func() { w.rules.runMetered(j) })
		if err != nil {
			w.rules.dropScratch()
			j.forget()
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

// lock takes a lock ahead of the commit, for an erase and for a player whose commits keep losing to other writers.
// One whose revision has moved since the load is loaded again.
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
		switch {
		case j.lock.Err != nil:
			j.lock.Held = false
			j.storeFailed(j.lock.Err)
		case !j.lock.Held:
			w.engine.metrics.conflicts.Inc()
			j.fail(errLocked, contention)
		case j.lock.Rev != j.record.Rev:
			w.stale(j)
			j.stage = toLoad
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
			w.fenced(j)
		case store.Unknown:
			j.noteLostReply(w.writes)
			j.storeFailed(j.write.Err)
		default:
			j.writeRefused()
		}
	}
}

// fenced follows a commit that found the player locked or changed. The inputs run again, on fresh records.
func (w *worker) fenced(j *job) {
	if j.unchecked { // the cache was out of date, which is no reason to wait
		w.stale(j)
		j.stage = done
		return
	}
	w.engine.metrics.fenced.Inc()
	j.fail(errLocked, contention)
}

// committed brings the records up to date, tells those who follow commits, and then the callers.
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
		if j.write.Rev != 0 {
			j.record.Apply(j.write.Rev, j.write.Fields)
		}
		w.rules.meter.Commit(w.live.Catalog(), j.write.Fields)
		if j.change != nil {
			e.opts.Observer.Changed(*j.change)
		}
		j.sendReport()
	})
	if err != nil || j.write.Erase {
		j.forget()
	}
	if j.write.Erase && j.inputs[0].skippedAhead {
		j.dropEarlierEvents()
	}
	j.finish()
}

// remember puts the batch's records into the cache. A player who does not exist has no revision to check. One whom
// only a timer or an operator has touched is left out, so that a midnight does not push out those who are playing.
func (w *worker) remember(jobs []*job) {
	for _, j := range jobs {
		if j.record != nil && j.record.Rev != 0 && (j.byPlayer || w.cache.Get(j.Player) != nil) {
			w.cache.Put(j.record)
		}
	}
	w.cacheBytes.Store(int64(w.cache.Bytes()))
	w.rules.trim()
}
