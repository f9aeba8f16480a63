package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/tools/apiclient"
)

const (
	feedPoll     = time.Second
	feedPatience = 30 * time.Second
)

type historyFeedCommand struct {
	remote
	After      string `env:"-" placeholder:"CURSOR" xor:"start" help:"Begin after the line that has this cursor (default: with the oldest row)."`
	CursorFile string `env:"-" placeholder:"FILE" xor:"start" help:"Begin where this file says, if it exists, and note there how far the output has come."`
	Follow     bool   `env:"-" help:"Go on printing new rows, also through outages, until Ctrl-C."`
}

func (c *historyFeedCommand) Run(ctx context.Context) error {
	cursor, err := c.start()
	if err != nil {
		return err
	}
	client := c.client()
	for pages := 0; ; pages++ {
		lines, header, err := c.page(ctx, client, cursor, pages > 0)
		if c.Follow && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		if pages == 0 && header.Get(httpapi.CoversHeader) == string(history.ScopeNode) {
			fmt.Fprintln(os.Stderr, "questd: without --mysql each node has its own history, and this is only one node's")
		}
		if next := header.Get(httpapi.CursorHeader); next != cursor {
			if err := c.print(lines, next); err != nil {
				return err
			}
			cursor = next
		}
		caughtUp := header.Get(httpapi.MoreHeader) != "true"
		if caughtUp && (!c.Follow || !span.Sleep(ctx, feedPoll)) {
			return nil
		}
	}
}

func (c *historyFeedCommand) start() (cursor string, err error) {
	if c.CursorFile == "" {
		return c.After, nil
	}
	saved, err := os.ReadFile(c.CursorFile)
	if errors.Is(err, fs.ErrNotExist) {
		return "", c.save("") // so that a file that cannot be written fails before any row is printed
	}
	return strings.TrimSpace(string(saved)), err
}

// page waits out an outage of any length if it follows a server that has answered before.
func (c *historyFeedCommand) page(
	ctx context.Context, client *apiclient.Client, cursor string, reached bool,
) (lines []byte, header http.Header, err error) {
	req := apiclient.Request{
		Method: http.MethodGet, Path: "/v1/admin/history", Patience: feedPatience, AnswerHeader: &header,
		Query: url.Values{"after": {cursor}, "limit": {strconv.Itoa(history.MaxFeedPage)}},
	}
	for {
		var body bytes.Buffer
		err := client.Read(ctx, req, &body)
		if err == nil && header.Get(httpapi.CursorHeader) == "" {
			return nil, nil, fmt.Errorf("the answer has no %s header, so it is not questd's", httpapi.CursorHeader)
		}
		problem, refused := errors.AsType[*httpapi.Problem](err)
		if err == nil || !c.Follow || !reached || refused && !problem.Code.Retry() || ctx.Err() != nil {
			return body.Bytes(), header, err
		}
		fmt.Fprintf(os.Stderr, "questd: still trying: %v\n", err)
	}
}

// print saves the cursor last, so that a crash repeats a page and never skips one.
func (c *historyFeedCommand) print(lines []byte, next string) error {
	if _, err := os.Stdout.Write(lines); err != nil || c.CursorFile == "" {
		return err
	}
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
		if err := os.Stdout.Sync(); err != nil {
			return err
		}
	}
	return c.save(next)
}

// save replaces the file whole.
func (c *historyFeedCommand) save(cursor string) error {
	draft, err := os.OpenFile(c.CursorFile+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(draft, cursor)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), c.CursorFile)
}
