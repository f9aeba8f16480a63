package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/fault"
)

// Problem is an error as RFC 9457 writes it.
type Problem struct {
	Type   string            `json:"type"`
	Title  string            `json:"title"`
	Status int               `json:"status"`
	Code   fault.Code        `json:"code" enum:"invalid_request,unauthorized,forbidden,not_found,wrong_state,condition_unmet,limit_exceeded,invalid_catalog,busy,unavailable"`
	Detail string            `json:"detail"`
	Errors []catalog.Problem `json:"errors,omitempty" doc:"With invalid_catalog, everything that is wrong."`
	// Players makes a refusal of events partial.
	Players []string `json:"players,omitempty" doc:"Those whose events must be sent again. All others' were taken."`
}

func (p *Problem) Error() string { return string(p.Code) + ": " + p.Detail }

// GetStatus makes p a huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType makes huma label p as a problem.
func (p *Problem) ContentType(string) string { return problemType }

func newProblem(status int, code fault.Code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

func problemOf(err error) *Problem {
	if invalid, ok := errors.AsType[catalog.Errors](err); ok {
		detail := fmt.Sprintf("the catalog is refused; its errors (%d) are listed under errors", len(invalid))
		p := newProblem(fault.InvalidCatalog.Status(), fault.InvalidCatalog, detail)
		p.Errors = invalid
		return p
	}
	if errors.Is(err, registry.ErrMoved) {
		return newProblem(http.StatusPreconditionFailed, fault.WrongState, err.Error())
	}
	refusal := fault.From(err)
	p := newProblem(refusal.Code.Status(), refusal.Code, refusal.Detail)
	if partial, ok := errors.AsType[*partialError](err); ok {
		p.Players = partial.players
	}
	return p
}

// problemFor keeps the cause of an outage from players and strangers.
func (a *api) problemFor(r *http.Request, err error) *Problem {
	problem := problemOf(err)
	if problem.Code.Retry() && !a.Guard.Insider(r) {
		a.Log.Debug("a request failed", "route", r.Pattern, "error", err)
		return problemOf(fault.From(err).ForPlayers())
	}
	return problem
}

// validationProblem stands in for huma's errors. Handlers write their own, so these are all bad parameters.
func validationProblem(_ int, message string, errs ...error) huma.StatusError {
	return newProblem(http.StatusBadRequest, fault.InvalidRequest, cmp.Or(causesOf(errs), message))
}

// causesOf says where huma's validation found each error, and what it is.
func causesOf(errs []error) string {
	var causes []string
	for _, err := range errs {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			causes = append(causes, detail.Location+": "+detail.Message)
		}
	}
	return strings.Join(causes, "; ")
}

func writeProblem(w http.ResponseWriter, p *Problem) {
	if p.Code.Retry() {
		w.Header().Set("Retry-After", "1")
	}
	if p.Code == fault.Unauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="questd"`)
	}
	// The route may have described the answer that it then could not send.
	w.Header().Del("ETag")
	w.Header().Del("Cache-Control")
	body, _ := json.Marshal(p) // text and numbers only
	write(w, p.Status, problemType, body)
}
