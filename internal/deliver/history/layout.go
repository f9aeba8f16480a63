package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/questd/questd/internal/connect/mysqldb"
)

var errLayout = errors.New(
	"the shards cannot change, since each player's history would be looked for in the wrong one: " +
		"give the DSNs as they were")

// A label says which shard of which set a database is. It is settled once all shards of the set have theirs,
// and no row is written before that.
type label struct {
	id            string
	shard, shards int
	settled       bool
}

// readLabel returns the zero label if there is none.
func readLabel(ctx context.Context, db querier, lock string) (label, error) {
	labels, err := collect(ctx, db, func(l *label) []any { return []any{&l.id, &l.shard, &l.shards, &l.settled} },
		`SELECT id, shard, shards, settled FROM questd_history_layout WHERE one = 1`+lock)
	if len(labels) == 0 {
		return label{}, err
	}
	return labels[0], err
}

// needsOtherNode reports whether only other settings or a later release can write the history.
// Its records then stay in the outbox or the topic, where a node that has those will find them.
func needsOtherNode(err error) bool { return errors.Is(err, errLayout) || mysqldb.Foreign(err) }

func misconfigured(err error) bool { return needsOtherNode(err) || mysqldb.Misconfigured(err) }

// prepare comes before each use of a shard. Once it has succeeded it only asks now and then whose the shard is.
func (h *History) prepare(ctx context.Context, s *shard) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	if s.prepared.Load() {
		return nil
	}
	found, err := s.label(ctx)
	if err == nil && !found.settled {
		if err = h.labelAll(ctx); err == nil {
			found, err = s.label(ctx)
		}
	}
	if err == nil {
		err = h.check(s, found)
	}
	s.prepared.Store(err == nil)
	return err
}

// forget makes prepare look again: after an outage the name may lead to another server.
func (s *shard) forget() {
	if s.schema != nil {
		s.schema.Forget()
	}
	s.prepared.Store(false)
}

func (s *shard) label(ctx context.Context) (label, error) {
	if err := s.migrate(ctx); err != nil {
		return label{}, err
	}
	found, err := readLabel(ctx, s.db, "")
	return found, s.named(err)
}

func (h *History) check(s *shard, found label) error {
	switch {
	case found.id == "":
		return fmt.Errorf("%s is given as shard %d, but has never held this history; %w", s.name, s.index, errLayout)
	case found.shard != s.index || found.shards != len(h.shards):
		return fmt.Errorf("%s is shard %d of %d, but is given as shard %d of %d; %w",
			s.name, found.shard, found.shards, s.index, len(h.shards), errLayout)
	}
	if found.settled {
		h.layoutID.CompareAndSwap(nil, &found.id)
	}
	if id := h.layoutID.Load(); id != nil && *id != found.id {
		return fmt.Errorf("%s is a shard of another history than the others; %w", s.name, errLayout)
	}
	return nil
}

// labelAll labels new databases. It needs them all: while one is down, it may be the one that holds another layout.
// It labels each before it settles any, so an empty database beside a settled one is never a start that was cut short.
func (h *History) labelAll(ctx context.Context) error {
	settled := false
	for _, s := range h.shards {
		found, err := s.label(ctx)
		if err == nil && found.settled {
			settled, err = true, h.check(s, found)
		}
		if err != nil {
			return err
		}
	}
	if !settled {
		for _, s := range h.shards {
			if err := s.transact(ctx, func(tx *sql.Tx) error { return h.propose(ctx, tx, s) }); err != nil {
				return s.named(err)
			}
		}
	}
	for _, s := range h.shards {
		found, err := s.label(ctx)
		if err == nil {
			err = h.check(s, found) // also catches one database that is given twice
		}
		if err != nil {
			return err
		}
	}
	for _, s := range h.shards {
		_, err := s.db.ExecContext(ctx,
			`UPDATE questd_history_layout SET settled = TRUE WHERE one = 1 AND shard = ? AND shards = ?`, s.index, len(h.shards))
		if err != nil {
			return s.named(err)
		}
	}
	return nil
}

// propose uses the store's id, so that nodes that start at once propose the same.
func (h *History) propose(ctx context.Context, tx *sql.Tx, s *shard) error {
	proposal := []any{h.info.ID, s.index, len(h.shards)}
	_, err := tx.ExecContext(ctx,
		`INSERT INTO questd_history_layout (one, id, shard, shards, settled) VALUES (1, ?, ?, ?, FALSE)`+s.keepOld,
		proposal...)
	if err == nil {
		_, err = tx.ExecContext(ctx,
			`UPDATE questd_history_layout SET id = ?, shard = ?, shards = ? WHERE one = 1 AND NOT settled`, proposal...)
	}
	return err
}

// lockLayout begins every transaction that writes. Writers share the label's lock and an erase takes it alone,
// so no writer can miss an erase and then insert behind it.
func (h *History) lockLayout(ctx context.Context, tx *sql.Tx, s *shard, lock string) error {
	found, err := readLabel(ctx, tx, lock)
	if err != nil {
		return err
	}
	return h.check(s, found)
}
