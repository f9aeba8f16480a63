package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

// Erase implements call.Tier. It goes through the outbox too, which gives it a place behind all that the player
// has done so far, and sees it through if the database is down now.
func (h *History) Erase(ctx context.Context, player string) error {
	record := h.newRecord(player)
	record.Erase = true
	seq, err := h.post(ctx, record)
	if err != nil {
		return err
	}
	record.Store, record.Seq = h.info.ID, seq
	if err := h.logErasure(ctx, h.erasureOf(record)); err != nil {
		return err
	}
	if err := h.write(ctx, h.shardOf(player), []item{encode(record)}); err != nil {
		return err
	}
	if err := h.flushOutbox(ctx, h.partitionOf(player), seq); err != nil {
		return fmt.Errorf("rows wait in the store's outbox: %w", err)
	}
	if err := h.eraseFromFolder(ctx, []*historyline.Record{record}); err != nil {
		return err
	}
	_, silent, err := h.askOthers(ctx, record)
	if len(silent) > 0 {
		return errors.New(strings.Join(silent, "; "))
	}
	return err
}

// flushOutbox returns once a partition's outbox holds nothing up to seq.
func (h *History) flushOutbox(ctx context.Context, partition int, seq int64) error {
	ctx, cancel := context.WithTimeout(ctx, h.patience())
	defer cancel()
	for {
		head, err := h.opts.Store.ReadOutboxAfter(ctx, store.HistoryOutbox, partition, 0, recentEntries)
		head = slices.DeleteFunc(head, func(entry store.Entry) bool { return entry.Seq > seq })
		if err != nil || len(head) == 0 {
			return err
		}
		// Other players' rows belong in the file of the node that drains the partition.
		if h.opts.Peers == nil || h.spool != nil || slices.Contains(*h.held.Load(), partition) {
			if err := h.deliverEntries(ctx, head); err != nil {
				return err
			}
		} else if !span.Sleep(ctx, h.opts.beat/20) {
			return errors.New("the node that drains it is behind")
		}
	}
}

// eraseFromFolder takes players out of this node's spool and file, and out of the file's very bytes.
func (h *History) eraseFromFolder(ctx context.Context, records []*historyline.Record) error {
	var erased []erasure
	for _, r := range records {
		e := h.erasureOf(r)
		e.swept = true // the erasing node has seen to the tables
		erased = append(erased, e)
	}
	if err := h.eraseFromSpool(erased); err != nil || h.file == nil {
		return err
	}
	s := h.file.shards[0]
	for _, r := range records {
		if err := h.file.erase(ctx, s, r); err != nil {
			return s.named(err)
		}
	}
	return s.named(s.scrubber.Scrub(ctx))
}

// eraseFromSpool does to the spool's lines what writing them would do.
func (h *History) eraseFromSpool(erased []erasure) error {
	if h.spool == nil {
		return nil
	}
	byDigest := map[string]*erasure{}
	for i := range erased {
		byDigest[erased[i].Digest] = &erased[i] // the later covers the earlier
	}
	return h.spool.Edit(func(line []byte) []byte {
		e := byDigest[h.info.Pseudonym(historyline.PlayerOf(line))]
		if e == nil {
			return line
		}
		r := decode(line).record
		switch {
		case r == nil && e.covers(historyline.StampOf(line)):
			return nil
		case r == nil || !e.covers(r):
			return line
		case r.Action != nil:
			r.Player, r.Action.Detail, r.Action.Reason = "", "", ""
			return encode(r).line
		case r.Erase && !e.swept:
			return line // MySQL may not have heard of it yet
		default:
			return nil
		}
	})
}

// erase first bars the records that are on their way, and then deletes. A repeat deletes nothing that came since.
func (h *History) erase(ctx context.Context, s *shard, r *historyline.Record) error {
	e, err := h.saveErasure(ctx, s, r)
	if err != nil || e.swept {
		return err
	}
	for deleted := int64(1); deleted > 0; {
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		deleted, err = s.deleteSome(step, "questd_history", `player = ?`, r.Player)
		cancel()
		if err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := errors.Join(h.eraseMentions(ctx, r.Player), h.pseudonymize(ctx, s, `player = ?`, r.Player)); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`DELETE FROM questd_quest_states WHERE player = ?`,
			`DELETE FROM questd_history_aside WHERE player = ?`,
			`UPDATE questd_audit SET player = NULL, detail = NULL, reason = NULL WHERE player = ?`,
		} {
			if _, err := tx.ExecContext(ctx, statement, r.Player); err != nil {
				return err
			}
		}
		return e.markSwept(ctx, tx)
	})
}
