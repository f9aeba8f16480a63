package engine

import (
	"context"
	"strconv"
	"time"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// downFor is how long a partition that timed out is failed without asking, so that a queue
// behind a dead store empties at once instead of timing out batch by batch.
const downFor = time.Second

var errLocked = fault.New(fault.Busy, "the player is locked by another writer; send it again")

// worker serves one lane. All its slices are scratch memory.
type worker struct {
	*Engine
	tokenPrefix string
	tokens      int64
	downUntil   []time.Duration // by partition

	live       *index.Index // for this batch
	modes      modes
	token      string
	committing bool // the batch's writes have gone to the store
	cache      recordCache
	machine    hfsm.Machine
	player     record.Player
	candidates index.Candidates
	changeRate float64 // the recent share of players whom their events changed
	sums       map[string]int64
	summedMs   int64
	costs      costs
	reach      profileReach

	jobs   []*job
	reads  []*store.Read
	locks  []*store.Lock
	writes []*store.Write

	seekers []*job // look in the profile cache, for sought
	sought  []store.CachedProfile
	lent    []store.Field
}

func newWorker(e *Engine, lane int) *worker {
	return &worker{
		Engine: e, tokenPrefix: e.name + strconv.Itoa(lane) + "-",
		downUntil: make([]time.Duration, e.info.Partitions), sums: map[string]int64{},
		cache: recordCache{room: cacheBytes / e.opts.Lanes},
	}
}

// serveBatch takes a batch through the five steps of the protocol.
func (w *worker) serveBatch(jobs []*job) {
	start := w.uptime()
	w.live, w.modes = w.opts.Catalogs.Live(), w.readModes()
	w.tokens++
	w.token = w.tokenPrefix + strconv.FormatInt(w.tokens, 36)
	clear(w.sums)
	w.summedMs = w.teams.summedMs.Load() // before any sum is read, so that it holds for them all

	w.admit(jobs, start)
	w.plan(jobs)
	w.evaluate(jobs) // load, rule
	w.learnChangeRate(jobs)
	if w.lock(jobs) {
		w.evaluate(jobs) // process, where the reload differs
	}
	w.commit(jobs)
	w.shed()
	w.probes.batch.Observe(w.uptime() - start)
}

func (w *worker) jobsFor(turns []*turn) []*job {
	for len(w.jobs) < len(turns) {
		w.jobs = append(w.jobs, new(job))
	}
	for i, t := range turns {
		w.jobs[i].reset(t, w.partition(t.Player))
	}
	return w.jobs[:len(turns)]
}

func (w *worker) admit(jobs []*job, now time.Duration) {
	oldest := now
	for _, j := range jobs {
		t := j.turn
		switch failed := t.State.failed; {
		case t.State.doubt != nil:
			w.resolve(j)
		case failed != nil:
			t.State.failed = nil
			w.fail(j, failed, outage)
		case now < w.downUntil[j.read.Partition]:
			w.fail(j, fault.New(fault.Unavailable, "the store is not answering"), outage)
		case t.State.tries == 0:
			oldest = min(oldest, t.Items[0].arrived)
		}
	}
	w.probes.queue.Observe(now - oldest)
}

// roundTrip makes one call to the store, and returns how to report an item's error.
func (w *worker) roundTrip(observe func(time.Duration), call func(context.Context)) (failed func(*job, error)) {
	ctx, cancel := storeContext()
	defer cancel()
	start := w.uptime()
	call(ctx)
	end := w.uptime()
	observe(end - start)
	return func(j *job, err error) {
		if end-start > storeTimeout/2 {
			w.downUntil[j.read.Partition] = end + downFor
		}
		w.fail(j, fault.New(fault.Unavailable, "the store failed: %v", err), outage)
	}
}

// load reads the records of the chosen jobs. A failed read is never taken for a new player.
func (w *worker) load(jobs []*job, chosen func(*job) bool) {
	w.reads = w.reads[:0]
	for _, j := range jobs {
		if chosen(j) {
			w.reads = append(w.reads, &j.read)
		}
	}
	if len(w.reads) == 0 {
		return
	}
	failed := w.roundTrip(w.probes.read.Observe, func(ctx context.Context) { w.opts.Store.Load(ctx, w.reads) })
	for _, j := range jobs {
		j.locked, j.read.Token = j.locked || j.read.Held, ""
		switch {
		case !chosen(j):
		case j.read.Err != nil:
			failed(j, j.read.Err)
		case j.read.Cold:
			w.thaw(j)
		}
	}
	w.loadErasures(jobs, chosen)
}

// evaluate loads and runs the jobs that are not loaded, again and again while they find that they need more.
func (w *worker) evaluate(jobs []*job) {
	unloaded := func(j *job) bool { return !j.over && !j.loaded }
	var todo []*job
	for _, j := range jobs {
		if unloaded(j) {
			todo = append(todo, j)
		}
	}
	for len(todo) > 0 {
		w.load(todo, func(j *job) bool { return unloaded(j) && !j.cached })
		w.findProfiles(todo)
		start, again := w.uptime(), todo[:0]
		var sums []string
		for _, j := range todo {
			if j.over {
				continue
			}
			j.loaded = true
			read := w.lendProfile(j)
			missing := w.guardedRun(j)
			if j.read.Fields = read; len(missing) > 0 || unloaded(j) {
				again, sums = append(again, j), append(sums, missing...)
			}
		}
		w.probes.compute.Observe(w.uptime() - start)
		todo = again
		w.readSums(todo, sums)
	}
}

// lock takes the locks of the players who changed, and reports whether any of them has moved since the load.
func (w *worker) lock(jobs []*job) (moved bool) {
	wants := func(j *job) bool { return !j.over && j.writes && j.write.Fence.NeedsLock() && !j.locked }
	w.locks = w.locks[:0]
	for _, j := range jobs {
		if wants(j) {
			w.locks = append(w.locks, &j.lock)
		}
	}
	if len(w.locks) == 0 {
		return false
	}
	failed := w.roundTrip(w.probes.lock.Observe, func(ctx context.Context) { w.opts.Store.Lock(ctx, w.token, w.locks) })
	for _, j := range jobs {
		if !wants(j) {
			continue
		}
		w.shadowCAS(j)
		switch j.locked = j.lock.Held && j.lock.Err == nil; {
		case j.lock.Err != nil:
			failed(j, j.lock.Err)
		case !j.locked:
			w.probes.conflicts.Inc()
			w.retry(j, errLocked)
		case j.lock.Rev != j.read.Rev:
			w.probes.reloads.Inc()
			j.loaded, j.cached, moved = false, false, true
		}
	}
	return moved
}
