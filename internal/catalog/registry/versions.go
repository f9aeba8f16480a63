package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

// VersionInfo describes one publish.
type VersionInfo struct {
	Version    int64     `json:"version"`
	Time       time.Time `json:"time"`
	Quests     int       `json:"quests"`
	Digest     string    `json:"digest"` // of the content, whatever its layout, comments and files
	Note       string    `json:"note,omitempty"`
	RollbackTo int64     `json:"rollback_to,omitempty"`
	Scheduled  int64     `json:"scheduled,omitempty" doc:"The scheduled publish that made it."`
	Rewritten  string    `json:"rewritten,omitempty" doc:"What a merge could not keep as it was written."`
	Live       bool      `json:"live,omitempty"`
}

// record is all that is needed to load a version again.
type record struct {
	VersionInfo
	Reconcile int64 `json:"reconcile"`
	Files     blob  `json:"files"`
	Inherited blob  `json:"inherited,omitempty"` // an edit.Inheritance; format 1 stored none
}

// head holds the live version's record. The next publisher copies the record to its numbered
// document, so a number is only ever written with the record that won it.
type head struct {
	record
	agendaRef
	Lineage blob `json:"lineage,omitempty"`
}

// storedFile fixes the stored form of a catalog.File.
type storedFile struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Source is a version as it was written, and merged into one JSON document. Callers must not change it.
type Source struct {
	Version int64
	Files   []catalog.File
	JSON    []byte
}

func emptySource() Source { return Source{JSON: []byte(`{"attributes":{},"quests":[]}`)} }

// Cached returns a version if it is in memory, or else nil.
func (r *Registry) Cached(version int64) *def.Catalog {
	if live := r.Live().Catalog(); live.Version == version {
		return live
	}
	return r.old.get(version)
}

// Version loads any version that was ever live, and keeps it for Cached.
func (r *Registry) Version(ctx context.Context, version int64) (*def.Catalog, error) {
	if c := r.Cached(version); c != nil {
		return c, nil
	}
	c, err := share(ctx, &r.flights, versionDoc(version), func(ctx context.Context) (*def.Catalog, error) {
		if version == 0 {
			empty := emptyCatalog()
			r.old.add(empty, emptySource())
			return empty, nil
		}
		rec, err := r.record(ctx, version)
		if err != nil {
			return nil, err
		}
		if c := r.Cached(version); c != nil {
			return c, nil
		}
		c, source, err := r.loadOld(ctx, rec)
		if err == nil {
			r.old.add(c, source)
		}
		return c, err
	})
	return c, unavailable(err)
}

// Source returns the text of a version; 0 means the one that is live on this node.
func (r *Registry) Source(ctx context.Context, version int64) (Source, error) {
	if live := r.live.Load(); version == 0 || version == live.head.Version {
		return live.source, nil
	}
	rec, err := r.record(ctx, version)
	if err != nil {
		return Source{}, unavailable(err)
	}
	_, source, err := r.loadOld(ctx, rec)
	return source, unavailable(err)
}

// Versions lists every publish, newest first.
func (r *Registry) Versions(ctx context.Context) ([]VersionInfo, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, unavailable(err)
	}
	infos, err := r.history(ctx, r.live.Load().head)
	return infos, unavailable(err)
}

func (r *Registry) history(ctx context.Context, h head) ([]VersionInfo, error) {
	const batch = 256
	infos := make([]VersionInfo, 0, h.Version)
	if h.Version == 0 {
		return infos, nil
	}
	infos = append(infos, h.VersionInfo)
	infos[0].Live = true
	var names []string
	for version := h.Version - 1; version > 0; version-- {
		names = append(names, versionDoc(version))
	}
	for some := range slices.Chunk(names, batch) {
		records, err := r.records(ctx, some...)
		if err != nil {
			return nil, err
		}
		for _, rec := range records {
			infos = append(infos, rec.VersionInfo)
		}
	}
	return infos, nil
}

func (r *Registry) record(ctx context.Context, version int64) (record, error) {
	if version > r.live.Load().head.Version {
		if err := r.Refresh(ctx); err != nil {
			return record{}, err
		}
	}
	h := r.live.Load().head
	switch {
	case version < 1 || version > h.Version:
		return record{}, fault.New(fault.NotFound, "there is no catalog version %d; the live one is %d", version, h.Version)
	case version == h.Version:
		return h.record, nil
	}
	records, err := r.records(ctx, versionDoc(version))
	if err != nil {
		return record{}, err
	}
	return records[0], nil
}

func (r *Registry) records(ctx context.Context, names ...string) ([]record, error) {
	docs, err := r.opts.Docs.GetDocs(ctx, names...)
	if err != nil {
		return nil, fmt.Errorf("read catalog versions: %w", err)
	}
	records := make([]record, len(docs))
	for i, doc := range docs {
		if records[i], err = decode[record](doc); err != nil {
			return nil, err
		}
		if records[i].Version == 0 {
			return nil, fmt.Errorf("%s is missing from the store", names[i])
		}
	}
	return records, nil
}

func (r *Registry) putFiles(ctx context.Context, files []catalog.File) (blob, error) {
	stored := make([]storedFile, len(files))
	for i, file := range files {
		stored[i] = storedFile{Name: file.Name, Data: file.Data}
	}
	return r.putJSONBlob(ctx, stored)
}

func (r *Registry) getFiles(ctx context.Context, rec record) ([]catalog.File, error) {
	files, err := r.getFileBlob(ctx, rec.Files)
	if err != nil {
		return nil, fmt.Errorf("catalog version %d: %w", rec.Version, err)
	}
	return files, nil
}

func (r *Registry) getFileBlob(ctx context.Context, b blob) ([]catalog.File, error) {
	stored, err := getJSONBlob[[]storedFile](ctx, r, b)
	if err != nil {
		return nil, err
	}
	files := make([]catalog.File, len(stored))
	for i, file := range stored {
		files[i] = catalog.File{Name: file.Name, Data: file.Data}
	}
	return files, nil
}

func (r *Registry) loadOld(ctx context.Context, rec record) (*def.Catalog, Source, error) {
	if err := r.loading.take(ctx); err != nil {
		return nil, Source{}, err
	}
	defer r.loading.give()
	return r.load(ctx, rec)
}

func (r *Registry) load(ctx context.Context, rec record) (*def.Catalog, Source, error) {
	files, err := r.getFiles(ctx, rec)
	if err != nil {
		return nil, Source{}, err
	}
	parsed, err := catalog.Load(files)
	if err != nil {
		// Not wrapped: the caller sent no catalog, so this must not pass for a refusal of one.
		return nil, Source{}, fault.New(fault.Unavailable,
			"this release cannot read catalog version %d: %v", rec.Version, err)
	}
	parsed.Catalog.Version = rec.Version
	if err := r.inherit(ctx, rec, parsed.Catalog); err != nil {
		return nil, Source{}, fmt.Errorf("catalog version %d: %w", rec.Version, err)
	}
	return parsed.Catalog, Source{Version: rec.Version, Files: files, JSON: parsed.JSON}, nil
}

// inherit gives a stored version what edit.Follow gave it at its publish.
func (r *Registry) inherit(ctx context.Context, rec record, c *def.Catalog) error {
	if rec.Inherited == nil {
		c.Reconcile, c.Rearm = rec.Reconcile, rec.Reconcile
		return nil
	}
	inherited, err := getJSONBlob[edit.Inheritance](ctx, r, rec.Inherited)
	if err != nil {
		return err
	}
	return inherited.Apply(c)
}
