package apiclient

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/span"
)

// silence is four of the server's keep-alives.
const silence = time.Minute

// RecordingSink takes a recording as it comes.
type RecordingSink interface {
	// Line gets one whole line, with its line feed, and the note in it if it is one. An error ends the recording.
	Line(text []byte, note *recorder.Note) error
	// Gap says that the server was lost, and is being tried again.
	Gap(cause error)
}

type sinkError struct{ error }

// Record copies one node's events until the span has passed or ctx ends. It outlasts a restart of the node.
func (c *Client) Record(ctx context.Context, opts recorder.Options, sink RecordingSink) error {
	unhurried := *c.http
	unhurried.Timeout = 0
	long := &Client{base: c.base, opts: c.opts, broken: c.broken, http: &unhurried}
	for until := time.Now().Add(opts.Span); opts.Span > 0; opts.Span = time.Until(until) {
		began, err := long.recordOnce(ctx, opts, sink)
		if failed, ok := errors.AsType[sinkError](err); ok {
			return failed.error
		}
		switch {
		case err == nil || ctx.Err() != nil:
			return nil
		case !long.worthRetry(err) || !long.reached.Load():
			return err
		case began:
			sink.Gap(err)
		}
		if !span.Sleep(ctx, longestPause) {
			return nil
		}
	}
	return nil
}

func (c *Client) recordOnce(ctx context.Context, opts recorder.Options, sink RecordingSink) (began bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()
	response, err := c.send(ctx, Request{Method: http.MethodPost, Path: "/v1/admin/recordings", Query: url.Values{
		"sample": {fmt.Sprint(opts.Sample)}, "for": {opts.Span.String()}, "profiles": {strconv.FormatBool(opts.Profiles)},
	}})
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var problem httpapi.Problem
		if json.NewDecoder(io.LimitReader(response.Body, intake.MaxEventBytes)).Decode(&problem) != nil ||
			problem.Code == "" {
			return false, fmt.Errorf("%s answered %s, and not as questd does", c.base, response.Status)
		}
		return false, &problem
	}
	c.reached.Store(true)
	lines, noteMark := bufio.NewReaderSize(response.Body, intake.MaxEventBytes), []byte(recorder.NoteAttr)
	for {
		text, err := lines.ReadSlice('\n')
		if err != nil {
			return true, fmt.Errorf("the recording from %s broke off: %w", c.base, err)
		}
		watchdog.Reset(silence)
		if len(text) == 1 {
			continue
		}
		var note *recorder.Note
		if bytes.Contains(text, noteMark) {
			if ev, refusal := intake.ParseEvent(text); refusal == nil && ev.Attr == recorder.NoteAttr {
				note = new(recorder.ReadNote(&ev))
			}
		}
		if err := sink.Line(text, note); err != nil {
			return true, sinkError{err}
		}
		if note != nil && note.End {
			return true, nil
		}
	}
}
