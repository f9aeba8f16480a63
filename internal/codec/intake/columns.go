package intake

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/questd/questd/internal/model/fault"
)

// field is a part of an event that a column can hold.
type field int

const (
	playerField field = iota
	attrField
	keyField
	dtField
	atField
	oriField
	idField
	deltaField
	valueField
	timeField
	tagsField
	fieldCount
)

// headings are each field's folded names, the preferred one first.
var headings = [fieldCount][]string{
	playerField: {"player", "playerid", "userid", "uid"},
	attrField:   {"attr", "attribute"},
	keyField:    {"key"},
	dtField:     {"dt", "dtid"},
	atField:     {"at", "atid"},
	oriField:    {"ori", "oriid"},
	idField:     {"id", "eventid"},
	deltaField:  {"delta"},
	valueField:  {"value"},
	timeField:   {"time", "timestamp", "datetime", "date"},
	tagsField:   {"tags"},
}

// columns says what each column of an event file holds.
type columns struct {
	place [fieldCount]int // -1 if absent
	tags  []tagColumn
}

type tagColumn struct {
	name  string // empty for a column with no heading
	place int
}

func isEventHeader(cells []string) bool {
	has := func(f field) bool { return findColumn(cells, headings[f]) >= 0 }
	return has(playerField) && (has(attrField) || has(keyField) || has(dtField))
}

func readColumns(header []string) (*columns, *fault.Error) {
	c := new(columns)
	for f, names := range headings {
		c.place[f] = findColumn(header, names)
	}
	if absent := c.place[dtField] < 0; absent != (c.place[atField] < 0) || absent != (c.place[oriField] < 0) {
		return nil, invalid("the columns dt, at and ori go together; to make one of them a tag, name it tags.NAME")
	}
	named := map[string]bool{}
	for place, heading := range header {
		// A first column with no heading holds the row numbers that data frames write.
		if slices.Contains(c.place[:], place) || place == 0 && heading == "" {
			continue
		}
		if !utf8.ValidString(heading) {
			return nil, notUTF8(heading)
		}
		name, explicit := tagName(heading)
		if !explicit {
			if err := c.checkNotMistaken(header, heading); err != nil {
				return nil, err
			}
		}
		if named[name] {
			return nil, invalid("two columns hold the tag %.64q", name)
		}
		named[name] = name != ""
		c.tags = append(c.tags, tagColumn{name: name, place: place})
	}
	return c, nil
}

// tagName turns "Game Mode" and "TAGS.MODE" into game_mode and mode, since catalogs name tags in
// lower case and spreadsheets do not. "mapId" and "tags.VIP" were typed with care, and stay.
func tagName(heading string) (name string, explicit bool) {
	name = heading
	if prefix, rest, ok := strings.Cut(heading, "."); ok && (fold(prefix) == "tags" || fold(prefix) == "tag") {
		name, explicit = strings.TrimSpace(rest), true
	}
	if first, _ := utf8.DecodeRuneInString(heading); unicode.IsUpper(first) {
		name = strings.ToLower(name)
	}
	if !explicit {
		name = strings.Join(strings.Fields(name), "_")
	}
	return name, explicit
}

// checkNotMistaken refuses a heading that repeats a field's, or misspells that of an absent field:
// as a tag, its cells would silently not count.
func (c *columns) checkNotMistaken(header []string, heading string) *fault.Error {
	folded := fold(heading)
	for f, names := range headings {
		if place := c.place[f]; place >= 0 {
			if fold(header[place]) == folded {
				return invalid("the column %.64q comes twice", heading)
			}
			continue
		}
		for _, name := range names {
			if (len(name) > 4 || name == names[0] && len(name) == 4) && isSlip(folded, name) {
				return invalid("unknown column %.64q: did you mean %q? For a tag, write tags.%.64s", heading, names[0], heading)
			}
		}
	}
	return nil
}

// isSlip reports whether one letter is wrong, missing or extra, or two neighbours are swapped.
func isSlip(typed, name string) bool {
	for i := 1; i < len(name); i++ {
		if typed == name[:i-1]+name[i:i+1]+name[i-1:i]+name[i+1:] {
			return true
		}
	}
	return len(typed) <= len(name)+utf8.UTFMax && levenshtein.ComputeDistance(typed, name) == 1
}
