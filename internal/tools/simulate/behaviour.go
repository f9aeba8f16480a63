package simulate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/jsonout"
)

// Behaviour says how made-up players play. Seed, Claims, Boxes and Profile apply to recorded ones too.
type Behaviour struct {
	Players int             `json:"players"`
	Days    int             `json:"days"`
	Start   Date            `json:"start"`
	Seed    uint64          `json:"seed"`
	Claims  float64         `json:"claims"` // the share of sessions in which the player accepts and claims
	Boxes   BoxHabit        `json:"boxes"`
	Profile map[string]Draw `json:"profile"`
	Groups  []Group         `json:"groups"`
	Events  []Habit         `json:"events"`
}

// Group is a kind of player.
type Group struct {
	Name    string          `json:"name,omitempty"`
	Weight  float64         `json:"weight"`
	Plays   float64         `json:"plays"` // the chance of a session on a day
	Quits   float64         `json:"quits"` // the chance, after each day, of never coming back
	Pace    float64         `json:"pace"`  // multiplies each PerDay
	Profile map[string]Draw `json:"profile,omitempty"`
	Events  []Habit         `json:"events,omitempty"` // besides everyone's
}

// UnmarshalJSON fills in the defaults.
func (g *Group) UnmarshalJSON(data []byte) error {
	type plain Group
	*g = Group{Weight: 1, Plays: 1, Pace: 1}
	return decodeStrictly(data, (*plain)(g))
}

// Habit is an event that players send.
type Habit struct {
	Attr   string          `json:"attr"`
	PerDay float64         `json:"per_day,omitempty"`
	Once   string          `json:"once,omitempty"` // instead of PerDay: onceADay or onceEver
	Delta  Draw            `json:"delta,omitzero"`
	Value  Draw            `json:"value,omitzero"`
	Tags   map[string]Draw `json:"tags,omitempty"`
}

const (
	onceADay = "day"
	onceEver = "ever"
)

// BoxHabit is when a player opens a box: "ready", "full" or "never".
type BoxHabit string

func (h BoxHabit) opens(box *def.Box, holds int64) bool {
	return holds >= max(box.OpensFrom, 1) && (h == "ready" || h == "full" && holds >= box.Cap)
}

// Date is a day in UTC. The zero value is none.
type Date struct{ ms int64 }

// UnmarshalText reads 2027-03-01.
func (d *Date) UnmarshalText(text []byte) error {
	day, err := time.Parse(time.DateOnly, string(text))
	if err != nil || day.Unix() <= 0 {
		return fmt.Errorf("%.32q is not a date after 1970, such as 2027-03-01", text)
	}
	d.ms = day.UnixMilli()
	return nil
}

// MarshalText is the inverse of UnmarshalText.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Date) String() string { return time.UnixMilli(d.ms).UTC().Format(time.DateOnly) }

// Draw is one value, a list to choose from evenly, or a range of whole numbers.
type Draw struct {
	oneOf []event.Scalar
	span  *span
}

type span struct {
	From *int64 `json:"from"`
	To   *int64 `json:"to"`
}

func between(from, to int64) Draw { return Draw{span: &span{&from, &to}} }

// IsZero reports whether nothing was given.
func (d Draw) IsZero() bool { return d.oneOf == nil && d.span == nil }

// UnmarshalJSON reads any of the three forms.
func (d *Draw) UnmarshalJSON(data []byte) error {
	var valid bool
	*d = (Draw{})
	switch data[0] {
	case '{':
		valid = decodeStrictly(data, &d.span) == nil && d.span.From != nil && d.span.To != nil && *d.span.From <= *d.span.To
	case '[':
		valid = json.Unmarshal(data, &d.oneOf) == nil && len(d.oneOf) > 0
	default:
		d.oneOf = make([]event.Scalar, 1)
		valid = d.oneOf[0].UnmarshalJSON(data) == nil
	}
	if !valid {
		return fmt.Errorf("%.60s is not a value, a list of values, or a rising range of whole numbers such as "+
			"{from: 1, to: 9}", strings.Join(strings.Fields(string(data)), " "))
	}
	return nil
}

// MarshalJSON is the inverse of UnmarshalJSON.
func (d Draw) MarshalJSON() ([]byte, error) {
	if d.span != nil {
		return json.Marshal(d.span)
	}
	return json.Marshal(d.oneOf)
}

func (d Draw) pick(luck *rand.Rand) event.Scalar {
	if d.span == nil {
		return d.oneOf[luck.IntN(len(d.oneOf))]
	}
	offset := luck.Uint64()
	if width := uint64(*d.span.To-*d.span.From) + 1; width != 0 {
		offset = luck.Uint64N(width)
	}
	return event.IntOf(*d.span.From + int64(offset))
}

