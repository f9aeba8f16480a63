package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"
)

// A slip is a character that an editor or a web page put in, which is hard to see, and which YAML reads as something
// else. The errors that follow from it name no cause, and often another line.

func slipAt(data []byte, offset int, cause string) *syntaxError {
	lineStart := bytes.LastIndexByte(data[:offset], '\n') + 1
	line := 1 + bytes.Count(data[:offset], []byte("\n"))
	return &syntaxError{line: line, column: 1 + utf8.RuneCount(data[lineStart:offset]), cause: errors.New(cause)}
}

var (
	looksLikeJSON = regexp.MustCompile(`^\s*(//|/\*|\{\s*("|//|/\*))`)
	// Strings and YAML's comments are matched so that what they hold is passed over.
	stringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^']*'|\s#.*|(?:^|[\s,{}\[\]])/[/*]`)

	// A ${column} that stands unquoted inside {…} or […], where YAML takes its brace for a mapping's.
	bareHole = regexp.MustCompile(`^(?:[^"'#]|"[^"]*")*[{\[,] *(?:[\w]+: +)?[\w ]*(\$\{)`)

	// Unquoted text that holds a colon and a space, on a line of its own or inside {…}.
	colonInText = regexp.MustCompile(`^[ -]*\w+: +([^\s"'{\[&*|>#][^#\r\n]*:(?: [^#\r\n]*)?)\s*(?:#.*\s*)?$|` +
		`[{,] *(?:name|description): +([^\s"'{\[&*][^,{}\[\]]*: [^,{}\[\]]*)`)
	closedSection = regexp.MustCompile(`^([ -]*)(\w+): *(\[ *\]|\{ *\})\s*(?:#.*\s*)?$`)

	tabIndent = regexp.MustCompile(`(?m)^[ -]*(\t)[ \t]*[^\s#]`)
	// An odd space in the indentation, or on either side of a key's colon.
	oddSpace = regexp.MustCompile(`(?m)(?:^[ -]*|^(?:[ -]*|[^"'#\n]*[{,] *)[\w$]+:?)` +
		`([\x{A0}\x{2000}-\x{200B}\x{202F}\x{3000}])`)
)

// findJSONComment is for a file that is not valid JSON. YAML would read the comment as part of a key or a value.
func findJSONComment(data []byte) *syntaxError {
	if !looksLikeJSON.Match(data) || !bytes.Contains(data, []byte("//")) && !bytes.Contains(data, []byte("/*")) {
		return nil
	}
	for offset := 0; ; {
		found := stringOrComment.FindIndex(data[offset:])
		if found == nil {
			return nil
		}
		match := data[offset+found[0] : offset+found[1]]
		offset += found[1]
		if len(match) <= len(" //") && (bytes.HasSuffix(match, []byte("//")) || bytes.HasSuffix(match, []byte("/*"))) {
			return slipAt(data, offset-len("//"), "JSON has no comments; remove this one, or begin it with #")
		}
	}
}

// findSlip looks for what caused an error on a line. A tab is legal in places, so it is blamed only nearby.
func findSlip(data []byte, errorLine int, syntax bool) *syntaxError {
	const linesAround = 2
	offset, line := 0, 0
	for text := range bytes.Lines(data) {
		line++
		if line > errorLine+linesAround {
			break
		}
		if line >= errorLine-linesAround {
			if syntax && bytes.HasPrefix(text, []byte("```")) {
				return slipAt(data, offset, "this is a Markdown fence; remove it, and the one that closes it")
			}
			if found := bareHole.FindSubmatchIndex(text); found != nil && syntax && line == errorLine {
				return slipAt(data, offset+found[2], `inside {…} or […], text with a ${column} needs quotes: "${column}"`)
			}
			if found := oddSpace.FindSubmatchIndex(text); found != nil {
				return slipAt(data, offset+found[2], "this is a no-break or other special space, not a plain one; type it again")
			}
			if found := tabIndent.FindSubmatchIndex(text); found != nil && syntax {
				return slipAt(data, offset+found[2], "this line is indented with a tab; YAML takes only spaces")
			}
		}
		offset += len(text)
	}
	return nil
}

// findMistyped looks for YAML's rules that a newcomer breaks, on the line of a syntax error and the one above it.
func findMistyped(data []byte, errorLine int) *syntaxError {
	var above []byte // the last line that holds something
	offset, aboveOffset, line := 0, 0, 0
	for text := range bytes.Lines(data) {
		line++
		content := bytes.TrimLeft(text, " ")
		if line == errorLine {
			indent, closed := len(text)-len(content), closedSection.FindSubmatchIndex(above)
			if closed != nil && (indent > closed[3] || indent == closed[3] && bytes.HasPrefix(content, []byte("- "))) {
				key, brackets := above[closed[4]:closed[5]], above[closed[6]:closed[7]]
				return slipAt(data, aboveOffset+closed[6], fmt.Sprintf(
					"%s says that %s is empty, but line %d adds to it; write `%s:` alone", brackets, key, line, key))
			}
			found := colonInText.FindSubmatchIndex(text)
			if found == nil {
				return nil
			}
			start, end := max(found[2], found[4]), max(found[3], found[5])
			return slipAt(data, offset+start, fmt.Sprintf(
				"a colon and a space begin a new key; if this is one text, write %.128q", bytes.TrimSpace(text[start:end])))
		}
		if len(bytes.TrimSpace(content)) > 0 && content[0] != '#' {
			above, aboveOffset = text, offset
		}
		offset += len(text)
	}
	return nil
}

// blameSlips puts a slip in the place of the errors around it.
func blameSlips(problems []Problem, files []File) Errors {
	for _, file := range files {
		text, err := decodeText(file.Data)
		if err != nil {
			continue
		}
		const mostSearches = 20 // each goes through the file
		var slips []Problem
		searches := 0
		for _, problem := range problems {
			if problem.File != file.Name || searches == mostSearches {
				continue
			}
			searches++
			if slip := findSlip(text, problem.Line, false); slip != nil {
				slips = append(slips, slip.problem(file.Name))
			}
		}
		if slips != nil {
			first := slices.IndexFunc(problems, func(p Problem) bool { return p.File == file.Name })
			problems = slices.DeleteFunc(problems, func(p Problem) bool { return p.File == file.Name })
			problems = slices.Insert(problems, first, slices.Compact(slips)...)
		}
	}
	return problems
}
