package record

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

const (
	// compressAbove is where zlib starts to save more than it costs.
	compressAbove = 512
	// maxUnpacked is far above any record that the catalog's limits allow.
	maxUnpacked = 64 << 20
	zlibMark    = 0x78 // no JSON value starts with it
)

// Style is how records are written. Every style reads under every other.
type Style struct {
	LongNames    bool
	Uncompressed bool
}

var packers = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// pack compresses buf[start:] in place, if that is worth it.
func (s Style) pack(buf []byte, start int) []byte {
	if s.Uncompressed || len(buf)-start <= compressAbove {
		return buf
	}
	var packed bytes.Buffer
	packer, _ := packers.Get().(*zlib.Writer)
	defer packers.Put(packer)
	packer.Reset(&packed)
	_, _ = packer.Write(buf[start:]) // a Buffer does not fail
	_ = packer.Close()
	if packed.Len() >= len(buf)-start {
		return buf
	}
	return append(buf[:start], packed.Bytes()...)
}

// Unpack returns a stored value's JSON.
func Unpack(value []byte) ([]byte, error) {
	if len(value) == 0 || value[0] != zlibMark {
		return value, nil
	}
	reader, err := zlib.NewReader(bytes.NewReader(value))
	if err != nil {
		return nil, err
	}
	plain, err := io.ReadAll(io.LimitReader(reader, maxUnpacked+1))
	if len(plain) > maxUnpacked {
		return nil, errors.New("unpacks to more than 64 MiB")
	}
	return plain, err
}

// Pack returns the stored form of a value's JSON.
func Pack(plain []byte) []byte { return Style{}.pack(plain, 0) }
