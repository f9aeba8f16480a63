package intake

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// parser reads one event. Unlike encoding/json, jsontext refuses bad UTF-8 and repeated names.
type parser struct {
	decoder jsontext.Decoder
	source  bytes.Buffer
	text    string // a copy of the source, of which the event's strings are slices
	tags    event.Tags
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser(raw []byte) *parser {
	p, _ := parsers.Get().(*parser)
	p.source, p.text = *bytes.NewBuffer(raw), string(raw)
	p.decoder.Reset(&p.source)
	return p
}

// ParseEvent reads and checks one JSON event. The event shares no memory with raw.
func ParseEvent(raw []byte) (event.Event, *fault.Error) {
	if len(raw) > MaxEventBytes {
		return event.Event{}, tooLong("event")
	}
	p := newParser(raw)
	defer parsers.Put(p)
	var ev event.Event
	err := p.object("an event", func(name string) *fault.Error { return p.field(&ev, name) })
	if err == nil {
		err = p.end()
	}
	if err == nil {
		err = ev.Check()
	}
	if err != nil {
		return event.Event{}, err
	}
	return ev, nil
}

// parseTags reads a JSON object of tags that stands alone.
func parseTags(text string) (event.Tags, *fault.Error) {
	p := newParser([]byte(text))
	defer parsers.Put(p)
	tags, err := p.readTags()
	if err != nil {
		return nil, err
	}
	return tags, p.end()
}

func notJSON(err error) *fault.Error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalid("not valid JSON: it ends too soon")
	}
	return invalid("not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
}

// value returns the next value as it is written.
func (p *parser) value() (string, *fault.Error) {
	value, err := p.decoder.ReadValue()
	if err != nil {
		return "", notJSON(err)
	}
	end := int(p.decoder.InputOffset())
	return p.text[end-len(value) : end], nil
}

func (p *parser) end() *fault.Error {
	if rest := strings.Trim(p.text[p.decoder.InputOffset():], " \t\r\n"); rest != "" {
		return invalid("not valid JSON: %.32q follows the closing brace", rest)
	}
	return nil
}

// object calls member for each name; member must read the value.
func (p *parser) object(what string, member func(name string) *fault.Error) *fault.Error {
	if p.decoder.PeekKind() != '{' {
		value, err := p.value()
		if err != nil {
			return err
		}
		return invalid("%s must be a JSON object, not %.32s", what, value)
	}
	_, _ = p.decoder.ReadToken() // the brace that was peeked
	for p.decoder.PeekKind() != '}' {
		name, err := p.value()
		if err == nil {
			err = member(unquote(name))
		}
		if err != nil {
			return err
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return notJSON(err)
	}
	return nil
}

// unquote returns the text of a valid JSON string, and any other value as it is.
func unquote(value string) string {
	switch {
	case value[0] != '"':
		return value
	case !strings.Contains(value, `\`):
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // the decoder has checked it
	return string(text)
}

func (p *parser) field(ev *event.Event, name string) *fault.Error {
	var err *fault.Error
	switch name {
	case "tags":
		ev.Tags, err = p.readTags()
		return err
	case "id", "player", "attr", "key", "delta", "value", "time":
	default:
		return invalid("unknown field %.64q; an event has id, player, attr, key, delta, value, time and tags", name)
	}
	value, err := p.value()
	if err != nil || value == "null" {
		return err
	}
	switch name {
	case "id":
		ev.ID, err = identifier(name, value)
	case "player":
		ev.Player, err = identifier(name, value)
	case "attr":
		if value[0] != '"' {
			return invalid("attr must be text, not %.32s", value)
		}
		ev.Attr = unquote(value)
	case "key":
		ev.Key, ev.HasKey = jsonKey(value)
		if !ev.HasKey {
			return badKey(value)
		}
	case "delta":
		ev.HasDelta = true
		ev.Delta, err = WholeNumber(name, value)
	case "value":
		ev.HasValue = true
		ev.Value, err = WholeNumber(name, value)
	case "time":
		at, ok := parseTime(unquote(value))
		if !ok {
			return invalid("time must be RFC 3339, such as 2027-03-01T10:00:00Z, not %.48s", value)
		}
		ev.TimeMs = millis(at)
	}
	return err
}

// parseTime reads RFC 3339, which allows lower case and a space for the T, and ISO 8601's offsets +0800 and +08.
func parseTime(text string) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func (p *parser) readTags() (event.Tags, *fault.Error) {
	if p.decoder.PeekKind() == 'n' {
		_, err := p.value()
		return nil, err
	}
	p.tags = p.tags[:0]
	err := p.object("tags", func(name string) *fault.Error {
		value, err := p.value()
		if err != nil || value == "null" {
			return err
		}
		if len(p.tags) == event.MaxTags {
			return fault.New(fault.LimitExceeded, "more than %d tags, which is the limit", event.MaxTags)
		}
		tag := event.Tag{Name: name}
		if value[0] == '"' {
			tag.Value = event.TextOf(unquote(value))
		} else if err := tag.Value.UnmarshalJSON([]byte(value)); err != nil {
			return invalid("tag %.64q: %v", name, err)
		}
		p.tags = append(p.tags, tag)
		return nil
	})
	return append(event.Tags(nil), p.tags...), err
}

func identifier(name, value string) (string, *fault.Error) {
	if value[0] != '"' && !isDigits(strings.TrimPrefix(value, "-")) {
		return "", invalid("%s must be text or a whole number in digits, not %.32s", name, value)
	}
	return unquote(value), nil
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// WholeNumber reads a valid JSON value that is an exact int64: a number such as 5 or 5.0, or a string of digits.
func WholeNumber(name, value string) (int64, *fault.Error) {
	digits := unquote(value)
	if whole, fraction, ok := strings.Cut(value, "."); ok && strings.Trim(fraction, "0") == "" {
		digits = whole
	}
	return parseInt(name, digits, value)
}

func parseInt(name, digits, written string) (int64, *fault.Error) {
	n, err := strconv.ParseInt(digits, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, invalid("%s %.32s is out of the range of int64", name, written)
	case err != nil:
		return 0, invalid("%s must be a whole number in digits, not %.32s", name, written)
	}
	return n, nil
}

func jsonKey(value string) (event.Key, bool) {
	if value[0] != '[' {
		return event.Key{}, false
	}
	dt, rest, _ := strings.Cut(value[1:len(value)-1], ",")
	at, ori, _ := strings.Cut(rest, ",")
	return keyOf(dt, at, ori)
}

func keyOf(parts ...string) (key event.Key, ok bool) {
	if len(parts) != len(key) {
		return key, false
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(strings.TrimSpace(part), 10, 32)
		if err != nil {
			return event.Key{}, false
		}
		key[i] = uint32(n)
	}
	return key, true
}

func badKey(written string) *fault.Error {
	return invalid("key must be three whole numbers [dt, at, ori] from 0 to 4294967295, not %.48s", written)
}

// millis keeps the first instant of 1970 apart from 0, which means now.
func millis(at time.Time) int64 {
	if ms := at.UnixMilli(); ms != 0 {
		return ms
	}
	return 1
}
