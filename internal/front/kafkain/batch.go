package kafkain

import (
	"bytes"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

const (
	firstPause   = 5 * time.Millisecond
	longestPause = time.Second
	// stallAfter tells a wait worth reporting from a queue that was full for a moment.
	stallAfter = time.Second
)

// batch takes some records of a partition through the engine.
//
// A player has one event in the engine at a time. With more, one that failed at the store could be
// overtaken by the next, and the offset in the player's record would then say that it had been applied.
type batch struct {
	*partition
	items []item
	ended chan ending // it has room for all, so a lane never blocks on it

	ready    []int // their turn has come
	held     []int // they were busy or unavailable
	dead     []int // they were refused, and are not yet in the dead-letter topic
	inFlight int
	marked   int // items before it are behind the position
	pause    time.Duration
}

type item struct {
	record    *kgo.Record
	event     event.Event
	next      int // the same player's next item, or 0
	cause     *fault.Error
	heldSince time.Time
	done      bool
}

type ending struct {
	index   int
	outcome call.Outcome
	cause   *fault.Error
}

func newBatch(p *partition, records []*kgo.Record) *batch {
	b := &batch{partition: p, items: make([]item, len(records)), ended: make(chan ending, len(records))}
	latest := make(map[string]int, len(records))
	now, ahead := time.Now(), time.Duration(0)
	if p.consumer.opts.ClockAhead != nil {
		ahead = p.consumer.opts.ClockAhead()
	}
	for i, record := range records {
		it := &b.items[i]
		it.record = record
		if record.Attrs.IsControl() {
			it.done = true
			continue
		}
		it.event, it.cause = eventOf(record, now, ahead)
		if it.cause != nil {
			b.dead = append(b.dead, i)
			continue
		}
		it.event.From = event.Origin{Log: p.log, Offset: record.Offset}
		if before, ok := latest[it.event.Player]; ok {
			b.items[before].next = i
		} else {
			b.ready = append(b.ready, i)
		}
		latest[it.event.Player] = i
	}
	return b
}

// eventOf fills in what the event lacks from its record. No record is too old: it is the offset in the player's
// record, not the id, that keeps it from counting twice.
func eventOf(record *kgo.Record, now time.Time, ahead time.Duration) (event.Event, *fault.Error) {
	ev, cause := intake.ParseEvent(bytes.TrimPrefix(record.Value, []byte("\uFEFF")))
	if cause != nil {
		return ev, cause
	}
	ev.MadeID = true
	stampMs := record.Timestamp.UnixMilli()
	if ev.ID == "" {
		// The stamp tells a record from the one at its offset in a topic that was deleted and made again.
		place := "/" + strconv.Itoa(int(record.Partition)) + "/" + strconv.FormatInt(record.Offset, 10) +
			"@" + strconv.FormatInt(stampMs, 10)
		ev.ID = record.Topic[:min(len(record.Topic), event.MaxIDBytes-len(place))] + place
	}
	// Yesterday's battle must not count for today's quest just because it was read today.
	if ev.TimeMs == 0 && stampMs >= event.EarliestMs && stampMs < now.UnixMilli() {
		ev.TimeMs = stampMs + ahead.Milliseconds()
	}
	return ev, nil
}

// Settled implements call.Receiver.
func (b *batch) Settled(slot int, outcome call.Outcome, cause *fault.Error) {
	b.ended <- ending{slot, outcome, cause}
}

// run reports whether it finished the batch. It gives up only when the partition is leaving.
func (b *batch) run() bool {
	defer b.stall(false)
	for {
		if !b.feed() {
			b.mark()
			return false
		}
		b.bury()
		b.mark()
		if b.marked == len(b.items) {
			return true
		}
		if len(b.ready) > 0 { // they were behind a dead letter
			continue
		}
		b.report()
		b.pause = min(max(2*b.pause, firstPause), longestPause)
		if !span.Sleep(b.leaving, b.pause) {
			return false
		}
		b.ready, b.held = b.held, nil
	}
}

// feed returns when every event is done, dead, held or behind one that is dead or held, or else false.
func (b *batch) feed() bool {
	for b.aborted.Err() == nil {
		switch {
		case len(b.ready) > 0:
			i := b.ready[0]
			b.ready = b.ready[1:]
			if outcome, cause := b.consumer.opts.Service.Push(&b.items[i].event, b, i); outcome == call.Queued {
				b.inFlight++
			} else {
				b.settle(ending{i, outcome, cause})
			}
		case b.inFlight == 0:
			return true
		default:
			select {
			case end := <-b.ended:
				b.inFlight--
				b.settle(end)
			case <-b.aborted.Done():
			}
		}
	}
	return false
}

func (b *batch) settle(end ending) {
	it := &b.items[end.index]
	it.cause = end.cause
	switch {
	case end.outcome != call.Refused:
		b.pause = 0
		b.finish(it)
		b.consumer.probes.outcomes[end.outcome].Inc()
	case end.cause.Code.Retry() && b.patient(it):
		b.held = append(b.held, end.index)
		b.consumer.probes.retries.Inc()
	default:
		b.dead = append(b.dead, end.index)
	}
}

// finish gives the player's next event its turn.
func (b *batch) finish(it *item) {
	it.done = true
	if it.next != 0 {
		b.ready = append(b.ready, it.next)
	}
}

func (b *batch) patient(it *item) bool {
	if it.heldSince.IsZero() {
		it.heldSince = time.Now()
	}
	giveUp := b.consumer.opts.KafkaGiveUp
	return giveUp == 0 || time.Since(it.heldSince) < giveUp
}

// mark moves the position past the records before the first that is not done.
func (b *batch) mark() {
	from := b.marked
	for b.marked < len(b.items) && b.items[b.marked].done {
		b.marked++
	}
	if b.marked > from {
		b.advance(b.items[b.marked-1].record.Offset + 1)
	}
}

// report names the event that the partition waits for.
func (b *batch) report() {
	first := &b.items[b.marked]
	waits := !first.heldSince.IsZero() && time.Since(first.heldSince) > stallAfter
	b.stall(waits || len(b.dead) > 0)
	if waits {
		b.consumer.probes.stallLog.Do(func() {
			b.consumer.opts.Log.Warn("a Kafka partition waits for an event to be taken", "topic", b.topic,
				"partition", first.record.Partition, "offset", first.record.Offset,
				"player", first.event.Player, "cause", first.cause)
		})
	}
}
