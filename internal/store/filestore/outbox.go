package filestore

import (
	"context"
	"slices"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

func outboxLength(c *session, outbox, partition int) (entries int) {
	c.query(`SELECT last_seq - trimmed_seq FROM outboxes WHERE outbox = ? AND part = ?`, outbox, partition).one(&entries)
	return entries
}

func appendEntry(c *session, outbox, partition int, lines []byte) {
	c.exec(`INSERT INTO outboxes VALUES (?, ?, 1, 0) ON CONFLICT DO UPDATE SET last_seq = last_seq + 1`, outbox, partition)
	c.exec(`INSERT INTO entries SELECT outbox, part, last_seq, ? FROM outboxes WHERE outbox = ? AND part = ?`,
		lines, outbox, partition)
}

// ReadOutbox implements store.Outboxes.
func (s *Store) ReadOutbox(
	ctx context.Context, outbox store.Outbox, partitions []int, perPartition int,
) (entries []store.Entry, err error) {
	err = s.read(ctx, func(c *session) {
		var partition int
		var filled []int
		rows := c.query(`SELECT part FROM outboxes WHERE outbox = ? AND last_seq > trimmed_seq ORDER BY part`, outbox)
		for rows.next(&partition) {
			if slices.Contains(partitions, partition) {
				filled = append(filled, partition)
			}
		}
		for _, partition := range filled {
			entries = append(entries, entriesAfter(c, outbox, partition, 0, perPartition)...)
		}
	})
	return entries, err
}

// ReadOutboxAfter implements store.Outboxes.
func (s *Store) ReadOutboxAfter(
	ctx context.Context, outbox store.Outbox, partition int, afterSeq int64, limit int,
) (entries []store.Entry, err error) {
	err = s.read(ctx, func(c *session) { entries = entriesAfter(c, outbox, partition, afterSeq, limit) })
	return entries, err
}

func entriesAfter(c *session, outbox store.Outbox, partition int, afterSeq int64, limit int) (entries []store.Entry) {
	rows := c.query(`SELECT seq, lines FROM entries WHERE outbox = ? AND part = ? AND seq > ? ORDER BY seq LIMIT ?`,
		outbox, partition, afterSeq, max(limit, 0))
	for e := (store.Entry{Partition: partition}); rows.next(&e.Seq, &e.Lines); {
		entries = append(entries, e)
	}
	return entries
}

// TrimOutbox implements store.Outboxes.
func (s *Store) TrimOutbox(ctx context.Context, outbox store.Outbox, throughSeq map[int]int64) error {
	return s.write(ctx, func(c *session) {
		for partition, seq := range throughSeq {
			trimmed := c.exec(`DELETE FROM entries WHERE outbox = ? AND part = ? AND seq <= ?`, outbox, partition, seq)
			c.exec(`UPDATE outboxes SET trimmed_seq = trimmed_seq + ? WHERE outbox = ? AND part = ?`,
				trimmed, outbox, partition)
		}
	})
}

// PostOutbox adds an entry that belongs to no commit, and returns its Seq. It has twice a commit's room,
// so that an operator can still act while the outbox is full.
func (s *Store) PostOutbox(
	ctx context.Context, outbox store.Outbox, partition int, lines []byte,
) (seq int64, err error) {
	err = s.write(ctx, func(c *session) {
		seq = 0
		if outboxLength(c, int(outbox), partition) < 2*s.limits.OutboxEntries {
			appendEntry(c, int(outbox), partition, lines)
			c.query(`SELECT last_seq FROM outboxes WHERE outbox = ? AND part = ?`, outbox, partition).one(&seq)
		}
	})
	if err == nil && seq == 0 {
		err = fault.New(fault.Busy, "the %s outbox is full because its consumer is behind", outbox)
	}
	return seq, err
}
