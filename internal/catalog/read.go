package catalog

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Read loads a file, or every .yaml, .yml and .json file under a folder, in order of name.
// It passes over *.schema.json, and over names that begin with a dot.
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
	return files, nil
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
