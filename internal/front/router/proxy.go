package router

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

// The headers by which a request chooses its way. An answer's nodeHeader says where it went.
const (
	nodeHeader = "Questd-Node"
	keyHeader  = "Questd-Key"
)

const (
	idleConnsPerNode = 256
	// idleTimeout is below the nodes', so that the router is the one to close.
	idleTimeout  = time.Minute
	writeTimeout = 30 * time.Second
	// spreadTime is two of the polls by which nodes learn of a catalog, a list or a switch.
	spreadTime = 500 * time.Millisecond
)

// servedHere picks what the router answers itself: its own health, and events, which it must split by player.
func servedHere(r *http.Request) bool {
	if r.Header.Get(nodeHeader) != "" {
		return false
	}
	switch r.URL.Path {
	case "/healthz", "/readyz", "/metrics":
		return true
	case "/v1/events":
		return r.Header.Get(keyHeader) == ""
	}
	return false
}

// proxy passes a request on with its caller's token, for the node to check and audit.
type proxy struct {
	gate       *access.Gate
	router     *Router
	transport  *http.Transport
	reverse    httputil.ReverseProxy
	streaming  context.Context
	endStreams context.CancelFunc
}

func (r *Router) newProxy(gate *access.Gate) *proxy {
	p := &proxy{router: r, gate: gate, transport: &http.Transport{
		DialContext:     (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig: r.nodeTLS, TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: idleConnsPerNode, IdleConnTimeout: idleTimeout, DisableCompression: true,
	}}
	p.streaming, p.endStreams = context.WithCancel(r.life)
	context.AfterFunc(r.life, p.transport.CloseIdleConnections)
	p.reverse = httputil.ReverseProxy{
		Transport: p,
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.SetXForwarded()
			// Both as they came: net/url would decode the %2F of "{a}%2Fb", and drop what it cannot parse.
			pr.Out.URL = &url.URL{Opaque: rawPath(pr.In), RawQuery: pr.In.URL.RawQuery}
		},
		ErrorHandler: func(w http.ResponseWriter, in *http.Request, err error) { p.refuse(w, in, fault.From(err)) },
		ErrorLog:     slog.NewLogLogger(r.log.Handler(), slog.LevelDebug), // streams that end
	}
	return p
}

// refuse keeps the nodes' names and addresses from players and strangers.
func (p *proxy) refuse(w http.ResponseWriter, r *http.Request, refusal *fault.Error) {
	if !p.gate.Insider(r) {
		refusal = refusal.ForPlayers()
	}
	httpapi.WriteRefusal(w, refusal)
}

func rawPath(r *http.Request) string { return cmp.Or(r.URL.RawPath, r.URL.EscapedPath()) }

// playerIn returns "" unless the path is about one player.
func playerIn(path string) string {
	for _, prefix := range []string{"/v1/players/", "/v1/admin/players/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			segment, _, _ := strings.Cut(rest, "/")
			player, _ := url.PathUnescape(segment) // the node refuses a broken one
			return player
		}
	}
	return ""
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := rawPath(r)
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		httpapi.WriteRefusal(w, fault.New(fault.NotFound, "the path %.200q has an empty part", path))
		return
	}
	if player := playerIn(path); player != "" {
		turn := make(chan *fault.Error, 1)
		mayPass := slices.Contains([]string{http.MethodGet, http.MethodPut, http.MethodDelete}, r.Method) ||
			strings.HasSuffix(path, "/grants/ack")
		p.router.behind(player, mayPass, func(refusal *fault.Error) { turn <- refusal })
		if refusal := <-turn; refusal != nil {
			p.refuse(w, r, refusal)
			return
		}
	}
	p.reverse.ServeHTTP(deadlineWriter{w}, r)
}

// RoundTrip tries another node only if the last could not be dialled, and so has seen nothing.
func (p *proxy) RoundTrip(out *http.Request) (*http.Response, error) {
	t := p.router.table.Load()
	to := t.place(cmp.Or(out.Header.Get(keyHeader), playerIn(out.URL.Opaque)))
	to.name = out.Header.Get(nodeHeader)
	for tried := []*node(nil); ; {
		n, l, refusal := t.pick(to, tried...)
		if refusal != nil {
			return nil, refusal
		}
		response, err := p.try(out, n, l)
		if failed, ok := errors.AsType[*net.OpError](err); !ok || failed.Op != "dial" {
			if err != nil {
				return nil, fault.New(fault.Unavailable, "the node %s did not answer: %v", n.Name, err)
			}
			// Its caller sees one server, and expects the next event to meet what was just set.
			if len(t.nodes) > 1 && response.StatusCode < http.StatusMultipleChoices && spreads(out) {
				span.Sleep(out.Context(), spreadTime)
			}
			return response, nil
		}
		p.router.warnSeldom("a node's HTTP port cannot be reached", "node", n.Name, "error", err)
		tried = append(tried, n)
	}
}

// spreads reports whether a request changes what every node keeps a copy of.
func spreads(out *http.Request) bool {
	rest, admin := strings.CutPrefix(out.URL.Opaque, "/v1/admin/")
	topic, _, _ := strings.Cut(rest, "/")
	return admin && out.Method != http.MethodGet &&
		slices.Contains([]string{"catalog", "lists", "switches", "quests"}, topic)
}

func (p *proxy) try(out *http.Request, n *node, l *link) (*http.Response, error) {
	ctx, cancel := context.WithCancel(out.Context()) // ends with the caller's request at the latest
	unlessDone := func(ended context.Context) {
		stop := context.AfterFunc(ended, cancel)
		context.AfterFunc(ctx, func() { stop() })
	}
	unlessDone(l.silent)
	request, address := out.WithContext(ctx), *out.URL
	address.Scheme, address.Host = "http", n.HTTP
	if n.TLS {
		address.Scheme = "https"
	}
	// The router has checked the caller's Host. A node with no tokens might not know its own name.
	request.URL, request.Host = &address, "localhost"
	if out.Body != nil {
		request.Body = io.NopCloser(out.Body) // a failed dial closes it
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		cancel()
		return nil, err
	}
	response.Header.Set(nodeHeader, n.Name)
	if response.Header.Get("Content-Type") == "text/event-stream" {
		unlessDone(p.streaming)
	}
	return response, nil
}

// deadlineWriter keeps a caller who has stopped reading from holding a request open.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(p []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	return w.ResponseWriter.Write(p)
}

func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
