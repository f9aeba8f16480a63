package harness

import (
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/questd/questd/internal/front/httpapi"
)

// maxCheckedBytes spares the tests of huge answers, whose parts are those of small ones.
const maxCheckedBytes = 256 << 10

// plainHeaders belong to HTTP, to browsers or to a router, and not to one operation.
var plainHeaders = []string{
	"Cache-Control", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Date", "Questd-Node", "Vary",
	"X-Accel-Buffering", "X-Content-Type-Options", "Access-Control-Allow-Origin", "Access-Control-Expose-Headers",
}

// description is /openapi.json, made stricter: an answer may hold no field that it does not name.
type description struct {
	mu       sync.Mutex
	paths    map[string]any
	compiler *jsonschema.Compiler
}

// described comes from a server of its own, so that the one under test gets no request that the test did not make.
var described = sync.OnceValues(func() (*description, error) {
	answer := httptest.NewRecorder()
	server := httpapi.New(httpapi.Options{Log: slog.New(slog.DiscardHandler)})
	server.Handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	document, err := jsonschema.UnmarshalJSON(answer.Body)
	if err != nil {
		return nil, err
	}
	for _, schema := range object(document, "components", "schemas") {
		if object(schema, "properties") != nil {
			object(schema)["additionalProperties"] = false
		}
	}
	d := &description{paths: object(document, "paths"), compiler: jsonschema.NewCompiler()}
	d.compiler.AssertFormat()
	return d, d.compiler.AddResource("mem:openapi", document)
})

// object follows keys into decoded JSON, and returns nil where there is no object.
func object(value any, keys ...string) map[string]any {
	found, _ := value.(map[string]any)
	for _, key := range keys {
		found, _ = found[key].(map[string]any)
	}
	return found
}

// Route returns the path in /openapi.json that serves a request, or "" if none does.
func Route(method, target string) string {
	d, err := described()
	if err != nil {
		return ""
	}
	path, _, _ := strings.Cut(target, "?")
	fits := func(part, given string) bool { return part == given || given != "" && strings.HasPrefix(part, "{") }
	best := ""
	for route, item := range d.paths {
		if object(item, strings.ToLower(method)) == nil ||
			!slices.EqualFunc(strings.Split(route, "/"), strings.Split(path, "/"), fits) {
			continue
		}
		if best == "" || strings.Count(route, "{") < strings.Count(best, "{") {
			best = route
		}
	}
	return best
}

// Conforms says how an answer differs from /openapi.json. Of a stream, body is the part that was read.
func Conforms(method, target string, status int, header http.Header, body string) error {
	d, err := described()
	route := Route(method, target)
	// net/http refuses headers that are too large before any route sees the request.
	if err != nil || route == "" || status == http.StatusRequestHeaderFieldsTooLarge {
		return err
	}
	operation, response := strings.ToLower(method), strconv.Itoa(status)
	responses := object(d.paths, route, operation, "responses")
	if responses[response] == nil && status >= http.StatusBadRequest {
		response = "default"
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	bodiless := status == http.StatusNotModified && responses[response] != nil
	if !bodiless && object(responses, response, "content", mediaType) == nil {
		return fmt.Errorf("no answer %d of type %q is described", status, mediaType)
	}
	known := slices.Clone(plainHeaders)
	for name := range object(responses, response, "headers") {
		known = append(known, http.CanonicalHeaderKey(name))
	}
	for name := range header {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the header %s is not described", name)
		}
	}
	values := valuesIn(mediaType, body)
	if len(values) == 0 || len(body) > maxCheckedBytes {
		return nil
	}
	schema, err := d.schema("paths", route, operation, "responses", response, "content", mediaType, "schema")
	if err != nil {
		return err
	}
	var errs []error
	for _, text := range values {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err == nil {
			err = schema.Validate(value)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// valuesIn returns the JSON values of a body.
func valuesIn(mediaType, body string) []string {
	var values []string
	switch mediaType {
	case "application/json", "application/problem+json":
		values = []string{body}
	case "application/jsonl":
		values = slices.DeleteFunc(strings.Split(body, "\n"), func(line string) bool { return line == "" })
	case "text/event-stream":
		for line := range strings.Lines(body) {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				values = append(values, data)
			}
		}
	}
	return values
}

func (d *description) schema(keys ...string) (*jsonschema.Schema, error) {
	location := "mem:openapi#"
	for _, key := range keys {
		location += "/" + url.PathEscape(strings.ReplaceAll(key, "/", "~1"))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.compiler.Compile(location)
}
