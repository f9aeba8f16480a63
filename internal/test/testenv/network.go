package testenv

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

// Network is a phone's unreliable way to an HTTP server.
type Network struct {
	URL string

	// LosesAnswer drops the answer of the next POST after the server has acted on it, and is then false again.
	LosesAnswer atomic.Bool
	// SawCompressed is set once an answer has come compressed.
	SawCompressed atomic.Bool

	proxy *httptest.Server
	isCut atomic.Bool
}

// NewNetwork starts a proxy to the server at addr.
func NewNetwork(t testing.TB, addr string) *Network {
	n := &Network{}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addr})
	forward.Transport = &http.Transport{DisableCompression: true, DisableKeepAlives: true}
	forward.ErrorLog = log.New(io.Discard, "", 0)
	forward.ModifyResponse = func(answer *http.Response) error {
		if answer.Header.Get("Content-Encoding") != "" {
			n.SawCompressed.Store(true)
		}
		return nil
	}
	n.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case n.isCut.Load():
			panic(http.ErrAbortHandler)
		case r.Method == http.MethodPost && n.LosesAnswer.Swap(false):
			forward.ServeHTTP(httptest.NewRecorder(), r)
			// Without the start of an answer, .NET's HttpClient may repeat the request by itself.
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	n.URL = n.proxy.URL
	t.Cleanup(func() {
		n.Cut()
		n.proxy.Close()
	})
	return n
}

// Cut drops every connection, and each new one until Mend.
func (n *Network) Cut() {
	n.isCut.Store(true)
	n.proxy.CloseClientConnections()
}

// Mend lets connections through again.
func (n *Network) Mend() { n.isCut.Store(false) }
