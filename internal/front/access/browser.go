package access

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/fault"
)

// QueryToken is the parameter that carries a player's token, for a browser's EventSource, which can set no header.
const QueryToken = "access_token"

func (f *Flags) checkBrowserFlags() error {
	for _, host := range f.AllowHost {
		if host == "" || strings.ContainsAny(host, ":/@* ") {
			return errors.New("--allow-host takes bare names, such as quests.internal, with no port or wildcard")
		}
	}
	for _, origin := range f.AllowOrigin {
		u, err := url.Parse(origin)
		if err != nil || u.Host == "" || !strings.EqualFold(origin, u.Scheme+"://"+u.Host) ||
			strings.Contains(origin, "*") {
			return errors.New("--allow-origin takes origins, such as http://localhost:5173, with no path or wildcard")
		}
	}
	return nil
}

// AdmitRequest is Admit for a request's Bearer token. With inQuery, a player's token may be in the URL.
func (g *Gate) AdmitRequest(r *http.Request, inQuery bool) (*Caller, *fault.Error) {
	if !g.Locked() {
		return anyone, nil
	}
	if header := r.Header.Get("Authorization"); header != "" {
		scheme, token, _ := strings.Cut(header, " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, fault.New(fault.Unauthorized, "send the token as Authorization: Bearer TOKEN")
		}
		return g.Admit(strings.TrimSpace(token))
	}
	if !inQuery {
		return nil, errMissing
	}
	caller, refusal := g.Admit(r.URL.Query().Get(QueryToken))
	if refusal == nil && caller.Roles != Player {
		return nil, fault.New(fault.Unauthorized, "only a player's token may be in a URL, since proxies log them")
	}
	return caller, refusal
}

// Front deals with browsers before any route does; refuse writes a refusal.
//
// With tokens any page may call the players' routes, since a browser adds no token by itself. With none,
// only the server's own pages and those of --allow-origin may call at all. What Front has checked it removes
// from the request, so that a server behind a router does not check it again.
func (g *Gate) Front(next http.Handler, refuse func(http.ResponseWriter, *fault.Error)) http.Handler {
	if g == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		shared := origin != "" && (strings.HasPrefix(r.URL.Path, "/v1/players/") || r.URL.Path == "/v1/whoami") &&
			(g.Locked() || containsFold(g.flags.AllowOrigin, origin))
		if !g.Locked() {
			if refusal := g.local(r, shared); refusal != nil {
				refuse(w, g.Count(refusal))
				return
			}
		}
		if shared && share(w, r) {
			return
		}
		if origin != "" || r.Header.Get("Sec-Fetch-Site") != "" {
			r = r.Clone(r.Context())
			r.Header.Del("Origin")
			r.Header.Del("Sec-Fetch-Site")
		}
		next.ServeHTTP(w, r)
	})
}

// local keeps a web page from using its visitor's place on the network.
func (g *Gate) local(r *http.Request, shared bool) *fault.Error {
	if !g.knownHost(r.Host) {
		return fault.New(fault.Forbidden,
			"a server with no tokens does not answer to the host %.100q; see --allow-host and --tokens", r.Host)
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	foreign := origin != "" && !strings.EqualFold(origin, "http://"+r.Host) &&
		!strings.EqualFold(origin, "https://"+r.Host)
	// An image's GET has no Origin, and even a query starts quests. A link to the console does no harm.
	if site == "cross-site" || site == "same-site" {
		link := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" &&
			!strings.HasPrefix(r.URL.Path, "/v1/")
		foreign = foreign || !link
	}
	if foreign && !shared {
		return fault.New(fault.Forbidden,
			"a server with no tokens takes no calls from other sites' pages; see --allow-origin and --tokens")
	}
	return nil
}

// knownHost refuses any name that a stranger's DNS could point at this server. No browser sends an empty one.
func (g *Gate) knownHost(hostPort string) bool {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
	if host == "" || host == "localhost" || strings.HasSuffix(host, ".localhost") ||
		containsFold(g.flags.AllowHost, host) {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// The headers that the API and the router read and write, and those that EventSource's stand-ins send.
const (
	requestHeaders = "Accept-Language, Authorization, Cache-Control, Content-Type, Idempotency-Key, If-Match, " +
		"If-None-Match, Last-Event-ID, Questd-Key, Questd-Node, Questd-Reason"
	answerHeaders = "Allow, Date, ETag, Questd-Covers, Questd-Cursor, Questd-More, Questd-Node, " +
		"Retry-After, WWW-Authenticate"
)

// share sets the CORS headers, and reports whether it has answered a preflight.
func share(w http.ResponseWriter, r *http.Request) bool {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	header.Set("Access-Control-Expose-Headers", answerHeaders)
	header.Add("Vary", "Origin")
	if r.Method != http.MethodOptions || r.Header.Get("Access-Control-Request-Method") == "" {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	header.Set("Access-Control-Allow-Headers", requestHeaders)
	header.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return true
}
