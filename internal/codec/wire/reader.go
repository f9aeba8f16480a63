package wire

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// reader takes fields off a payload. A field that is cut short or out of range sets broken, and
// later ones read as zero, so that a decoder checks once at its end.
type reader struct {
	data   []byte
	at     int
	broken bool
}

func (r *reader) fail() { r.at, r.broken = len(r.data), true }

func (r *reader) rest() []byte { return r.data[r.at:] }

func (r *reader) byte() byte {
	if r.at >= len(r.data) {
		r.broken = true
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

// small reads a uvarint if it has one byte, as most do. Unlike uvarint it is inlined, which counts
// in the fields of every event.
func (r *reader) small() (v uint64, ok bool) {
	if at := uint(r.at); at < uint(len(r.data)) && r.data[at] < 0x80 {
		r.at++
		return uint64(r.data[at]), true
	}
	return 0, false
}

func (r *reader) uvarint() uint64 {
	v, n := binary.Uvarint(r.rest())
	if n <= 0 {
		r.fail()
		return 0
	}
	r.at += n
	return v
}

func (r *reader) varint() int64 {
	v := r.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

func (r *reader) uint32() uint32 {
	v, ok := r.small()
	if !ok {
		v = r.uvarint()
	}
	if v > math.MaxUint32 {
		r.fail()
	}
	return uint32(v)
}

func (r *reader) take(n uint64) []byte {
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return nil
	}
	start := r.at
	r.at += int(n)
	return r.data[start:r.at]
}

func (r *reader) bytes() []byte { return r.take(r.uvarint()) }

// alias reads a string that shares the payload's memory.
func (r *reader) alias() string {
	size, ok := r.small()
	if !ok {
		size = r.uvarint()
	}
	b := r.take(size)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}
