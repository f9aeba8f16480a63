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

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/questd/questd/capture"
)

func open(t *testing.T, url string, secrets ...string) *Client {
	t.Helper()
	c, err := New(Options{URL: url, Secrets: secrets, Timeout: time.Minute, Probe: capture.New().Downstream("test")})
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

func TestEachSecretVerifies(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for key, known := range map[string]bool{"old": true, "new": true, "a b,c": true, "other": false} {
			receiver, _ := standardwebhooks.NewWebhookRaw([]byte(key))
			if err := receiver.Verify(body, r.Header); (err == nil) != known {
				t.Errorf("with the key %q: %v", key, err)
			}
		}
	}))
	defer server.Close()
	if err := open(t, server.URL, "whsec_b2xk whsec_bmV3", "a b,c").Post(t.Context(), []byte(`{}`)); err != nil {
		t.Fatal(err)
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "7": 7 * time.Second, "99999999999999999999": time.Hour,
		"Mon, 01 Mar 2027 10:02:00 GMT": 2 * time.Minute, "Mon, 01 Mar 2027 09:00:00 GMT": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}, "Date": {"Mon, 01 Mar 2027 10:00:00 GMT"}}); got != want {
			t.Errorf("%q: %v, want %v", value, got, want)
		}
	}
}

func TestRedirectIsAFailure(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	if err := open(t, server.URL, "").Post(t.Context(), nil); !errors.Is(err, StatusError{Status: http.StatusFound}) {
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
	for _, opts := range []Options{{URL: "hunter2"}, {URL: server.URL, Secrets: []string{"whsec_hunter2!"}}} {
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
