// Package event defines an attribute change, and the scalars that tags and profiles are made of.
package event

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/questd/questd/internal/model/fault"
)

// Limits on one event.
const (
	MaxPlayerBytes = 128
	MaxIDBytes     = 256
	MaxNameBytes   = 128 // an attribute, a tag or a profile field
	MaxTextBytes   = 1024
	MaxTags        = 64
)

// EarliestMs is the start of 2000. An earlier time is some library's default for a field that was never set.
const EarliestMs = 946_684_800_000

// Key is the broker's name for an attribute: (DtID, AtID, OriID).
type Key [3]uint32

// Event is one change of one attribute of one player.
type Event struct {
	ID       string
	Player   string
	Attr     string // empty when HasKey
	Key      Key
	HasKey   bool
	MadeID   bool // ID only guards the retries of one request, so it never makes the event too old
	HasDelta bool
	HasValue bool
	Delta    int64
	Value    int64
	TimeMs   int64 // Unix milliseconds; 0 means now
	Tags     Tags
	From     Origin
}

// Origin is an event's place in a log that may be read again, such as a Kafka partition. A player's events from
// one log must be pushed in order, each after the one before has ended. It is zero for any other event.
type Origin struct {
	Log    string
	Offset int64
}

// Change is the delta that counts: 1 when neither delta nor value is given, 0 with a value alone.
func (e *Event) Change() int64 {
	switch {
	case e.HasDelta:
		return e.Delta
	case e.HasValue:
		return 0
	default:
		return 1
	}
}

// Clone copies e so that it no longer shares memory with the buffer it was decoded from.
func (e *Event) Clone() Event {
	c := *e
	c.ID, c.Player, c.Attr = strings.Clone(e.ID), strings.Clone(e.Player), strings.Clone(e.Attr)
	c.Tags = nil
	if len(e.Tags) > 0 {
		c.Tags = slices.Clone(e.Tags)
	}
	for i := range c.Tags {
		tag := &c.Tags[i]
		tag.Name, tag.Value.Text = strings.Clone(tag.Name), strings.Clone(tag.Value.Text)
	}
	return c
}

// Check applies the rules that need no catalog. It allocates only to refuse.
func (e *Event) Check() *fault.Error {
	if err := CheckPlayer(e.Player); err != nil {
		return err
	}
	switch {
	case e.HasKey == (e.Attr != ""):
		return fault.New(fault.InvalidRequest, "give either attr or key")
	case len(e.Attr) > MaxNameBytes:
		return fault.New(fault.LimitExceeded, "attr has %d bytes; the limit is %d", len(e.Attr), MaxNameBytes)
	case len(e.ID) > MaxIDBytes:
		return fault.New(fault.LimitExceeded, "id has %d bytes; the limit is %d", len(e.ID), MaxIDBytes)
	case e.TimeMs != 0 && e.TimeMs < EarliestMs:
		return fault.New(fault.InvalidRequest, "time is before 2000; leave it out to mean now")
	}
	return e.Tags.Check("tag")
}

// TrimUnseen takes from the ends of a name what a person cannot see: spaces of any kind, and control characters.
func TrimUnseen(name string) string {
	return strings.TrimFunc(name, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) ||
			strings.ContainsRune("\u200b\u200e\u200f\u202a\u202c\u2060\ufeff", r)
	})
}

// CheckPlayer refuses an id that is not UTF-8 text of 1 to 128 bytes.
func CheckPlayer(player string) *fault.Error {
	switch {
	case player == "":
		return fault.New(fault.InvalidRequest, "player is missing")
	case len(player) > MaxPlayerBytes:
		return fault.New(fault.InvalidRequest, "player has %d bytes; the limit is %d", len(player), MaxPlayerBytes)
	case !utf8.ValidString(player):
		return fault.New(fault.InvalidRequest, "player is not UTF-8 text")
	}
	return nil
}
