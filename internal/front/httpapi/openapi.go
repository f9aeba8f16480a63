package httpapi

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"github.com/questd/questd/internal/catalog"
)

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"
	textType    = "text/plain"
	tokenScheme = "token"
)

// content maps each media type of a body to the Go type that describes it.
type content map[string]reflect.Type

func jsonOf[T any]() content { return content{jsonType: reflect.TypeFor[T]()} }

var (
	plainText  = reflect.TypeFor[string]()
	freeObject = reflect.TypeFor[map[string]any]()
)

// openAPIConfig leaves out huma's own routes, which no guard would see, and its $schema links.
func (a *api) openAPIConfig() huma.Config {
	config := huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info:       &huma.Info{Title: "questd", Version: a.Version},
			Components: &huma.Components{Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName)},
		},
		Formats:       huma.DefaultFormats,
		DefaultFormat: jsonType,
	}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		tokenScheme: {Type: "http", Scheme: "bearer", Description: "Needed if the server has --tokens."},
	}
	config.AllowAdditionalPropertiesByDefault = true // answers may gain fields
	return config
}

func (rt *route) security() []map[string][]string {
	if rt.role == Public {
		return nil
	}
	return []map[string][]string{{tokenScheme: {}}}
}

// schemaName keeps catalog.Problem apart from this package's Problem.
func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[catalog.Problem]() {
		return "CatalogProblem"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

// documenting adds a route's bodies to its operation. It does so on a copy, after huma has looked at the
// operation, because huma would otherwise parse the request body itself, by its Content-Type.
type documenting struct {
	huma.API
	route route
}

func (d documenting) DocumentOperation(registered *huma.Operation) {
	op := *registered
	op.Responses = map[string]*huma.Response{
		"200":     {Description: "OK", Content: d.media(d.route.answer), Headers: d.route.headers},
		"default": {Description: "A refusal", Content: d.media(content{problemType: reflect.TypeFor[Problem]()})},
	}
	op.Responses["default"].Headers = map[string]*huma.Header{
		"Retry-After":      textHeader("With busy and unavailable: the seconds to wait."),
		"WWW-Authenticate": textHeader("With unauthorized."),
	}
	if strings.HasPrefix(op.Path, "/v1/admin/catalog") {
		op.Responses["200"].Headers = map[string]*huma.Header{"ETag": textHeader("The catalog's version, for If-Match.")}
	}
	if d.route.tagged {
		headers := map[string]*huma.Header{"ETag": textHeader("Stands for all that is shown, for If-None-Match.")}
		op.Responses["200"].Headers = headers
		op.Responses["304"] = &huma.Response{Description: "Nothing shown has changed. Date has the time.", Headers: headers}
	}
	if d.route.mayQueue {
		op.Responses["202"] = &huma.Response{Description: "Queued", Content: d.media(d.route.answer)}
	}
	if d.route.role.changes() {
		op.Parameters = append(slices.Clip(op.Parameters), &huma.Param{
			Name: ReasonHeader, In: "header", Description: "Why, for the audit trail; percent-encoded.",
			Schema: &huma.Schema{Type: huma.TypeString},
		})
		if op.Method != http.MethodGet && !slices.Contains(unkept, op.OperationID) {
			op.Parameters = append(op.Parameters, &huma.Param{
				Name: keyHeader, In: "header", Description: "A repeat with the same key gets the same answer, for a day.",
				Schema: &huma.Schema{Type: huma.TypeString},
			})
		}
	}
	if d.route.body != nil {
		op.RequestBody = &huma.RequestBody{Required: !d.route.bodyOptional, Content: d.media(d.route.body)}
	}
	d.OpenAPI().AddOperation(&op)
}

func textHeader(description string) *huma.Header {
	return &huma.Header{Description: description, Schema: &huma.Schema{Type: huma.TypeString}}
}

func (d documenting) media(c content) map[string]*huma.MediaType {
	media := make(map[string]*huma.MediaType, len(c))
	for name, goType := range c {
		media[name] = &huma.MediaType{Schema: d.OpenAPI().Components.Schemas.Schema(goType, true, "")}
	}
	return media
}

func (a *api) openAPIRoutes() {
	document := sync.OnceValues(func() ([]byte, error) { return json.Marshal(a.huma.OpenAPI()) })
	handle(a, route{
		role: Public, id: "get-openapi", pattern: "GET /openapi.json",
		summary: "This document", answer: content{jsonType: freeObject},
	}, func(x *exchange, _ *struct{}) error {
		body, err := document()
		if err != nil {
			return err
		}
		return x.pass(body)
	})
	handle(a, route{
		role: Public, id: "get-catalog-schema", pattern: "GET /catalog.schema.json",
		summary: "The JSON Schema of a catalog, for editors", answer: content{jsonType: freeObject},
	}, func(x *exchange, _ *struct{}) error {
		return x.pass(catalog.Schema())
	})
}

// alias documents the type Sent as the type Shown.
func alias[Sent, Shown any](a *api) {
	a.schemas().RegisterTypeAlias(reflect.TypeFor[Sent](), reflect.TypeFor[Shown]())
}

func (a *api) schemas() huma.Registry { return a.huma.OpenAPI().Components.Schemas }
