package typescript

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// proxy stands between the client and questd. The tests in Node break it through its controls.
type proxy struct {
	*httptest.Server
	offline    atomic.Bool
	loseAnswer atomic.Bool
}

// startProxy also returns the address of its controls. restart is called off the test's goroutine.
func startProxy(t *testing.T, questd string, restart func()) (p *proxy, controls string) {
	p = &proxy{}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: questd})
	forward.Transport = &http.Transport{DisableKeepAlives: true}
	forward.ErrorLog = log.New(io.Discard, "", 0)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case p.offline.Load():
			panic(http.ErrAbortHandler)
		case r.Method == http.MethodPost && p.loseAnswer.Swap(false):
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})

	mux := http.NewServeMux()
	for name, act := range map[string]func(){
		"offline":     p.cut,
		"online":      func() { p.offline.Store(false) },
		"lose-answer": func() { p.loseAnswer.Store(true) },
		"restart":     restart,
	} {
		mux.HandleFunc("POST /test/"+name, func(http.ResponseWriter, *http.Request) { act() })
	}
	controller := httptest.NewServer(mux)
	t.Cleanup(controller.Close)
	return p, controller.URL
}

// cut drops every connection, and each new one.
func (p *proxy) cut() {
	p.offline.Store(true)
	p.CloseClientConnections()
}
