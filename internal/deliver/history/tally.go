package history

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/store"
)

// Funnels are running counts. Most commits have steps to count and no rows, so steps take a cheaper way than rows:
//
//  1. The drainer gathers the steps of many entries into a tally, which travels like any record, but names nobody.
//  2. The database notes which entries it has seen, by their numbers, and queues the steps of the others, in one
//     transaction. That makes a tally harmless twice, also when it is gathered again with other bounds.
//  3. funnel.go adds what is queued to the counts, every few seconds and before a read.

// tallyBytes is where a tally, or a row of the queue, is ended and the next begun.
const tallyBytes = 256 << 10

// funnelShard holds the funnels of all players. It is where records about nobody go.
func (h *History) funnelShard() *shard { return h.shardOf("") }

// tallies gathers the steps of entries. One without steps is there too, so that the numbers seen have no gaps.
func (h *History) tallies(entries []store.Entry) (items []item) {
	var runs []historyline.Run
	size := 0
	for i, entry := range entries {
		if len(runs) == 0 || entry.Partition != entries[i-1].Partition || entry.Seq != entries[i-1].Seq+1 {
			runs = append(runs, historyline.Run{Partition: entry.Partition, FirstSeq: entry.Seq})
		}
		steps, run := stepsOf(entry), &runs[len(runs)-1]
		run.Steps = append(run.Steps, steps)
		size += len(steps)
		if size >= tallyBytes || i == len(entries)-1 {
			record := historyline.New("", 0)
			record.Store, record.Tally = h.info.ID, runs
			items, runs, size = append(items, encode(record)), nil, 0
		}
	}
	return items
}

func stepsOf(entry store.Entry) string {
	var all strings.Builder
	for line := range bytes.Lines(entry.Lines) {
		if steps, found := historyline.CutSteps(line); found {
			all.Write(steps)
		}
	}
	return all.String()
}

// queueSteps queues those of a tally's steps that the database has not seen.
func (s *shard) queueSteps(ctx context.Context, tx *sql.Tx, r *historyline.Record) error {
	stored, err := s.lockSeen(ctx, tx, r.Store)
	if err != nil {
		return err
	}
	seen := map[int]stretches{}
	if err := json.Unmarshal(stored, &seen); err != nil {
		return err
	}
	var fresh []byte
	for _, run := range r.Tally {
		known := seen[run.Partition]
		for i, steps := range run.Steps {
			if !known.has(run.FirstSeq + int64(i)) {
				fresh = append(fresh, steps...)
			}
		}
		seen[run.Partition] = known.with(run.FirstSeq, run.FirstSeq+int64(len(run.Steps)))
	}
	for len(fresh) > 0 {
		n := len(fresh)
		if n > tallyBytes {
			n = cmp.Or(bytes.LastIndexByte(fresh[:tallyBytes], '\n')+1, n)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO questd_funnel_queue (steps) VALUES (?)`, fresh[:n]); err != nil {
			return err
		}
		fresh = fresh[n:]
	}
	if stored, err = json.Marshal(seen); err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE questd_funnel_seen SET entries = ? WHERE id = ?`, stored, r.Store)
	}
	return err
}

// lockSeen returns a row of questd_funnel_seen, which is the caller's alone until its transaction ends.
func (s *shard) lockSeen(ctx context.Context, tx *sql.Tx, id string) (entries []byte, err error) {
	_, err = tx.ExecContext(ctx, `INSERT INTO questd_funnel_seen (id, entries) VALUES (?, '{}')`+s.keepOld, id)
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT entries FROM questd_funnel_seen WHERE id = ?`+s.soleLock, id).Scan(&entries)
	}
	return entries, err
}

// stretches are a set of numbers: each from its first member up to, but without, its second. They rise, with gaps
// between them. A gap is entries that wait in a spool or a topic, or that went to another node's file.
type stretches [][2]int64

func (s stretches) has(n int64) bool {
	return slices.ContainsFunc(s, func(one [2]int64) bool { return one[0] <= n && n < one[1] })
}

// with returns a new set that has one more stretch, joined to those that it touches.
func (s stretches) with(from, until int64) (all stretches) {
	for _, one := range s {
		if one[1] < from || until < one[0] {
			all = append(all, one)
		} else {
			from, until = min(from, one[0]), max(until, one[1])
		}
	}
	all = append(all, [2]int64{from, until})
	slices.SortFunc(all, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	return all
}
