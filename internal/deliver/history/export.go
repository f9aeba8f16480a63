package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/call"
)

// everyRow is a limit that no player reaches.
const everyRow = math.MaxInt32 - 1

var _ call.Tier = (*History)(nil)

// Name implements call.Tier.
func (h *History) Name() string { return "history" }

type export struct {
	Entries []Entry      `json:"entries"`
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

// Export implements call.Tier. It follows the rows' own way, from the outbox to the tables, so that none slips past.
func (h *History) Export(ctx context.Context, player string) (json.RawMessage, error) {
	if err := h.prepare(ctx, h.shardOf(player)); err != nil {
		return nil, err
	}
	if err := h.catchUp(ctx, player); err != nil {
		return nil, err
	}
	var leftOut call.LeftOut
	if h.topic != nil {
		if err := h.topic.awaitConsumed(ctx); err != nil {
			leftOut = append(leftOut, fmt.Sprintf("the history's topic %s: %v", h.topic.name, err))
		}
	}
	answers, silent, err := h.askOthers(ctx, historyline.New(player, 0))
	if err != nil {
		return nil, err
	}
	away, err := h.awayFolders(ctx)
	if err != nil {
		return nil, err
	}
	leftOut = slices.Concat(leftOut, silent, away)

	out, err := h.exportFolder(ctx, player)
	if err == nil && h.file != h {
		err = h.addTables(ctx, player, out)
	}
	if err != nil {
		return nil, err
	}
	for _, answer := range answers {
		out.add(answer.Export)
	}
	var body json.RawMessage
	if out.tidy() {
		body, err = json.Marshal(out)
	}
	if err == nil && len(leftOut) > 0 {
		return body, leftOut
	}
	return body, err
}

// exportFolder returns what this node's file holds of a player, and moves what its spool holds into MySQL.
func (h *History) exportFolder(ctx context.Context, player string) (*export, error) {
	out := &export{Entries: []Entry{}, States: []questState{}, Actions: []Action{}}
	if h.spool != nil {
		var items []item
		mark := historyline.Mark(player)
		err := h.spool.Edit(func(line []byte) []byte {
			if bytes.Contains(line, mark) {
				items = append(items, decode(bytes.Clone(line)))
			}
			return line
		})
		items = slices.DeleteFunc(items, func(it item) bool { return it.record == nil || it.player != player })
		if err := errors.Join(err, h.writeNow(ctx, h.shardOf(player), items)); err != nil {
			return nil, err
		}
	}
	if h.file == nil {
		return out, nil
	}
	return out, h.file.addTables(ctx, player, out)
}

func (h *History) addTables(ctx context.Context, player string, out *export) error {
	s, all := h.shardOf(player), Paging{Limit: everyRow}
	page, err := s.entries(ctx, player, &Query{Paging: all})
	if err != nil {
		return err
	}
	found := export{Entries: page.Entries}
	found.States, err = collect(ctx, s.db, func(q *questState) []any {
		return []any{&q.Quest, &q.Epoch, date(&q.Period), &q.State, (*[]byte)(&q.Tasks), instant(&q.Changed)}
	}, `SELECT quest, epoch, period, state, tasks, changed_at FROM questd_quest_states WHERE player = ?`, player)
	if err == nil {
		found.Actions, err = h.actions(ctx, s, &AuditQuery{Player: player, Paging: all})
	}
	if err == nil {
		found.Aside, err = s.aside(ctx, `player = ?`, player, everyRow)
	}
	if err != nil {
		return s.named(err)
	}
	mentions, err := h.mentions(ctx, player)
	for _, action := range mentions {
		action.Detail, action.Reason = "", "" // they name other players too
		found.Actions = append(found.Actions, action)
	}
	out.add(&found)
	return err
}

func (x *export) add(more *export) {
	if more == nil {
		return
	}
	x.Entries = append(x.Entries, more.Entries...)
	x.States = append(x.States, more.States...)
	x.Actions = append(x.Actions, more.Actions...)
	x.Aside = append(x.Aside, more.Aside...)
}

// tidy puts the newest first and drops what several files hold. It reports whether there is more than erases.
func (x *export) tidy() bool {
	x.Entries = newestOnce(x.Entries, func(e Entry) string { return e.ID })
	x.Actions = newestOnce(x.Actions, func(a Action) string { return a.ID })
	x.Aside = newestOnce(x.Aside, func(a Aside) string { return a.ID })
	slices.SortFunc(x.States, func(a, b questState) int {
		return cmp.Or(cmp.Compare(a.Quest, b.Quest), b.Changed.Compare(a.Changed))
	})
	x.States = slices.CompactFunc(x.States, func(a, b questState) bool { return a.Quest == b.Quest })
	acted := slices.ContainsFunc(x.Actions, func(a Action) bool { return a.What != eraseAction })
	return len(x.Entries)+len(x.States)+len(x.Aside) > 0 || acted
}

func newestOnce[T any](rows []T, id func(T) string) []T {
	slices.SortFunc(rows, func(a, b T) int { return cmp.Compare(id(b), id(a)) })
	return slices.CompactFunc(rows, func(a, b T) bool { return id(a) == id(b) })
}