// drawer draws tags or a profile in order of name, so that a seed always gives the same.
type drawer struct {
	names []string
	draws map[string]Draw
}

func drawerOf(draws map[string]Draw) drawer { return drawer{slices.Sorted(maps.Keys(draws)), draws} }

func (d drawer) pick(luck *rand.Rand) (tags event.Tags) {
	for _, name := range d.names {
		if value := d.draws[name].pick(luck); value.Kind != event.Null {
			tags = append(tags, event.Tag{Name: name, Value: value})
		}
	}
	return tags
}

// NewBehaviour is the defaults, but for those that Derive takes from catalogs.
func NewBehaviour() *Behaviour {
	return &Behaviour{Players: 1000, Days: 28, Seed: 1, Claims: 1, Boxes: "ready"}
}

// Read lays a YAML or JSON file over the behaviour.
func (b *Behaviour) Read(file catalog.File) error {
	inline, err := catalog.Inline(file)
	if err != nil {
		return err
	}
	var keys map[string]json.RawMessage
	if json.Unmarshal(inline.Data, &keys) != nil {
		return fmt.Errorf("%s: must be a mapping, with keys such as players, days and events", file.Name)
	}
	if err := decodeStrictly(inline.Data, b); err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot take this %s", cmp.Or(mismatch.Field, "an entry"), mismatch.Value)
	} else if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// Check names everything that is wrong.
func (b *Behaviour) Check(catalogs []Catalog) error {
	var problems []error
	want := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	share := func(n float64) bool { return n >= 0 && n <= 1 }
	habits := func(path string, habits []Habit) {
		for i, h := range habits {
			at := fmt.Sprintf("%sevents[%d]", path, i)
			known := slices.ContainsFunc(catalogs, func(c Catalog) bool { return c.Attr(h.Attr) != nil })
			want(known, "%s: no catalog has the attribute %q", at, h.Attr)
			want(h.Once == "" && h.PerDay > 0 || h.PerDay == 0 && (h.Once == onceADay || h.Once == onceEver),
				"%s: give either per_day above 0, or once: day, or once: ever", at)
			want(!slices.ContainsFunc(slices.Concat(h.Delta.oneOf, h.Value.oneOf), func(v event.Scalar) bool {
				return v.Kind != event.Int
			}),
				"%s: delta and value must be whole numbers", at)
		}
	}
	want(b.Players >= 1 && b.Players <= maxPlayers, "players must be from 1 to %d", maxPlayers)
	want(b.Days >= 1 && b.Days <= maxDays, "days must be from 1 to %d", maxDays)
	want(share(b.Claims), "claims must be from 0 to 1")
	want(b.Boxes == "ready" || b.Boxes == "full" || b.Boxes == "never", "boxes must be ready, full or never")
	want(len(b.Profile) <= event.MaxTags, "a profile has at most %d fields", event.MaxTags)
	want(b.Groups == nil || len(b.Groups) > 0, "groups is empty")
	habits("", b.Events)
	for i, g := range b.Groups {
		want(g.Weight > 0 && g.Pace > 0, "groups[%d]: weight and pace must be above 0", i)
		want(share(g.Plays) && share(g.Quits), "groups[%d]: plays and quits must be from 0 to 1", i)
		habits(fmt.Sprintf("groups[%d].", i), g.Events)
	}
	return errors.Join(problems...)
}

// YAML is a file that Read takes back.
func (b *Behaviour) YAML() []byte {
	text := fmt.Appendf(nil, "players: %d\ndays: %d\nstart: %s\nseed: %d\n",
		b.Players, b.Days, jsonout.Must(b.Start), b.Seed)
	text = fmt.Appendf(text, "claims: %v # the share of sessions in which a player accepts and claims\n", b.Claims)
	text = fmt.Appendf(text, "boxes: %s # when a player opens one: ready, full or never\nprofile: %s\n",
		b.Boxes, flow(b.Profile))
	return appendList(appendList(text, "groups", b.Groups), "events", b.Events)
}

func appendList[T any](text []byte, key string, items []T) []byte {
	text = append(text, key+":"...)
	if len(items) == 0 {
		text = append(text, " []"...)
	}
	for _, item := range items {
		text = append(append(text, "\n  - "...), flow(item)...)
	}
	return append(text, '\n')
}

// flow is JSON on one line, spaced for reading.
func flow(value any) []byte {
	var spaced bytes.Buffer
	_ = json.Indent(&spaced, jsonout.Must(value), "", "")
	return bytes.ReplaceAll(bytes.ReplaceAll(spaced.Bytes(), []byte(",\n"), []byte(", ")), []byte("\n"), nil)
}
