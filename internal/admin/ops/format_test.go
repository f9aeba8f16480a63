package ops_test

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
)

// format1 has a document on each line, after its name: jobs, a trace and quests' modes.
//
//go:embed testdata/format1.txt
var format1 string

func TestDocumentsOfFormat1AreRead(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	old := must(filestore.Open(t.Context(), filestore.Options{Dir: data}))
	for line := range strings.Lines(format1) {
		name, text, _ := strings.Cut(line, " ")
		must(old.PutDoc(t.Context(), store.Doc{Name: name, Data: []byte(text)}))
	}
	if err := old.Close(); err != nil {
		t.Fatal(err)
	}
	d := serve(t, game, "--data", data)
	d.wantText(d.run(0, "quest", "modes"), "Quest 1001: paused since 2026-12-25T21:07:18Z")
	d.wantText(d.run(0, "trace", "show", "42"), "traced until 2099-01-01", "It makes 3 moves and pays 100 gold.")
	d.wantText(d.run(0, "job", "show", "1"), "complete 1001 for everyone (dry run): done", "Grants: 100 gold.")
	if job := d.awaitJob(2, "the job to go on from its place", ended); job.Unchanged != 6 {
		t.Errorf("%+v", job)
	}
}
