package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// route describes one operation.
type route struct {
	role    Role
	id      string
	pattern string // "METHOD /path/{name}"
	summary string
	dryRun  dryRunPlace
	// body and answer are for the OpenAPI document: handlers read and write bytes themselves.
	body         content
	bodyOptional bool
	validated    bool // exchange.decode holds the body to its schema
	answer       content
	headers      map[string]*huma.Header // of the answer
	mayQueue     bool                    // it may answer 202
	strict       bool                    // it changes nothing, but a misspelt parameter would mislead
	tagged       bool                    // its answer has an ETag, and may be 304
}

// changes reports whether the route may change something.
func (rt *route) changes() bool {
	return rt.role.changes() || !strings.HasPrefix(rt.pattern, http.MethodGet)
}

// checkQuery refuses what net/url and huma would drop in silence: a broken parameter, or a second value for one
// that is no list.
func checkQuery(r *http.Request, op *huma.Operation) *fault.Error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fault.New(fault.InvalidRequest, "the query cannot be read: %.200v", err)
	}
	for _, param := range op.Parameters {
		if param.In == "query" && len(query[param.Name]) > 1 && param.Schema.Type != huma.TypeArray {
			return fault.New(fault.InvalidRequest, "query.%s: it is given more than once", param.Name)
		}
	}
	return nil
}

// PlayerPath is the input of a route about one player. It is exported because huma skips unexported fields.
type PlayerPath struct {
	Player string `path:"player" doc:"Any UTF-8 text of 1 to 128 bytes, percent-encoded."`
}

const anyPath = "/"

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

// handle adds a route. huma fills In from the path, query and headers; an error from serve becomes a problem.
func handle[In any](a *api, rt route, serve func(*exchange, *In) error) {
	method, path, _ := strings.Cut(rt.pattern, " ")
	op := huma.Operation{
		OperationID:   rt.id,
		Method:        method,
		Path:          path,
		Summary:       rt.summary,
		Tags:          []string{string(rt.role)},
		DefaultStatus: http.StatusOK,
		Security:      rt.security(),
		Middlewares:   huma.Middlewares{a.admit(rt)},
		// A misspelt dry_run must not publish, nor a misspelt class claim everything.
		RejectUnknownQueryParameters: rt.changes() || rt.strict,
	}
	var schema *huma.Schema
	if rt.validated {
		schema = a.schemas().Schema(rt.body[jsonType], true, "")
	}
	huma.Register(documenting{a.huma, rt}, op, func(_ context.Context, in *In) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			r, w := humago.Unwrap(ctx)
			x := &exchange{api: a, w: w, r: r, schema: schema}
			defer x.held.Release()
			if err := x.once(&rt, func() error { return serve(x, in) }); err != nil {
				writeProblem(w, a.problemFor(r, err))
			}
		}}, nil
	})
}

// admit is the one gate before every route: it decodes the path's values, asks the guard, and starts the audit.
func (a *api) admit(rt route) func(huma.Context, func(huma.Context)) {
	var names []string
	for _, match := range wildcard.FindAllStringSubmatch(rt.pattern, -1) {
		names = append(names, match[1])
	}
	streams, changes := rt.streams(), rt.changes()
	// check returns the caller, if known, even with a refusal.
	check := func(r *http.Request, need access.Roles) (caller *access.Caller, refusal *fault.Error) {
		for _, name := range names {
			value, err := url.PathUnescape(r.PathValue(name))
			if err != nil {
				return nil, fault.New(fault.InvalidRequest, "%s: %v", name, err)
			}
			r.SetPathValue(name, value)
		}
		player := r.PathValue("player")
		if rt.role != Public {
			caller, refusal = a.Guard.AdmitRequest(r, streams)
			if refusal == nil {
				refusal = caller.May(need, player)
			}
		}
		switch {
		case refusal != nil:
			return caller, a.Guard.Count(refusal)
		case rt.role.changes() && len(reasonOf(r)) > maxReasonBytes:
			return caller, fault.New(fault.LimitExceeded, "the reason is over the limit of %d bytes", maxReasonBytes)
		case slices.Contains(names, "player"):
			return caller, event.CheckPlayer(player)
		}
		return caller, nil
	}
	return func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		caller, refusal := check(r, rt.needAtGate(ctx))
		if refusal == nil && changes {
			refusal = checkQuery(r, ctx.Operation())
		}
		life := withCaller(r.Context(), caller)
		if streams && caller != nil {
			var cancel context.CancelFunc
			life, cancel = caller.While(life)
			defer cancel()
		}
		r = r.WithContext(life)
		// Strangers and players are left out, or they could fill the trail.
		if rt.role.changes() && a.Auditor != nil && caller != nil && caller.Roles != access.Player {
			record := a.audit(w, r, &rt, caller)
			defer record.record(http.StatusOK) // if the route wrote nothing
			w = record
		}
		if refusal != nil {
			WriteRefusal(w, refusal)
			return
		}
		next(humago.NewContext(ctx.Operation(), r, w))
	}
}

// ServeHTTP hands the mux a path that is still encoded, for admit to decode. Left to itself the mux would
// redirect the player "..", fail to match the player "/", and split "{a}%2Fb" in two.
func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	a.setDate(w)
	path := r.URL.RawPath
	if path == "" {
		path = r.URL.EscapedPath()
	}
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") {
		writeProblem(w, problemOf(fault.New(fault.NotFound, "the path %.200q has an empty part", path)))
		return
	}
	path = strings.ReplaceAll(path, "/.", "/%2E")
	if strings.Contains(path, "%") {
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = path, ""
	}
	a.mux.ServeHTTP(w, r)
}

// noRoute tells a wrong method from a wrong path.
func (a *api) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	probe := r.Clone(r.Context())
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		probe.Method = method
		if _, pattern := a.mux.Handler(probe); pattern != anyPath {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, problemOf(fault.New(fault.NotFound, "no route %.200q; /openapi.json lists them", r.URL.Path)))
		return
	}
	allow := strings.Join(allowed, ", ")
	w.Header().Set("Allow", allow)
	writeProblem(w, newProblem(http.StatusMethodNotAllowed, fault.InvalidRequest, "this route takes "+allow))
}
