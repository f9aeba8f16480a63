package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
)

const (
	// compressAbove is where compressing starts to save more than it costs.
	compressAbove = 512
	// maxUnpacked is far above any record that the catalog's limits allow.
	maxUnpacked = 64 << 20

	// No JSON value starts with either mark.
	snappyMark = 0x02
	zlibMark   = 0x78 // of format 1
)

var errTooLarge = errors.New("unpacks to more than 64 MiB")

// Style is how records are written. Every style reads under every other.
type Style struct {
	LongNames    bool
	Uncompressed bool
}

// pack compresses buf[start:] in place, if that is worth it.
func (s Style) pack(buf []byte, start int) []byte {
	plain := buf[start:]
	if s.Uncompressed || len(plain) <= compressAbove {
		return buf
	}
	packed := snappy.Encode(nil, plain)
	if len(packed)+1 >= len(plain) {
		return buf
	}
	return append(append(buf[:start], snappyMark), packed...)
}

// Unpack returns a stored value's JSON.
func Unpack(value []byte) ([]byte, error) {
	switch {
	case len(value) > 0 && value[0] == snappyMark:
		if size, _ := snappy.DecodedLen(value[1:]); size > maxUnpacked {
			return nil, errTooLarge
		}
		return snappy.Decode(nil, value[1:])
	case len(value) > 0 && value[0] == zlibMark:
		return unzip(value)
	default:
		return value, nil
	}
}

func unzip(value []byte) ([]byte, error) {
	reader, err := zlib.NewReader(bytes.NewReader(value))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	if len(plain) > maxUnpacked {
		return nil, errTooLarge
	}
	return plain, err
}

// Pack returns the stored form of a value's JSON.
func Pack(plain []byte) []byte { return Style{}.pack(plain, 0) }
