package wire

import (
	"encoding/binary"
	"math"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// An event's first byte says which fields follow its player, in this order.
const (
	hasKey = 1 << iota
	hasAttr
	hasID
	hasDelta
	hasValue
	hasTime
	hasTags
	madeID // no field: the id is the sender's own
)

// A tag's type byte.
const (
	tagText = 1 + iota
	tagInt
	tagFloat
	tagFalse
	tagTrue
)

var (
	errEventBroken   = fault.New(fault.InvalidRequest, "the event is cut short, or a number in it is out of range")
	errEventTrailing = fault.New(fault.InvalidRequest, "the event has bytes after its last field")
	errEventMadeID   = fault.New(fault.InvalidRequest, "the event sets the bit 0x80, made id, and has no id")
)

// AppendEvent appends an event, with its length, to a Push's payload.
func AppendEvent(dst []byte, ev *event.Event) []byte {
	start := len(dst)
	dst = BeginEvent(dst, ev, len(ev.Tags))
	for i := range ev.Tags {
		dst = AppendTag(dst, &ev.Tags[i])
	}
	return EndEvent(dst, start)
}

// BeginEvent appends all of ev but its tags, for a caller that keeps tags in another form.
// That many calls of AppendTag must follow, and then EndEvent.
func BeginEvent(dst []byte, ev *event.Event, tags int) []byte {
	fieldsAt := len(dst) + 1
	var fields byte
	dst = appendString(append(dst, 0, 0), ev.Player)
	if ev.HasKey {
		fields |= hasKey
		for _, part := range ev.Key {
			dst = binary.AppendUvarint(dst, uint64(part))
		}
	}
	if ev.Attr != "" {
		fields |= hasAttr
		dst = appendString(dst, ev.Attr)
	}
	if ev.ID != "" {
		fields |= hasID
		if ev.MadeID {
			fields |= madeID
		}
		dst = appendString(dst, ev.ID)
	}
	if ev.HasDelta {
		fields |= hasDelta
		dst = binary.AppendVarint(dst, ev.Delta)
	}
	if ev.HasValue {
		fields |= hasValue
		dst = binary.AppendVarint(dst, ev.Value)
	}
	if ev.TimeMs != 0 {
		fields |= hasTime
		dst = binary.AppendVarint(dst, ev.TimeMs)
	}
	if tags > 0 {
		fields |= hasTags
		dst = binary.AppendUvarint(dst, uint64(tags))
	}
	dst[fieldsAt] = fields
	return dst
}

// AppendTag appends one tag. A Null has no type on the wire, so the server refuses its event.
func AppendTag(dst []byte, tag *event.Tag) []byte {
	dst = appendString(dst, tag.Name)
	switch v := &tag.Value; v.Kind {
	case event.Text:
		return appendString(append(dst, tagText), v.Text)
	case event.Int:
		return binary.AppendVarint(append(dst, tagInt), v.Int)
	case event.Float:
		return binary.BigEndian.AppendUint64(append(dst, tagFloat), math.Float64bits(v.Float))
	case event.Bool:
		return append(dst, tagFalse+byte(v.Int))
	default:
		return append(dst, 0)
	}
}

// EndEvent sets the length of the event that begins at dst[start].
func EndEvent(dst []byte, start int) []byte {
	size := len(dst) - start - 1
	if size < 0x80 {
		dst[start] = byte(size)
		return dst
	}
	// BeginEvent left one byte for the length, which is enough for most events.
	var prefix [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(prefix[:], uint64(size))
	dst = append(dst, prefix[1:n]...)
	copy(dst[start+n:], dst[start+1:start+1+size])
	copy(dst[start:], prefix[:n])
	return dst
}

// ParseEvent decodes one event, without its length, into ev and reuses ev.Tags. The strings share
// data's memory: they are valid only while it is unchanged. The rules of ev.Check are not applied.
func ParseEvent(data []byte, ev *event.Event) *fault.Error {
	r := reader{data: data}
	fields := r.byte()
	ev.MadeID = fields&madeID != 0
	ev.Player, ev.Attr, ev.ID, ev.Tags = r.alias(), "", "", ev.Tags[:0]
	ev.Key, ev.Delta, ev.Value, ev.TimeMs = event.Key{}, 0, 0, 0
	ev.HasKey, ev.HasDelta, ev.HasValue = fields&hasKey != 0, fields&hasDelta != 0, fields&hasValue != 0
	if ev.HasKey {
		ev.Key[0], ev.Key[1], ev.Key[2] = r.uint32(), r.uint32(), r.uint32()
	}
	if fields&hasAttr != 0 {
		ev.Attr = r.alias()
	}
	if fields&hasID != 0 {
		ev.ID = r.alias()
	}
	if ev.HasDelta {
		ev.Delta = r.varint()
	}
	if ev.HasValue {
		ev.Value = r.varint()
	}
	if fields&hasTime != 0 {
		ev.TimeMs = r.varint()
	}
	if fields&hasTags != 0 {
		if err := r.tags(ev); err != nil {
			return err
		}
	}
	switch {
	case r.broken:
		return errEventBroken
	case r.at != len(data):
		return errEventTrailing
	case ev.MadeID && ev.ID == "":
		return errEventMadeID
	}
	return nil
}

func (r *reader) tags(ev *event.Event) *fault.Error {
	count := r.uvarint()
	if count > event.MaxTags {
		return fault.New(fault.LimitExceeded, "%d tags; the limit is %d", count, event.MaxTags)
	}
	for range count {
		tag := event.Tag{Name: r.alias()}
		switch kind := r.byte(); kind {
		case tagText:
			tag.Value = event.TextOf(r.alias())
		case tagInt:
			tag.Value = event.IntOf(r.varint())
		case tagFloat:
			if bits := r.take(8); !r.broken {
				tag.Value = event.FloatOf(math.Float64frombits(binary.BigEndian.Uint64(bits)))
			}
		case tagFalse, tagTrue:
			tag.Value = event.BoolOf(kind == tagTrue)
		default:
			if r.broken {
				return errEventBroken
			}
			return fault.New(fault.InvalidRequest, "tag %.128q has the unknown type %d", tag.Name, kind)
		}
		ev.Tags = append(ev.Tags, tag)
	}
	return nil
}
