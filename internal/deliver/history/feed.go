package history

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

// This file reads everyone's history in the order that batches.go gives it.

const (
	// MaxFeedPage is the most rows that one page of the feed may have.
	MaxFeedPage = 10_000
	// feedPageBytes ends a page early.
	feedPageBytes = 4 << 20
	// feedPatience ends a page, even an empty one, whose batches hold little but erased rows and repeats.
	feedPatience = 2 * time.Second
	rowsPerRead  = 250
	// expiryMargin is a head start on the pruning, for a reader who begins with the oldest rows.
	expiryMargin = time.Hour
)

const startAgain = "Start again without a cursor, and leave out the ids that you have."

var (
	errOtherFeed = fault.New(fault.WrongState,
		"the cursor is from another history, such as another node's own file. Ask that node, or start without one.")
	errWentBack = fault.New(fault.WrongState,
		"the history has gone back since the cursor was given, as after a restore. %s", startAgain)
	errExpired = fault.New(fault.WrongState,
		"rows after the cursor have been deleted for their age (see --history-keep). %s", startAgain)
)

// FeedLine is a row of everyone's history.
type FeedLine struct {
	Player string `json:"player"`
	Entry
	Cursor string `json:"cursor" doc:"As after, it gives the rows that follow this one."`
}

// FeedPage is some of everyone's history.
type FeedPage struct {
	Lines  []byte // of FeedLine
	Next   string // the cursor to go on from, also if there are no lines
	More   bool   // there may be more to read at once
	Covers Scope
}

// Feed returns up to limit rows that follow a cursor. An empty cursor begins with the oldest rows that are kept.
func (h *History) Feed(ctx context.Context, after string, limit int) (FeedPage, error) {
	if limit < 1 || limit > MaxFeedPage {
		return FeedPage{}, fault.New(fault.InvalidRequest, "limit must be from 1 to %d", MaxFeedPage)
	}
	cursor, heads, err := h.resume(ctx, after)
	if err != nil {
		return FeedPage{}, err
	}
	page := FeedPage{Covers: h.scope()}
	for i, s := range h.shards {
		// Each shard has its share, so that none falls behind a busy one.
		shardsLeft := len(h.shards) - i
		share := (limit + shardsLeft - 1) / shardsLeft
		r := feedReader{
			shard: s, head: heads[i], cursor: cursor, spot: &cursor.spots[i], lines: page.Lines, room: share,
			maxBytes: feedPageBytes * (i + 1) / len(h.shards),
			deadline: time.Now().Add(feedPatience / time.Duration(len(h.shards))),
		}
		if err := r.read(ctx); err != nil {
			return FeedPage{}, err
		}
		page.Lines, page.More, limit = r.lines, page.More || !r.caughtUp, limit-share+r.room
	}
	page.Next = cursor.String()
	return page, nil
}

// resume checks that a cursor is for these databases, or makes the first one.
func (h *History) resume(ctx context.Context, after string) (cursor *feedCursor, heads []feedHead, err error) {
	if after != "" {
		if cursor, err = parseFeedCursor(after); err != nil {
			return nil, nil, err
		}
	}
	first := new(feedCursor)
	for _, s := range h.shards {
		if err := h.prepare(ctx, s); err != nil {
			return nil, nil, err
		}
		head, err := s.feedHead(ctx)
		if err != nil {
			return nil, nil, s.named(err)
		}
		heads = append(heads, head)
		first.source = crc32.Update(first.source, crc32.IEEETable, []byte(head.id))
		first.floorMs = max(first.floorMs, head.prunedMs+min(expiryMargin, h.opts.Keep/10).Milliseconds())
		first.spots = append(first.spots, spot{id: firstID})
	}
	if cursor == nil {
		return first, heads, nil
	}
	if cursor.source != first.source || len(cursor.spots) != len(heads) {
		return nil, nil, errOtherFeed
	}
	return cursor, heads, nil
}

// feedReader adds one shard's rows to a page, and moves the cursor.
type feedReader struct {
	shard  *shard
	head   feedHead // from before any row was read
	cursor *feedCursor
	spot   *spot

	lines          []byte
	room, maxBytes int
	deadline       time.Time
	caughtUp       bool

	// lowestMissed is the lowest id at or above the cursor's floor that the reader may have passed without its row.
	lowestMissed string
}

type feedRow struct {
	FeedLine
	mark int64
}

func (r *feedReader) full() bool { return r.room <= 0 || len(r.lines) >= r.maxBytes }

func (r *feedReader) read(ctx context.Context) (err error) {
	if r.spot.place > r.head.place {
		return errWentBack
	}
	for ok := !r.full(); ok; ok = !r.full() && !r.caughtUp && time.Now().Before(r.deadline) {
		if r.spot.place == 0 && r.spot.id < r.head.oldestTo {
			err = r.readOldest(ctx)
		} else {
			err = r.readBatches(ctx)
		}
		if err != nil {
			return err
		}
	}
	if r.lowestMissed == "" {
		return nil
	}
	// A row that is gone was erased, unless pruning has come as far as that by now.
	head, err := r.shard.feedHead(ctx)
	if err == nil && r.lowestMissed < historyline.IDBefore(head.prunedMs) {
		return errExpired
	}
	return r.shard.named(err)
}

