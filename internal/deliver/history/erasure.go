package history

import (
	"cmp"
	"context"
	"database/sql"

	"github.com/questd/questd/internal/codec/historyline"
)

// An erasure is the note of an erase, which keeps older records of the player out. It stays for ever,
// under the player's pseudonym, since a record may wait in a spool for any time.
type erasure struct {
	Digest string `json:"digest"`
	Store  string `json:"store"`
	Seq    int64  `json:"seq"`
	Rev    int64  `json:"rev"`
	swept  bool   // the player's rows are gone
}

func (h *History) erasureOf(r *historyline.Record) erasure {
	return erasure{Digest: h.info.Pseudonym(r.Player), Store: r.Store, Seq: r.Seq, Rev: r.Rev}
}

// covers reports whether a record came before the erase. Within one store that takes no clock.
func (e *erasure) covers(r *historyline.Record) bool {
	switch {
	case e == nil:
		return false
	case e.Store == r.Store:
		return r.Seq <= e.Seq
	default:
		return r.Rev <= e.Rev
	}
}

// record is the erase's own record, for a player whose id is known.
func (e *erasure) record(player string) *historyline.Record {
	return &historyline.Record{Player: player, Erase: true, Store: e.Store, Seq: e.Seq, Rev: e.Rev}
}

func readErasures(ctx context.Context, db querier, digests ...any) (map[string]*erasure, error) {
	found, err := collect(ctx, db, func(e *erasure) []any { return []any{&e.Digest, &e.Store, &e.Seq, &e.Rev, &e.swept} },
		`SELECT digest, store, seq, rev, swept FROM questd_history_erased WHERE digest IN `+marks(len(digests)), digests...)
	byDigest := map[string]*erasure{}
	for i := range found {
		byDigest[found[i].Digest] = &found[i]
	}
	return byDigest, err
}

// erasures returns those of the items' players, by player. Format 1 kept them under a digest with no key.
func (h *History) erasures(ctx context.Context, db querier, items []item) (map[string]*erasure, error) {
	digests := map[string][2]string{}
	var wanted []any
	for _, it := range items {
		if _, known := digests[it.player]; !known {
			keyed, plain := h.info.Pseudonym(it.player), digest([]byte(it.player))
			digests[it.player], wanted = [2]string{keyed, plain}, append(wanted, keyed, plain)
		}
	}
	found, err := readErasures(ctx, db, wanted...)
	byPlayer := map[string]*erasure{}
	for player, both := range digests {
		byPlayer[player] = cmp.Or(found[both[0]], found[both[1]])
	}
	return byPlayer, err
}

func (e *erasure) markSwept(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE questd_history_erased SET swept = TRUE WHERE digest = ? AND store = ? AND seq = ?`,
		e.Digest, e.Store, e.Seq)
	return err
}

func (e *erasure) save(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx,
		`REPLACE INTO questd_history_erased (digest, store, seq, rev, swept) VALUES (?, ?, ?, ?, FALSE)`,
		e.Digest, e.Store, e.Seq, e.Rev)
	return err
}

// saveErasure stores the erasure, so that no older record is written from now on. It returns the one that stands.
func (h *History) saveErasure(ctx context.Context, s *shard, r *historyline.Record) (e *erasure, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if err := h.lockLayout(ctx, tx, s, s.soleLock); err != nil {
			return err
		}
		known, err := h.erasures(ctx, tx, []item{{player: r.Player}})
		e = known[r.Player]
		if err != nil || e.covers(r) {
			return err
		}
		e = new(h.erasureOf(r))
		_, err = tx.ExecContext(ctx, `DELETE FROM questd_history_erased WHERE digest = ?`, digest([]byte(r.Player)))
		return cmp.Or(err, e.save(ctx, tx))
	})
	return e, err
}
