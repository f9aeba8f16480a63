package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

// Recorder copies this node's events.
type Recorder interface {
	Start(recorder.Options) (*recorder.Recording, *fault.Error)
}

// MaxRecording is the longest that one request records.
const MaxRecording = 31 * 24 * time.Hour

const recordingType = "application/jsonl"

type recordingInput struct {
	Sample   float64 `query:"sample" default:"0.01" doc:"The share of players, above 0 and at most 1."`
	For      string  `query:"for" default:"1h" doc:"How long to record, such as 90s or 48h; at most 744h."`
	Profiles bool    `query:"profiles" default:"true" doc:"Record the players' profiles too."`
}

func (a *api) recorderRoutes() {
	handle(a, route{
		role: Operator, id: "record", pattern: "POST /v1/admin/recordings",
		summary: "Stream the events that this node receives for a sample of players",
		answer:  content{recordingType: reflect.TypeFor[pushedEvent]()},
	}, a.recordEvents)
}

func (a *api) recordEvents(x *exchange, in *recordingInput) error {
	length, err := span.Parse(in.For)
	if err != nil || length <= 0 || length > MaxRecording {
		return fault.New(fault.InvalidRequest, "for must be a span such as 90s or 48h, of at most %v hours",
			MaxRecording.Hours())
	}
	if a.Recorder == nil {
		return fault.New(fault.NotFound, "this server makes no recordings")
	}
	recording, refusal := a.Recorder.Start(recorder.Options{Sample: in.Sample, Profiles: in.Profiles, Span: length})
	if refusal != nil {
		return refusal
	}
	defer recording.Stop()
	ctx, cancel := x.caller().While(x.r.Context()) // it ends with the token that began it
	defer cancel()
	defer context.AfterFunc(a.closing, cancel)()

	header := x.w.Header()
	header.Set("Content-Type", recordingType)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(x.w)
	// An error means that the reader has gone, and there is nobody to tell.
	_ = recording.Copy(ctx, func(lines []byte) error {
		_ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout))
		if _, err := x.w.Write(lines); err != nil {
			return err
		}
		return control.Flush()
	})
	return nil
}
