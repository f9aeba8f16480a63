package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/jsonout"
)

// ReasonHeader carries an operator's reason, percent-encoded.
const ReasonHeader = "Questd-Reason"

const (
	maxReasonBytes  = 1024
	maxAuditedBytes = 1024 // of a body, and of a query
	auditTimeout    = 3 * time.Second
	// failedAuditTimeout fits in what answerTimeout leaves of five seconds.
	failedAuditTimeout = 300 * time.Millisecond
)

// audited records an operator's request just before its answer begins, so whoever has the answer can find the record.
type audited struct {
	http.ResponseWriter
	api     *api
	request *http.Request
	action  call.Action
	path    string
	body    bodyHead
	done    bool
	// gist, if set, is recorded in the place of a body that may be long, or name players.
	gist any
}

// bodyHead keeps the start of a body as the route reads it.
type bodyHead struct {
	io.ReadCloser
	head []byte
	size int
}

func (b *bodyHead) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.head = append(b.head, p[:min(n, maxAuditedBytes-len(b.head))]...)
	b.size += n
	return n, err
}

// audit takes over r's body.
func (a *api) audit(w http.ResponseWriter, r *http.Request, rt *route, caller *access.Caller) *audited {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	record := &audited{ResponseWriter: w, api: a, request: r, body: bodyHead{ReadCloser: r.Body}, action: call.Action{
		Actor: cmp.Or(caller.Name, address), What: rt.id,
		Player: clip(r.PathValue("player"), maxAuditedBytes), Reason: clip(reasonOf(r), maxReasonBytes),
	}}
	record.path, _, _ = strings.Cut(r.RequestURI, "?")
	r.Body = &record.body
	return record
}

// auditAs records this as the request's body.
func (x *exchange) auditAs(gist any) {
	if record, ok := x.w.(*audited); ok {
		record.gist = gist
	}
}

// auditWithoutPlayer is for a request about somebody unknown, or erased, whose row would be something stored.
func (x *exchange) auditWithoutPlayer(path string) {
	if record, ok := x.w.(*audited); ok {
		record.action.Player, record.path = "", path
	}
}

// reasonOf takes a reason that was not encoded, such as "100% sure", as it was typed.
func reasonOf(r *http.Request) string {
	reason := r.Header.Get(ReasonHeader)
	if decoded, err := url.PathUnescape(reason); err == nil {
		return decoded
	}
	return reason
}

func clip(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "\uFFFD")
}

func (w *audited) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *audited) WriteHeader(status int) {
	w.record(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *audited) Write(p []byte) (int, error) {
	w.record(http.StatusOK)
	return w.ResponseWriter.Write(p)
}

// record cannot undo the action, so what the store will not take goes to the log.
func (w *audited) record(status int) {
	if w.done {
		return
	}
	w.done = true
	timeout := auditTimeout
	if status >= http.StatusInternalServerError {
		timeout = failedAuditTimeout
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.request.Context()), timeout)
	defer cancel()
	action := w.action
	action.Status, action.Detail = status, w.detail()
	if err := w.api.Auditor.Audit(ctx, action); err != nil {
		w.api.Log.Error("an operator's action is missing from the audit trail", "error", err, "actor", action.Actor,
			"what", action.What, "player", action.Player, "detail", action.Detail, "reason", action.Reason, "status", status)
	}
}

func (w *audited) detail() string {
	r := w.request
	detail := r.Method + " " + clip(w.path, maxAuditedBytes)
	query := r.URL.Query()
	query.Del(access.QueryToken)
	if len(query) > 0 {
		detail += "?" + clip(query.Encode(), maxAuditedBytes)
	}
	switch body := &w.body; {
	case w.gist != nil:
		return detail + " " + string(jsonout.Must(w.gist))
	case body.size == 0:
		return detail
	case body.size > len(body.head) || !utf8.Valid(body.head) || slices.Contains(bodiesOfRows, w.action.What):
		return fmt.Sprintf("%s (%d bytes)", detail, body.size)
	default:
		return detail + " " + strings.TrimSpace(string(withPlayersCounted(body.head)))
	}
}

// A row about many players names none of them, so that it can outlast their erase.
var bodiesOfRows = []string{"put-list", "import-progress", "backfill"}

// withPlayersCounted replaces the players in a JSON body with their number.
func withPlayersCounted(body []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || fields["players"] == nil {
		return body
	}
	var players []json.RawMessage
	_ = json.Unmarshal(fields["players"], &players) // what is no list counts as none
	fields["players"] = jsonout.Must(len(players))
	return jsonout.Must(fields)
}
