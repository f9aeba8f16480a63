package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/questd/questd/internal/model/span"
)

var errChecksum = errors.New("the record's checksum in the spool is wrong")

// deliver returns nil once the items are safe in Kafka, the database or the spool.
func (h *History) deliver(ctx context.Context, items []item) error {
	if h.topic != nil && h.topic.produce(ctx, items) {
		h.probes.toKafka.Add(float64(len(items)))
		return nil
	}
	return h.writeOrSpool(ctx, items)
}

// writeOrSpool writes the items, and spools those whose shard is down.
func (h *History) writeOrSpool(ctx context.Context, items []item) error {
	left, err := h.writeAll(ctx, items)
	if err == nil || h.spool == nil || needsOtherNode(err) || ctx.Err() != nil {
		return err
	}
	lines := make([][]byte, len(left))
	for i := range left {
		lines[i] = left[i].line
	}
	began := time.Now()
	spoolErr := h.spool.Append(lines)
	h.probes.spool.Observe(time.Since(began), spoolErr)
	if spoolErr != nil {
		return fmt.Errorf("%w, and %w", spoolErr, err)
	}
	h.probes.toSpool.Add(float64(len(left)))
	return nil
}

// writeAll writes one batch at the allowed rate, and returns the items that their shards did not take.
// It does not try a shard that is down: reconnect does, so that no writer waits for a timeout twice.
func (h *History) writeAll(ctx context.Context, items []item) (left []item, err error) {
	groups := make([][]item, len(h.shards))
	for _, it := range items {
		index := h.shardOf(it.player).index
		groups[index] = append(groups[index], it)
	}
	for index, group := range groups {
		if len(group) == 0 {
			continue
		}
		s := h.shards[index]
		failure := s.outage()
		if failure == nil {
			failure = h.writePaced(ctx, s, group)
		}
		if failure != nil {
			left, err = append(left, group...), errors.Join(err, failure)
		} else {
			h.probes.toDatabase.Add(float64(len(group)))
		}
	}
	return left, err
}

func (h *History) writePaced(ctx context.Context, s *shard, items []item) error {
	if err := h.pace(ctx, items); err != nil {
		return err
	}
	began := time.Now()
	err := h.write(ctx, s, items)
	if err != nil && ctx.Err() == nil {
		// A server that answers a ping and stalls every write must leave the spool at least half of the time.
		s.restUntil.Store(new(time.Now().Add(time.Since(began))))
		h.report(s, err)
	}
	return err
}

func (h *History) pace(ctx context.Context, items []item) error {
	rows := 0
	for i := range items {
		rows += items[i].rows()
	}
	// One record may hold more rows than the limiter gives at once.
	for burst := h.limiter.Burst(); rows > 0; rows -= burst {
		if err := h.limiter.WaitN(ctx, min(rows, burst)); err != nil {
			return err
		}
	}
	return nil
}

// report notes whether a shard can be written.
func (h *History) report(s *shard, err error) {
	if err == nil {
		s.down.Store(nil)
		return
	}
	s.down.Store(&err)
	h.complain(context.Background(), "cannot write history to "+s.name, err)
}

// reconnect looks every beat whether a shard that is down has come back.
func (h *History) reconnect(ctx context.Context, s *shard) {
	for span.Sleep(ctx, h.opts.beat) {
		if until := s.restUntil.Load(); s.outage() == nil || until != nil && time.Now().Before(*until) {
			continue
		}
		ping, cancelPing := context.WithTimeout(ctx, storeTimeout)
		err := s.named(s.db.PingContext(ping))
		cancelPing()
		if err == nil {
			setup, cancelSetup := context.WithTimeout(ctx, setupTimeout)
			s.forget()
			err = h.prepare(setup, s)
			cancelSetup()
		}
		if ctx.Err() == nil {
			h.report(s, err)
		}
	}
}

// unspool writes what the spool holds, oldest first. After a crash it begins its batch again.
func (h *History) unspool(ctx context.Context) {
	for ok := true; ok; ok = span.Sleep(ctx, h.opts.beat) {
		for more := true; more; {
			var err error
			more, err = h.unspoolBatch(ctx)
			h.complain(ctx, "cannot empty the history's spool", err)
		}
	}
}

func (h *History) unspoolBatch(ctx context.Context) (more bool, err error) {
	batch, err := h.spool.Head()
	if batch == nil {
		return false, err
	}
	var items []item
	for _, line := range batch.Records {
		items = append(items, decode(line))
	}
	for _, line := range batch.Damaged {
		it := decode(line)
		it.record, it.cause = nil, errChecksum
		items = append(items, it)
	}
	for len(items) > 0 {
		n := h.fit(items)
		for left := items[:n]; len(left) > 0; {
			if left, err = h.writeAll(ctx, left); err != nil && !span.Sleep(ctx, h.opts.beat) {
				return false, err
			}
		}
		items = items[n:]
	}
	err = h.spool.Drop()
	return err == nil, err
}
