package apiclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/front/httpapi"
)

// Publish is Registry.Publish on a server. A refused catalog is a catalog.Errors.
func (c *Client) Publish(ctx context.Context, publish registry.Publish) (*registry.Report, error) {
	var folder httpapi.Folder
	for _, file := range publish.Files {
		text, err := io.ReadAll(intake.Text(bytes.NewReader(file.Data)))
		// JSON would replace the bad bytes silently.
		if err != nil || !utf8.Valid(text) {
			return nil, fmt.Errorf("%s is not UTF-8 text; save it as UTF-8", file.Name)
		}
		folder.Files = append(folder.Files, httpapi.FolderFile{Name: file.Name, Text: string(text)})
	}
	body, err := json.Marshal(folder)
	if err != nil {
		return nil, err
	}
	return c.change(ctx, publish.IfMatch, publish.DryRun, Request{
		Method: http.MethodPut, Path: "/v1/admin/catalog", Query: url.Values{"note": {publish.Note}},
		Header: http.Header{"Content-Type": {httpapi.FolderType}}, Body: body,
	})
}

// Rollback is Registry.Rollback on a server.
func (c *Client) Rollback(ctx context.Context, rollback registry.Rollback) (*registry.Report, error) {
	return c.change(ctx, rollback.IfMatch, rollback.DryRun, Request{
		Method: http.MethodPost, Path: "/v1/admin/catalog/rollback",
		Query: url.Values{"to": {strconv.FormatInt(rollback.To, 10)}}, Header: http.Header{},
	})
}

// Versions lists the server's catalogs, newest first.
func (c *Client) Versions(ctx context.Context) ([]registry.VersionInfo, error) {
	var list httpapi.VersionList
	err := c.Get(ctx, "/v1/admin/catalog/versions", &list)
	return list.Versions, err
}

func (c *Client) change(ctx context.Context, ifMatch *int64, dryRun bool, req Request) (*registry.Report, error) {
	req.Query.Set("dry_run", strconv.FormatBool(dryRun))
	if ifMatch != nil {
		req.Header.Set("If-Match", fmt.Sprintf(`"%d"`, *ifMatch))
	}
	var report registry.Report
	err := c.Do(ctx, req, &report)
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok && len(problem.Errors) > 0 {
		return nil, catalog.Errors(problem.Errors)
	}
	if err != nil {
		return nil, err
	}
	return &report, nil
}
