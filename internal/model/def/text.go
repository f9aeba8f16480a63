package def

import (
	"maps"
	"strings"

	"golang.org/x/text/language"
)

// Text is a name or a description, which may be translated.
type Text struct {
	Default    string            // in the catalog's language
	ByLanguage map[string]string // by canonical tag, such as "pt-BR"; nil for plain text
}

func (t Text) String() string { return t.Default }

// In returns the text in a language, else in its more general form ("pt" for "pt-BR"), else the default.
func (t Text) In(tag string) string {
	if text, ok := t.Translation(tag); ok {
		return text
	}
	return t.Default
}

// Translation is In without the default.
func (t Text) Translation(tag string) (text string, found bool) {
	for tag != "" && !found {
		text, found = t.ByLanguage[tag]
		tag = tag[:max(strings.LastIndexByte(tag, '-'), 0)]
	}
	return text, found
}

// Equal reports whether two texts read the same in every language.
func (t Text) Equal(o Text) bool {
	return t.Default == o.Default && maps.Equal(t.ByLanguage, o.ByLanguage)
}

// maxWishBytes is far above any real Accept-Language header.
const maxWishBytes = 512

// PickLanguage takes a tag such as "de-AT", or a whole Accept-Language header, and returns an index into Languages.
// That is 0, the catalog's own language, if nothing fits.
func (c *Catalog) PickLanguage(wish string) int {
	if wish == "" || len(c.Languages) < 2 || len(wish) > maxWishBytes {
		return 0
	}
	// One at a time, so that a tag which the library does not know spoils no other.
	best, bestWeight := 0, float32(0)
	for entry := range strings.SplitSeq(wish, ",") {
		tags, weights, err := language.ParseAcceptLanguage(entry)
		if err != nil || len(tags) == 0 || weights[0] <= bestWeight {
			continue
		}
		if index, fits := c.nearestLanguage(tags[0]); fits {
			best, bestWeight = index, weights[0]
		}
	}
	return best
}

// nearestLanguage takes another script or region of the same language, but no guess at a neighbouring language.
func (c *Catalog) nearestLanguage(wanted language.Tag) (index int, fits bool) {
	found, index, confidence := c.matcher.Match(wanted)
	wantedBase, _ := wanted.Base()
	foundBase, _ := found.Base()
	return index, confidence >= language.High || confidence == language.Low && wantedBase == foundBase
}

func (c *Catalog) linkLanguages() {
	tags := make([]language.Tag, len(c.Languages))
	for i, tag := range c.Languages {
		tags[i] = language.Make(tag)
	}
	c.matcher = language.NewMatcher(tags)
}
