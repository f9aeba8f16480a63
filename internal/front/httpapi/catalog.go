package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/fault"
)

const maxCatalogBytes = 64 << 20

// FolderType is the media type of a Folder.
const FolderType = "application/vnd.questd.files+json"

// Folder is a catalog of several files.
type Folder struct {
	Files []FolderFile `json:"files"`
}

// FolderFile is one of them.
type FolderFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// VersionList is the answer that lists a store's catalogs.
type VersionList struct {
	Versions []registry.VersionInfo `json:"versions"`
}

// Guarded is the input of a request that changes the catalog.
type Guarded struct {
	IfMatch string `header:"If-Match" doc:"The ETag that the live catalog must still have."`
	DryRun  bool   `query:"dry_run" doc:"Report what would change, and change nothing."`
	Force   bool   `query:"force" doc:"Go on in spite of the report's conflicts."`
	Note    string `query:"note" maxLength:"500" doc:"Kept with the version. A rollback's default is its reason."`
}

type catalogInput struct {
	Version int64 `query:"version" minimum:"0" doc:"An earlier version; by default the live one."`
}

// Publishing is the input of a request that sends a catalog.
type Publishing struct {
	Guarded
	Base int64 `query:"base" minimum:"0" doc:"The version that the files began from: what others have published since is kept."`
}

var catalogBody = content{"application/yaml": plainText, jsonType: freeObject, FolderType: reflect.TypeFor[Folder]()}

type rollbackInput struct {
	Guarded
	To int64 `query:"to" required:"true" minimum:"1"`
}

func (a *api) catalogRoutes() {
	handle(a, route{
		role: ReadOnly, id: "get-catalog", pattern: "GET /v1/admin/catalog",
		summary: "The live catalog, with its version as the ETag", answer: content{jsonType: freeObject},
	}, a.getCatalog)
	handle(a, route{
		role: Designer, id: "publish", pattern: "PUT /v1/admin/catalog", dryRun: inQuery,
		summary: "Publish a catalog", body: catalogBody, answer: jsonOf[registry.Report](),
	}, a.publish)
	handle(a, route{
		role: ReadOnly, id: "list-versions", pattern: "GET /v1/admin/catalog/versions",
		summary: "The versions that have been published", answer: jsonOf[VersionList](),
	}, a.versions)
	handle(a, route{
		role: Designer, id: "rollback", pattern: "POST /v1/admin/catalog/rollback", dryRun: inQuery,
		summary: "Publish an earlier version again", answer: jsonOf[registry.Report](),
	}, a.rollback)
	a.scheduledRoutes()
	a.calendarRoutes()
}

func (a *api) getCatalog(x *exchange, in *catalogInput) error {
	return x.job(func(ctx context.Context) error {
		source, err := a.freshSource(ctx, in.Version)
		if err != nil {
			return err
		}
		x.setETag(source.Version)
		return x.pass(source.JSON)
	})
}

// freshSource catches up with other nodes first, since the version becomes the ETag that guards a later publish.
func (a *api) freshSource(ctx context.Context, version int64) (registry.Source, error) {
	if err := a.Registry.Refresh(ctx); err != nil {
		return registry.Source{}, err
	}
	return a.Registry.Source(ctx, version)
}

func (a *api) versions(x *exchange, _ *struct{}) error {
	ctx, cancel := x.quick()
	defer cancel()
	versions, err := a.Registry.Versions(ctx)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, VersionList{orEmpty(versions)})
}

func (a *api) publish(x *exchange, in *Publishing) error {
	req, err := x.readPublish(*in)
	if err != nil {
		return err
	}
	return x.changeCatalog(in.Guarded, func(ctx context.Context, ifMatch *int64) (*registry.Report, error) {
		req.IfMatch = ifMatch
		return a.Registry.Publish(ctx, req)
	})
}

func (x *exchange) readPublish(in Publishing) (req registry.Publish, err error) {
	req = registry.Publish{Force: in.Force, DryRun: in.DryRun, Note: in.Note}
	if x.r.URL.Query().Get("base") != "" { // 0 is the empty catalog
		req.Base = &in.Base
	}
	req.Files, err = x.readCatalog()
	return req, err
}

func (a *api) rollback(x *exchange, in *rollbackInput) error {
	return x.changeCatalog(in.Guarded, func(ctx context.Context, ifMatch *int64) (*registry.Report, error) {
		return a.Registry.Rollback(ctx, registry.Rollback{
			To: in.To, IfMatch: ifMatch, Force: in.Force, DryRun: in.DryRun, Note: cmp.Or(in.Note, reasonOf(x.r)),
		})
	})
}

func (x *exchange) changeCatalog(in Guarded, change func(context.Context, *int64) (*registry.Report, error)) error {
	var ifMatch *int64
	if in.IfMatch != "" && in.IfMatch != "*" {
		// A compressing proxy weakens the tag, and people leave out its quotes.
		version, err := strconv.ParseInt(strings.Trim(strings.TrimPrefix(in.IfMatch, "W/"), `"`), 10, 64)
		if err != nil {
			return fmt.Errorf("%w: If-Match %.40q names no version", registry.ErrMoved, in.IfMatch)
		}
		ifMatch = &version
	}
	return x.job(func(ctx context.Context) error {
		report, err := change(ctx, ifMatch)
		if err != nil {
			return err
		}
		if !in.DryRun {
			x.setETag(report.Version)
		}
		return x.reply(http.StatusOK, report)
	})
}

func (x *exchange) readCatalog() ([]catalog.File, error) {
	body, err := x.read(maxCatalogBytes)
	if err != nil {
		return nil, err
	}
	if mediaType, _, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); mediaType != FolderType {
		return []catalog.File{{Name: "catalog", Data: body}}, nil
	}
	var folder Folder
	if err := decodeObject(body, &folder); err != nil {
		return nil, err
	}
	if len(folder.Files) == 0 {
		return nil, fault.New(fault.InvalidRequest, "the body lists no files")
	}
	files := make([]catalog.File, len(folder.Files))
	for i, file := range folder.Files {
		files[i] = catalog.File{Name: file.Name, Data: []byte(file.Text)}
	}
	return files, nil
}

func (x *exchange) setETag(version int64) {
	x.w.Header().Set("ETag", fmt.Sprintf(`"%d"`, version))
}

// orEmpty keeps a list from being written as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