// noteMissed notes that rows with ids from lowest to highest may be gone.
func (r *feedReader) noteMissed(lowest, highest string) {
	lowest = max(lowest, historyline.IDBefore(r.cursor.floorMs))
	if lowest <= highest && (r.lowestMissed == "" || lowest < r.lowestMissed) {
		r.lowestMissed = lowest
	}
}

// readOldest reads some of the rows from before the feed. Nothing lists them, so any may be gone.
func (r *feedReader) readOldest(ctx context.Context) error {
	r.noteMissed(r.spot.id, r.head.oldestTo)
	rows, err := r.rows(ctx, `id > ? AND id <= ? AND batch IS NULL ORDER BY id LIMIT ?`,
		r.spot.id, r.head.oldestTo, rowsPerRead)
	if err != nil {
		return err
	}
	last := len(rows) < rowsPerRead
	for len(rows) > 0 && !r.full() {
		n := slices.IndexFunc(rows, func(row feedRow) bool { return row.ID != rows[0].ID })
		if n < 0 && !last {
			return nil // the next read gets all that have this id
		} else if n < 0 {
			n = len(rows)
		}
		r.pass(spot{id: rows[0].ID}, rows[:n])
		rows = rows[n:]
	}
	if last && len(rows) == 0 {
		r.spot.id = r.head.oldestTo
	}
	return nil
}

// readBatches reads the next few batches, or as much of them as fits.
func (r *feedReader) readBatches(ctx context.Context) error {
	batches, err := r.shard.batchesFrom(ctx, r.spot.place)
	if err != nil {
		return r.shard.named(err)
	}
	if len(batches) > 0 && batches[0].place > max(r.spot.place, 1) {
		r.noteMissed(firstID, "g") // batches have been pruned, which may have listed any id
	}
	var ahead []listed
	for _, b := range batches {
		here := b.place == r.spot.place
		if here && uint32(b.mark) != r.spot.mark {
			return errWentBack
		}
		for _, id := range b.ids() {
			if (!here || id > r.spot.id) && len(ahead) <= MaxFeedPage {
				ahead = append(ahead, listed{spot{b.place, uint32(b.mark), id}, b.mark})
			}
		}
	}
	last := len(batches) < batchesPerRead && len(ahead) <= MaxFeedPage
	for len(ahead) > 0 && !r.full() && err == nil {
		var n int
		n, err = r.readListed(ctx, ahead[:min(len(ahead), rowsPerRead)])
		ahead = ahead[n:]
	}
	r.caughtUp = last && len(ahead) == 0
	return err
}

// listed is an id in a batch.
type listed struct {
	spot      spot
	wholeMark int64
}

// readListed returns how many of the ids it has passed.
func (r *feedReader) readListed(ctx context.Context, ahead []listed) (passed int, err error) {
	ids := make([]any, len(ahead))
	for i := range ahead {
		ids[i] = ahead[i].spot.id
	}
	rows, err := r.rows(ctx, `id IN `+marks(len(ids)), ids...)
	if err != nil {
		return 0, err
	}
	byID := make(map[string][]feedRow, len(rows))
	for _, row := range rows {
		byID[row.ID] = append(byID[row.ID], row)
	}
	for ; passed < len(ahead) && !r.full(); passed++ {
		next := ahead[passed]
		found := byID[next.spot.id]
		if len(found) == 0 {
			r.noteMissed(next.spot.id, next.spot.id)
		}
		ofAnother := func(row feedRow) bool { return row.mark != next.wholeMark }
		r.pass(next.spot, slices.DeleteFunc(slices.Clone(found), ofAnother))
	}
	return passed, nil
}

func (r *feedReader) rows(ctx context.Context, where string, args ...any) ([]feedRow, error) {
	rows, err := collect(ctx, r.shard.db, func(row *feedRow) []any {
		return slices.Concat([]any{&row.Player, nullable(&row.mark)}, row.fields())
	}, `SELECT player, batch, `+historyColumns+` FROM questd_history WHERE `+where, args...)
	return rows, r.shard.named(err)
}

// pass moves the cursor to an id, and adds its rows. Very rarely two players' rows share one.
// Only the last has the new cursor, so that the first never stands for both.
func (r *feedReader) pass(to spot, rows []feedRow) {
	for i := range rows {
		if i == len(rows)-1 {
			*r.spot = to
		}
		rows[i].nameTexts()
		rows[i].Cursor = r.cursor.String()
		r.lines = append(append(r.lines, jsonout.Must(&rows[i].FeedLine)...), '\n')
		r.room--
	}
	*r.spot = to
}
