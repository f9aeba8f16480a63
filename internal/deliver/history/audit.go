package history

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
)

// The most bytes that are kept of an action's texts.
const (
	maxName   = 255
	maxDetail = 8 << 10
	maxReason = 2 << 10
)

const maxRecentPlayers = 16

const auditColumns = `id, happened_at, actor, what, player, detail, reason, status`

// Action is something that an operator did.
type Action struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor" doc:"The token's name, or the caller's address where there are no tokens."`
	What    string    `json:"what" doc:"The route's operation id."`
	Summary string    `json:"summary,omitempty" doc:"What was asked for, and of what, in words."`
	Player  string    `json:"player,omitempty" doc:"Of an erase, a keyed digest of the id; the filter player finds it."`
	Detail  string    `json:"detail,omitempty" doc:"The method, path and query, and a small body."`
	Reason  string    `json:"reason,omitempty"`
	Status  int       `json:"status" doc:"The HTTP status of the answer."`
}

// AuditPage is some of what operators did.
type AuditPage struct {
	Entries []Action `json:"entries"`
	Next    string   `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// AuditQuery filters the audit. Zero values match all.
type AuditQuery struct {
	Paging
	Actor, What, Player string
}

var _ call.Auditor = (*History)(nil)

// Audit implements call.Auditor. The action is safe in the store's outbox, so it does not wait for MySQL.
func (h *History) Audit(ctx context.Context, action call.Action) error {
	if event.CheckPlayer(action.Player) != nil {
		action.Player = "" // a request that was refused for it; Detail has the path
	}
	if action.What == eraseAction && action.Player != "" {
		action.Detail, action.Reason = "", withoutID(action.Reason, action.Player)
		action.Player = h.auditPseudonym(action.Player)
	}
	record := h.newRecord(action.Player)
	record.Action = &historyline.Action{
		Actor: clip(action.Actor, maxName), What: clip(action.What, maxName),
		Detail: clip(action.Detail, maxDetail), Reason: clip(action.Reason, maxReason), Status: action.Status,
	}
	_, err := h.post(ctx, record)
	h.actedOn.add(action.Player)
	return err
}

// recentPlayers are the players of this node's latest actions, whose rows an operator expects on the next page.
type recentPlayers struct {
	mu      sync.Mutex
	players []string
}

func (l *recentPlayers) add(player string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.players = append(l.players[max(0, len(l.players)+1-maxRecentPlayers):], player)
}

// take empties the list, and returns first and each other player on it once.
func (l *recentPlayers) take(first string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	others := slices.DeleteFunc(l.players, func(player string) bool { return player == first })
	l.players = nil
	slices.Sort(others)
	return append([]string{first}, slices.Compact(others)...)
}

// newRecord gives each record of this node a later millisecond than the last, so that their ids keep their order.
func (h *History) newRecord(player string) *historyline.Record {
	for {
		last := h.lastRev.Load()
		if rev := max(last+1, time.Now().UnixMilli()); h.lastRev.CompareAndSwap(last, rev) {
			return historyline.New(player, rev)
		}
	}
}

func (h *History) partitionOf(player string) int { return store.PartitionOf(player, h.info.Partitions) }

func (h *History) post(ctx context.Context, record *historyline.Record) (int64, error) {
	seq, err := h.opts.Store.PostOutbox(ctx, store.HistoryOutbox, h.partitionOf(record.Player),
		append(encode(record).line, '\n'))
	h.wakeDrainer()
	return seq, err
}

// Actions returns a page of the audit. Unless it names a player, it needs every shard.
func (h *History) Actions(ctx context.Context, q AuditQuery) (AuditPage, error) {
	if err := q.check(); err != nil {
		return AuditPage{}, err
	}
	shards := h.shards
	if q.Player != "" {
		if refusal := event.CheckPlayer(q.Player); refusal != nil {
			return AuditPage{}, refusal
		}
		shards = slices.Compact([]*shard{h.shardOf(q.Player), h.shardOf(h.auditPseudonym(q.Player))})
	}
	if q.Cursor == "" || q.OldestFirst {
		h.writeRecent(ctx, append(h.actedOn.take(q.Player), h.auditPseudonym(q.Player))...)
	}
	actions := []Action{}
	for _, s := range shards {
		if err := h.prepare(ctx, s); err != nil {
			return AuditPage{}, err
		}
		some, err := h.actions(ctx, s, &q)
		if err != nil {
			return AuditPage{}, s.named(err)
		}
		for _, action := range some {
			action.Summary = action.summary()
			actions = append(actions, action)
		}
	}
	slices.SortFunc(actions, func(a, b Action) int { return cmp.Compare(b.ID, a.ID) })
	if q.OldestFirst {
		slices.Reverse(actions)
	}
	if len(actions) > q.Limit {
		return AuditPage{Entries: actions[:q.Limit], Next: actions[q.Limit-1].ID}, nil
	}
	return AuditPage{Entries: actions}, nil
}

func (h *History) actions(ctx context.Context, s *shard, q *AuditQuery) ([]Action, error) {
	var f filter
	f.and(q.Player != "", `player IN (?, ?)`, q.Player, h.auditPseudonym(q.Player))
	f.and(q.Actor != "", `actor = ?`, clip(q.Actor, maxName))
	f.and(q.What != "", `what = ?`, clip(q.What, maxName))
	clauses := f.page(&q.Paging)
	return s.auditRows(ctx, clauses, f.args...)
}

func (s *shard) auditRows(ctx context.Context, clauses string, args ...any) ([]Action, error) {
	return collect(ctx, s.db, func(a *Action) []any {
		return []any{
			&a.ID, instant(&a.Time), &a.Actor, &a.What, nullable(&a.Player), nullable(&a.Detail), nullable(&a.Reason), &a.Status,
		}
	}, `SELECT `+auditColumns+` FROM questd_audit`+clauses, args...)
}
