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

// commitCall builds the keys and values of calls of commit.lua.
// Pointers into the writes stand for their values, which saves an allocation each.
type commitCall struct {
	*arguments
	token      string
	names      *partitionKeys      // of the partition in hand
	answerKeys map[string][]string // of the players to erase
	nowMs      int64
	partitions int
	paired     bool
	// The place of each outbox among those in use, from 1.
	targets [store.OutboxCount]byte
}

func (c *commitCall) begin(token string, limits store.Limits) {
	c.token = token
	c.keys = c.keys[:0]
	c.values = append(c.values[:0], token, &c.nowMs, store.ReceiptTTL.Milliseconds(), limits.IDs, limits.OutboxEntries)
}

func (c *commitCall) addPartition(spent []string, writes []*store.Write) {
	planArg := len(c.values)
	c.keys = append(c.keys, c.names.receipt(c.token))
	c.values = append(c.values, nil)
	for i := range spent {
		c.keys = append(c.keys, &spent[i])
	}
	for _, w := range writes {
		c.keys = append(c.keys, c.join(c.names.lockStem, w.Player))
	}
	ledgers := 0
	for _, w := range writes {
		if len(w.IDs) > 0 {
			ledgers, c.keys = ledgers+1, append(c.keys, c.join(c.names.idsStem, w.Player))
		}
	}
	c.plan = c.plan[:0]
	c.counts(len(writes), len(spent), ledgers)
	c.addPartitionKeys(writes)
	for _, w := range writes {
		c.addWrite(w, c.answerKeys[w.Player])
	}
	c.counts(len(c.keys), len(c.values))
	c.values[planArg] = c.bytes(c.plan)
}

func (c *commitCall) end() []any {
	c.add("evalsha", &commitScript.sha, len(c.keys))
	c.add(c.keys...)
	c.add(c.values...)
	return c.command()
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
	if len(w.IDs)+len(w.Answers) > 0 { // an id may convert a key of format 1, which holds notes too
		c.keys = append(c.keys, c.join(c.names.notesStem, w.Player))
	}
	c.addIDs(w)
	c.addAnswers(w)
	if len(w.Grants) > 0 {
		c.keys = append(c.keys, c.names.grants(w.Player))
		for _, g := range w.Grants {
			c.values = append(c.values, g.ID, append(append(strconv.AppendInt(nil, g.Seq, 10), ' '), g.JSON...))
		}
	}
	erases := 0
	if w.Erase {
		erases = 4 + len(answerKeys)
		c.keys = append(c.keys, c.names.player(w.Player), c.names.grants(w.Player))
		c.keys = append(c.keys, c.names.ids(w.Player), c.names.notes(w.Player))
		for _, key := range answerKeys {
			c.keys = append(c.keys, key)
		}
	}
	if w.ActiveMs != 0 || w.SetWake || len(w.Grants) > 0 || w.Erase {
		c.values = append(c.values, &w.Player)
	}
	if w.ActiveMs != 0 {
		c.values = append(c.values, &w.ActiveMs)
	}
	wake := keepTimer
	if w.SetWake {
		wake = disarmTimer
		if w.WakeMs != 0 {
			wake, c.values = armTimer, append(c.values, &w.WakeMs)
		}
	}
	targets := make([]byte, 0, store.OutboxCount)
	for outbox, lines := range w.Outbox {
		if len(lines) > 0 {
			targets, c.values = append(targets, c.targets[outbox]), append(c.values, lines)
		}
	}
	// An erase may say so in the outboxes even when Redis is full.
	grows := sets+len(w.IDs)+len(w.Answers)+len(w.Grants) > 0 || w.ActiveMs != 0 ||
		wake == armTimer || len(targets) > 0 && !w.Erase
	c.plan = append(c.plan, byte(w.Fence), flag(creates(w)), flag(grows), flag(w.ActiveMs != 0), wake, byte(len(targets)))
	c.counts(erases, sets, deletes, len(w.IDs), len(w.Answers), len(w.Grants), w.MaxPending)
	c.plan = append(c.plan, targets...)
}

func (c *commitCall) addFields(w *store.Write) (sets, deletes int) {
	if w.Fence.NeedsRev() || w.Rev != 0 || creates(w) {
		c.keys = append(c.keys, c.join(c.names.playerStem, w.Player))
	}
	if c.paired && creates(w) {
		m := markOf(w.Player, c.partitions)
		c.keys, c.values = append(c.keys, c.names.vacant(w.Player)), append(c.values, m.page, m.bits)
	}
	if w.Fence.NeedsRev() {
		c.values = append(c.values, &w.OldRev)
	}
	if w.Rev == 0 {
		return 0, 0
	}
	sets, c.values = 1, append(c.values, revisionField, &w.Rev)
	for i := range w.Fields {
		if f := &w.Fields[i]; len(f.Value) > 0 {
			sets, c.values = sets+1, append(c.values, &f.Name, c.bytes(f.Value))
		}
	}
	for i := range w.Fields {
		if f := &w.Fields[i]; len(f.Value) == 0 {
			deletes, c.values = deletes+1, append(c.values, &f.Name)
		}
	}
	return sets, deletes
}

func (c *commitCall) addIDs(w *store.Write) {
	if len(w.IDs) == 0 {
		return
	}
	c.packed = c.packed[:0]
	for _, id := range w.IDs {
		c.packed = appendEntry(c.packed, id)
	}
	c.values = append(c.values, c.bytes(c.packed))
}

func (c *commitCall) addAnswers(w *store.Write) {
	if len(w.Answers) == 0 {
		return
	}
	c.packed = c.packed[:0]
	for _, a := range w.Answers {
		c.packed = appendNote(c.packed, a)
	}
	c.values = append(c.values, c.bytes(c.packed))
	for _, a := range w.Answers {
		c.keys = append(c.keys, c.names.answer(w.Player, a.Key))
		c.values = append(c.values, store.KeepMs(c.nowMs, a.UntilMs), a.Body)
	}
}
