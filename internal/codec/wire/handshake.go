package wire

import (
	"encoding/binary"
	"math"
)

// Version is the newest version of the protocol that this package speaks.
const Version = 1

const magic = "QSTD"

// Greeting is the payload of Hello.
type Greeting struct {
	Version uint32 // the newest that the client speaks
	Token   string
}

// AppendHello appends a Hello frame.
func AppendHello(dst []byte, g Greeting) []byte {
	start := len(dst)
	dst = append(Begin(dst, Hello, 0, 0), magic...)
	return End(appendString(binary.AppendUvarint(dst, uint64(g.Version)), g.Token), start)
}

// ParseHello reads a Hello's payload. Bytes after the known fields are left to later versions.
func ParseHello(payload []byte) (g Greeting, ok bool) {
	r := reader{data: payload}
	ours := string(r.take(uint64(len(magic)))) == magic
	g = Greeting{Version: r.uint32(), Token: string(r.bytes())}
	return g, ours && !r.broken
}

// Terms is the payload of Welcome: what one connection may do.
type Terms struct {
	Version       int
	Credits       int // events and other frames that may await an answer
	ByteCredits   int // their frames' bytes, headers included
	MaxFrameBytes int
	Subscriptions int
}

func (t *Terms) fields() [5]*int {
	return [...]*int{&t.Version, &t.Credits, &t.ByteCredits, &t.MaxFrameBytes, &t.Subscriptions}
}

// AppendWelcome appends a Welcome frame.
func AppendWelcome(dst []byte, id uint32, t Terms) []byte {
	start := len(dst)
	dst = Begin(dst, Welcome, 0, id)
	for _, field := range t.fields() {
		dst = binary.AppendUvarint(dst, uint64(*field))
	}
	return End(dst, start)
}

// ParseWelcome reads a Welcome's payload, and refuses terms below the minimums that the protocol promises.
func ParseWelcome(payload []byte) (t Terms, ok bool) {
	r := reader{data: payload}
	for _, field := range t.fields() {
		*field = int(min(r.uvarint(), math.MaxInt32))
	}
	return t, !r.broken && t.Credits > 0 && t.MaxFrameBytes >= MaxFrameBytes &&
		t.ByteCredits-HeaderBytes >= t.MaxFrameBytes
}
