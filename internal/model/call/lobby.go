package call

import (
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/fault"
)

// View says how much of a quest is shown. The empty one is FullView.
type View string

// The views.
const (
	FullView     View = "full"
	ProgressView View = "progress" // without names, rewards and meta
)

// Check refuses an unknown view.
func (v View) Check() *fault.Error {
	if v != "" && v != FullView && v != ProgressView {
		return fault.New(fault.InvalidRequest, "view is %.32q; it must be full or progress", v)
	}
	return nil
}

// MaxLangBytes is far above any real Accept-Language header. A longer wish gets the catalog's own language.
const MaxLangBytes = 512

// Style is how quests are shown. The zero value is the full view in the catalog's own language.
type Style struct {
	Lang string `json:"lang,omitempty"` // a tag, or a list as in Accept-Language
	View View   `json:"view,omitempty"`
}

// Plain drops what makes no difference, so that styles which are the same compare as equal.
func (s Style) Plain() Style {
	switch {
	case s.View == ProgressView:
		return Style{View: ProgressView}
	case len(s.Lang) > MaxLangBytes:
		return Style{}
	default:
		return Style{Lang: s.Lang}
	}
}

// maxListed bounds the classes, and the areas, of one request.
const maxListed = 64

func checkList(name, list string) *fault.Error {
	if n := strings.Count(list, ",") + 1; n > maxListed {
		return fault.New(fault.LimitExceeded, "%s lists %d names; the limit is %d", name, n, maxListed)
	}
	return nil
}

// Filter picks quests by class and area.
type Filter struct{ classes, areas []string } // nil picks all

// Filter reads the request's Class and Area.
func (r *Request) Filter() Filter { return Filter{namesIn(r.Class), namesIn(r.Area)} }

func namesIn(list string) []string {
	if list == "" {
		return nil
	}
	names := []string{list} // a name may itself have a comma
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		if name != "" && name != list {
			names = append(names, name)
		}
	}
	return names
}

// Picks reports whether a quest of this class and area passes.
func (f Filter) Picks(class, area string) bool {
	return (f.classes == nil || slices.Contains(f.classes, class)) && (f.areas == nil || slices.Contains(f.areas, area))
}
