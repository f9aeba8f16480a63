package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/tools/apiclient"
)

type messagesCommand struct {
	List    messagesList    `cmd:"" default:"withargs" help:"List the players with waiting messages, or one player's messages."`
	Discard messagesDiscard `cmd:"" help:"Give waiting messages up."`
	Stop    messagesStop    `cmd:"" help:"Keep no new messages, once no node has --message-url any more."`
}

type messagesList struct {
	Player string `arg:"" optional:"" help:"List this player's messages."`
	remote
}

func messagesOf(player string) string {
	return "/v1/admin/players/" + apiclient.Segment(player) + "/messages"
}

func eachMailbox(ctx context.Context, server *apiclient.Client, visit func(httpapi.Mailbox) error) error {
	for cursor := ""; ; {
		var page httpapi.MailboxPage
		req := apiclient.Request{Method: http.MethodGet, Path: "/v1/admin/messages", Query: url.Values{"cursor": {cursor}}}
		if err := server.Do(ctx, req, &page); err != nil {
			return err
		}
		for _, box := range page.Players {
			if err := visit(box); err != nil {
				return err
			}
		}
		if page.Next == "" {
			return nil
		}
		cursor = page.Next
	}
}

func (c *messagesList) Run(ctx context.Context) error {
	if c.Player == "" {
		return c.listPlayers(ctx)
	}
	var list httpapi.MessageList
	if err := c.client().Get(ctx, messagesOf(c.Player), &list); err != nil {
		return err
	}
	table := newTable("ID", "TIME", "QUEST", "TEMPLATE")
	for _, m := range list.Messages {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", m.ID, m.Time.Format(time.RFC3339), m.Quest, harmless(m.Template))
	}
	return table.Flush()
}

func (c *messagesList) listPlayers(ctx context.Context) error {
	table := newTable("PLAYER", "WAITING", "TRIES", "DUE", "REFUSAL")
	err := eachMailbox(ctx, c.client(), func(box httpapi.Mailbox) error {
		_, err := fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\n",
			harmless(box.Player), box.Waiting, box.Tries, box.Due.Format(time.RFC3339), harmless(box.Refusal))
		return err
	})
	return errors.Join(err, table.Flush())
}

type messagesDiscard struct {
	Player   string   `arg:"" optional:"" help:"Whose messages."`
	IDs      []string `arg:"" optional:"" name:"id" help:"Only these; default: all of the player's."`
	Everyone bool     `env:"-" help:"Discard every player's messages."`
	remote
}

func (c *messagesDiscard) Validate() error {
	if c.Everyone == (c.Player != "") {
		return errors.New("name a player, or give --everyone")
	}
	return nil
}

func (c *messagesDiscard) Run(ctx context.Context) error {
	server, total := c.client(), 0
	order := jsonout.Must(httpapi.DiscardOrder{IDs: c.IDs, All: len(c.IDs) == 0})
	discard := func(player string) error {
		var answer httpapi.Discarded
		req := apiclient.Request{Method: http.MethodPost, Path: messagesOf(player) + "/discard", Body: order}
		err := server.Do(ctx, req, &answer)
		total += answer.Discarded
		return err
	}
	var err error
	if c.Everyone {
		err = eachMailbox(ctx, server, func(box httpapi.Mailbox) error { return discard(box.Player) })
	} else {
		err = discard(c.Player)
	}
	if err == nil || total > 0 {
		fmt.Printf("Messages discarded: %d.\n", total)
	}
	return err
}

type messagesStop struct{ remote }

func (c *messagesStop) Run(ctx context.Context) error {
	var now httpapi.MessageRecording
	req := apiclient.Request{Method: http.MethodDelete, Path: "/v1/admin/messages/recording"}
	if err := c.client().Do(ctx, req, &now); err != nil {
		return err
	}
	if now.Recording {
		return errors.New("this node has --message-url, so messages are still kept; start it without")
	}
	fmt.Println("New messages are not kept, unless a node has --message-url. " +
		"Those that wait stay until they are discarded.")
	return nil
}
