package history

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/fault"
)

const (
	asidePage = 100
	// maxAsideBytes is above any line of questd's. It cuts only what a stranger put into the topic, or a damaged file.
	maxAsideBytes = 1 << 20
	asideIDLength = 32
)

// Aside is a record that could not be written.
type Aside struct {
	ID     string    `json:"id"`
	Player string    `json:"player,omitempty"`
	Time   time.Time `json:"time" doc:"When it was set aside."`
	Cause  string    `json:"cause"`
	Record string    `json:"record"`
}

// AsidePage is some of the records that are set aside, by id.
type AsidePage struct {
	Records []Aside `json:"records"`
	Next    string  `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// Replayed is what became of one page of the records that were set aside.
type Replayed struct {
	Written int    `json:"written"`
	Refused int    `json:"refused" doc:"These stay set aside, with their new cause."`
	Next    string `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// setAside keeps the line in a table that takes any bytes, where every node can see it and an erase reaches it.
func (h *History) setAside(ctx context.Context, s *shard, it item, cause error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	var added int64
	err := s.transact(ctx, func(tx *sql.Tx) error {
		added = 0
		if err := h.lockLayout(ctx, tx, s, s.shareLock); err != nil {
			return err
		}
		erased, err := h.erasures(ctx, tx, []item{it})
		if e := erased[it.player]; err != nil || e != nil && e.covers(cmp.Or(it.record, historyline.StampOf(it.line))) {
			return err
		}
		result, err := tx.ExecContext(ctx,
			`INSERT INTO questd_history_aside (id, player, set_at, cause, record) VALUES (?, ?, ?, ?, ?)`+s.keepOld,
			digest(it.line), orNull(it.player), sqlTime(time.Now().UnixMilli()), clip(cause.Error(), maxReason),
			append([]byte{}, it.line[:min(len(it.line), maxAsideBytes)]...))
		if err == nil {
			added, err = result.RowsAffected()
		}
		return err
	})
	if err == nil && added > 0 {
		h.probes.setAside.Inc()
		h.probes.aside.Add(1)
		h.complain(ctx, "history was set aside; see questd history aside", cause)
	}
	return err
}

func (s *shard) aside(ctx context.Context, where, arg string, limit int) ([]Aside, error) {
	query := `SELECT id, player, set_at, cause, record FROM questd_history_aside WHERE ` + where + ` ORDER BY id LIMIT ?`
	return collect(ctx, s.db, func(a *Aside) []any {
		return []any{&a.ID, nullable(&a.Player), instant(&a.Time), &a.Cause, &a.Record}
	}, query, arg, limit)
}

// Aside returns a page of the records that are set aside.
func (h *History) Aside(ctx context.Context, cursor string) (AsidePage, error) {
	if cursor != "" && !isHex(cursor, asideIDLength) {
		return AsidePage{}, errCursor
	}
	records := []Aside{}
	for _, s := range h.shards {
		if err := h.prepare(ctx, s); err != nil {
			return AsidePage{}, err
		}
		some, err := s.aside(ctx, `id > ?`, cursor, asidePage+1)
		if err != nil {
			return AsidePage{}, s.named(err)
		}
		records = append(records, some...)
	}
	slices.SortFunc(records, func(a, b Aside) int { return cmp.Compare(a.ID, b.ID) })
	if len(records) > asidePage {
		return AsidePage{Records: records[:asidePage], Next: records[asidePage-1].ID}, nil
	}
	return AsidePage{Records: records}, nil
}

// Replay tries again to write one page of the records that are set aside.
func (h *History) Replay(ctx context.Context, cursor string) (Replayed, error) {
	page, err := h.Aside(ctx, cursor)
	if err != nil {
		return Replayed{}, err
	}
	defer h.countAside(ctx)
	result := Replayed{Next: page.Next}
	for _, aside := range page.Records {
		it, home := h.decodeSealed([]byte(aside.Record)), h.shardOf(aside.Player)
		switch s := h.shardOf(it.player); {
		case it.record == nil:
		case it.record.Erase:
			err = s.named(h.erase(ctx, s, it.record))
		default:
			if err = s.named(h.insert(ctx, s, []item{it})); unwritable(err) {
				it.cause, err = err, nil
			}
		}
		if err != nil {
			return result, err
		}
		if it.cause == nil {
			result.Written++
			_, err = home.db.ExecContext(ctx, `DELETE FROM questd_history_aside WHERE id = ?`, aside.ID)
		} else {
			result.Refused++
			_, err = home.db.ExecContext(ctx, `UPDATE questd_history_aside SET cause = ? WHERE id = ?`,
				clip(it.cause.Error(), maxReason), aside.ID)
		}
		if err != nil {
			return result, home.named(err)
		}
	}
	return result, nil
}

// Discard gives up on a record that is set aside.
func (h *History) Discard(ctx context.Context, id string) error {
	defer h.countAside(ctx)
	for _, s := range h.shards {
		if !isHex(id, asideIDLength) {
			break
		}
		if err := h.prepare(ctx, s); err != nil {
			return err
		}
		if deleted, err := s.deleteSome(ctx, "questd_history_aside", `id = ?`, id); err != nil || deleted > 0 {
			return s.named(err)
		}
	}
	return fault.New(fault.NotFound, "no record %.64q is set aside", id)
}

// countAside leaves the gauge as it is unless every shard answers.
func (h *History) countAside(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	var total, n int64
	for _, s := range h.shards {
		if s.outage() != nil || s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM questd_history_aside`).Scan(&n) != nil {
			return
		}
		total += n
	}
	h.probes.aside.Store(total)
}
