package client

import (
	"errors"
	"fmt"

	"github.com/questd/questd/internal/model/fault"
)

// Code names a kind of refusal. docs/reference/protocol.md lists them all.
type Code string

// The codes that an event or a request can fail with.
const (
	CodeInvalidRequest Code = "invalid_request"
	CodeUnauthorized   Code = "unauthorized"
	CodeForbidden      Code = "forbidden"
	CodeNotFound       Code = "not_found"
	CodeWrongState     Code = "wrong_state"
	CodeConditionUnmet Code = "condition_unmet"
	CodeLimitExceeded  Code = "limit_exceeded"
	CodeTooOld         Code = "too_old"
	// CodeBusy and CodeUnavailable reach the caller only when the client has given up.
	// The input may have taken effect.
	CodeBusy        Code = "busy"
	CodeUnavailable Code = "unavailable"
)

// Error is a refusal, with its cause in words.
type Error struct {
	Code   Code
	Detail string
}

func (e *Error) Error() string { return "questd: " + string(e.Code) + ": " + e.Detail }

// CodeOf returns the code of the *Error in err, or "" if there is none.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// ErrClosed reports that the Client or the Subscription was closed.
var ErrClosed = errors.New("questd: closed")

func errorOf(cause *fault.Error) *Error { return &Error{Code: Code(cause.Code), Detail: cause.Detail} }

func (e *Error) passing() bool { return fault.Code(e.Code).Retry() }

// unavailable turns a failure of the connection into a reason to try again.
func unavailable(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return &Error{
			Code: CodeUnavailable, Detail: fmt.Sprintf("the server ended the connection: %s: %s", refusal.Code, refusal.Detail),
		}
	}
	return &Error{Code: CodeUnavailable, Detail: err.Error()}
}

func (c *Client) gaveUp(last *Error) *Error {
	if last == nil {
		last = &Error{Code: CodeUnavailable, Detail: "the server did not answer"}
	}
	return &Error{
		Code: last.Code, Detail: fmt.Sprintf("gave up on %s after %v: %s", c.addr, c.opts.GiveUpAfter, last.Detail),
	}
}
