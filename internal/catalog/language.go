package catalog

import (
	"maps"
	"slices"

	"golang.org/x/text/language"

	"github.com/questd/questd/internal/model/def"
)

const (
	defaultLanguage = "en"
	maxLanguages    = 100
)

// translated is a text that is given by language, and where it stands.
type translated struct {
	text def.Text
	at   *value
}

// canonicalLanguage reads a tag such as de, pt-BR or zh_hant. It returns "" for anything else.
func (p *parser) canonicalLanguage(at *value, text string) string {
	tag, err := language.Parse(text)
	if err != nil || tag == language.Und {
		p.errorf(at, "%.64q is no language tag; write one such as en, de or pt-BR", text)
		return ""
	}
	return tag.String()
}

var languageForm = form[string]{schema{Type: types{"string"}}, func(p *parser, v *value) string {
	text, ok := p.text(v)
	if !ok {
		return ""
	}
	return p.canonicalLanguage(v, text)
}}

// shownTextForm reads what players see: text, or text by language.
var shownTextForm = form[def.Text]{
	schema{AnyOf: []schema{textForm.schema, mapSchema(nullable(textForm.schema))}}, readShownText,
}

func readShownText(p *parser, v *value) def.Text {
	if v.kind != mapNode {
		return def.Text{Default: textForm.read(p, v)}
	}
	text, first := def.Text{ByLanguage: map[string]string{}}, ""
	for _, entry := range p.entries(v) {
		tag := p.canonicalLanguage(entry, entry.key)
		_, repeated := text.ByLanguage[tag]
		switch {
		case tag == "" || entry.kind == nullNode:
		case repeated:
			p.errorf(entry, "the text is given twice in %s", tag)
		default:
			text.ByLanguage[tag] = textForm.read(p, entry)
			p.noteLanguage(entry, tag)
			if len(text.ByLanguage) == 1 {
				first = text.ByLanguage[tag]
			}
		}
	}
	if len(text.ByLanguage) == 0 {
		return def.Text{}
	}
	text.Default = first // if it lacks the catalog's language, any text is better than none
	text.Default = text.In(p.catalog.Languages[0])
	p.texts = append(p.texts, translated{text, v})
	return text
}

func (p *parser) noteLanguage(at *value, tag string) {
	switch known := p.catalog.Languages; {
	case slices.Contains(known, tag):
	case len(known) >= p.limit(maxLanguages):
		p.errorf(at, "the catalog has more than the limit of %d languages", maxLanguages)
	default:
		p.catalog.Languages = append(p.catalog.Languages, tag)
	}
}

// lintTranslations warns of each text that is given by language, and lacks one that others have.
func (p *parser) lintTranslations() {
	for _, t := range p.texts {
		var missing []string
		for _, tag := range p.catalog.Languages {
			if _, found := t.text.Translation(tag); !found {
				missing = append(missing, tag)
			}
		}
		if len(missing) > 0 {
			p.warnf(t.at, "the translation into %s is missing; it is given only in %s",
				allOf(missing), allOf(slices.Sorted(maps.Keys(t.text.ByLanguage))))
		}
	}
}
