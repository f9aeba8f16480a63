package event

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/fault"
)

// maxRemovals lets a game send all the fields that it knows of, with null for those that a player lacks.
const maxRemovals = 4 * MaxTags

// Tag is a named scalar.
type Tag struct {
	Name  string
	Value Scalar
}

// Tags are an event's tags or a player's profile. They are few, so a slice beats a map.
type Tags []Tag

// Get returns the named value, or a Null one.
func (t Tags) Get(name string) Scalar {
	for i := range t {
		if sameName(t[i].Name, name) {
			return t[i].Value
		}
	}
	return Scalar{}
}

// sameName compares in Unicode NFC.
func sameName(a, b string) bool {
	return a == b || !isASCII(a) && !isASCII(b) && norm.NFC.String(a) == norm.NFC.String(b)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Merge returns t with patch laid over it. A Null in patch removes the field.
func (t Tags) Merge(patch Tags) Tags {
	merged := slices.Clone(t)
	for _, tag := range patch {
		merged = slices.DeleteFunc(merged, func(old Tag) bool { return sameName(old.Name, tag.Name) })
		if tag.Value.Kind != Null {
			merged = append(merged, tag)
		}
	}
	return merged
}

// Check applies the size limits; noun is what a refusal calls one of them.
func (t Tags) Check(noun string) *fault.Error {
	if len(t) > MaxTags {
		return fault.New(fault.LimitExceeded, "%d %ss; the limit is %d", len(t), noun, MaxTags)
	}
	return t.checkEach(noun)
}

func (t Tags) checkEach(noun string) *fault.Error {
	for i := range t {
		switch tag := &t[i]; {
		case len(tag.Name) > MaxNameBytes:
			return fault.New(fault.LimitExceeded, "a %s name has %d bytes; the limit is %d", noun, len(tag.Name), MaxNameBytes)
		case len(tag.Value.Text) > MaxTextBytes:
			return fault.New(fault.LimitExceeded, "%s %q has %d bytes; the limit is %d",
				noun, tag.Name, len(tag.Value.Text), MaxTextBytes)
		case math.IsNaN(tag.Value.Float) || math.IsInf(tag.Value.Float, 0):
			return fault.New(fault.InvalidRequest, "%s %q is not a finite number", noun, tag.Name)
		}
	}
	return nil
}

// CheckPatch refuses a change that no profile could take. It comes before Merge, whose cost is quadratic.
func (t Tags) CheckPatch() *fault.Error {
	removed := 0
	for i := range t {
		if t[i].Value.Kind == Null {
			removed++
		}
	}
	switch {
	case len(t)-removed > MaxTags:
		return fault.New(fault.LimitExceeded, "%d profile fields; the limit is %d", len(t)-removed, MaxTags)
	case removed > maxRemovals:
		return fault.New(fault.LimitExceeded, "%d profile fields are null; the limit is %d", removed, maxRemovals)
	}
	return t.checkEach("profile field")
}

// MarshalJSON writes a flat object.
func (t Tags) MarshalJSON() ([]byte, error) {
	object := make(map[string]Scalar, len(t))
	for _, tag := range t {
		object[tag.Name] = tag.Value
	}
	return json.Marshal(object)
}

// UnmarshalJSON reads a flat object, in order of name.
func (t *Tags) UnmarshalJSON(data []byte) error {
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil {
		return fmt.Errorf("must be a flat object, not %.32s", data)
	}
	*t = make(Tags, len(object))
	for i, name := range slices.Sorted(maps.Keys(object)) {
		(*t)[i].Name = name
		if err := (*t)[i].Value.UnmarshalJSON(object[name]); err != nil {
			return fmt.Errorf("%q %w", name, err)
		}
	}
	return nil
}
