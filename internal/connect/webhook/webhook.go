// Package webhook posts JSON to one downstream, signed, over connections that no other downstream shares.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/questd/questd/capture"
)

const (
	// MaxAnswerBytes bounds what Ask reads.
	MaxAnswerBytes = 8 << 20
	// drainBytes of an answer that nobody wants are read, so that its connection can be used again.
	drainBytes = 16 << 10
)

// Options describe a downstream.
type Options struct {
	URL     string
	Secrets []string // each signs every request
	Token   string   // a bearer token
	Timeout time.Duration
	Pool    int // connections kept open
	Probe   *capture.Downstream
}

// Client is safe for concurrent use. Its errors never hold the URL, which may carry a secret.
type Client struct {
	opts    Options
	signers signers
	http    *http.Client
	active  atomic.Int64
}

// New checks the URL and the secret, and connects to nothing yet.
func New(opts Options) (*Client, error) {
	target, err := url.Parse(opts.URL)
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, errors.New("the URL must look like http://HOST/PATH or https://HOST/PATH")
	}
	if strings.ContainsAny(opts.Token, "\r\n") {
		return nil, errors.New("the token holds a line break")
	}
	c := &Client{opts: opts, http: &http.Client{
		Timeout:       opts.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DialContext:            (&net.Dialer{Timeout: opts.Timeout}).DialContext,
			TLSHandshakeTimeout:    opts.Timeout,
			ForceAttemptHTTP2:      true,
			MaxIdleConnsPerHost:    opts.Pool,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: 64 << 10,
		},
	}}
	c.signers, err = newSigners(opts.Secrets)
	if err != nil {
		return nil, err
	}
	opts.Probe.Pool(func() (int, int) { return int(c.active.Load()), cmp.Or(opts.Pool, http.DefaultMaxIdleConnsPerHost) })
	return c, nil
}

// Close frees the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Post succeeds on a 2xx. The same body always goes under the same webhook-id.
func (c *Client) Post(ctx context.Context, body []byte) error {
	sum := sha256.Sum256(body)
	return c.PostAs(ctx, fmt.Sprintf("msg_%x", sum[:16]), body)
}

// PostAs is Post for bodies that may be equal and yet be news.
func (c *Client) PostAs(ctx context.Context, id string, body []byte) error {
	return c.exchange(ctx, id, body, func(answer io.Reader) error {
		_, _ = io.CopyN(io.Discard, answer, drainBytes) // the status has said all
		return nil
	})
}

// Ask posts a query, which is safe to repeat, and hands the body of a 2xx answer to read.
func (c *Client) Ask(ctx context.Context, body []byte, read func(answer io.Reader) error) error {
	return c.exchange(ctx, "", body, func(answer io.Reader) error {
		return read(io.LimitReader(answer, MaxAnswerBytes))
	})
}

func (c *Client) exchange(ctx context.Context, id string, body []byte, read func(io.Reader) error) (err error) {
	started := time.Now()
	c.active.Add(1)
	defer func() {
		c.active.Add(-1)
		c.opts.Probe.Observe(time.Since(started), err)
	}()
	req, err := c.request(ctx, id, body)
	if err != nil {
		return withoutURL(err)
	}
	answer, err := c.http.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = answer.Body.Close() }()
	if answer.StatusCode/100 != 2 {
		_, _ = io.CopyN(io.Discard, answer.Body, drainBytes)
		return StatusError{Status: answer.StatusCode, RetryAfter: retryAfter(answer.Header)}
	}
	return read(answer.Body)
}

func (c *Client) request(ctx context.Context, id string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.opts.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "questd")
	if c.opts.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.opts.Token)
	}
	if id == "" {
		// Not sent; it lets net/http repeat the query if the peer has just closed an idle connection.
		req.Header["Idempotency-Key"] = nil
		return req, nil
	}
	now := time.Now()
	req.Header.Set(standardwebhooks.HeaderWebhookID, id)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if len(c.signers) > 0 {
		signature, err := c.signers.sign(id, now, body)
		if err != nil {
			return nil, err
		}
		req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	return req, nil
}
