// Package fault holds the stable error codes that every front end reports.
package fault

import (
	"errors"
	"fmt"
	"net/http"
)

// Code names a kind of refusal. Its text is part of the public contract.
type Code string

// The codes. Only Busy and Unavailable are worth a retry.
const (
	InvalidRequest Code = "invalid_request"
	Unauthorized   Code = "unauthorized"
	Forbidden      Code = "forbidden"
	NotFound       Code = "not_found"
	WrongState     Code = "wrong_state"
	ConditionUnmet Code = "condition_unmet"
	LimitExceeded  Code = "limit_exceeded"
	InvalidCatalog Code = "invalid_catalog"
	TooOld         Code = "too_old"
	Busy           Code = "busy"
	Unavailable    Code = "unavailable"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case InvalidRequest, TooOld:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case WrongState, ConditionUnmet:
		return http.StatusConflict
	case LimitExceeded:
		return http.StatusRequestEntityTooLarge
	case InvalidCatalog:
		return http.StatusUnprocessableEntity
	case Busy:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// Retry reports whether the same input may succeed if it is sent again.
func (c Code) Retry() bool { return c == Busy || c == Unavailable }

// Error is a refusal with its cause in words that a caller can act on.
type Error struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// New formats a refusal.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// From returns the refusal inside err. Any other error is a failed dependency, so it is Unavailable.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	return &Error{Code: Unavailable, Detail: err.Error()}
}

// ForPlayers is the refusal as a player or a stranger may see it. The cause of an outage names the servers.
func (e *Error) ForPlayers() *Error {
	switch e.Code {
	case Unavailable:
		return &Error{Code: Unavailable, Detail: "the service cannot answer just now; try again"}
	case Busy:
		return &Error{Code: Busy, Detail: "the service is busy; try again"}
	default:
		return e
	}
}
