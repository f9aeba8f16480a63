package view

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/codec/sketch"
)

const (
	// maxChanges is how many quests a cursor can tell to have changed, appeared or gone. Each takes ten bytes of it.
	maxChanges = 72
	// spareChanges is the room that the cursor of a small lobby has for quests that appear.
	spareChanges = 16

	cursorFormat    = 1
	cursorHeadBytes = 1 + 8 + 8
	maxCursorChars  = 1000
)

// A cursor holds nothing but what the client was shown, so it needs no signature: a forged one misleads only its maker.
type cursor struct {
	scope  uint64
	order  uint64 // a hash of the ids, in order
	quests sketch.Sketch
}

func (l *Lobby) cursor(scope Scope) cursor {
	return cursor{
		scope:  binary.LittleEndian.Uint64(scope[:]),
		order:  xxh3.Hash(appendIDs(nil, "", l.ids())),
		quests: sketch.Of(l.entries, min(len(l.entries)+spareChanges, maxChanges)),
	}
}

func (c cursor) append(dst []byte) []byte {
	data := binary.LittleEndian.AppendUint64([]byte{cursorFormat}, c.scope)
	data = binary.LittleEndian.AppendUint64(data, c.order)
	return base64.RawURLEncoding.AppendEncode(dst, c.quests.Append(data))
}

func parseCursor(text string) (c cursor, ok bool) {
	if len(text) > maxCursorChars {
		return c, false
	}
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || len(data) < cursorHeadBytes || data[0] != cursorFormat {
		return c, false
	}
	c.scope, c.order = binary.LittleEndian.Uint64(data[1:]), binary.LittleEndian.Uint64(data[1+8:])
	c.quests, ok = sketch.Parse(data[cursorHeadBytes:])
	return c, ok
}
