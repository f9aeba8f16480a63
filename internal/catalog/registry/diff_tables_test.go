package registry

import (
	"reflect"
	"strings"
	"testing"

	"github.com/questd/questd/internal/catalog"
)

func TestTablesTravelWithAVersion(t *testing.T) {
	game := func(folder, table string) []catalog.File {
		yaml := quests(`each: t.csv, id: "${id}", name: "${name}", ` + hunt)[0].Data
		return []catalog.File{{Name: folder + "q.yaml", Data: yaml}, {Name: folder + "t.csv", Data: []byte(table)}}
	}
	s := volatile(t)
	r := open(t, s)
	first := game("game/", "id,name\n1,Wolves\n2,Bears\n")
	publish(t, r, Publish{Files: first, Start: new(Start)})

	// Only a cell differs. The folder and the line ends are another designer's.
	report := publish(t, r, Publish{Files: game(`D:\game\`, "\uFEFFid,name\r\n1,Wolves\r\n2,Boars\r\n"), Start: new(Start)})
	const rows = "--- v1/t.csv\n+++ v2/t.csv\n@@ -1,3 +1,3 @@\n id,name\n 1,Wolves\n-2,Bears\n+2,Boars\n--- v1/quest-2\n"
	if report.Version != 2 || !strings.HasPrefix(report.Diff, rows) {
		t.Errorf("version %d, with the diff:\n%s", report.Version, report.Diff)
	}

	fresh := open(t, s)
	if report, err := fresh.Rollback(t.Context(), Rollback{To: 1}); err != nil || !strings.Contains(report.Diff, "+2,Bears") {
		t.Fatalf("the rollback gave %+v, %v", report, err)
	}
	if source, err := open(t, s).Source(t.Context(), 3); err != nil || !reflect.DeepEqual(source.Files, first) {
		t.Errorf("version 3 is %s, %v", source.Files, err)
	}
}
