package history

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/fault"
)

const (
	defaultPage = 100
	// MaxPage is the most rows that one page may have.
	MaxPage = 1000
)

// Kind is what an Entry tells of.
type Kind string

// The kinds.
const (
	KindTransition Kind = "transition"
	KindGrant      Kind = "grant"
	KindMessage    Kind = "message"
	KindAction     Kind = "action"
)

// Entry is one row of a player's history.
type Entry struct {
	ID        string          `json:"id" doc:"Ids sort in the order of the player's commits."`
	Kind      Kind            `json:"kind" enum:"transition,grant,message,action"`
	Time      time.Time       `json:"time"`
	Quest     uint32          `json:"quest,omitempty"`
	Epoch     int64           `json:"epoch,omitempty"`
	Period    string          `json:"period,omitempty"`
	Task      uint32          `json:"task,omitempty" doc:"Absent if it is about the quest itself."`
	Run       int64           `json:"run,omitempty"`
	Reason    string          `json:"reason,omitempty" doc:"The rule or other cause; of an action, the operation. The audit has the rest, under the same id."`
	From      string          `json:"from,omitempty"`
	To        string          `json:"to,omitempty"`
	GrantID   string          `json:"grant_id,omitempty"`
	Item      string          `json:"item,omitempty"`
	Amount    int64           `json:"amount,omitempty"`
	Box       string          `json:"box,omitempty"`
	Meta      json.RawMessage `json:"meta,omitempty" doc:"That of the grant."`
	MessageID string          `json:"message_id,omitempty"`
	Template  string          `json:"template,omitempty"`
}

// EntryPage is some of a player's history.
type EntryPage struct {
	Entries []Entry `json:"entries"`
	Next    string  `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// Paging chooses a page. Its zero value is the newest rows.
type Paging struct {
	Since, Until time.Time // Since ≤ time < Until
	OldestFirst  bool
	Cursor       string
	Limit        int
}

// Query filters a player's history. Zero values match all.
type Query struct {
	Paging
	Kinds       []Kind
	Quest, Task uint32
	Item        string

	// ForPlayer leaves out operators' work, and the transitions of all quests but those in Shown.
	ForPlayer bool
	Shown     []uint32
}

// filter builds a WHERE clause.
type filter struct {
	sql  string
	args []any
}

func (f *filter) and(wanted bool, clause string, args ...any) {
	if wanted {
		f.sql, f.args = f.sql+" AND "+clause, append(f.args, args...)
	}
}

// page ends the query. It asks for one row more than the limit, which tells whether there is a next page.
func (f *filter) page(p *Paging) string {
	beyond, order := `id < ?`, ` ORDER BY id DESC`
	if p.OldestFirst {
		beyond, order = `id > ?`, ` ORDER BY id`
	}
	f.and(!p.Since.IsZero(), `happened_at >= ?`, sqlBound(p.Since))
	f.and(!p.Until.IsZero(), `happened_at < ?`, sqlBound(p.Until))
	f.and(p.Cursor != "", beyond, p.Cursor)
	f.args = append(f.args, p.Limit+1)
	return ` WHERE TRUE` + f.sql + order + ` LIMIT ?`
}

// sqlBound rounds up, as the rows' times are whole milliseconds, and stays within what a DATETIME holds.
func sqlBound(t time.Time) string {
	latest := time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC).UnixMilli()
	return sqlTime(min(max(t.Add(time.Millisecond-1).UnixMilli(), 0), latest))
}

func (p *Paging) check() error {
	p.Limit = cmp.Or(p.Limit, defaultPage)
	switch {
	case p.Limit < 0 || p.Limit > MaxPage:
		return fault.New(fault.InvalidRequest, "limit must be from 1 to %d", MaxPage)
	case p.Cursor != "" && !isHex(p.Cursor, historyline.IDLength):
		return errCursor
	}
	return nil
}

var errCursor = fault.New(fault.InvalidRequest, "cursor is not the next of an earlier page")

func isHex(text string, digits int) bool {
	return len(text) == digits && strings.Trim(text, "0123456789abcdef") == ""
}

// Entries returns a page of a player's history.
func (h *History) Entries(ctx context.Context, player string, q Query) (EntryPage, error) {
	if err := q.check(); err != nil {
		return EntryPage{}, err
	}
	for _, kind := range q.Kinds {
		if !slices.Contains([]Kind{KindTransition, KindGrant, KindMessage, KindAction}, kind) {
			return EntryPage{}, fault.New(fault.InvalidRequest, "kind is transition, grant, message or action, not %.64q", kind)
		}
	}
	s := h.shardOf(player)
	if err := h.prepare(ctx, s); err != nil {
		return EntryPage{}, err
	}
	if q.Cursor == "" || q.OldestFirst {
		h.writeRecent(ctx, player)
	}
	return s.entries(ctx, player, &q)
}

func (s *shard) entries(ctx context.Context, player string, q *Query) (EntryPage, error) {
	var f filter
	f.and(true, `player = ?`, player)
	f.and(q.Quest != 0, `quest = ?`, q.Quest)
	f.and(q.Task != 0, `task = ?`, q.Task)
	f.and(q.Item != "", `item = ?`, clip(q.Item, maxName))
	if len(q.Kinds) > 0 {
		f.and(true, `kind IN `+marks(len(q.Kinds)))
		for _, kind := range q.Kinds {
			f.args = append(f.args, string(kind))
		}
	}
	f.and(q.ForPlayer, `(kind IN (?, ?) OR kind = ? AND quest IN (`+numbers(q.Shown)+`))`,
		string(KindGrant), string(KindMessage), string(KindTransition))
	query := `SELECT ` + historyColumns + ` FROM questd_history` + f.page(&q.Paging)
	entries, err := collect(ctx, s.db, (*Entry).fields, query, f.args...)
	for i := range entries {
		e := &entries[i]
		e.nameTexts()
		if q.ForPlayer && slices.Contains(operatorsReasons, e.Reason) {
			e.Reason = ""
		}
	}
	if len(entries) > q.Limit {
		return EntryPage{Entries: entries[:q.Limit], Next: entries[q.Limit-1].ID}, s.named(err)
	}
	return EntryPage{Entries: entries}, s.named(err)
}

// fields are where historyColumns are scanned to. nameTexts must follow.
func (e *Entry) fields() []any {
	return []any{
		&e.ID, &e.Kind, instant(&e.Time), nullable(&e.Quest), nullable(&e.Epoch),
		date(&e.Period), nullable(&e.Task), nullable(&e.Run),
		nullable(&e.Reason), nullable(&e.From), nullable(&e.To), nullable(&e.GrantID),
		nullable(&e.Item), nullable(&e.Amount),
		nullable(&e.Box), nullable(&e.Template),
	}
}

// nameTexts sorts out the columns that grants and messages share.
func (e *Entry) nameTexts() {
	if e.Kind == KindMessage {
		e.GrantID, e.MessageID = "", e.GrantID
	}
	if e.Kind == KindGrant && e.Template != "" {
		e.Template, e.Meta = "", json.RawMessage(e.Template)
	}
}

// operatorsReasons are those of the rows that an operator's action or import made.
var operatorsReasons = []string{"operator", "import"}

// numbers spells a list for SQL, since a lobby may have more quests than a statement may have parameters.
func numbers(ids []uint32) string {
	list := []byte("NULL")
	for _, id := range ids {
		list = strconv.AppendUint(append(list, ','), uint64(id), 10)
	}
	return string(list)
}
