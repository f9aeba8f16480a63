package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/admin/funnel"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// History is what these routes drive.
type History interface {
	funnel.Counts
	Feed(ctx context.Context, after string, limit int) (history.FeedPage, error)
	Entries(ctx context.Context, player string, q history.Query) (history.EntryPage, error)
	Actions(ctx context.Context, q history.AuditQuery) (history.AuditPage, error)
	Aside(ctx context.Context, cursor string) (history.AsidePage, error)
	Replay(ctx context.Context, cursor string) (history.Replayed, error)
	Discard(ctx context.Context, id string) error
}

// HistoryPaging is the input that chooses a page. It is exported because huma skips unexported fields.
type HistoryPaging struct {
	Since  string `query:"since" doc:"Only what happened at or after this RFC 3339 time, or date in UTC."`
	Until  string `query:"until" doc:"Only what happened before this."`
	Order  string `query:"order" enum:"newest,oldest" default:"newest" doc:"Which come first."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Cursor string `query:"cursor" doc:"The previous page's next."`
}

type historyInput struct {
	PlayerPath
	HistoryPaging
	Kind  string `query:"kind" doc:"Any of transition, grant, message and action, with commas between."`
	Quest int64  `query:"quest" minimum:"1" maximum:"4294967295"`
	Task  int64  `query:"task" minimum:"1" maximum:"4294967295"`
	Item  string `query:"item" doc:"Only grants of this item."`
}

type auditInput struct {
	HistoryPaging
	Actor  string `query:"actor"`
	What   string `query:"what" doc:"An operation id."`
	Player string `query:"player"`
}

type asideInput struct {
	ID string `path:"id"`
}

func (a *api) historyRoutes() {
	handle(a, route{
		role: Display, id: "get-history", pattern: "GET /v1/players/{player}/history",
		summary: "A player's transitions, grants and messages, paged", answer: jsonOf[history.EntryPage](),
	}, a.playerHistory)
	handle(a, route{
		role: ReadOnly, id: "list-audit", pattern: "GET /v1/admin/audit",
		summary: "What operators did, paged", answer: jsonOf[history.AuditPage](),
	}, func(x *exchange, in *auditInput) error {
		paging, err := in.paging()
		if err != nil {
			return err
		}
		return readHistory(x, func(ctx context.Context) (history.AuditPage, error) {
			return a.History.Actions(ctx, history.AuditQuery{Paging: paging, Actor: in.Actor, What: in.What, Player: in.Player})
		})
	})
	handle(a, route{
		role: ReadOnly, id: "list-history-aside", pattern: "GET /v1/admin/history/aside",
		summary: "History that could not be written, paged", answer: jsonOf[history.AsidePage](),
	}, func(x *exchange, in *pageInput) error {
		return readHistory(x, func(ctx context.Context) (history.AsidePage, error) { return a.History.Aside(ctx, in.Cursor) })
	})
	handle(a, route{
		role: Operator, id: "replay-history", pattern: "POST /v1/admin/history/replay",
		summary: "Try again to write a page of the history that was set aside", answer: jsonOf[history.Replayed](),
	}, func(x *exchange, in *pageInput) error {
		return x.job(func(ctx context.Context) error {
			replayed, err := a.History.Replay(ctx, in.Cursor)
			if err != nil {
				return err
			}
			return x.reply(http.StatusOK, replayed)
		})
	})
	handle(a, route{
		role: Operator, id: "discard-history-aside", pattern: "DELETE /v1/admin/history/aside/{id}",
		summary: "Give up on a record that was set aside", answer: content{jsonType: freeObject},
	}, func(x *exchange, in *asideInput) error {
		return readHistory(x, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, a.History.Discard(ctx, in.ID)
		})
	})
}

func (a *api) playerHistory(x *exchange, in *historyInput) error {
	paging, err := in.paging()
	if err != nil {
		return err
	}
	q := history.Query{Paging: paging, Quest: uint32(in.Quest), Task: uint32(in.Task), Item: in.Item}
	// The parameter may be repeated too, of which huma keeps only the first.
	kinds := strings.Join(x.r.URL.Query()["kind"], ",")
	for kind := range strings.FieldsFuncSeq(kinds, func(r rune) bool { return r == ',' || r == ' ' }) {
		q.Kinds = append(q.Kinds, history.Kind(kind))
	}
	return readHistory(x, func(ctx context.Context) (history.EntryPage, error) {
		if x.caller().Roles == access.Player {
			shown, err := a.shownQuests(ctx, in.Player)
			if err != nil {
				return history.EntryPage{}, err
			}
			q.ForPlayer, q.Shown = true, shown
		}
		return a.History.Entries(ctx, in.Player, q)
	})
}

// shownQuests lists the quests of the player's lobby.
func (a *api) shownQuests(ctx context.Context, player string) (ids []uint32, err error) {
	body, err := call.Do(ctx, a.Service, &call.Request{Op: call.Peek, Player: player})
	if err != nil {
		return nil, err
	}
	var lobby client.Lobby
	err = json.Unmarshal(body, &lobby)
	for _, quest := range lobby.Quests {
		ids = append(ids, quest.ID)
	}
	return ids, err
}

func readHistory[T any](x *exchange, read func(context.Context) (T, error)) error {
	ctx, cancel := x.quick()
	defer cancel()
	answer, err := read(ctx)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, answer)
}

func (in *HistoryPaging) paging() (p history.Paging, err error) {
	p = history.Paging{OldestFirst: in.Order == "oldest", Limit: in.Limit, Cursor: in.Cursor}
	if p.Since, err = historyBound("since", in.Since); err == nil {
		p.Until, err = historyBound("until", in.Until)
	}
	return p, err
}

func historyBound(name, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		// An offset's plus that was not encoded arrives as a space.
		if t, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidRequest,
		"%s must be a time such as 2027-03-01T10:00:00Z, or a date, not %.64q", name, text)
}
