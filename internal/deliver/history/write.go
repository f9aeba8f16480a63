package history

import (
	"cmp"
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/jsonout"
)

// item is a line on its way.
type item struct {
	line   []byte
	player string
	record *historyline.Record // nil if the line cannot be decoded
	cause  error               // why not
}

func decode(line []byte) item {
	record, err := historyline.Decode(line)
	if err != nil {
		return item{line: line, player: historyline.PlayerOf(line), cause: err}
	}
	return item{line: line, player: record.Player, record: record}
}

func encode(record *historyline.Record) item {
	return item{line: jsonout.Must(record), player: record.Player, record: record}
}

// rows is the item's weight in a batch and against the rate.
func (it *item) rows() int {
	if it.record == nil {
		return 1
	}
	return max(len(it.record.Rows), 1)
}

// fit returns how many of the first items make one batch: at least one.
func (h *History) fit(items []item) int {
	rows, bytes := 0, 0
	for i := range items {
		rows, bytes = rows+items[i].rows(), bytes+len(items[i].line)
		if i > 0 && (rows > h.opts.Batch || bytes > h.shards[0].batchBytes) {
			return i
		}
	}
	return len(items)
}

// write puts each item into the shard's tables, or sets it aside. After an error, write them all again.
func (h *History) write(ctx context.Context, s *shard, items []item) error {
	if err := h.prepare(ctx, s); err != nil {
		return err
	}
	var batch []item
	for _, it := range items {
		var err error
		switch {
		case it.record == nil:
			err = h.setAside(ctx, s, it, it.cause)
		case it.record.Erase:
			err = h.erase(ctx, s, it.record)
		default:
			batch = append(batch, it)
		}
		if err != nil {
			return s.named(err)
		}
	}
	return s.named(h.insertOrSetAside(ctx, s, batch))
}

// insertOrSetAside halves a batch that the database refuses, until only the rows at fault are left to set aside.
func (h *History) insertOrSetAside(ctx context.Context, s *shard, batch []item) error {
	if len(batch) == 0 {
		return nil
	}
	refusal := h.insert(ctx, s, batch)
	if !unwritable(refusal) {
		return refusal
	}
	if len(batch) == 1 {
		halves := halve(batch[0].record)
		if halves == nil {
			return h.setAside(ctx, s, batch[0], refusal)
		}
		batch = halves
	}
	if err := h.insertOrSetAside(ctx, s, batch[:len(batch)/2]); err != nil {
		return err
	}
	return h.insertOrSetAside(ctx, s, batch[len(batch)/2:])
}

// halve splits a record into two whose rows keep their ids, or returns nil if it is down to one.
func halve(r *historyline.Record) []item {
	left, right := *r, *r
	switch rows, states := len(r.Rows), len(r.States); {
	case rows+states < 2:
		return nil
	case rows > 0 && states > 0:
		left.States, right.Rows = nil, nil
	default:
		left.Rows, right.Rows, right.First = r.Rows[:rows/2], r.Rows[rows/2:], r.First+rows/2
		left.States, right.States = r.States[:states/2], r.States[states/2:]
	}
	return []item{encode(&left), encode(&right)}
}

// insert writes a batch in one transaction, less what was on its way when its player was erased.
func (h *History) insert(ctx context.Context, s *shard, batch []item) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	// In the order of the keys, rivals seldom deadlock.
	batch = slices.SortedStableFunc(slices.Values(batch), func(a, b item) int { return cmp.Compare(a.player, b.player) })
	var t tables
	began := time.Now()
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := h.lockLayout(ctx, tx, s, s.shareLock); err != nil {
			return err
		}
		erased, err := h.erasures(ctx, tx, batch)
		if err != nil {
			return err
		}
		t = tables{mark: rand.Int64()}
		for _, it := range batch {
			t.add(it.record, erased[it.player].covers(it.record))
		}
		return t.insert(ctx, tx, s)
	})
	h.probes.database.Observe(time.Since(began), err)
	if err == nil {
		h.probes.rows.Add(float64(len(t.history) + len(t.audit)))
	}
	return err
}

// tables are the rows of one transaction.
type tables struct {
	history, states, audit [][]any
	tallies                []*historyline.Record
	// The batch that the rows of history make in the feed.
	mark int64
	ids  []string
}

const historyColumns = `id, kind, happened_at, quest, epoch, period, task, run, reason, ` +
	`from_state, to_state, ref, item, amount, box, template`

var kinds = map[string]Kind{
	historyline.Move: KindTransition, historyline.Grant: KindGrant, historyline.Message: KindMessage,
}

func (t *tables) add(r *historyline.Record, erased bool) {
	if r.Tally != nil {
		t.tallies = append(t.tallies, r)
	}
	if r.Action != nil {
		t.addAction(r, erased)
	}
	if erased {
		return
	}
	for i := range r.Rows {
		t.addRow(r.Player, r.ID(i), kinds[r.Rows[i].Kind], &r.Rows[i])
	}
	for _, state := range r.States {
		t.states = append(t.states, []any{
			r.Player, int64(state.Quest), state.Epoch, orNull(view.Period(state.Period)), state.State,
			string(state.Tasks), sqlTime(r.Rev), r.Rev,
		})
	}
}

func (t *tables) addRow(player, id string, kind Kind, row *historyline.Row) {
	t.ids = append(t.ids, id)
	t.history = append(t.history, []any{
		player, t.mark, id, string(kind), sqlTime(row.TimeMs), orNull(int64(row.Quest)),
		orNull(row.Epoch), orNull(view.Period(row.Period)),
		orNull(int64(row.Task)), orNull(row.Run), orNull(row.Reason), orNull(row.From), orNull(row.To),
		orNull(row.Ref), orNull(row.Item), orNull(row.Amount), orNull(row.Box), orNull(row.Text),
	})
}

// addAction keeps who did what and when even for an erased player, so that an erase cannot cover tracks.
func (t *tables) addAction(r *historyline.Record, erased bool) {
	a, player := *r.Action, r.Player
	if erased {
		player, a.Detail, a.Reason = "", "", ""
	}
	t.audit = append(t.audit, []any{
		r.ID(0), sqlTime(r.Rev), a.Actor, a.What, orNull(player), orNull(a.Detail), orNull(a.Reason), int64(a.Status),
	})
	if player != "" && a.Status/100 == 2 && a.What != eraseAction {
		t.addRow(player, r.ID(0), KindAction, &historyline.Row{TimeMs: r.Rev, Reason: a.What})
	}
}

func (t *tables) insert(ctx context.Context, tx *sql.Tx, s *shard) error {
	err := s.insert(ctx, tx, `INSERT INTO questd_history (player, batch, `+historyColumns+`)`, t.history, s.keepOld)
	if err == nil {
		err = s.insert(ctx, tx,
			`INSERT INTO questd_quest_states (player, quest, epoch, period, state, tasks, changed_at, version)`,
			t.states, s.keepNewerState)
	}
	if err == nil {
		err = s.insert(ctx, tx, `INSERT INTO questd_audit (`+auditColumns+`)`, t.audit, s.keepOld)
	}
	for i := 0; i < len(t.tallies) && err == nil; i++ {
		err = s.queueSteps(ctx, tx, t.tallies[i])
	}
	if err == nil {
		err = appendBatch(ctx, tx, t.mark, t.ids)
	}
	return err
}
