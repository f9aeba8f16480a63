package webhook

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// maxRetryAfter keeps a mistaken header from stopping delivery for days.
const maxRetryAfter = time.Hour

var (
	// ErrUnreachable says that no connection was made, so the failure has nothing to do with the body.
	ErrUnreachable = errors.New("cannot connect")
	// ErrTimeout says that the request went out, and no answer came.
	ErrTimeout = errors.New("no answer in time")
)

// StatusError is an answer other than 2xx. Redirects are among them: following one would drop the body.
type StatusError struct {
	Status     int
	RetryAfter time.Duration // 0 if the answer named no wait
}

func (e StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("answered %d %s", e.Status, http.StatusText(e.Status)))
}

// AnswerIn returns the answer that err holds, or the zero StatusError.
func AnswerIn(err error) StatusError {
	answer, _ := errors.AsType[StatusError](err)
	return answer
}

// Refused reports a 4xx that the same body would get again.
func (e StatusError) Refused() bool {
	return e.Status/100 == 4 && e.Status != http.StatusRequestTimeout && e.Status != http.StatusTooManyRequests
}

// Overloaded reports an answer that asks for fewer requests, whatever they hold.
func (e StatusError) Overloaded() bool {
	return e.Status == http.StatusTooManyRequests || e.Status/100 == 5 && e.RetryAfter > 0
}

// retryAfter reads seconds or a date. A date is on the peer's clock, so it counts from the answer's Date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), maxRetryAfter)
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return fmt.Errorf("%w: %w", ErrUnreachable, op.Err)
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return fmt.Errorf("%w: %w", ErrTimeout, err)
	}
	return err
}
