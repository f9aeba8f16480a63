package catalog

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Read loads a file, or every .yaml, .yml and .json file under a folder, in order of name.
// It passes over *.schema.json, and over names that begin with a dot. The tables that they name come last.
func Read(path string) ([]File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	names := []string{path}
	if info.IsDir() {
		if names, err = catalogFiles(path); err != nil {
			return nil, err
		}
	}
	files, room := make([]File, len(names)), MaxBytes
	for i, name := range names {
		data, err := readAtMost(name, room+1)
		if err != nil {
			return nil, err
		}
		room -= len(data)
		if room < 0 {
			return nil, fmt.Errorf("%s: %w", path, errTooLarge)
		}
		files[i] = File{Name: name, Data: data}
	}
	return WithTables(files)
}

// WithTables adds, from the disk, the tables that the files' templates name. Its error is Errors.
func WithTables(files []File) ([]File, error) {
	room := MaxBytes
	for _, file := range files {
		room -= len(file.Data)
	}
	var tables []File
	failed := false
	p := newParser()
	x := newExpander(p, func(name string) (File, error) {
		data, err := readAtMost(name, room+1)
		room -= len(data)
		if room < 0 {
			err = errTooLarge
		} else if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("there is no file %s%s", name, p.suggest(filepath.Base(name), tablesBeside(name), ""))
		}
		failed = failed || err != nil
		tables = append(tables, File{Name: name, Data: data})
		return tables[len(tables)-1], err
	})
	// Every other problem is left to Parse, which finds it again.
	x.plan(p.load(slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !mayHoldTemplate(file) })))
	if failed || x.exhausted {
		return nil, Errors(p.errors.sorted(files))
	}
	return slices.Concat(files, tables), nil
}

func tablesBeside(name string) iter.Seq[string] {
	entries, _ := os.ReadDir(filepath.Dir(name)) // it only serves a suggestion
	var names []string
	for _, entry := range entries {
		if hasTableExtension(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return slices.Values(names)
}

func readAtMost(name string, limit int) ([]byte, error) {
	file, err := os.Open(filepath.Clean(name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

func catalogFiles(folder string) (names []string, err error) {
	root := os.DirFS(folder)
	var visit fs.WalkDirFunc
	visit = func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if entry.Type() == fs.ModeSymlink {
			// WalkDir would pass over a linked folder, and its quests would silently go.
			target, err := fs.Stat(root, name)
			if err != nil {
				return err
			}
			if target.IsDir() {
				return fs.WalkDir(root, name, visit)
			}
		}
		if !entry.IsDir() && isCatalogFile(name) {
			names = append(names, filepath.Join(folder, name))
		}
		if len(names) > maxFiles {
			return errTooMany
		}
		return nil
	}
	if err := fs.WalkDir(root, ".", visit); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", folder)
	}
	return names, nil
}

func isCatalogFile(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) &&
		!strings.HasSuffix(name, ".schema.json")
}
