package catalog

import (
	"bytes"
	"regexp"
	"strings"
)

// These slips are valid YAML, but it reads them as something that nobody meant. The tree no longer shows how a value
// was typed, so each is confirmed on its line of the text.

var (
	hashInText   = regexp.MustCompile(` #[\pL\pN]`)
	commaInDigit = regexp.MustCompile(`,\d{3}`)
	threeDigits  = regexp.MustCompile(`^\d{3}$`)
	curlyQuoted  = regexp.MustCompile(`^[“”„‘’‚«](.*)[“”‘’»]$`)
	afterHash    = regexp.MustCompile(`^ +#([\pL\pN])`)
)

// typedFile is a file's lines, for the values that were read from it.
type typedFile struct {
	*parser
	lines []string
}

// checkTyping looks for such slips in the documents that were read from a file.
func (p *parser) checkTyping(file File, documents []*value) {
	text, err := decodeText(file.Data)
	if p.stored || err != nil {
		return
	}
	if !hashInText.Match(text) && !commaInDigit.Match(text) && !bytes.ContainsAny(text, "“”„‘’‚«") {
		return
	}
	typed := typedFile{p, strings.Split(string(text), "\n")}
	for _, document := range documents {
		typed.check(document, false)
	}
}

// check goes through v. forPeople is true inside a text that is shown, or `meta`.
func (f typedFile) check(v *value, forPeople bool) {
	for i, m := range v.members {
		if m.kind == numberNode || m.kind == boolNode || int(m.line) > len(f.lines) || f.errors.overflow {
			continue
		}
		child, line := v.child(i), f.lines[m.line-1]
		shown := forPeople || m.key == "name" || m.key == "description" || m.key == "meta"
		f.checkQuotes(child, m.key, line)
		switch {
		case m.kind == nullNode && v.kind == mapNode && i > 0:
			f.checkThousands(v, i, line)
		case m.kind == textNode && shown:
			f.checkHash(child, line)
		case m.kind == textNode:
			f.checkQuotes(child, m.text, line)
		default:
			f.check(child, shown)
		}
	}
}

// checkQuotes finds `result: “win”`, as a word processor or a chat writes it.
func (f typedFile) checkQuotes(v *value, text, line string) {
	found := curlyQuoted.FindStringSubmatch(text)
	if found == nil || !strings.Contains(line, text) {
		return
	}
	if !strings.Contains(line, `"`+text) && !strings.Contains(line, `'`+text) {
		f.refusef(v, "YAML takes curly quotes as part of the text, so %.64s would never match; write %.64q", text, found[1])
	}
}

// checkHash finds `name: Weekend #1`. A comment has a space after its #, as a rule.
func (f typedFile) checkHash(v *value, line string) {
	_, rest, _ := strings.Cut(line, v.key+": ")
	rest, isPlain := strings.CutPrefix(strings.TrimLeft(rest, " "), v.text)
	found := afterHash.FindStringSubmatch(rest)
	if !isPlain || found == nil {
		return
	}
	report := f.warnf
	if digits.MatchString(found[1]) {
		report = f.refusef
	}
	report(v, "a # after a space begins a comment, so this is only %.64q; write %.128q, or put a space after the #",
		v.text, strings.TrimSpace(v.text+rest))
}

// checkThousands finds `{amount: 1,000}`, which is the amount 1 and the key 000.
func (f typedFile) checkThousands(mapping *value, i int, line string) {
	number := mapping.members[i-1]
	if number.kind != numberNode {
		return
	}
	typed := number.text
	for _, m := range mapping.members[i:] {
		if m.kind != nullNode || !threeDigits.MatchString(m.key) {
			break
		}
		typed += "," + m.key
	}
	if typed != number.text && strings.Contains(line, typed) {
		f.refusef(mapping.child(i-1), commaMessage, typed, strings.ReplaceAll(typed, ",", ""))
	}
}

const commaMessage = "%.64s has a comma, which a number cannot have; write %.64s"

var withThousands = regexp.MustCompile(`^[-+]?\d{1,3}(,\d{3})+$`)
