package ops_test

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/questd/questd/internal/admin/ops"
	"github.com/questd/questd/internal/test/harness"
)

// WHO stands for the player, whose quest 1 is complete but unpaid, and whose quest 4 was paid.
const oldProgress = "player,quest,task,state,progress\nWHO,1,1,claimable,\nWHO,2,1,active,4\nWHO,4,,done,\n"

func TestProgressIsImportedFromFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.NewReplacer(",", "\t", "WHO", "玩家").Replace(oldProgress))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{
		"7":   oldProgress,
		"007": "\ufeffOld quests;;;;\r\n;;;;\r\nPlayer ID;Quest;Task;Status;Progress\r\nWHO;1;1;Claimable;3\r\n;;;;\r\nWHO;2;1;;4.0\r\nWHO;4;;DONE;\r\n",
		"玩家":  utf16,
		"a/b": `{"player":"WHO","quest":1,"task":1,"state":"claimable"}` + "\r\n\r\n" + `{"player":"WHO","quest":"2","task":1,"progress":4}` + "\n" + `{"player":"WHO","quest":4,"state":"done"}`,
	}
	eachStore(t, game, func(t *testing.T, d desk) {
		for player, text := range files {
			text = strings.ReplaceAll(text, "WHO", player)
			file := harness.File(t, "old", text)
			d.wantText(d.run(0, "progress", "import", file, "--dry-run"), "Dry run of 3 rows: 1 player changed")
			d.Do(http.MethodGet, admin(player), "").Want(http.StatusNotFound)
			d.wantText(d.run(0, "progress", "import", file, "--reason", reason), "Imported 3 rows: 1 player changed")

			d.Send(event(player, `"attr":"level","value":9`))
			d.wantPending(player, "")
			d.wantText(d.Do(http.MethodGet, harness.Player(player)+"/boxes", "").Body, `"amount":0`)
			d.claim(player).Want(http.StatusOK)
			d.WantProgress(player, 2, 4)
			if again := ask[ops.ImportReport](d, order{nil, http.MethodPost, "/v1/admin/progress", text}); again.Unchanged != 1 {
				t.Errorf("%s, sent again: %+v", player, again)
			}
			d.claim(player).Want(http.StatusConflict)
			d.wantPending(player, "1 chest, 100 gold")
		}
		d.wantAudited(3*len(files), "import-progress", "") // a command checks first

		d.run(0, "progress", "import", harness.File(t, "paid.csv", "player,quest,task,state\npaid,1,1,done\n"))
		d.Send(event("paid", `"attr":"login"`))
		d.WantProgress("paid", 2, 1)
		d.wantPending("paid", "")

		const good = "player,quest,task,state,progress,period\nnew,4,,done,,\n"
		for text, cause := range map[string]string{
			good + "new,1,1,,3,\n":             "line 3: progress 3 reaches the target",
			good + "new,9,1,done,,\n":          "line 3: the catalog has no quest 9",
			good + "new,1,1,paid,,\n":          `line 3: state "paid"`,
			good + "1.2E+17,1,1,done,,\n":      "line 3: player",
			good + "new,1,1,done,,01/02/27\n":  "line 3: ",
			"player,quest,claimed\nnew,1,no\n": `column "claimed" is unknown`,
		} {
			d.wantText(d.run(1, "progress", "import", harness.File(t, "bad.csv", text)), cause, "nothing was imported")
			if report := ask[ops.ImportReport](d, order{nil, http.MethodPost, "/v1/admin/progress", text}); len(report.Rejected) != 1 {
				t.Errorf("%q: %+v", text, report)
			}
		}
		d.Do(http.MethodGet, admin("new"), "").Want(http.StatusNotFound)
	})
}
