package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/historyline"
)

// eraseAction is the operation whose audit row is all that stays of a player.
const eraseAction = "erase-player"

// maxExported bounds each list of an export. The paged routes give the rest.
const maxExported = 100_000

var _ call.Tier = (*History)(nil)

// Name implements call.Tier.
func (h *History) Name() string { return "history" }

type export struct {
	Entries []Entry      `json:"entries"`
	Next    string       `json:"next,omitempty"`
	States  []questState `json:"quest_states"`
	Actions []Action     `json:"actions"`
	Aside   []Aside      `json:"set_aside,omitempty"`
}

type questState struct {
	Quest   uint32          `json:"quest"`
	Epoch   int64           `json:"epoch"`
	Period  string          `json:"period,omitempty"`
	State   string          `json:"state"`
	Tasks   json.RawMessage `json:"tasks"`
	Changed time.Time       `json:"changed_at"`
}

// Export implements call.Tier. Unlike a page, it fails rather than leave out rows that wait in the outbox.
func (h *History) Export(ctx context.Context, player string) (json.RawMessage, error) {
	s := h.shardOf(player)
	if err := h.prepare(ctx, s); err != nil {
		return nil, err
	}
	if err := h.catchUp(ctx, player); err != nil {
		return nil, err
	}
	page, err := s.entries(ctx, player, &Query{Paging: Paging{Limit: maxExported}})
	if err != nil {
		return nil, err
	}
	out := export{Entries: page.Entries, Next: page.Next}
	out.States, err = collect(ctx, s.db, func(q *questState) []any {
		return []any{&q.Quest, &q.Epoch, date(&q.Period), &q.State, (*[]byte)(&q.Tasks), instant(&q.Changed)}
	}, `SELECT quest, epoch, period, state, tasks, changed_at FROM questd_quest_states WHERE player = ? ORDER BY quest`, player)
	if err == nil {
		out.Actions, err = s.actions(ctx, &AuditQuery{Player: player, Paging: Paging{Limit: maxExported}})
	}
	if err == nil {
		out.Aside, err = s.aside(ctx, `player = ?`, player, maxExported)
	}
	acted := slices.ContainsFunc(out.Actions, func(a Action) bool { return a.What != eraseAction })
	if err != nil || len(out.Entries)+len(out.States)+len(out.Aside) == 0 && !acted {
		return nil, s.named(err)
	}
	return json.Marshal(out)
}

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
	return h.write(ctx, h.shardOf(player), []item{encode(record)})
}

// An erasure stays for ever, under a digest of the player's id, since a record may wait in a spool for any time.
type erasure struct {
	digest, store string
	seq, rev      int64
	swept         bool // the player's rows are gone
}

// covers reports whether a record came before the erase. Within one store that takes no clock.
func (e *erasure) covers(r *historyline.Record) bool {
	switch {
	case e == nil:
		return false
	case e.store == r.Store:
		return r.Seq <= e.seq
	default:
		return r.Rev <= e.rev
	}
}

// erasures returns those of the items' players, by player.
func erasures(ctx context.Context, db querier, items []item) (map[string]*erasure, error) {
	players := map[string]string{}
	var digests []any
	for i, it := range items {
		if i == 0 || it.player != items[i-1].player {
			sum := digest([]byte(it.player))
			players[sum], digests = it.player, append(digests, sum)
		}
	}
	found, err := collect(ctx, db, func(e *erasure) []any { return []any{&e.digest, &e.store, &e.seq, &e.rev, &e.swept} },
		`SELECT digest, store, seq, rev, swept FROM questd_history_erased WHERE digest IN `+marks(len(digests)), digests...)
	byPlayer := map[string]*erasure{}
	for i := range found {
		byPlayer[players[found[i].digest]] = &found[i]
	}
	return byPlayer, err
}

// erase first bars the records that are on their way, and then deletes. A repeat deletes nothing that came since.
func (h *History) erase(ctx context.Context, s *shard, r *historyline.Record) error {
	e, err := h.bar(ctx, s, r)
	if err != nil || e.swept {
		return err
	}
	for deleted := int64(1); deleted > 0; {
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		deleted, err = s.deleteSome(step, "questd_history", `player = ?`, r.Player)
		if cancel(); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.transact(ctx, func(tx *sql.Tx) error {
		for _, statement := range []string{
			`DELETE FROM questd_quest_states WHERE player = ?`,
			`DELETE FROM questd_history_aside WHERE player = ?`,
			`UPDATE questd_audit SET player = NULL, detail = NULL, reason = NULL WHERE player = ? AND what <> '` + eraseAction + `'`,
		} {
			if _, err := tx.ExecContext(ctx, statement, r.Player); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `UPDATE questd_history_erased SET swept = TRUE WHERE digest = ? AND store = ? AND seq = ?`, e.digest, e.store, e.seq)
		return err
	})
}

func (h *History) bar(ctx context.Context, s *shard, r *historyline.Record) (e *erasure, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if err := h.enter(ctx, tx, s, s.soleLock); err != nil {
			return err
		}
		known, err := erasures(ctx, tx, []item{{player: r.Player}})
		if e = known[r.Player]; err != nil || e.covers(r) {
			return err
		}
		e = &erasure{digest: digest([]byte(r.Player)), store: r.Store, seq: r.Seq, rev: r.Rev}
		_, err = tx.ExecContext(ctx, `REPLACE INTO questd_history_erased (digest, store, seq, rev, swept) VALUES (?, ?, ?, ?, FALSE)`,
			e.digest, e.store, e.seq, e.rev)
		return err
	})
	return e, err
}
