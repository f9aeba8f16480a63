package catalog

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

var sectionLimits = []struct {
	name string
	most int
}{{"quests", maxQuests}, {"attributes", maxAttrs}, {"boxes", maxBoxes}}

// checkCounts refuses a file with too many quests, attributes or boxes from its text, before any tree is built.
// What it cannot see, such as a sum over files, is refused when the sections are read.
func checkCounts(data []byte, isJSON bool) error {
	for _, section := range sectionLimits {
		line := 0
		if isJSON {
			line = jsonEntryLine(data, section.name, section.most)
		} else if starts := blockEntries(data, section.name, section.most); len(starts) > section.most {
			line = starts[section.most].line
		}
		if line > 0 {
			cause := fmt.Errorf("the catalog has more than the limit of %d %s", section.most, section.name)
			return &syntaxError{line: line, cause: cause}
		}
	}
	return nil
}

// jsonEntryLine is the line on which a top-level section's entry of this index ends, or 0 if there is none.
func jsonEntryLine(data []byte, section string, index int) int {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return 0
	}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() != '"' {
			return 0
		}
		if name.String() == section {
			break
		}
		_ = decoder.SkipValue() // an error comes again at the next read
	}
	values := index + 1
	switch opening, _ := decoder.ReadToken(); opening.Kind() {
	case '{':
		values *= 2 // names count too
	case '[':
	default:
		return 0
	}
	for range values {
		if _, err := decoder.ReadValue(); err != nil {
			return 0
		}
	}
	return 1 + bytes.Count(data[:decoder.InputOffset()], []byte("\n"))
}
