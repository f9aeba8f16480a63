package redisstore

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/questd/questd/internal/store"
)

// What a write does to its timer, as commit.lua numbers it.
const (
	keepTimer byte = iota
	armTimer
	disarmTimer
)

// What a call knows of the cold tier, as commit.lua numbers it.
const (
	coldUnused byte = iota // no write creates or erases a player
	coldUnpaired
	coldPaired
)

// creates says whether a write relies on its player's being new.
func creates(w *store.Write) bool { return w.OldRev == 0 && !w.Erase && (w.Rev != 0 || w.SetWake) }

// commitCall builds the keys and values of one partition's call of commit.lua.
// Pointers into the writes stand for their values, which saves an allocation each.
type commitCall struct {
	names      *partitionKeys
	nowMs      int64
	partitions int
	paired     bool
	keys       []any
	args       []any
	plan       []byte
	// The place of each outbox among those in use, from 1.
	targets [store.OutboxCount]byte
}

const planArg = 4

func (c *commitCall) build(token string, limits store.Limits, spent []string, writes []*store.Write, answerKeys map[string][]string) {
	c.keys = append(c.keys[:0], c.names.receipt(token))
	// A note of an answer must outlive the answer's key, or Erase would miss that.
	pruneUntilMs := c.nowMs - store.KeepMs(c.nowMs, c.nowMs)
	c.args = append(c.args[:0], token, c.nowMs, pruneUntilMs, store.ReceiptTTL.Milliseconds(), nil)
	for _, w := range writes {
		c.keys = append(c.keys, c.names.lock(w.Player))
	}
	for _, receipt := range spent {
		c.keys = append(c.keys, receipt)
	}
	c.plan = make([]byte, 0, 20+len(writes)*36)
	c.counts(len(writes), len(spent), limits.IDs, limits.OutboxEntries)
	c.addPartitionKeys(writes)
	for _, w := range writes {
		c.addWrite(w, answerKeys[w.Player])
	}
	c.args[planArg] = c.plan
}

func (c *commitCall) counts(counts ...int) {
	for _, n := range counts {
		c.plan = binary.LittleEndian.AppendUint32(c.plan, uint32(min(n, math.MaxInt32)))
	}
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (c *commitCall) addPartitionKeys(writes []*store.Write) {
	var activity, timers, owed, cold bool
	var outboxes byte
	c.targets = [store.OutboxCount]byte{}
	for _, w := range writes {
		activity = activity || w.Erase || w.ActiveMs != 0
		timers = timers || w.Erase || w.SetWake
		owed = owed || w.Erase || len(w.Grants) > 0
		cold = cold || w.Erase || creates(w)
		for outbox, lines := range w.Outbox {
			c.targets[outbox] |= flag(len(lines) > 0)
		}
	}
	if activity {
		c.keys = append(c.keys, &c.names.activity)
	}
	if timers {
		c.keys = append(c.keys, &c.names.timers)
	}
	if owed {
		c.keys = append(c.keys, &c.names.owed, &c.names.tries)
	}
	tier := coldUnused
	if cold {
		tier, c.keys = coldUnpaired+flag(c.paired), append(c.keys, &c.names.bitmap, &c.names.erased)
	}
	for outbox, used := range c.targets {
		if used > 0 {
			outboxes++
			c.targets[outbox], c.keys = outboxes, append(c.keys, &c.names.outboxes[outbox])
		}
	}
	c.plan = append(c.plan, flag(activity), flag(timers), flag(owed), tier, outboxes)
}

func (c *commitCall) addWrite(w *store.Write, answerKeys []string) {
	sets, deletes := c.addFields(w)
	c.addIDs(w)
	if len(w.Grants) > 0 {
		c.keys = append(c.keys, c.names.grants(w.Player))
		for _, g := range w.Grants {
			c.args = append(c.args, g.ID, append(append(strconv.AppendInt(nil, g.Seq, 10), ' '), g.JSON...))
		}
	}
	erases := 0
	if w.Erase {
		erases = 3 + len(answerKeys)
		c.keys = append(c.keys, c.names.player(w.Player), c.names.ids(w.Player), c.names.grants(w.Player))
		for _, key := range answerKeys {
			c.keys = append(c.keys, key)
		}
	}
	if w.ActiveMs != 0 || w.SetWake || len(w.Grants) > 0 || w.Erase {
		c.args = append(c.args, &w.Player)
	}
	if w.ActiveMs != 0 {
		c.args = append(c.args, &w.ActiveMs)
	}
	wake := keepTimer
	if w.SetWake {
		if wake = disarmTimer; w.WakeMs != 0 {
			wake, c.args = armTimer, append(c.args, &w.WakeMs)
		}
	}
	targets := make([]byte, 0, store.OutboxCount)
	for outbox, lines := range w.Outbox {
		if len(lines) > 0 {
			targets, c.args = append(targets, c.targets[outbox]), append(c.args, lines)
		}
	}
	// An erase may say so in the outboxes even when Redis is full.
	grows := sets+len(w.IDs)+len(w.Answers)+len(w.Grants) > 0 || w.ActiveMs != 0 || wake == armTimer || len(targets) > 0 && !w.Erase
	c.plan = append(c.plan, byte(w.Fence), flag(creates(w)), flag(grows), flag(w.ActiveMs != 0), wake, byte(len(targets)))
	c.counts(erases, sets, deletes, len(w.IDs), len(w.Answers), len(w.Grants), w.MaxPending)
	c.plan = append(c.plan, targets...)
}

func (c *commitCall) addFields(w *store.Write) (sets, deletes int) {
	if w.Fence == store.Unchanged || w.Rev != 0 || creates(w) {
		c.keys = append(c.keys, c.names.player(w.Player))
	}
	if c.paired && creates(w) {
		m := markOf(w.Player, c.partitions)
		c.keys, c.args = append(c.keys, c.names.vacant(w.Player)), append(c.args, m.page, m.bits)
	}
	if w.Fence == store.Unchanged {
		c.args = append(c.args, &w.OldRev)
	}
	if w.Rev == 0 {
		return 0, 0
	}
	sets, c.args = 1, append(c.args, revisionField, &w.Rev)
	for i := range w.Fields {
		if f := &w.Fields[i]; f.Value != nil {
			sets, c.args = sets+1, append(c.args, &f.Name, f.Value)
		}
	}
	for i := range w.Fields {
		if f := &w.Fields[i]; f.Value == nil {
			deletes, c.args = deletes+1, append(c.args, &f.Name)
		}
	}
	return sets, deletes
}

func (c *commitCall) addIDs(w *store.Write) {
	if len(w.IDs)+len(w.Answers) == 0 {
		return
	}
	lastMs, spanArg := c.nowMs, len(c.args)
	c.keys, c.args = append(c.keys, c.names.ids(w.Player)), append(c.args, nil)
	for i := range w.IDs {
		id := &w.IDs[i]
		lastMs, c.args = max(lastMs, id.UntilMs), append(c.args, &id.UntilMs, id.Digest[:])
	}
	for _, a := range w.Answers {
		lastMs, c.args = max(lastMs, a.UntilMs), append(c.args, a.UntilMs, answerMark+string(a.Key[:]))
	}
	for _, a := range w.Answers {
		c.keys = append(c.keys, c.names.answer(w.Player, a.Key))
		c.args = append(c.args, store.KeepMs(c.nowMs, a.UntilMs), a.Body)
	}
	c.args[spanArg] = store.KeepMs(c.nowMs, lastMs)
}
