package history

import (
	"context"
	"database/sql"
	"errors"
	"strconv"

	"github.com/questd/questd/internal/store/jsondoc"
)

// A shared store keeps a log of all erases, by pseudonym, for the nodes that were away or cut off.
// It is a row of documents, each full but the last.

const (
	logFormat  = 1
	logEntries = 256 // in one document
)

type logPage struct {
	Format   int       `json:"format"`
	Erasures []erasure `json:"erasures"`
}

func logDoc(page int64) string { return "erased/log/" + strconv.FormatInt(page, 10) }

// readLog reads a page, or the first if that one is gone, as after a restore.
func (h *History) readLog(ctx context.Context, number int64) (_ int64, page logPage, rev int64, err error) {
	page, rev, err = jsondoc.Get[logPage](ctx, h.opts.Store, logDoc(number), logFormat)
	if err == nil && rev == 0 && number > 0 {
		return h.readLog(ctx, 0)
	}
	return number, page, rev, err
}

func (h *History) logErasure(ctx context.Context, e erasure) error {
	if h.opts.Peers == nil {
		return nil
	}
	number, _, _, err := h.readLog(ctx, h.logPage.Load())
	for full := true; full && err == nil; number++ {
		err = jsondoc.Update(ctx, h.opts.Store, logDoc(number), logFormat, func(page *logPage) error {
			full = len(page.Erasures) >= logEntries
			if full {
				return jsondoc.ErrNoChange
			}
			*page = logPage{logFormat, append(page.Erasures, e)}
			return nil
		})
	}
	return err
}

// followLog applies to this node's folder the erases that were logged since the last call, or at the first, all.
func (h *History) followLog(ctx context.Context) error {
	number, page, rev, err := h.readLog(ctx, h.logPage.Load())
	if err != nil {
		return err
	}
	var news []erasure
	if rev != h.logRev || number != h.logPage.Load() {
		news = page.Erasures
	}
	for len(page.Erasures) >= logEntries {
		next, nextRev, err := jsondoc.Get[logPage](ctx, h.opts.Store, logDoc(number+1), logFormat)
		if err != nil {
			return err
		} else if nextRev == 0 {
			break
		}
		number, page, rev = number+1, next, nextRev
		news = append(news, page.Erasures...)
	}
	if len(news) > 0 {
		err = h.eraseFromSpool(news)
		if h.file != nil {
			err = errors.Join(err, h.file.eraseByDigest(ctx, news))
		}
	}
	if err == nil {
		h.logPage.Store(number)
		h.logRev = rev
	}
	return err
}

// eraseByDigest erases from the embedded file. The log names nobody, so it tries the pseudonym of every player there.
func (h *History) eraseByDigest(ctx context.Context, logged []erasure) error {
	s := h.shards[0]
	unswept := map[string]*erasure{}
	err := s.transact(ctx, func(tx *sql.Tx) error {
		for i := range logged {
			known, err := readErasures(ctx, tx, logged[i].Digest)
			e := known[logged[i].Digest]
			if err == nil && !e.covers(logged[i].record("")) {
				e = &logged[i]
				err = e.save(ctx, tx)
			}
			if err != nil {
				return err
			}
			if !e.swept {
				unswept[e.Digest] = e
			}
		}
		return nil
	})
	if err != nil || len(unswept) == 0 {
		return s.named(err)
	}
	found, err := h.findPlayers(ctx, unswept)
	for player, e := range found {
		err = errors.Join(err, h.erase(ctx, s, e.record(player)))
	}
	if err == nil && len(found) > 0 {
		err = s.scrubber.Scrub(ctx)
	}
	if err != nil {
		return s.named(err)
	}
	return s.named(s.transact(ctx, func(tx *sql.Tx) (err error) {
		for _, e := range unswept {
			err = errors.Join(err, e.markSwept(ctx, tx))
		}
		return err
	}))
}

func (h *History) findPlayers(ctx context.Context, byDigest map[string]*erasure) (map[string]*erasure, error) {
	rows, err := h.shards[0].db.QueryContext(ctx, `
		SELECT DISTINCT player FROM questd_history UNION ALL
		SELECT DISTINCT player FROM questd_quest_states UNION ALL
		SELECT DISTINCT player FROM questd_audit WHERE player IS NOT NULL UNION ALL
		SELECT DISTINCT player FROM questd_history_aside WHERE player IS NOT NULL`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := map[string]*erasure{}
	for rows.Next() {
		var player string
		if err := rows.Scan(&player); err != nil {
			return nil, err
		}
		if e := byDigest[h.info.Pseudonym(player)]; e != nil {
			found[player] = e
		}
	}
	return found, rows.Err()
}
