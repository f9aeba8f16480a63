package engine

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/engine/cache"
	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/lanes"
)

// A batch is what the jobs that are served together share.
type batch struct {
	engine *Engine
	live   *index.Index
	epoch  int64 // rises whenever live changes
	modes  modes
	token  string // names the batch's locks and its commit; no other batch has it

	lastTrip time.Duration // how long the last call to the store took

	sums        map[string]int64 // of teams, as read for this batch
	missingSums []string
	summedMs    int64 // sums include every contribution committed before this time

	// These last from batch to batch.
	cache       *cache.Cache
	tokenPrefix string
	count       int64
	downUntil   []time.Duration // by partition: the uptime until which the store is not asked
}

// begin starts the next batch, and returns the uptime.
func (b *batch) begin() time.Duration {
	live := b.engine.opts.Catalogs.Live()
	if live != b.live {
		b.live = live
		b.epoch++
	}
	b.modes = readModes(b.engine.opts.Switches)
	b.count++
	b.token = b.tokenPrefix + strconv.FormatInt(b.count, 36)
	clear(b.sums)
	b.missingSums = nil
	b.summedMs = b.engine.teams.SummedMs() // before any sum is read, so that it holds for them all
	return b.engine.uptime()
}

// roundTrip makes one call to the store, with a deadline, and times it.
func (b *batch) roundTrip(stage *capture.Stage, call func(context.Context)) {
	ctx, cancel := storeContext()
	defer cancel()
	start := b.engine.uptime()
	call(ctx)
	b.lastTrip = b.engine.uptime() - start
	stage.Observe(b.lastTrip)
}

// A turn is one player's oldest queued inputs. It may take several batches to serve them.
type turn = lanes.Turn[*input, turnState]

// turnState is what a turn remembers from one batch to the next.
type turnState struct {
	tries     int
	usesAll   bool // a run has gone through all of the player's quests
	oneByOne  bool // the inputs failed together, so each is tried by itself
	ownBatch  bool // a batch that held the turn has panicked
	facts     effect.Facts
	grantRoom grantRoom
	lostReply *lostReply
	profile   fetchedProfile
	waitErr   *fault.Error // why the last wait off the lane failed
}

// A stage says which step of the protocol a job needs next.
type stage uint8

const (
	toLoad   stage = iota // its records must be read, or their revision checked
	toRun                 // its records are at hand
	toCommit              // its write is ready, and its inputs may be answered only once that is stored
	sent                  // its write has gone to the store
	done                  // it was answered or put off; at most its lock is left to free
)

// A job is one turn's part of one batch.
type job struct {
	*turn
	batch    *batch
	stage    stage
	inputs   []*input // those of the turn's items that run now: all, or the first few
	byPlayer bool     // some input is the player's own doing

	read      store.Read
	record    *cache.Player // nil until it is recalled or loaded
	unchecked bool          // the record is from the cache, and the store has yet to confirm its revision
	profile   profileSource
	erased    erasures // read only for a player who has no record

	lock   store.Lock
	write  store.Write
	buf    []byte       // backs the write's fields
	change *call.Change // for the observer, once the write is stored
	report []byte       // the same, for the inputs' reporter
}

// at yields the jobs that are at a stage.
func at(s stage, jobs []*job) iter.Seq[*job] {
	return func(yield func(*job) bool) {
		for _, j := range jobs {
			if j.stage == s && !yield(j) {
				return
			}
		}
	}
}

// reset readies the job for a turn, and keeps its buffers.
func (j *job) reset(b *batch, t *turn) {
	partition := b.engine.partition(t.Player)
	*j = job{
		turn: t, batch: b, inputs: t.Items, buf: j.buf[:0],
		read:  store.Read{Player: t.Player, Partition: partition, Keys: j.read.Keys[:0], Answers: j.read.Answers[:0]},
		lock:  store.Lock{Player: t.Player, Partition: partition},
		write: j.write,
	}
	j.clearWrite()
	// An erase shares its commit with nothing.
	erase := slices.IndexFunc(t.Items, (*input).erases)
	switch {
	case erase == 0 || t.State.oneByOne || t.Items[0].skippedAhead:
		j.inputs = t.Items[:1]
	case erase > 0:
		j.inputs = t.Items[:erase]
	}
	for _, in := range j.inputs {
		j.byPlayer = j.byPlayer || in.byPlayer()
		if in.hasKey() && !slices.Contains(j.read.Keys, in.key) {
			j.read.Keys = append(j.read.Keys, in.key)
		}
	}
}

func (j *job) clearWrite() {
	j.write = store.Write{
		Player: j.Player, Partition: j.read.Partition,
		Fields: j.write.Fields[:0], IDs: j.write.IDs[:0],
	}
	j.change, j.report = nil, nil
}

func (j *job) awaitsRun() bool { return j.stage == toLoad || j.stage == toRun }

// checkFirst must come before any answer or refusal that follows from the records. If they are unchecked, it sends
// the job back to have them checked, and reports true.
func (j *job) checkFirst() bool {
	if j.unchecked {
		j.stage = toLoad
	}
	return j.unchecked
}

// forget drops the job's records, here and in the cache.
func (j *job) forget() {
	j.batch.cache.Drop(j.Player)
	j.record = nil
}

// finish answers the job's inputs. The rest of the turn comes back in the next batch.
func (j *job) finish() {
	e := j.batch.engine
	for _, in := range j.inputs {
		comparePrefilter(e.opts.Switches, in)
		answerAfterSave(e.opts.Profiles, j.Player, in)
		e.reply(in)
	}
	j.Items = j.Items[len(j.inputs):]
	j.State = turnState{oneByOne: j.State.oneByOne}
	j.stage = done
}

// finishOnly answers the chosen items of the turn. The others run again in the next batch.
func (j *job) finishOnly(chosen func(*input) bool) {
	j.Items = slices.DeleteFunc(j.Items, func(in *input) bool {
		if !chosen(in) {
			return false
		}
		j.batch.engine.reply(in)
		return true
	})
	j.stage = done
}

// answerDuplicates answers the events whose ids the commit found in the store.
func (j *job) answerDuplicates() {
	j.finishOnly(func(in *input) bool {
		seen := in.hasID() && slices.ContainsFunc(j.write.IDs, func(id store.ID) bool {
			return id.Seen && id.Digest == in.id.Digest
		})
		if seen {
			in.outcome = call.Duplicate
			in.answer = call.Answer{}
		}
		return seen
	})
}

// split has the inputs tried one by one, from the next batch on.
func (j *job) split() {
	j.State.oneByOne = true
	j.stage = done
}
