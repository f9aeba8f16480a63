package engine

import (
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/lanes"
)

type turn = lanes.Turn[*input, turnState]

// turnState is what a player's turn remembers from one batch to the next.
type turnState struct {
	tries   int
	whole   bool // reading some fields was not enough
	singly  bool // a limit refused the inputs together, so each is tried alone
	alone   bool // a batch that held it has panicked, so it gets batches of its own
	facts   effect.Facts
	room    grantRoom
	doubt   *doubt
	profile heldProfile
	failed  *fault.Error // of the last wait
}

// job is one player's part of one batch.
type job struct {
	*turn
	inputs []*input // the first of the turn's items, or all

	read  store.Read
	lock  store.Lock
	write store.Write
	buf   []byte // backs the write's fields

	onlyEvents bool
	loaded     bool
	cached     bool // read holds what the lane's cache had, which only a commit can vouch for
	foundEmpty bool
	locked     bool
	writes     bool // the run's result must be committed before it is told
	over       bool // nothing more is done for it in this batch, but to unlock
	change     *call.Change
	notes      notes
	erasures   int64 // of a player for whom nothing is stored

	stamp        int64 // of the profile, if that is in MySQL
	profileHere  bool  // the read's profile field is the profile
	needsProfile bool
}

func (j *job) reset(t *turn, partition int) {
	*j = job{
		turn: t, inputs: t.Items, buf: j.buf[:0],
		read: store.Read{
			Player: t.Player, Partition: partition,
			Names: j.read.Names[:0], Keys: j.read.Keys[:0], Fields: j.read.Fields[:0], Answers: j.read.Answers[:0],
		},
		lock:  store.Lock{Player: t.Player, Partition: partition},
		write: j.write,
	}
	j.clearWrite()
	// An erase shares its commit with nothing.
	erase := slices.IndexFunc(t.Items, func(in *input) bool { return in.is(call.Erase) })
	switch {
	case erase == 0 || t.State.singly || t.Items[0].ahead:
		j.inputs = t.Items[:1]
	case erase > 0:
		j.inputs = t.Items[:erase]
	}
}

func (j *job) clearWrite() {
	j.write = store.Write{Player: j.Player, Partition: j.read.Partition, Fields: j.write.Fields[:0], IDs: j.write.IDs[:0]}
	j.writes, j.change, j.notes = false, nil, notes{}
}

// finish tells the results of the job's inputs. The rest of the turn comes back in the next batch.
func (w *worker) finish(j *job) {
	w.report(j)
	for _, in := range j.inputs {
		w.shadowPrefilter(in)
		w.saveProfile(j, in)
		w.tell(in)
	}
	j.Items, j.over = j.Items[len(j.inputs):], true
	j.State = turnState{singly: j.State.singly}
}

// remove tells the chosen items of the turn and takes them out of it.
func (w *worker) remove(j *job, chosen func(*input) bool) {
	j.Items = slices.DeleteFunc(j.Items, func(in *input) bool {
		if !chosen(in) {
			return false
		}
		w.tell(in)
		return true
	})
	j.over = true
}

// park runs something slow off the lane, and the turn again after it.
func (w *worker) park(j *job, slow func(state *turnState) error) {
	if w.uptime()-j.Items[0].arrived > callerPatience && j.State.tries > 0 {
		w.retry(j, fault.New(fault.Unavailable, "what the player's quests need did not arrive in time"))
	}
	j.State.tries++
	state, player, yield := &j.State, j.Player, w.opts.Yield
	j.over, j.Wait = true, func() {
		if yield != nil {
			yield(player)
			defer yield(player)
		}
		state.failed = fault.From(rescue.Try("a parked player", func() error { return slow(state) }))
	}
}
