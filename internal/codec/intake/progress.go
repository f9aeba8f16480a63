package intake

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// ProgressRow is one row of another system's progress, or the reason why it cannot be read.
type ProgressRow struct {
	Player string `json:"player"`
	call.Standing
	Line int          `json:"-"`
	Err  *fault.Error `json:"-"`
}

// progressHeadings are each column's folded names, the preferred one first.
var progressHeadings = [][]string{
	{"player", "playerid", "userid", "uid"}, {"quest", "questid"}, {"task", "taskid"}, {"state", "status"},
	{"progress"}, {"part"}, {"run"}, {"period"},
}

// Progress reads CSV or JSON Lines with the columns player, quest, task, state, progress, part, run and period.
func Progress(r io.Reader, opts Options) iter.Seq[ProgressRow] {
	return func(yield func(ProgressRow) bool) {
		in := newInput(&lineFeeds{r: Text(r)})
		dates, err := newDates(opts)
		switch {
		case err != nil:
			yield(ProgressRow{Line: 1, Err: err})
		case isJSON(in, opts.Name):
			readProgressLines(in, dates, yield)
		default:
			readProgressTable(in, dates, yield)
		}
	}
}

func readProgressTable(in *input, dates dates, yield func(ProgressRow) bool) {
	t, err := findTable(in, func(cells []string) bool {
		return findColumn(cells, progressHeadings[0]) >= 0 && findColumn(cells, progressHeadings[1]) >= 0
	})
	if err == nil && t.header == nil {
		err = invalid("no header row: one must name the columns player and quest")
	}
	if err != nil {
		yield(ProgressRow{Line: 1, Err: err})
		return
	}
	places := make([]int, len(progressHeadings))
	for i, names := range progressHeadings {
		places[i] = findColumn(t.header, names)
	}
	// A column that was ignored might be the one that says what has been paid.
	for place, heading := range t.header {
		if heading != "" && !slices.Contains(places, place) {
			yield(ProgressRow{Line: t.above, Err: unknownColumn(heading)})
			return
		}
	}
	cells := make([]string, len(places))
	for row := range t.rows() {
		next := ProgressRow{Err: row.err}
		if next.Err == nil {
			for i, place := range places {
				cells[i] = cellAt(row.cells, place)
			}
			next = progressOf(cells, dates)
			next.Err = cmp.Or(checkPlayerCell(next.Player), next.Err)
		}
		next.Line = row.line
		if !yield(next) {
			return
		}
	}
}

func unknownColumn(heading string) *fault.Error {
	return invalid("column %.64q is unknown or comes twice; there are player, quest, task, state, progress, part, "+
		"run and period", heading)
}

func readProgressLines(in *input, dates dates, yield func(ProgressRow) bool) {
	for {
		text, err := in.line()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(ProgressRow{Line: in.lines + 1, Err: unreadable(err)})
			}
			return
		}
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var next ProgressRow
		if cells, refusal := progressCells(text); refusal != nil {
			next.Err = refusal
		} else {
			next = progressOf(cells, dates)
		}
		next.Line = in.lines
		if !yield(next) {
			return
		}
	}
}

func progressCells(line []byte) ([]string, *fault.Error) {
	if len(line) > MaxEventBytes {
		return nil, tooLong("row")
	}
	p, cells := newParser(line), make([]string, len(progressHeadings))
	defer parsers.Put(p)
	err := p.object("a row", func(name string) *fault.Error {
		value, err := p.value()
		i := slices.IndexFunc(progressHeadings, func(names []string) bool { return slices.Contains(names, fold(name)) })
		switch {
		case err != nil || value == "null":
		case i < 0 || cells[i] != "":
			err = unknownColumn(name)
		case i == 0:
			cells[i], err = identifier("player", value)
		case value[0] == '"':
			cells[i] = unquote(value)
		default:
			cells[i] = value
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return cells, p.end()
}

// progressOf takes cells in the order of progressHeadings.
func progressOf(cells []string, dates dates) ProgressRow {
	row := ProgressRow{Player: cells[0], Err: event.CheckPlayer(cells[0])}
	number := func(place int, most int64) int64 {
		name := progressHeadings[place][0]
		n, _, err := numberCell(name, cells[place])
		if err == nil && (n < 0 || n > most) {
			err = invalid("%s must be from 0 to %d, not %d", name, most, n)
		}
		row.Err = cmp.Or(row.Err, err)
		return n
	}
	if cells[1] == "" {
		row.Err = cmp.Or(row.Err, invalid("quest is missing"))
	}
	row.Quest, row.State = uint32(number(1, math.MaxUint32)), strings.ToLower(cells[3])
	if cells[2] != "" {
		row.Task = new(uint32(number(2, math.MaxUint32)))
	}
	row.Progress, row.Part, row.Run = number(4, math.MaxInt64), int(number(5, math.MaxInt16)), number(6, math.MaxInt32)
	if cells[7] != "" {
		ms, err := dates.read(cells[7])
		row.Period, row.Err = time.UnixMilli(ms).UTC().Format(time.DateOnly), cmp.Or(row.Err, err)
	}
	return row
}
