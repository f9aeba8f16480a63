package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// syntaxError is why a file could not be made into a tree.
type syntaxError struct {
	line, column int
	cause        error
}

func (e *syntaxError) Error() string { return e.cause.Error() }

func (e *syntaxError) problem(file string) Problem {
	return Problem{File: file, Line: e.line, Column: e.column, Message: e.Error()}
}

// load returns the documents of all the files but the tables.
func (p *parser) load(files []File) (documents []*value) {
	size := 0
	for _, file := range files {
		size += len(file.Data)
	}
	isTable := tableTest(files)
	switch {
	case len(files) == 0:
		p.errors.add(Problem{Message: "the catalog has no files"})
	case len(files) > maxFiles:
		p.errors.add(Problem{Message: errTooMany.Error()})
	case size > MaxBytes:
		p.errors.add(Problem{File: files[0].Name, Message: errTooLarge.Error()})
	case !slices.ContainsFunc(files, func(file File) bool { return !isTable(file) }):
		p.errors.add(Problem{File: files[0].Name, Message: "this is a table; give the catalog whose `each` names it"})
	}
	if p.errors.count > 0 {
		return nil
	}
	var whole node
	for _, file := range slices.DeleteFunc(slices.Clone(files), isTable) {
		roots, err := p.parseFile(file.Data)
		if err != nil {
			problem := Problem{File: file.Name, Line: 1, Message: err.Error()}
			if syntax, ok := errors.AsType[*syntaxError](err); ok {
				problem = syntax.problem(file.Name)
			}
			p.errors.add(problem)
		}
		first := len(documents)
		for _, root := range roots {
			documents = append(documents, &value{member: root, file: file.Name})
			whole.values, whole.bytes = whole.values+root.values, whole.bytes+root.bytes
			if whole.values > maxValues || whole.bytes > MaxBytes {
				p.errorf(documents[len(documents)-1], "%v", errExpanded)
				return nil
			}
		}
		if !p.partial {
			p.checkTyping(file, documents[first:])
		}
	}
	return documents
}

// decodeText drops a byte-order mark and decodes UTF-16.
func decodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

func (p *parser) parseFile(data []byte) (roots []member, err error) {
	if data, err = decodeText(data); err != nil {
		return nil, err
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
			return nil, &syntaxError{line: line, cause: errors.New("this is not UTF-8 text; save the file as UTF-8")}
		}
	}
	// The YAML library refuses some JSON, such as an emoji written as two \u escapes.
	isJSON := json.Valid(data)
	if !p.stored {
		if err := checkCounts(data, isJSON); err != nil {
			return nil, err
		}
	}
	if !p.stored && !isJSON {
		if comment := findJSONComment(data); comment != nil {
			return nil, comment
		}
	}
	if isJSON {
		roots, err = parseJSON(data)
	} else {
		roots, err = parseYAML(data)
	}
	if syntax, ok := errors.AsType[*syntaxError](err); ok && !isJSON {
		if slip := cmp.Or(findSlip(data, syntax.line, true), findMistyped(data, syntax.line)); slip != nil {
			return nil, slip
		}
	}
	if err == nil && len(roots) == 0 {
		err = errors.New("the file is empty; a catalog with no quests says `quests: []`")
	}
	return roots, err
}
