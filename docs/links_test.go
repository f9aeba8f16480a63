package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
	// mention is a page as comments, messages and alerts name it: from the root of the repository.
	mention = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)

	repository = os.DirFS("..")
)

func TestEveryLinkResolves(t *testing.T) {
	links := 0
	for _, page := range filesEndingIn(t, ".md") {
		for _, found := range link.FindAllStringSubmatch(prose(t, page), -1) {
			if strings.Contains(found[1], "://") {
				continue
			}
			links++
			file, anchor, _ := strings.Cut(found[1], "#")
			if file == "" {
				file = path.Base(page)
			}
			checkTarget(t, page, path.Join(path.Dir(page), file), anchor)
		}
	}
	if links < 100 {
		t.Errorf("found only %d links", links)
	}
}

func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	for _, source := range filesEndingIn(t, ".go", ".js", ".yml", ".yaml", ".sh", ".py", ".lua") {
		for _, found := range mention.FindAllString(read(t, source), -1) {
			file, anchor, _ := strings.Cut(found, "#")
			checkTarget(t, source, file, anchor)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	index := read(t, "docs/README.md")
	for _, file := range filesEndingIn(t, ".md") {
		page, inDocs := strings.CutPrefix(file, "docs/")
		if inDocs && page != "README.md" && !strings.Contains(index, "]("+page+")") {
			t.Errorf("the index lacks %s", page)
		}
	}
}

func checkTarget(t *testing.T, from, file, anchor string) {
	t.Helper()
	if _, err := fs.Stat(repository, file); err != nil {
		t.Errorf("%s: there is no %s", from, file)
		return
	}
	if anchor == "" {
		return
	}
	for _, found := range heading.FindAllStringSubmatch(prose(t, file), -1) {
		if anchorOf(found[1]) == anchor {
			return
		}
	}
	t.Errorf("%s: %s has no heading #%s", from, file, anchor)
}

// anchorOf follows GitHub's rule.
func anchorOf(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// prose is a page without its code blocks, whose comments look like headings.
func prose(t *testing.T, page string) string {
	t.Helper()
	return fenced.ReplaceAllString(read(t, page), "")
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := fs.ReadFile(repository, file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func filesEndingIn(t *testing.T, extensions ...string) (files []string) {
	t.Helper()
	err := fs.WalkDir(repository, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := file != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || file == "dist" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		for _, extension := range extensions {
			if path.Ext(file) == extension {
				files = append(files, file)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
