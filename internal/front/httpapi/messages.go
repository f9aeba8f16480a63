package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// shownMessages bounds what a page of everyone's messages shows of one player.
const shownMessages = 20

// Mailroom holds the messages that the game has not taken.
type Mailroom interface {
	Recording() bool
	StopRecording(ctx context.Context) error
	Waiting(ctx context.Context, player string) ([]store.Grant, error)
	Discard(ctx context.Context, player string, ids []string) (int, error)
}

// Mailbox is one player's waiting messages, and how their delivery stands.
type Mailbox struct {
	Player   string           `json:"player"`
	Due      time.Time        `json:"due" doc:"When the next delivery to the message URL is tried."`
	Tries    int              `json:"tries" doc:"Deliveries that have failed in a row."`
	Refusal  string           `json:"refusal,omitempty" doc:"Why the last one failed."`
	Waiting  int              `json:"waiting"`
	Messages []client.Message `json:"messages" nullable:"false" doc:"The oldest 20."`
}

// MailboxPage is the answer of GET /v1/admin/messages.
type MailboxPage struct {
	Recording bool      `json:"recording" doc:"Whether new messages are kept for the game."`
	Players   []Mailbox `json:"players" nullable:"false"`
	Next      string    `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// MessageList is one player's waiting messages, oldest first.
type MessageList struct {
	Messages []client.Message `json:"messages" nullable:"false"`
}

// DiscardOrder names messages by IDs, or says All.
type DiscardOrder struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty" doc:"In place of ids: all of this player's."`
}

// Discarded is the answer to a DiscardOrder.
type Discarded struct {
	Discarded int `json:"discarded" doc:"How many were waiting."`
}

// MessageRecording says whether new messages are kept for the game.
type MessageRecording struct {
	Recording bool `json:"recording"`
}

func (a *api) messageRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-all-messages", pattern: "GET /v1/admin/messages",
		summary: "The players with waiting messages, and how their delivery stands, paged", answer: jsonOf[MailboxPage](),
	}, func(x *exchange, in *pageInput) error {
		return answerWith(x, func(ctx context.Context) (MailboxPage, error) { return a.listMailboxes(ctx, in.Cursor) })
	})
	handle(a, route{
		role: ReadOnly, id: "list-messages", pattern: "GET /v1/admin/players/{player}/messages",
		summary: "A player's messages that the game has not taken", answer: jsonOf[MessageList](),
	}, func(x *exchange, in *PlayerPath) error {
		return answerWith(x, func(ctx context.Context) (MessageList, error) {
			waiting, err := a.Messages.Waiting(ctx, in.Player)
			if err != nil {
				return MessageList{}, err
			}
			messages, err := decodeMessages(waiting)
			return MessageList{messages}, err
		})
	})
	handle(a, route{
		role: Operator, id: "discard-messages", pattern: "POST /v1/admin/players/{player}/messages/discard",
		summary: "Give up a player's waiting messages", body: jsonOf[DiscardOrder](), answer: jsonOf[Discarded](),
	}, a.discardMessages)
	handle(a, route{
		role: Operator, id: "stop-messages", pattern: "DELETE /v1/admin/messages/recording",
		summary: "Keep no new messages, unless a node has --message-url", answer: jsonOf[MessageRecording](),
	}, func(x *exchange, _ *struct{}) error {
		ctx, cancel := x.quick()
		defer cancel()
		if err := a.Messages.StopRecording(ctx); err != nil {
			return err
		}
		return x.reply(http.StatusOK, MessageRecording{a.Messages.Recording()})
	})
}

func (a *api) listMailboxes(ctx context.Context, cursor string) (MailboxPage, error) {
	mail := a.Store.Mail()
	owed, next, err := mail.ListOwed(ctx, cursor, owedPerPage)
	page := MailboxPage{Recording: a.Messages.Recording(), Players: []Mailbox{}, Next: next}
	if err != nil {
		return page, err
	}
	for _, one := range owed {
		waiting, err := mail.Pending(ctx, one.Player)
		if err != nil {
			return page, err
		}
		messages, err := decodeMessages(waiting[:min(len(waiting), shownMessages)])
		if err != nil {
			return page, err
		}
		page.Players = append(page.Players, Mailbox{
			Player: one.Player, Due: time.UnixMilli(one.DueMs).UTC(), Tries: one.Tries, Refusal: one.Refusal,
			Waiting: len(waiting), Messages: messages,
		})
	}
	return page, nil
}

func decodeMessages(stored []store.Grant) ([]client.Message, error) {
	messages := make([]client.Message, len(stored))
	for i := range stored {
		if err := json.Unmarshal(stored[i].JSON, &messages[i]); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (a *api) discardMessages(x *exchange, in *PlayerPath) error {
	var order DiscardOrder
	if err := x.decode(&order); err != nil {
		return err
	}
	if order.All == (order.IDs != nil) {
		return fault.New(fault.InvalidRequest, `the body must be {"ids": [...]} or {"all": true}`)
	}
	return answerWith(x, func(ctx context.Context) (Discarded, error) {
		discarded, err := a.Messages.Discard(ctx, in.Player, order.IDs)
		return Discarded{discarded}, err
	})
}
