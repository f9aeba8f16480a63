package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// busyPatience is how long an event waits for room in its lane before it is told busy.
const busyPatience = 2 * time.Second

// exchange is one request and its answer.
type exchange struct {
	api    *api
	w      http.ResponseWriter
	r      *http.Request
	held   call.Hold    // for the request's body
	schema *huma.Schema // of the body, if the route is validated
	// beforeAnswer, if set, sees the body of an answer that is no refusal.
	beforeAnswer func(body []byte)
}

// decode reads a small JSON object. An empty body leaves into as it is.
func (x *exchange) decode(into any) error {
	body, err := x.read(smallBodyBytes)
	if err != nil {
		return err
	}
	if err := decodeObject(body, into); err != nil || x.schema == nil {
		return err
	}
	var object any = map[string]any{}
	if err := decodeObject(body, &object); err != nil {
		return err
	}
	var result huma.ValidateResult
	path := huma.NewPathBuffer([]byte("body"), len("body"))
	huma.Validate(x.api.schemas(), x.schema, path, huma.ModeWriteToServer, object, &result)
	if len(result.Errors) > 0 {
		return fault.New(fault.InvalidRequest, "%.512s", causesOf(result.Errors))
	}
	return nil
}

func decodeObject(body []byte, into any) error {
	decoder := json.NewDecoder(intake.Text(bytes.NewReader(body)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if errors.Is(err, io.EOF) {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fault.New(fault.InvalidRequest, "the body must be a JSON object, not a JSON %s", wrong.Value)
		}
		return fault.New(fault.InvalidRequest, "the body's %s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return fault.New(fault.InvalidRequest, "the body is not the JSON that this route takes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fault.New(fault.InvalidRequest, "the body goes on after its JSON object")
	}
	return nil
}

// quick bounds work that a sound store does at once.
func (x *exchange) quick() (context.Context, context.CancelFunc) {
	return context.WithTimeout(x.r.Context(), answerTimeout)
}

// job runs long work, after making sure that the store is there, so that a dead one is still reported quickly.
func (x *exchange) job(work func(context.Context) error) error {
	if err := x.pingStore(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(x.r.Context(), jobTimeout)
	defer cancel()
	return work(ctx)
}

func (x *exchange) pingStore() error {
	ctx, cancel := x.quick()
	defer cancel()
	if err := x.api.Store.Ping(ctx); err != nil {
		return fault.New(fault.Unavailable, "the store does not answer: %v", err)
	}
	return nil
}

// call passes the engine's answer to req on.
func (x *exchange) call(req *call.Request) error {
	ctx, cancel := x.quick()
	defer cancel()
	body, err := call.Do(ctx, x.api.Service, req)
	if err != nil {
		return err
	}
	return x.pass(body)
}

// pass answers 200 with ready JSON.
func (x *exchange) pass(body []byte) error {
	return x.send(http.StatusOK, body)
}

func (x *exchange) reply(status int, answer any) error {
	body, err := json.Marshal(answer)
	if err != nil {
		return fmt.Errorf("encode the answer: %w", err)
	}
	return x.send(status, body)
}

// write ignores errors: they mean that the caller has gone, and there is nobody to tell.
func write(w http.ResponseWriter, status int, mediaType string, body []byte) {
	writeHead(w, status, mediaType, len(body))
	_, _ = w.Write(body)
	_, _ = io.WriteString(w, "\n")
}

// writeHead announces a body, and the line feed that follows it.
func writeHead(w http.ResponseWriter, status int, mediaType string, bodyBytes int) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	header := w.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Content-Length", strconv.Itoa(bodyBytes+1))
	if header.Get("Cache-Control") == "" {
		header.Set("Cache-Control", "no-store")
	}
	w.WriteHeader(status)
}
