package history

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

// entriesPerRound bounds what one round holds in memory, over all partitions.
const entriesPerRound = 4096

// entriesEach is how many entries a round takes from each of so many partitions.
func entriesEach(partitions int) int { return max(entriesPerRound/max(partitions, 1), 4) }

// wakeDrainer ends the drainer's pause.
func (h *History) wakeDrainer() {
	select {
	case h.wake <- struct{}{}:
	default:
	}
}

// drain empties this node's partitions. It waits a whole beat when idle, and otherwise half of one: a database
// writes a page for each player of a round, so the more rows gather for each, the less a row costs.
func (h *History) drain(ctx context.Context) {
	pause := h.opts.beat
	for ctx.Err() == nil {
		found, more, err := h.drainOnce(ctx)
		h.complain(ctx, "history waits in the store's outbox", err)
		switch {
		case err != nil:
			span.Sleep(ctx, h.opts.beat)
			continue
		case more:
			continue
		case found:
			pause = h.opts.beat / 2
		default:
			pause = min(2*pause, h.opts.beat)
		}
		select {
		case <-time.After(pause):
		case <-h.wake:
		case <-ctx.Done():
		}
	}
}

// drainOnce reads the head of every partition in one round trip, and gives each to its worker.
// A partition is a hash of the player, so one player's records stay with one worker, in order.
func (h *History) drainOnce(ctx context.Context) (found, more bool, err error) {
	held := *h.held.Load()
	if len(held) == 0 {
		h.probes.oldestMs.Store(0)
		return false, false, nil
	}
	perPartition := entriesEach(len(held))
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	entries, err := h.opts.Store.ReadOutbox(bounded, store.HistoryOutbox, held, perPartition)
	cancel()

	shares, errs := make([][]store.Entry, h.opts.Workers), make([]error, h.opts.Workers)
	var oldestMs int64
	for i, worker, run := 0, 0, 0; i < len(entries); i++ {
		run++
		if i == 0 || entries[i].Partition != entries[i-1].Partition {
			worker, run = (worker+1)%len(shares), 1
			first, _, _ := bytes.Cut(entries[i].Lines, []byte{'\n'})
			if rev := historyline.RevOf(first); rev != 0 && (oldestMs == 0 || rev < oldestMs) {
				oldestMs = rev
			}
		}
		shares[worker], more = append(shares[worker], entries[i]), more || run == perPartition
	}
	if err == nil || oldestMs != 0 {
		h.probes.oldestMs.Store(oldestMs)
	}
	var workers sync.WaitGroup
	for i, share := range shares {
		if len(share) > 0 {
			workers.Go(func() { errs[i] = rescue.Try("history", func() error { return h.deliverEntries(ctx, share) }) })
		}
	}
	workers.Wait()
	return len(entries) > 0, more, errors.Join(err, errors.Join(errs...))
}

// deliverEntries delivers entries in batches, and trims those that were delivered whole.
func (h *History) deliverEntries(ctx context.Context, entries []store.Entry) (err error) {
	items := h.tallies(entries) // first, since no entry may be trimmed before its steps are safe
	ends := make([]int, len(entries))
	for i, entry := range entries {
		for line := range bytes.Lines(entry.Lines) {
			if _, isSteps := historyline.CutSteps(line); !isSteps {
				items = append(items, h.itemOf(line, entry.Seq))
			}
		}
		ends[i] = len(items)
	}
	delivered := 0
	for delivered < len(items) && err == nil {
		n := h.fit(items[delivered:])
		if err = h.deliver(ctx, items[delivered:delivered+n]); err == nil {
			delivered += n
		}
	}
	through := map[int]int64{}
	for i, entry := range entries {
		if ends[i] <= delivered {
			through[entry.Partition] = entry.Seq
		}
	}
	if len(through) == 0 {
		return err
	}
	// A node that stops still trims: an export would take the entries to a store whose funnels count them anew.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return errors.Join(err, h.opts.Store.TrimOutbox(ctx, store.HistoryOutbox, through))
}

func (h *History) itemOf(line []byte, seq int64) item {
	return decode(historyline.Stamp(bytes.TrimSuffix(line, []byte{'\n'}), h.info.ID, seq))
}
