package catalog

import (
	"encoding/json"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/questd/questd/internal/model/event"
)

// text reads any scalar as text.
func (p *parser) text(v *value) (string, bool) {
	switch {
	case v.kind == nullNode || v.kind == listNode || v.kind == mapNode:
		p.errorf(v, "must be text, not %s", v.describe())
	case v.respelt:
		p.errorf(v, "YAML reads this as %s; put it in quotes", v.text)
	default:
		return v.text, true
	}
	return "", false
}

func (p *parser) checkName(at *value, name string) bool {
	switch {
	case p.stored:
		return true
	case name == "":
		p.errorf(at, "a name must not be empty")
	case len(name) > maxNameBytes:
		p.errorf(at, "the name has %d bytes; the limit is %d", len(name), maxNameBytes)
	case strings.ContainsFunc(name, unicode.IsControl):
		p.errorf(at, "the name %q holds a control character", name)
	case event.TrimUnseen(name) != name:
		p.errorf(at, "the name %+q begins or ends with a space or an invisible character; remove it", name)
	default:
		return true
	}
	return false
}

var textTypes = types{"string", "number", "boolean"}

// nameForm reads what programs match on; textForm, what people read.
var nameForm = form[string]{schema{Type: textTypes, MinLength: 1, MaxLength: maxNameBytes, cell: nameCell}, readName}

func readName(p *parser, v *value) string {
	if name, ok := p.text(v); ok && p.checkName(v, name) {
		return name
	}
	return ""
}

var textForm = form[string]{schema{Type: textTypes, MaxLength: maxTextBytes, cell: textCell}, readText}

func readText(p *parser, v *value) string {
	text, _ := p.text(v)
	if len(text) > maxTextBytes {
		p.refusef(v, "the text has %d bytes; the limit is %d", len(text), maxTextBytes)
	}
	return text
}

var boolForm = form[bool]{schema{Type: types{"boolean"}}, func(p *parser, v *value) bool {
	switch strings.ToLower(v.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		p.errorf(v, "must be true or false, not %s", v.describe())
	}
	return false
}}

var (
	digits  = regexp.MustCompile(`^[-+]?[0-9]+(_[0-9]+)*$`)
	decimal = regexp.MustCompile(`^([-+]?\d+)(?:\.(\d+))?(?:[eE]\+?(\d\d?))?$`)

	errRounded = errors.New("rounded")
)

// parseWhole reads 1000, 1_000, 1000.0 and 1e3, without passing through a float.
func parseWhole(text string) (int64, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if digits.MatchString(text) {
		return strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return 0, strconv.ErrSyntax
	}
	fraction := strings.TrimRight(parts[2], "0")
	exponent, _ := strconv.Atoi(parts[3])
	if len(fraction) > exponent {
		return 0, strconv.ErrSyntax
	}
	n, err := strconv.ParseInt(parts[1]+fraction+strings.Repeat("0", exponent-len(fraction)), 10, 64)
	const spreadsheetDigits = 11 // longer numbers are shown, and saved, as 1.23E+17
	if err == nil && fraction != "" && exponent >= spreadsheetDigits {
		return 0, errRounded
	}
	return n, err
}

const roundedMessage = "%s looks rounded, as by a spreadsheet; write all its digits"

func whole[N int | int64 | uint32](lowest, highest N) form[N] {
	low, high := int64(lowest), int64(highest)
	s := schema{Type: types{"integer", "string"}, Pattern: digits.String()}
	if low > math.MinInt64 {
		s.Minimum = &low
	}
	if high < math.MaxInt64 {
		s.Maximum = &high
	}
	return form[N]{s, func(p *parser, v *value) N {
		switch n, err := parseWhole(v.text); {
		case errors.Is(err, errRounded):
			p.errorf(v, roundedMessage, v.describe())
		case err != nil && withThousands.MatchString(v.text):
			p.errorf(v, commaMessage, v.text, strings.ReplaceAll(v.text, ",", ""))
		case errors.Is(err, strconv.ErrSyntax):
			p.errorf(v, "must be a whole number, not %s", v.describe())
		case p.stored && err == nil && int64(N(n)) == n:
			return N(n)
		case n < low || err != nil && n < 0:
			p.errorf(v, "must be at least %d, not %s", low, v.describe())
		case n > high || err != nil:
			p.errorf(v, "must be at most %d, not %s", high, v.describe())
		default:
			return N(n)
		}
		return 0
	}}
}

var (
	idForm       = whole[uint32](1, math.MaxUint32)
	positiveForm = whole[int64](1, math.MaxInt64)
	int64Form    = whole[int64](math.MinInt64, math.MaxInt64)
)

// word reads one of a few words, in any letter case, as its index.
func word(words ...string) form[int] {
	return form[int]{wordSchema(words...), func(p *parser, v *value) int {
		i := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, v.text) })
		if i < 0 {
			p.errorf(v, "must be %s, not %s%s", oneOf(words), v.describe(), p.suggest(v.text, slices.Values(words), ""))
		}
		return max(i, 0)
	}}
}

// freeForm keeps any value as JSON.
var freeForm = form[json.RawMessage]{read: func(p *parser, v *value) json.RawMessage {
	if int(v.bytes) <= p.limit(maxFreeBytes) {
		if text := v.appendJSON(nil); len(text) <= p.limit(maxFreeBytes) {
			p.checkKeys(v)
			return text
		}
	}
	p.errorf(v, "is larger than the limit of %d KiB", maxFreeBytes>>10)
	return nil
}}

func (p *parser) checkKeys(v *value) {
	if v.kind == mapNode {
		p.entries(v)
	}
	for i, m := range v.members {
		if len(m.members) > 0 {
			p.checkKeys(v.child(i))
		}
	}
}
