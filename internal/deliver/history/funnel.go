package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/figures"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	// foldBeats is how long steps gather in the queue. The more there are, the fewer counts each one rewrites.
	foldBeats = 10
	// foldRows bounds the rows of the queue that one transaction takes.
	foldRows = 64
	// foldLock names the row of questd_funnel_seen that whoever changes the counts holds. No store has this id.
	foldLock = "-"
	// cellsPerInsert keeps a statement far below max_allowed_packet, with the largest histograms.
	cellsPerInsert = 100
)

const cellColumns = `quest, experiment, day, epoch, arm_from, arm_until, task, ` +
	`started, imported, completed, fixed, repeated, done, times, paid`

// CellKey says what a Cell counts.
type CellKey struct {
	Quest uint32
	Task  uint32 // 0 for the quest itself
	Epoch int64
	Day   def.Day
	Arm   def.Experiment // zero for all players
}

// Cell is one row of a funnel's counts.
type Cell struct {
	CellKey
	figures.Figures
}

// CellQuery picks some of a quest's cells.
type CellQuery struct {
	Quest        uint32
	Epoch        int64
	Experiment   string  // empty for the cells of all players
	Since, Until def.Day // Since ≤ day < Until
}

// FreshenFunnels brings the counts up to what has been committed, unless history is far behind.
func (h *History) FreshenFunnels(ctx context.Context) error {
	s := h.funnelShard()
	if err := h.prepare(ctx, s); err != nil {
		return err
	}
	h.tallyRecent(ctx)
	return s.named(h.fold(ctx, s))
}

// tallyRecent is writeRecent for the steps of all players.
func (h *History) tallyRecent(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.opts.freshenTimeout, freshenTimeout))
	defer cancel()
	partitions := store.AllPartitions(h.info.Partitions)
	if h.ownFile() {
		partitions = *h.held.Load() // the others belong in the file of the node that drains them
	}
	entries, _ := h.opts.Store.ReadOutbox(ctx, store.HistoryOutbox, partitions, entriesEach(len(partitions)))
	_ = h.writeNow(ctx, h.funnelShard(), h.tallies(entries))
}

// FunnelEpochs lists the epochs in which a quest has counts, in rising order.
func (h *History) FunnelEpochs(ctx context.Context, quest uint32) ([]int64, error) {
	s := h.funnelShard()
	epochs, err := collect(ctx, s.db, func(epoch *int64) []any { return []any{epoch} },
		`SELECT DISTINCT epoch FROM questd_funnel WHERE quest = ? AND experiment = '' ORDER BY epoch`, quest)
	return epochs, s.named(err)
}

// FunnelCells visits cells in the order of their days, all as of one moment. An error of visit ends it.
func (h *History) FunnelCells(ctx context.Context, q CellQuery, visit func(*Cell) error) error {
	return eachCell(ctx, h.funnelShard().db, visit,
		`quest = ? AND experiment = ? AND day >= ? AND day < ? AND epoch = ? ORDER BY day`,
		q.Quest, q.Experiment, q.Since.String(), q.Until.String(), q.Epoch)
}

func eachCell(ctx context.Context, db querier, visit func(*Cell) error, where string, args ...any) error {
	rows, err := db.QueryContext(ctx, `SELECT `+cellColumns+` FROM questd_funnel WHERE `+where, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		c, err := scanCell(rows)
		if err != nil {
			return err
		}
		if err := visit(c); err != nil {
			return err
		}
	}
	return rows.Err()
}

func scanCell(rows *sql.Rows) (*Cell, error) {
	var c Cell
	var day string
	var times, paid []byte
	err := rows.Scan(&c.Quest, &c.Arm.Name, date(&day), &c.Epoch, &c.Arm.From, &c.Arm.Until, &c.Task,
		&c.Started, &c.Imported, &c.Completed, &c.Fixed, &c.Repeated, &c.Done, &times, &paid)
	if err != nil {
		return nil, err
	}
	c.Day, _ = def.ParseDay(day) // it minds only a day in 1970, which an event's time can bring about
	var badTimes error
	c.Times, badTimes = figures.DecodeTimes(times)
	return &c, errors.Join(badTimes, json.Unmarshal(paid, &c.Paid))
}

