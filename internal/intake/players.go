package intake

import (
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/questd/questd/internal/event"
	"github.com/questd/questd/internal/fault"
)

// playerHeadings are the folded names of a list's column, the preferred one first.
var playerHeadings = []string{
	"player", "playerid", "players", "playerids", "userid", "userids", "uid", "accountid", "roleid", "id", "ids", "user",
}

// Players reads one id a line, or the player column of a CSV file with a header. An error is a
// *fault.Error that names its line; the ids after a bad one still follow.
func Players(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		t, err := findTable(newInput(&lineFeeds{r: Text(r)}), func(cells []string) bool {
			return findColumn(cells, playerHeadings) >= 0
		})
		if err == nil {
			err = checkTitles(t)
		}
		if err != nil {
			yield("", err)
			return
		}
		place := max(findColumn(t.header, playerHeadings), 0)
		for row := range t.rows() {
			var more bool
			if player, err := playerOf(row, place, t.header != nil); err != nil {
				more = yield("", fault.New(err.Code, "line %d: %s", row.line, err.Detail))
			} else {
				more = yield(player, nil)
			}
			if !more {
				return
			}
		}
	}
}

// checkTitles keeps a player who is called "id" from turning the ids above into a title.
func checkTitles(t *table) *fault.Error {
	if len(t.header) != 1 {
		return nil
	}
	for _, title := range t.titles {
		if !strings.ContainsAny(title, " #:") {
			return invalid("line %d: %q looks like a header, but %.48q above it looks like an id; start the file with the line player", t.above, t.header[0], title)
		}
	}
	return nil
}

func playerOf(r row, place int, hasHeader bool) (string, *fault.Error) {
	if r.err != nil {
		return "", r.err
	}
	cell := cellAt(r.cells, place)
	if !hasHeader && (slices.ContainsFunc(r.cells[1:], filled) || strings.ContainsAny(cell, ";\t")) {
		return "", invalid("there are several columns, but no header names one of them player")
	}
	player, err := idCell("player", cell)
	if err != nil {
		return "", err
	}
	return player, event.CheckPlayer(player)
}
