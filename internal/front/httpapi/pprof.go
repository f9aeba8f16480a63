package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"time"

	"github.com/questd/questd/internal/model/fault"
)

const binaryType = "application/octet-stream"

type pprofInput struct {
	Name    string `path:"name" enum:"profile,trace,heap,allocs,goroutine,threadcreate" doc:"profile is the CPU's."`
	Seconds int    `query:"seconds" default:"10" minimum:"1" maximum:"60" doc:"How long profile and trace record."`
	Debug   int    `query:"debug" minimum:"0" maximum:"2" doc:"Above 0, the others answer in text."`
}

// pprofRoutes does without net/http/pprof, which also serves the command line, and so its secrets.
func (a *api) pprofRoutes() {
	handle(a, route{
		role: Operator, id: "pprof", pattern: "GET /debug/pprof/{name}",
		summary: "A profile of this process, for go tool pprof", answer: content{binaryType: plainText},
	}, func(x *exchange, in *pprofInput) (err error) {
		var out bytes.Buffer
		record := func(start func(io.Writer) error, stop func()) error {
			if err := start(&out); err != nil {
				return fault.New(fault.Busy, "another %s is being recorded", in.Name)
			}
			defer stop()
			select {
			case <-time.After(time.Duration(in.Seconds) * time.Second):
			case <-x.r.Context().Done():
			case <-a.closing.Done():
			}
			return nil
		}
		switch in.Name {
		case "profile":
			err = record(pprof.StartCPUProfile, pprof.StopCPUProfile)
		case "trace":
			err = record(trace.Start, trace.Stop)
		default:
			err = pprof.Lookup(in.Name).WriteTo(&out, in.Debug)
		}
		if err != nil {
			return err
		}
		_ = http.NewResponseController(x.w).SetWriteDeadline(time.Now().Add(writeTimeout))
		x.w.Header().Set("Content-Type", binaryType)
		x.w.Header().Set("Cache-Control", "no-store")
		_, _ = out.WriteTo(x.w) // an error means that the caller has gone
		return nil
	})
}
