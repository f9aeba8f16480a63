package intake

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// playerHeadings are the folded names of a list's column, the preferred one first.
var playerHeadings = []string{
	"player", "playerid", "players", "playerids", "userid", "userids", "uid", "accountid", "roleid", "id", "ids", "user",
}

// Players reads one id a line, or the player column of a CSV file with a header, or a JSON array of ids.
// An error is a *fault.Error that names its line; the ids after a bad one still follow.
func Players(r io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		in := newInput(&lineFeeds{r: Text(r)})
		if head, _ := in.Peek(in.Size()); idArray.Match(head) {
			readIDArray(in, yield)
			return
		}
		t, err := findTable(in, func(cells []string) bool {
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
			return invalid("line %d: %q looks like a header, but %.48q above it looks like an id; "+
				"start the file with the line player", t.above, t.header[0], title)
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
	return cell, checkPlayerCell(cell)
}

// checkPlayerCell is for the player column of any table.
func checkPlayerCell(cell string) *fault.Error {
	_, reformatted := idCell("player", cell)
	return cmp.Or(checkIsID(cell), reformatted, event.CheckPlayer(cell), checkVisible("player", cell))
}

var (
	idArray = regexp.MustCompile(`^\s*\[\s*(?:["{\]]|-?\d+\s*(?:,|\n|\]\s*$))`)
	// What people and their tools leave among ids. Taken as players, these would be admitted, or paid by a job.
	strays = []struct {
		pattern *regexp.Regexp
		what    string
	}{
		{regexp.MustCompile(`(?i)^(?:(?:grand |sub-?)?totals?|合计|总计|合計)(?:$|\s*[:：]|\s+\d)`), "a row of totals"},
		{regexp.MustCompile(`^\(\d+ rows?(?: affected)?\)$|^\d+ rows? in set`), "a count of rows"},
		{regexp.MustCompile("^(?:```|~~~)"), "a Markdown fence"},
		{regexp.MustCompile(`^(?://|# |-- )`), "a comment"},
		{regexp.MustCompile(`^[-+=|: ]{3,}$`), "a ruled line"},
		{regexp.MustCompile(`^[-*•] `), "an item of a bulleted list"},
		{regexp.MustCompile(`^[\[\]{}]$|^\{\s*"`), "JSON"},
		{regexp.MustCompile(`^#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)$`), "a spreadsheet's error"},
		{regexp.MustCompile(`^(?:'.*|[“‘].*[”’]|=".*")$`), "an id with quotes on it"},
	}
)

func checkIsID(cell string) *fault.Error {
	// Most ids begin with a digit or a letter that no stray begins with, and a list may have millions.
	if cell == "" || !strings.ContainsAny(cell, " :") && isPlainStart(cell[0]) {
		return nil
	}
	for _, stray := range strays {
		if stray.pattern.MatchString(cell) {
			const mend = "remove it, or use JSON if it is one"
			return invalid("%.48q looks like %s, not a player; %s", cell, stray.what, mend)
		}
	}
	return nil
}

func isPlainStart(c byte) bool {
	letter := c | ' '
	return '0' <= c && c <= '9' || 'a' <= letter && letter <= 'z' && letter != 'g' && letter != 's' && letter != 't'
}

// readIDArray takes each id exactly as it is written.
func readIDArray(in *input, yield func(string, error) bool) {
	_, _ = in.skipSpace() // the bracket has been seen
	readArray(in, parseID, func(item Item) bool {
		if item.Err != nil {
			return yield("", fault.New(item.Err.Code, "line %d: %s", item.Line, item.Err.Detail))
		}
		return yield(item.Event.Player, nil)
	})
}

func parseID(raw []byte, line int) Item {
	item := Item{Line: line}
	value := jsontext.Value(bytes.TrimSpace(raw))
	if !value.IsValid() {
		item.Err = invalid("%.48q is not a JSON string or number", value)
		return item
	}
	item.Event.Player, item.Err = identifier("player", string(value))
	item.Err = cmp.Or(item.Err, event.CheckPlayer(item.Event.Player))
	return item
}
