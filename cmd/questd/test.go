package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/tools/scenario"
)

type testCommand struct {
	Files []string `arg:"" name:"file" help:"Scenario files, folders of them, or patterns."`
}

func (c *testCommand) Run(ctx context.Context) error {
	var files []string
	for _, pattern := range c.Files {
		found, err := findScenarios(pattern)
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	failed := 0
	for _, file := range files {
		result, err := runScenario(ctx, file)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			failed++
			fmt.Printf("FAIL %s\n%v\n", file, err)
		default:
			if result.Failed() {
				failed++
			}
			fmt.Println(strings.TrimRight(result.String(), "\n"))
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s failed", failed, count(len(files), "scenario"))
	}
	fmt.Println(count(len(files), "scenario"), "passed")
	return nil
}

func runScenario(ctx context.Context, file string) (*scenario.Result, error) {
	scratch, err := filestore.Open(ctx, filestore.Options{Volatile: true})
	if err != nil {
		return nil, err
	}
	result, err := scenario.RunFile(ctx, file, scratch)
	return result, errors.Join(err, scratch.Close())
}

// findScenarios fails rather than find nothing, since a run of no tests would pass.
func findScenarios(pattern string) ([]string, error) {
	roots := []string{pattern}
	if _, err := os.Stat(pattern); err != nil {
		if roots, err = filepath.Glob(pattern); err != nil {
			return nil, fmt.Errorf("%s: %w", pattern, err)
		}
	}
	var files []string
	for _, root := range roots {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case path != "." && strings.HasPrefix(entry.Name(), "."):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
				if file := filepath.Join(root, path); !isCatalog(file) {
					files = append(files, file)
				}
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s matches no scenario file", pattern)
	}
	return files, nil
}

// isCatalog spots the catalogs that lie beside their scenarios. Any file in doubt is run, and so fails aloud.
func isCatalog(file string) bool {
	text, err := os.ReadFile(file)
	var keys map[string]yaml.Node
	if err != nil || yaml.Unmarshal(text, &keys) != nil {
		return false
	}
	has := func(key string) bool { _, ok := keys[key]; return ok }
	return !has("steps") && !has("catalog") &&
		slices.ContainsFunc([]string{"quests", "attributes", "boxes", "zone", "day_starts", "week_starts"}, has)
}
