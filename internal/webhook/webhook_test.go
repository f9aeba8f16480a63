package webhook

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/capture"
)

func open(t *testing.T, url, secret string) *Client {
	t.Helper()
	c, err := New(Options{URL: url, Secret: secret, Timeout: time.Minute, Probe: capture.New().Downstream("test")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestSignatureIsAsDocumented(t *testing.T) {
	// "abcd" is valid base64, and must still be taken as it is.
	for secret, key := range map[string]string{"whsec_c2VjcmV0": "secret", "abcd": "abcd"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mac := hmac.New(sha256.New, []byte(key))
			mac.Write([]byte(r.Header.Get("webhook-id") + "." + r.Header.Get("webhook-timestamp") + "." + string(body)))
			if r.Header.Get("webhook-signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		if err := open(t, server.URL, secret).Post(t.Context(), []byte(`{}`)); err != nil {
			t.Errorf("secret %q: %v", secret, err)
		}
		server.Close()
	}
}

func TestRedirectIsAFailure(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	if err := open(t, server.URL, "").Post(t.Context(), nil); !errors.Is(err, StatusError(http.StatusFound)) {
		t.Fatalf("got %v", err)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	err := open(t, server.URL+"/hunter2", "").Post(t.Context(), nil)
	if !errors.Is(err, ErrUnreachable) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	for _, opts := range []Options{{URL: "hunter2"}, {URL: server.URL, Secret: "whsec_hunter2!"}} {
		if _, err := New(opts); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestFitAndBackoff(t *testing.T) {
	items := func(n, size int) [][]byte { return slices.Repeat([][]byte{bytes.Repeat([]byte{'1'}, size)}, n) }
	got := []int{Fit(nil, 1), Fit(items(999, 1), 1), Fit(items(999, 1), 16), Fit(items(999, 1023), 1), Fit(items(2, 1<<20), 1)}
	if want := []int{0, 256, 16, 64, 1}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for failures, want := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 9999: time.Minute} {
		if got := Backoff(failures, time.Minute); got != want {
			t.Errorf("after %d failures: %v, want %v", failures, got, want)
		}
	}
}
