package intake

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// readJSON cuts the input into events before it parses any, so that a broken one harms no other.
// A JSON decoder cannot do the cutting: it stops for good at the first syntax error, and every later event
// and its line number would be lost.
func readJSON(in *input, yield func(Item) bool) {
	first, err := in.skipSpace()
	switch {
	case errors.Is(err, io.EOF):
	case err != nil:
		yield(Item{Line: in.lines + 1, Err: unreadable(err), Fatal: true})
	case first == '[':
		readArray(in, parseItem, yield)
	default:
		readLines(in, yield)
	}
}

// skipSpace returns the first byte that is not white space, and leaves it unread.
func (in *input) skipSpace() (byte, error) {
	for {
		c, err := in.ReadByte()
		switch {
		case err != nil:
			return 0, err
		case c == '\n':
			in.lines++
		case c != ' ' && c != '\t' && c != '\r':
			return c, in.UnreadByte()
		}
	}
}

func parseItem(raw []byte, line int) Item {
	ev, err := ParseEvent(raw)
	return Item{Event: ev, Line: line, Err: err}
}

// nesting follows brackets and strings, and checks nothing else.
type nesting struct {
	depth             int
	inString, escaped bool
}

// scan passes over text. It returns the place of the first comma or closing bracket at depth 0, or -1.
func (n *nesting) scan(text []byte) int {
	for i, c := range text {
		switch {
		case n.inString:
			// No string spans lines, so a missing quote spoils one line only.
			n.inString = c != '\n' && (c != '"' || n.escaped)
			n.escaped = c == '\\' && !n.escaped
		case c == '"':
			n.inString = true
		case c == '{' || c == '[':
			n.depth++
		case n.depth == 0 && (c == ',' || c == ']'):
			return i
		case n.depth > 0 && (c == '}' || c == ']'):
			n.depth--
		}
	}
	return -1
}

func readArray(in *input, parse func(raw []byte, line int) Item, yield func(Item) bool) {
	_, _ = in.Discard(1) // the bracket, which is buffered
	var raw []byte
	for end := byte(','); end == ','; {
		_, _ = in.skipSpace() // a failed read fails again in element
		line := in.lines + 1
		var err error
		raw, end, err = in.element(raw[:0])
		switch {
		case errors.Is(err, io.EOF):
			yield(Item{Line: line, Err: invalid("the array never ends: a quote or a bracket is missing"), Fatal: true})
			return
		case err != nil:
			yield(Item{Line: line, Err: unreadable(err), Fatal: true})
			return
		case len(raw) == 0 && end == ']': // an empty array, or a comma after the last event
		case !yield(parse(raw, line)):
			return
		}
	}
	if _, err := in.skipSpace(); err == nil {
		yield(Item{Line: in.lines + 1, Err: invalid("there is more text after the end of the array"), Fatal: true})
	} else if !errors.Is(err, io.EOF) {
		yield(Item{Line: in.lines + 1, Err: unreadable(err), Fatal: true})
	}
}

// element appends an array's next element to raw, and returns the comma or bracket that ends it.
func (in *input) element(raw []byte) ([]byte, byte, error) {
	var n nesting
	for {
		if _, err := in.Peek(1); err != nil {
			return raw, 0, err
		}
		text, _ := in.Peek(in.Buffered())
		end := n.scan(text)
		if end >= 0 {
			text = text[:end]
		}
		raw = appendBounded(raw, text)
		in.lines += bytes.Count(text, []byte{'\n'})
		_, _ = in.Discard(len(text))
		if end >= 0 {
			c, err := in.ReadByte()
			return raw, c, err
		}
	}
}

// readLines reads an event a line. One whose braces stay open goes on over the next lines, until
// they close or a line plainly starts another event.
func readLines(in *input, yield func(Item) bool) {
	var (
		held    []byte // an event that does not parse as it stands
		heldAt  int
		open    nesting
		yielded bool
		taken   bool // some event was good
	)
	release := func(last bool) bool {
		item := parseItem(held, heldAt)
		item.Fatal = last && !yielded && item.Err != nil && !json.Valid(held)
		taken = taken || item.Err == nil
		held, open, yielded = held[:0], nesting{}, true
		return yield(item)
	}
	for {
		text, err := in.line()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				yield(Item{Line: in.lines + 1, Err: unreadable(err), Fatal: true})
			} else if len(held) > 0 {
				release(true)
			}
			return
		}
		if len(text) <= MaxEventBytes && len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		if len(held) > 0 && (open.depth == 0 || startsEvent(held, text)) && !release(false) {
			return
		}
		if len(held) == 0 {
			if !taken && isOfArray(text) {
				yield(Item{Line: in.lines, Err: errBuriedArray, Fatal: true})
				return
			}
			if item := parseItem(text, in.lines); item.Err == nil {
				yielded, taken = true, true
				if !yield(item) {
					return
				}
				continue
			}
			heldAt = in.lines
		}
		held = appendBounded(held, text)
		if open.scan(text) >= 0 || held[leadingSpace(held)] != '{' {
			open = nesting{}
		}
	}
}

var errBuriedArray = invalid("this belongs to an array, but the text does not begin with [; " +
	"remove what is around the array")

// isOfArray spots an array under a comment or inside an object. Read by lines, only its last event would be good.
func isOfArray(line []byte) bool {
	line = bytes.TrimSpace(line)
	element, comma := bytes.CutSuffix(line, []byte(","))
	return bytes.HasPrefix(line, []byte("[")) && (len(line) == 1 || line[1] == '{' || line[1] == ' ') ||
		comma && bytes.HasPrefix(element, []byte("{")) && json.Valid(element)
}

// leadingSpace is the place of the first byte of a short indentation's text.
func leadingSpace(text []byte) int {
	head := text[:min(len(text), 256)]
	return min(len(head)-len(bytes.TrimLeft(head, " \t")), len(text)-1)
}

// startsEvent tells a new event from the rest of an open one, in which only tags start with a brace.
func startsEvent(held, line []byte) bool {
	if line[leadingSpace(line)] != '{' {
		return false
	}
	if !bytes.HasSuffix(bytes.TrimSpace(held), []byte(":")) {
		return true
	}
	return json.Valid(line) && bytes.Contains(line, []byte(`"player"`))
}
