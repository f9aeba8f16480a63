// Package apiclient calls a server's HTTP routes, for the commands.
package apiclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/httpapi"
)

const (
	// requestTimeout is above the server's own limit on its longest job.
	requestTimeout = 3 * time.Minute
	firstPause     = 50 * time.Millisecond
	longestPause   = time.Second
)

// Client talks to one server. It is safe for concurrent use.
type Client struct {
	base    string
	http    *http.Client
	reached atomic.Bool
}

// New takes host:port or a URL.
func New(addr string) *Client {
	if !strings.Contains(addr, "://") {
		addr = "http://" + addr
	}
	return &Client{base: strings.TrimRight(addr, "/"), http: &http.Client{Timeout: requestTimeout}}
}

// Request is one call. Path is encoded already.
type Request struct {
	Method string
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
	// Patience is how long to send it again after busy, unavailable or a lost connection.
	// Set it only where a repeat is harmless.
	Patience time.Duration
}

// Segment encodes text as one part of a path.
func Segment(text string) string { return strings.ReplaceAll(url.PathEscape(text), ".", "%2E") }

// Get decodes the answer of a GET.
func (c *Client) Get(ctx context.Context, path string, answer any) error {
	return c.Do(ctx, Request{Method: http.MethodGet, Path: path}, answer)
}

// Do decodes the answer to req. The server's refusal is an *httpapi.Problem.
func (c *Client) Do(ctx context.Context, req Request, answer any) error {
	var body bytes.Buffer
	if err := c.Read(ctx, req, &body); err != nil {
		return err
	}
	if err := json.Unmarshal(body.Bytes(), answer); err != nil {
		return fmt.Errorf("%s %s: the answer is not questd's: %w", req.Method, req.Path, err)
	}
	return nil
}

// Read is Do without the decoding. It replaces what body holds.
func (c *Client) Read(ctx context.Context, req Request, body *bytes.Buffer) error {
	giveUp := time.Now().Add(req.Patience)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := c.try(ctx, req, body)
		if err == nil || !c.worthRetry(err) || time.Now().Add(pause).After(giveUp) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// worthRetry waits for a server that restarts, but not for an address that has never answered.
func (c *Client) worthRetry(err error) bool {
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok {
		return problem.Code.Retry()
	}
	return c.reached.Load()
}

func (c *Client) try(ctx context.Context, req Request, body *bytes.Buffer) error {
	target := c.base + req.Path
	if len(req.Query) > 0 {
		target += "?" + req.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, req.Method, target, bytes.NewReader(req.Body))
	if err != nil {
		return err
	}
	if req.Header != nil {
		request.Header = req.Header
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from the server (see --http): %w", err)
	}
	defer response.Body.Close()
	body.Reset()
	if _, err := io.Copy(body, response.Body); err != nil {
		return fmt.Errorf("%s %s: %w", req.Method, req.Path, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		c.reached.Store(true)
		return nil
	}
	var problem httpapi.Problem
	if json.Unmarshal(body.Bytes(), &problem) != nil || problem.Code == "" {
		return fmt.Errorf("%s %s: %s, and not from questd", req.Method, req.Path, response.Status)
	}
	c.reached.Store(true)
	return &problem
}
