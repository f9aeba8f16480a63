package httpapi

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// smallBodyBytes bounds the body of most routes.
	smallBodyBytes = 1 << 20
	// A route that takes more than gameBodyBytes is for an operator's files.
	gameBodyBytes = 16 << 20
	roomBytes     = 128 << 20
	// firstBodyBytes is the first buffer for a body whose length is not announced.
	firstBodyBytes = 4 << 10
)

var (
	errNoRoom  = fault.New(fault.Busy, "too many bytes are in flight; send it again")
	errStalled = fault.New(fault.Busy, "the body came too slowly while others were waiting; send it again")
)

// rooms bound the bytes in flight. They are separate, so that a long import does not hold up the game.
type rooms struct{ bodies, files, answers *call.Room }

func newRooms() rooms {
	return rooms{bodies: call.NewRoom(roomBytes), files: call.NewRoom(roomBytes), answers: call.NewRoom(roomBytes)}
}

// read returns the whole body, whatever its Content-Type says. It keeps its room until the request ends.
func (x *exchange) read(limit int64) ([]byte, error) {
	tooLong := func() error { return fault.New(fault.LimitExceeded, "the body is over the limit of %d MiB", limit>>20) }
	if x.r.ContentLength > limit {
		return nil, tooLong()
	}
	x.held = x.api.rooms.bodies.Hold()
	if limit > gameBodyBytes {
		x.held = x.api.rooms.files.Hold()
	}
	body, err := x.receive(http.MaxBytesReader(x.w, x.r.Body, limit), int(limit))
	_, over := errors.AsType[*http.MaxBytesError](err)
	switch {
	case !x.held.Arrived():
		return nil, x.abandon(errStalled)
	case errors.Is(err, errNoRoom):
		return nil, x.abandon(errNoRoom)
	case over:
		return nil, tooLong()
	case !errors.Is(err, io.EOF):
		return nil, fault.New(fault.InvalidRequest, "the body could not be read: %v", err)
	}
	return body, nil
}

// receive reads until an error, and takes room before it takes memory.
func (x *exchange) receive(source io.Reader, limit int) (body []byte, err error) {
	interrupt := func() { _ = http.NewResponseController(x.w).SetReadDeadline(time.Now()) }
	for stepEnd := 0; err == nil; {
		if len(body) == cap(body) {
			size := min(max(2*len(body), firstBodyBytes), limit)
			if x.r.ContentLength >= int64(len(body)) {
				size = int(x.r.ContentLength)
			}
			if !x.held.Arrived() || !x.held.Take(x.r.Context(), size) {
				return nil, errNoRoom
			}
			body = append(make([]byte, 0, size+1), body...) // one more, to find the end
			stepEnd = 0
		}
		if len(body) >= stepEnd {
			x.held.Await(interrupt)
			stepEnd = len(body) + call.StepBytes
		}
		var n int
		n, err = source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	return body, err
}

// abandon keeps net/http from waiting for the rest of the body before it sends the refusal.
func (x *exchange) abandon(refusal *fault.Error) error {
	x.w.Header().Set("Connection", "close")
	return refusal
}

// send answers with JSON, which holds room until the caller has read it.
func (x *exchange) send(status int, body []byte) error {
	if x.beforeAnswer != nil {
		x.beforeAnswer(body)
	}
	return x.sendAs(status, jsonType, body)
}

func (x *exchange) sendAs(status int, mediaType string, body []byte) error {
	if len(body) <= call.FreeBytes {
		write(x.w, status, mediaType, body)
		return nil
	}
	held := x.api.rooms.answers.Hold()
	defer held.Release()
	// There is no wait, since the answer is in memory already. One that tells of a change is sent in any case.
	if !held.Try(len(body)) && x.r.Method == http.MethodGet {
		return errNoRoom
	}
	writeHead(x.w, status, mediaType, len(body))
	interrupt := func() { _ = http.NewResponseController(x.w).SetWriteDeadline(time.Now()) }
	for step := range slices.Chunk(body, call.StepBytes) {
		held.Await(interrupt)
		_, _ = x.w.Write(step)
	}
	_, _ = io.WriteString(x.w, "\n")
	return nil
}
