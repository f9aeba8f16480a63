package client

import (
	"cmp"
	"strconv"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/event"
)

// Event is one change of one attribute of one player. Give Player, and Attr or Key.
type Event struct {
	// ID makes a repeat harmless. If it is empty the client makes one, which covers its own resends;
	// set it to cover yours too. Only an event with an ID of yours can be too old.
	ID     string
	Player string
	Attr   string
	Key    *Key
	// With neither Delta nor Value the delta is 1; with Value alone it is 0.
	Delta *int64
	Value *int64
	// Time is when it happened, to the millisecond. The default is when the server takes it.
	Time time.Time
	Tags []Tag
}

// Key is the broker's name for an attribute: (DtID, AtID, OriID).
type Key [3]uint32

// Tag is a named value that a condition's `where` can match. Text, Int, Float and Bool make one.
type Tag struct{ tag event.Tag }

// Text makes a tag that holds text.
func Text(name, value string) Tag { return Tag{event.Tag{Name: name, Value: event.TextOf(value)}} }

// Int makes a tag that holds a whole number.
func Int(name string, value int64) Tag { return Tag{event.Tag{Name: name, Value: event.IntOf(value)}} }

// Float makes a tag that holds a number.
func Float(name string, value float64) Tag {
	return Tag{event.Tag{Name: name, Value: event.FloatOf(value)}}
}

// Bool makes a tag that holds a boolean.
func Bool(name string, value bool) Tag { return Tag{event.Tag{Name: name, Value: event.BoolOf(value)}} }

// Outcome is what became of an event.
type Outcome uint8

// The outcomes.
const (
	Refused   Outcome = iota // it comes with an error
	Queued                   // only with AckReceived
	Ignored                  // no quest watches it
	Applied                  // it is stored
	Duplicate                // its id had been applied, perhaps by an attempt whose answer was lost
)

// String is the outcome's name in lower case.
func (o Outcome) String() string {
	if o > Duplicate {
		return "outcome " + strconv.Itoa(int(o))
	}
	return [...]string{"refused", "queued", "ignored", "applied", "duplicate"}[o]
}

// appendEvent encodes ev, with a new id if it has none. The caller holds mu.
func (c *Client) appendEvent(dst []byte, ev *Event) []byte {
	head := event.Event{ID: ev.ID, MadeID: ev.ID == "", Player: ev.Player, Attr: ev.Attr}
	if ev.ID == "" {
		var id [32]byte // a string this short stays on the stack
		c.ids++
		head.ID = string(strconv.AppendUint(append(id[:0], c.idPrefix...), c.ids, 32))
	}
	if ev.Key != nil {
		head.HasKey, head.Key = true, event.Key(*ev.Key)
	}
	if ev.Delta != nil {
		head.HasDelta, head.Delta = true, *ev.Delta
	}
	if ev.Value != nil {
		head.HasValue, head.Value = true, *ev.Value
	}
	if !ev.Time.IsZero() {
		head.TimeMs = cmp.Or(ev.Time.UnixMilli(), -1) // 0 would mean now
	}
	start := len(dst)
	dst = wire.BeginEvent(dst, &head, len(ev.Tags))
	for i := range ev.Tags {
		dst = wire.AppendTag(dst, &ev.Tags[i].tag)
	}
	return wire.EndEvent(dst, start)
}
