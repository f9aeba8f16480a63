package httpapi

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
)

const (
	streamType      = "text/event-stream"
	streamBuffer    = 64 // notices
	streamKeepAlive = 15 * time.Second
	// streamWriteTimeout is short, so that a reader who has stopped cannot hold up a shutdown.
	streamWriteTimeout = 5 * time.Second
)

type streamInput struct {
	PlayerPath
	Language
	Viewing
}

func (a *api) streamRoutes() {
	handle(a, route{
		role: Display, id: "stream", pattern: "GET /v1/players/{player}/stream",
		summary: "A player's progress as server-sent events, one notice each",
		answer:  content{streamType: reflect.TypeFor[client.Notice]()},
	}, a.stream)
}

// stream ends when its reader falls behind: a gap that shows is better than one that does not.
func (a *api) stream(x *exchange, in *streamInput) error {
	notices, behind := make(chan []byte, streamBuffer), make(chan struct{})
	fallBehind := sync.OnceFunc(func() { close(behind) })
	cancel, refusal := a.Streams.Subscribe(in.Player, call.Style{Lang: in.wish(), View: in.View}, func(notice []byte) {
		select {
		case notices <- notice:
		default:
			fallBehind()
		}
	})
	if refusal != nil {
		return refusal
	}
	defer cancel()

	header := x.w.Header()
	header.Set("Content-Type", streamType)
	header.Set("Cache-Control", "no-store")
	header.Set("X-Accel-Buffering", "no") // or nginx holds the events back
	control := http.NewResponseController(x.w)
	send := func(field string, text []byte) bool {
		_ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout))
		_, err := fmt.Fprintf(x.w, "%s: %s\n\n", field, text)
		return err == nil && control.Flush() == nil
	}
	// The last chunk is written after the handler returns, perhaps long after the last deadline.
	defer func() { _ = control.SetWriteDeadline(time.Now().Add(streamWriteTimeout)) }()
	keepAlive := time.NewTicker(streamKeepAlive)
	defer keepAlive.Stop()

	for open := send("", []byte("open")) && x.r.Method != http.MethodHead; open; {
		select {
		case notice := <-notices:
			open = send("data", notice)
		case <-keepAlive.C:
			open = send("", []byte("keep-alive"))
		case <-behind:
			return nil
		case <-a.closing.Done():
			return nil
		case <-x.r.Context().Done():
			return nil
		}
	}
	return nil
}
