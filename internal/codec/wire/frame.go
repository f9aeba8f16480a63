// Package wire encodes and decodes the frames of the TCP protocol, which docs/reference/protocol.md specifies.
package wire

import (
	"encoding/binary"

	"github.com/questd/questd/internal/model/fault"
)

// Sizes, in bytes. The limits are on a frame's payload.
const (
	HeaderBytes    = 10
	MaxHelloBytes  = 8 << 10
	MaxFrameBytes  = 1 << 20  // from a client
	MaxAnswerBytes = 32 << 20 // from a server
)

// Type says what a frame's payload is.
type Type uint8

// The frames that a client sends.
const (
	Hello Type = 0x01 + iota
	Push
	Request
	Subscribe
	Unsubscribe
	Ping
	SubscribeAs
)

// The frames that a server sends.
const (
	Welcome Type = 0x81 + iota
	Outcomes
	Answer
	Error
	Notice
	GoAway
	Fatal
)

// Flags modify a frame. Only Push has any.
type Flags uint8

const (
	// Received asks for the answer once the events are queued, not once they are committed.
	Received Flags = 1 << iota
	// Chained keeps refusing the players whom the previous Push was refusing.
	Chained
	// TellLate asks for the outcome call.Late. Without it such an event is answered as applied.
	TellLate
	// TellChanges asks what the events moved. It cannot go with Received.
	TellChanges
)

// Unsupported answers a frame whose type or flags the server does not know. The connection goes on.
const Unsupported fault.Code = "unsupported"

// The codes that only a Fatal frame carries.
const (
	ProtocolError      fault.Code = "protocol_error"
	UnsupportedVersion fault.Code = "unsupported_version"
	FrameTooLarge      fault.Code = "frame_too_large"
	CreditsExceeded    fault.Code = "credits_exceeded"
	SlowReader         fault.Code = "slow_reader"
	Timeout            fault.Code = "timeout"
	TooManyConnections fault.Code = "too_many_connections"
)

// Header starts every frame.
type Header struct {
	Length uint32 // of the payload
	Type   Type
	Flags  Flags
	ID     uint32 // chosen by the client and repeated in the answer
}

// ParseHeader reads the first HeaderBytes of b.
func ParseHeader(b []byte) Header {
	return Header{
		Length: binary.BigEndian.Uint32(b),
		Type:   Type(b[4]),
		Flags:  Flags(b[5]),
		ID:     binary.BigEndian.Uint32(b[6:]),
	}
}

// Begin appends a header. The caller appends the payload and then calls End.
func Begin(dst []byte, t Type, flags Flags, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(dst, 0, 0, 0, 0, byte(t), byte(flags)), id)
}

// End sets the length of the frame that begins at dst[start] and runs to the end of dst.
func End(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-HeaderBytes))
	return dst
}

// AppendFrame appends a frame without flags.
func AppendFrame(dst []byte, t Type, id uint32, payload []byte) []byte {
	return End(append(Begin(dst, t, 0, id), payload...), len(dst))
}

// AppendFault appends an Error, GoAway or Fatal frame.
func AppendFault(dst []byte, t Type, id uint32, cause *fault.Error) []byte {
	return End(appendFault(Begin(dst, t, 0, id), cause), len(dst))
}

func appendFault(dst []byte, cause *fault.Error) []byte {
	return appendString(appendString(dst, string(cause.Code)), cause.Detail)
}

// ParseFault reads the payload of an Error, GoAway or Fatal frame.
func ParseFault(payload []byte) (cause *fault.Error, ok bool) {
	r := reader{data: payload}
	cause = &fault.Error{Code: fault.Code(r.bytes()), Detail: string(r.bytes())}
	return cause, !r.broken
}

// AppendNotice appends a Notice frame.
func AppendNotice(dst []byte, player string, notice []byte) []byte {
	return End(append(appendString(Begin(dst, Notice, 0, 0), player), notice...), len(dst))
}

// ParseNotice splits the payload of a Notice frame.
func ParseNotice(payload []byte) (player, notice []byte, ok bool) {
	r := reader{data: payload}
	player = r.bytes()
	return player, r.rest(), !r.broken
}
