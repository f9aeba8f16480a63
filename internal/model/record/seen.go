package record

import (
	"encoding/base64"
	"encoding/binary"
	"sort"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// Seen is a set of a tag's values, for `distinct`. It is their 64-bit digests in base64, in order, as they are stored.
// However long the values are, a full set takes 110,000 bytes.
type Seen string

const digestChars = 11

// With adds a value, and reports whether it is new. A full set takes no more.
func (s Seen) With(v event.Scalar) (with Seen, isNew bool) {
	size := len(s) / digestChars
	if v.Kind == event.Null || size >= def.MaxDistinct {
		return s, false
	}
	digest := digestOf(v)
	at := func(i int) Seen { return s[i*digestChars : (i+1)*digestChars] }
	i := sort.Search(size, func(i int) bool { return at(i) >= digest })
	if i < size && at(i) == digest {
		return s, false
	}
	return s[:i*digestChars] + digest + s[i*digestChars:], true
}

// digestOf is part of the stored format. As in `where`, 5 is not "5", and text is compared in Unicode NFC.
func digestOf(v event.Scalar) Seen {
	sum := xxhash.Sum64String(string(rune('0'+v.Kind)) + norm.NFC.String(v.String()))
	return Seen(base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, sum)))
}

func (w *writer) seen(s Seen) {
	w.put('"')
	w.buf = append(w.buf, s...)
	w.put('"')
}

func (s *scanner) seen() Seen {
	text := s.string()
	if len(text)%digestChars != 0 {
		s.fail("whole digests")
		return ""
	}
	return Seen(text)
}
