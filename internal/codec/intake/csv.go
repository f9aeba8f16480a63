package intake

import (
	"cmp"
	"strings"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

func readCSV(in *input, opts Options, yield func(Item) bool) {
	t, reader, err := openCSV(in, opts)
	if err != nil {
		line := 1
		if t != nil {
			line = max(t.above, 1)
		}
		yield(Item{Line: line, Err: err, Fatal: true})
		return
	}
	for row := range t.rows() {
		item := Item{Line: row.line, Err: row.err, Fatal: row.fatal}
		if item.Err == nil {
			item.Event, item.Err = reader.event(row.cells)
		}
		if !yield(item) {
			return
		}
	}
}

// rowReader makes events of rows.
type rowReader struct {
	*columns
	dates        dates
	decimalComma bool
}

func openCSV(in *input, opts Options) (*table, *rowReader, *fault.Error) {
	dates, err := newDates(opts)
	if err != nil {
		return nil, nil, err
	}
	t, err := findTable(in, isEventHeader)
	switch {
	case err != nil:
		return nil, nil, err
	case t.header == nil && len(t.titles) == 0:
		return t, nil, invalid("the file is empty")
	case t.header == nil:
		return t, nil, invalid("no header row: one must name the column player, and attr, key or dt, at and ori; "+
			"the file starts with %.80q", t.titles[0])
	}
	columns, err := readColumns(t.header)
	return t, &rowReader{columns: columns, dates: dates, decimalComma: t.separator == ';'}, err
}

func cellAt(cells []string, place int) string {
	if place < 0 || place >= len(cells) {
		return ""
	}
	return cells[place]
}

func (r *rowReader) event(cells []string) (event.Event, *fault.Error) {
	cell := func(f field) string { return cellAt(cells, r.place[f]) }
	ev := event.Event{Attr: cell(attrField)}
	var errs [fieldCount]*fault.Error
	ev.Player, errs[playerField] = cell(playerField), checkPlayerCell(cell(playerField))
	ev.ID, errs[idField] = idCell("id", cell(idField))
	ev.Key, ev.HasKey, errs[keyField] = keyCells(cell(keyField), cell(dtField), cell(atField), cell(oriField))
	ev.Delta, ev.HasDelta, errs[deltaField] = numberCell("delta", cell(deltaField))
	ev.Value, ev.HasValue, errs[valueField] = numberCell("value", cell(valueField))
	ev.TimeMs, errs[timeField] = r.dates.read(cell(timeField))
	ev.Tags, errs[tagsField] = r.readTags(cells)
	if err := cmp.Or(cmp.Or(errs[:]...), ev.Check()); err != nil {
		return event.Event{}, err
	}
	return ev, nil
}

func keyCells(whole, dt, at, ori string) (event.Key, bool, *fault.Error) {
	parts := []string{dt, at, ori}
	switch split := dt != "" || at != "" || ori != ""; {
	case whole == "" && !split:
		return event.Key{}, false, nil
	case whole != "" && split:
		return event.Key{}, false, invalid("give either key or dt, at and ori")
	case !split:
		parts = strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune("[](), ;:/|", r) })
	}
	key, ok := keyOf(parts...)
	if !ok {
		return key, false, badKey("[" + strings.Join(parts, ", ") + "]")
	}
	return key, true, nil
}

func (r *rowReader) readTags(cells []string) (tags event.Tags, err *fault.Error) {
	if object := cellAt(cells, r.place[tagsField]); object != "" {
		if tags, err = parseTags(object); err != nil {
			return nil, fault.New(err.Code, "the tags column: %s", err.Detail)
		}
	}
	for _, column := range r.tags {
		if column.place >= len(cells) || len(tags) > event.MaxTags {
			break
		}
		switch cell := cells[column.place]; {
		case cell == "":
		case column.name == "":
			return nil, invalid("column %d holds %.32q but has no heading", column.place+1, cell)
		case tags.Get(column.name).Kind != event.Null:
			return nil, invalid("tag %.64q is both in the tags column and in its own", column.name)
		default:
			value, err := tagCell(column.name, cell, r.decimalComma)
			if err != nil {
				return nil, err
			}
			tags = append(tags, event.Tag{Name: column.name, Value: value})
		}
	}
	return tags, nil
}
