// Package apiclient calls a server's HTTP routes, for the commands.
package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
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
	opts    Options
	broken  error // why base cannot be called
	http    *http.Client
	reached atomic.Bool
}

// Options say who calls, and why.
type Options struct {
	Token  string
	Reason string // for the audit trail
	// TLS, if set, also makes host:port mean HTTPS.
	TLS *tls.Config
}

// New is With for a server that needs no token.
func New(addr string) *Client { return With(addr, Options{}) }

// With takes host:port or a URL.
func With(addr string, opts Options) *Client {
	switch {
	case strings.Contains(addr, "://"):
	case opts.TLS != nil:
		addr = "https://" + addr
	default:
		addr = "http://" + addr
	}
	opts.Token = strings.TrimSpace(opts.Token)
	c := &Client{base: strings.TrimRight(addr, "/"), opts: opts, http: &http.Client{
		Timeout: requestTimeout,
		// questd never redirects, and the token must not follow one.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if opts.TLS != nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = opts.TLS.Clone()
		c.http.Transport = transport
	}
	// The errors of net/url and net/http would repeat a password.
	if _, err := url.Parse(addr); err != nil || strings.ContainsAny(addr, "@?#") {
		c.broken = errors.New("--http must be host:port, or a URL with no user, password or query; a token goes in --token")
	}
	return c
}

// TCPOptions give the same server's TCP port the same token, and TLS if this client uses it.
func (c *Client) TCPOptions() client.Options {
	options := client.Options{Token: c.opts.Token}
	if strings.HasPrefix(strings.ToLower(c.base), "https://") {
		options.TLS = cmp.Or(c.opts.TLS, new(tls.Config))
	}
	return options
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
	// AnswerHeader, if set, receives the header of a success.
	AnswerHeader *http.Header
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
		if !span.Sleep(ctx, pause) {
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

// send makes one attempt, with the token and the reason.
func (c *Client) send(ctx context.Context, req Request) (*http.Response, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	target := c.base + req.Path
	if len(req.Query) > 0 {
		target += "?" + req.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, req.Method, target, bytes.NewReader(req.Body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, req.Header)
	if c.opts.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.opts.Token)
	}
	if c.opts.Reason != "" {
		request.Header.Set(httpapi.ReasonHeader, url.PathEscape(c.opts.Reason))
	}
	response, err := c.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("the server's certificate is not trusted (see --tls-ca): %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("no answer from the server (see --http): %w", err)
	}
	return response, nil
}

func (c *Client) try(ctx context.Context, req Request, body *bytes.Buffer) error {
	response, err := c.send(ctx, req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body.Reset()
	if _, err := io.Copy(body, response.Body); err != nil {
		return fmt.Errorf("%s %s: %w", req.Method, req.Path, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		c.reached.Store(true)
		if req.AnswerHeader != nil {
			*req.AnswerHeader = response.Header
		}
		return nil
	}
	if bytes.Contains(body.Bytes(), []byte("HTTP request to an HTTPS server")) { // net/http's words
		return errors.New("the server speaks TLS: give --http an https:// URL, or --tls-ca")
	}
	var problem httpapi.Problem
	if json.Unmarshal(body.Bytes(), &problem) != nil || problem.Code == "" {
		return fmt.Errorf("%s %s: %s, and not from questd", req.Method, req.Path, response.Status)
	}
	c.reached.Store(true)
	if problem.Code == fault.Unauthorized {
		return fmt.Errorf("%w (see --token)", &problem)
	}
	return &problem
}
