// Package console holds the operators' web console: static files that call the HTTP API from the browser.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed web
var web embed.FS

// policy allows only the console's own files, and makes the browser refuse HTML that is built from a string.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// mediaTypes stands in for the system's table, in which Windows may call a script text/plain.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
	".txt":  "text/plain; charset=utf-8",
}

// Mount serves the page at / and its files under /console/. They hold no data, so they need no token.
func Mount(mux *http.ServeMux) {
	err := fs.WalkDir(web, "web", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || mediaTypes[path.Ext(name)] == "" {
			return err
		}
		data, err := web.ReadFile(name)
		pattern := "GET /console" + strings.TrimPrefix(name, "web")
		if name == "web/index.html" {
			pattern = "GET /{$}"
		}
		mux.Handle(pattern, file(mediaTypes[path.Ext(name)], data))
		return err
	})
	if err != nil {
		panic(err) // the files are part of the binary
	}
}

// File serves a file of another page as the console's own are served, under the same policy.
func File(name string, data []byte) http.Handler { return file(mediaTypes[path.Ext(name)], data) }

func file(mediaType string, data []byte) http.HandlerFunc {
	sum := sha256.Sum256(data)
	etag := fmt.Sprintf(`"%x"`, sum[:12])
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", mediaType)
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "no-referrer")
		// The browser asks again each time, so an upgrade never leaves it with a mix of old and new modules.
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}