// keepFolding keeps the queue short, so that a read has little to wait for.
func (h *History) keepFolding(ctx context.Context) {
	s := h.funnelShard()
	for span.Sleep(ctx, foldBeats*h.opts.beat) {
		if h.tendsDatabases() && s.outage() == nil && s.prepared.Load() {
			h.complain(ctx, "cannot add up the funnels", s.named(h.fold(ctx, s)))
		}
	}
}

// fold moves all that is queued now into the counts.
func (h *History) fold(ctx context.Context, s *shard) error {
	var last sql.NullInt64
	err := s.db.QueryRowContext(ctx, `SELECT MAX(id) FROM questd_funnel_queue`).Scan(&last)
	for more := last.Valid; more && err == nil; {
		step, cancel := context.WithTimeout(ctx, writeTimeout)
		err = s.transact(step, func(tx *sql.Tx) (err error) {
			more, err = h.foldSome(step, tx, s, last.Int64)
			return err
		})
		cancel()
	}
	return err
}

func (h *History) foldSome(ctx context.Context, tx *sql.Tx, s *shard, lastID int64) (more bool, err error) {
	if _, err := s.lockSeen(ctx, tx, foldLock); err != nil {
		return false, err
	}
	type queued struct {
		id    int64
		steps string
	}
	queue, err := collect(ctx, tx, func(q *queued) []any { return []any{&q.id, &q.steps} },
		`SELECT id, steps FROM questd_funnel_queue WHERE id <= ? ORDER BY id LIMIT ?`, lastID, foldRows)
	if err != nil || len(queue) == 0 {
		return false, err
	}
	var ids []any
	counts := cells{}
	for _, q := range queue {
		ids = append(ids, q.id)
		h.complain(ctx, "the funnels leave out what is damaged", historyline.ReadSteps(q.steps, counts.count))
	}
	// Not by range: a row with a lower id may have been committed since they were read.
	if _, err := tx.ExecContext(ctx, `DELETE FROM questd_funnel_queue WHERE id IN `+marks(len(ids)), ids...); err != nil {
		return false, err
	}
	if err := counts.addStored(ctx, tx); err != nil {
		return false, err
	}
	return len(queue) == foldRows, counts.store(ctx, tx, s)
}

// cells are the counts that one transaction changes.
type cells map[CellKey]*figures.Figures

func (all cells) count(step *effect.Step, arms []def.Experiment) {
	key := CellKey{Quest: step.Quest, Task: step.Task, Epoch: step.Epoch, Day: step.Day}
	all.at(key).Count(step)
	for _, key.Arm = range arms {
		all.at(key).Count(step)
	}
}

func (all cells) at(key CellKey) *figures.Figures {
	found := all[key]
	if found == nil {
		found = new(figures.Figures)
		all[key] = found
	}
	return found
}

// addStored adds what the table holds already, with a query for some quests' cells of one day and experiment.
func (all cells) addStored(ctx context.Context, tx *sql.Tx) error {
	type group struct {
		experiment string
		day        def.Day
	}
	quests := map[group][]uint32{}
	for key := range all {
		g := group{key.Arm.Name, key.Day}
		quests[g] = append(quests[g], key.Quest)
	}
	add := func(stored *Cell) error {
		if changed := all[stored.CellKey]; changed != nil {
			changed.Add(&stored.Figures)
		}
		return nil
	}
	for g, ids := range quests {
		slices.Sort(ids)
		where := `quest IN (` + numbers(slices.Compact(ids)) + `) AND experiment = ? AND day = ?`
		if err := eachCell(ctx, tx, add, where, g.experiment, g.day.String()); err != nil {
			return err
		}
	}
	return nil
}

func (all cells) store(ctx context.Context, tx *sql.Tx, s *shard) error {
	for keys := range slices.Chunk(slices.Collect(maps.Keys(all)), cellsPerInsert) {
		var rows [][]any
		for _, key := range keys {
			f := all[key]
			rows = append(rows, []any{
				int64(key.Quest), key.Arm.Name, key.Day.String(), key.Epoch, key.Arm.From, key.Arm.Until, int64(key.Task),
				f.Started, f.Imported, f.Completed, f.Fixed, f.Repeated, f.Done, f.Times.Encode(),
				string(jsonout.Must(append(figures.Payments{}, f.Paid...))),
			})
		}
		if err := s.insert(ctx, tx, `REPLACE INTO questd_funnel (`+cellColumns+`)`, rows, ""); err != nil {
			return err
		}
	}
	return nil
}
