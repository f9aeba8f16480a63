package catalog

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// tagForm reads a value with the type that it was written in: 5 and "5" are different tags.
var tagForm = form[event.Scalar]{schema{Type: textTypes}, func(p *parser, v *value) event.Scalar {
	switch v.kind {
	case textNode:
		// Plain spaces stay only inside quotes, where they are meant.
		if event.TrimUnseen(v.text) != strings.Trim(v.text, " ") {
			p.refusef(v, "%+.64q begins or ends with an invisible character, so it would not match; remove it", v.text)
		}
		return event.TextOf(textForm.read(p, v))
	case boolNode:
		return event.BoolOf(v.text == "true")
	case numberNode:
		return numberForm.read(p, v)
	default:
		p.errorf(v, "must be text, a number or a boolean, not %s", v.describe())
		return event.Scalar{}
	}
}}

var numberForm = form[event.Scalar]{schema{Type: types{"number", "string"}, Pattern: digits.String()}, readNumber}

func readNumber(p *parser, v *value) event.Scalar {
	n, err := parseWhole(v.text)
	switch {
	case err == nil:
		return event.IntOf(n)
	case errors.Is(err, errRounded):
		p.errorf(v, roundedMessage, v.describe())
	case v.kind != numberNode:
		p.errorf(v, "must be a number, not %s", v.describe())
	case digits.MatchString(v.text):
		p.errorf(v, "%s does not fit in 64 bits; put it in quotes to match it as text", v.describe())
	default:
		if f, err := strconv.ParseFloat(v.text, 64); err == nil {
			return event.FloatOf(f)
		}
		p.errorf(v, "the number %s is out of range", v.describe())
	}
	return event.Scalar{}
}

var rangeForm = checked(object(def.Test{}, table[def.Test]{
	optional("at_least", "The least number that matches.", numberForm,
		func(t *def.Test, n event.Scalar) { t.AtLeast = n }),
	optional("at_most", "The greatest number that matches.", numberForm,
		func(t *def.Test, n event.Scalar) { t.AtMost = n }),
}), func(p *parser, v *value, t *def.Test) {
	switch {
	case !t.AtLeast.IsNumber() && !t.AtMost.IsNumber():
		p.refusef(v, "a range needs at_least, at_most or both")
	case t.AtLeast.IsNumber() && t.AtMost.IsNumber() && t.AtLeast.Compare(t.AtMost) > 0:
		p.warnf(v, "at_least is above at_most, so this never matches")
	}
})

// valuesForm reads one value or a list of them.
func valuesForm(one form[event.Scalar]) form[[]event.Scalar] {
	list := listOf(one, 1, maxOneOf)
	s := schema{AnyOf: []schema{one.schema, list.schema}}
	return form[[]event.Scalar]{s, func(p *parser, v *value) []event.Scalar {
		if v.kind == listNode {
			return list.read(p, v)
		}
		return []event.Scalar{one.read(p, v)}
	}}
}

// testForm reads what a tag must be: one of some values, anything but them, or within a range.
func testForm(one form[event.Scalar]) form[def.Test] {
	values := valuesForm(one)
	others := object(def.Test{Not: true}, table[def.Test]{
		required("not", "Matches any value but these. A missing tag still does not match.", values,
			func(t *def.Test, values []event.Scalar) { t.OneOf = values }),
	})
	s := schema{AnyOf: append(slices.Clip(values.schema.AnyOf), rangeForm.schema, others.schema)}
	return form[def.Test]{s, func(p *parser, v *value) def.Test {
		switch {
		case v.has("not"):
			return *others.read(p, v)
		case v.kind == mapNode:
			return *rangeForm.read(p, v)
		default:
			return def.Test{OneOf: values.read(p, v)}
		}
	}}
}

// whereForm reads tests of an event, whose `delta` is a number however it is written, or of a profile.
func whereForm(ofEvent bool) form[def.Where] {
	readDelta := func(p *parser, v *value) event.Scalar { return event.IntOf(int64Form.read(p, v)) }
	ofTag, ofDelta := testForm(tagForm), testForm(form[event.Scalar]{read: readDelta})
	return form[def.Where]{mapSchema(ofTag.schema), func(p *parser, v *value) (where def.Where) {
		if !p.expect(v, mapNode) {
			return nil
		}
		if len(v.members) > p.limit(event.MaxTags) {
			p.errorf(v, "tests %d names; the limit is %d", len(v.members), event.MaxTags)
			return nil
		}
		for _, entry := range slices.DeleteFunc(p.entries(v), func(e *value) bool { return !p.checkName(e, e.key) }) {
			one := ofTag
			if ofEvent && entry.key == def.DeltaTag {
				one = ofDelta
			}
			test := one.read(p, entry)
			test.Tag = entry.key
			where = append(where, test)
		}
		return where
	}}
}
