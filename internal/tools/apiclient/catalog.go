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

const scheduledPath = "/v1/admin/catalog/scheduled"

// Publish is Registry.Publish on a server. A refused catalog is a catalog.Errors.
func (c *Client) Publish(ctx context.Context, publish registry.Publish) (*registry.Report, error) {
	return c.sendCatalog(ctx, publish, Request{Method: http.MethodPut, Path: "/v1/admin/catalog", Query: url.Values{}})
}

// Schedule is Registry.Schedule on a server, which reads `at` by its own clock. `after` may be 0.
func (c *Client) Schedule(
	ctx context.Context, publish registry.Publish, at string, after int64,
) (*registry.Report, error) {
	query := url.Values{"at": {at}, "after": {strconv.FormatInt(after, 10)}}
	return c.sendCatalog(ctx, publish, Request{Method: http.MethodPost, Path: scheduledPath, Query: query})
}

// Scheduled lists the server's scheduled publishes.
func (c *Client) Scheduled(ctx context.Context) ([]registry.Scheduled, error) {
	var list httpapi.ScheduledList
	err := c.Get(ctx, scheduledPath, &list)
	return list.Scheduled, err
}

// CancelScheduled is Registry.Cancel on a server.
func (c *Client) CancelScheduled(ctx context.Context, id int64) error {
	return c.Do(ctx, Request{Method: http.MethodDelete, Path: fmt.Sprintf("%s/%d", scheduledPath, id)}, &struct{}{})
}

func (c *Client) sendCatalog(ctx context.Context, publish registry.Publish, req Request) (*registry.Report, error) {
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
	req.Header, req.Body = http.Header{"Content-Type": {httpapi.FolderType}}, body
	return c.change(ctx, publish, req)
}

// Rollback is Registry.Rollback on a server.
func (c *Client) Rollback(ctx context.Context, rollback registry.Rollback) (*registry.Report, error) {
	how := registry.Publish{IfMatch: rollback.IfMatch, Force: rollback.Force, DryRun: rollback.DryRun, Note: rollback.Note}
	return c.change(ctx, how, Request{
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

// change sends a request with all of `how` but its files.
func (c *Client) change(ctx context.Context, how registry.Publish, req Request) (*registry.Report, error) {
	req.Query.Set("dry_run", strconv.FormatBool(how.DryRun))
	if how.Note != "" {
		req.Query.Set("note", how.Note)
	}
	if how.Force {
		req.Query.Set("force", "true")
	}
	if how.Base != nil {
		req.Query.Set("base", strconv.FormatInt(*how.Base, 10))
	}
	if how.IfMatch != nil {
		req.Header.Set("If-Match", fmt.Sprintf(`"%d"`, *how.IfMatch))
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
