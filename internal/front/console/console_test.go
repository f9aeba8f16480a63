package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/questd/questd/internal/front/console"
)

func TestTheFilesAreServedUnderAPolicy(t *testing.T) {
	mux := http.NewServeMux()
	console.Mount(mux)
	get := func(path, etag string) *httptest.ResponseRecorder {
		answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil)
		request.Header.Set("If-None-Match", etag)
		mux.ServeHTTP(answer, request)
		return answer
	}
	for path, mediaType := range map[string]string{"/": "text/html", "/console/main.js": "text/javascript", "/console/css/theme.css": "text/css"} {
		header := get(path, "").Header()
		policy := header.Get("Content-Security-Policy")
		if !strings.HasPrefix(header.Get("Content-Type"), mediaType) || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %v", path, header)
		}
		if status := get(path, header.Get("ETag")).Code; status != http.StatusNotModified {
			t.Errorf("%s again: status %d", path, status)
		}
	}
	if status := get("/console/", "").Code; status != http.StatusNotFound {
		t.Errorf("a folder: status %d", status)
	}
}
