package httpapi

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/front/console"
	"github.com/questd/questd/internal/model/fault"
)

// VersionedFolder is a catalog as it was written.
type VersionedFolder struct {
	Version int64 `json:"version"`
	Folder
}

type questWordsInput struct {
	Quest uint32 `path:"quest"`
}

// consoleRoutes serves the console, and the views of the catalog that it draws.
func (a *api) consoleRoutes() {
	console.Mount(a.mux)
	if a.Pages != nil {
		a.Pages(a.mux)
	}
	handle(a, route{
		role: ReadOnly, id: "get-catalog-files", pattern: "GET /v1/admin/catalog/files",
		summary: "A catalog's files as they were written, comments included", answer: jsonOf[VersionedFolder](),
	}, a.catalogFiles)
	handle(a, route{
		role: ReadOnly, id: "get-catalog-outline", pattern: "GET /v1/admin/catalog/outline",
		summary: "The live catalog's attributes, quests and prerequisites", answer: jsonOf[registry.Outline](),
	}, func(x *exchange, _ *struct{}) error {
		return x.reply(http.StatusOK, registry.OutlineOf(a.Registry.Live().Catalog(), a.Registry.Now()))
	})
	handle(a, route{
		role: ReadOnly, id: "get-catalog-quest", pattern: "GET /v1/admin/catalog/quests/{quest}",
		summary: "A live quest's state machines, in words", answer: jsonOf[registry.QuestWords](),
	}, func(x *exchange, in *questWordsInput) error {
		quest := a.Registry.Live().Catalog().Quest(in.Quest)
		if quest == nil {
			return fault.New(fault.NotFound, "the live catalog has no quest %d", in.Quest)
		}
		return x.reply(http.StatusOK, registry.WordsOf(quest, a.Registry.Now()))
	})
}

func (a *api) catalogFiles(x *exchange, in *catalogInput) error {
	return x.job(func(ctx context.Context) error {
		source, err := a.freshSource(ctx, in.Version)
		if err != nil {
			return err
		}
		answer, err := folderOf(source.Version, source.Files)
		if err != nil {
			return err
		}
		x.setETag(source.Version)
		return x.reply(http.StatusOK, answer)
	})
}

func folderOf(version int64, files []catalog.File) (VersionedFolder, error) {
	folder := VersionedFolder{Version: version, Folder: Folder{Files: make([]FolderFile, len(files))}}
	for i, file := range files {
		text, err := io.ReadAll(intake.Text(bytes.NewReader(file.Data))) // a file may be in UTF-16
		if err != nil {
			return folder, err
		}
		folder.Files[i] = FolderFile{Name: file.Name, Text: string(text)}
	}
	return folder, nil
}
