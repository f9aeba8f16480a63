package view

import (
	"encoding/base64"
	"encoding/binary"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/codec/sketch"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
)

// A Lobby is one player's quests, rendered. Its tag and its cursor are made from that JSON and nothing else, so they
// are right whatever has changed it, and on any node.
type Lobby struct {
	version int64
	text    []byte // the quests, with commas between
	ends    []int  // of each quest in text
	entries []sketch.Entry
	stale   []uint32
}

// Render renders the quests in the order given.
func (c *Catalog) Render(views []effect.QuestView) *Lobby {
	l := &Lobby{version: c.source.Version, ends: make([]int, len(views)), entries: make([]sketch.Entry, len(views))}
	l.text = make([]byte, 0, c.sizeOf(views))
	for i := range views {
		v := &views[i]
		if i > 0 {
			l.text = append(l.text, ',')
		}
		start := len(l.text)
		l.text = c.AppendQuest(l.text, v)
		l.ends[i], l.entries[i] = len(l.text), sketch.Entry{ID: v.Def.ID, Hash: xxh3.Hash(l.text[start:])}
		if v.Stale {
			l.stale = append(l.stale, v.Def.ID)
		}
	}
	return l
}

func (c *Catalog) sizeOf(views []effect.QuestView) (size int) {
	for i := range views {
		prepared := &c.quests[views[i].Def.Index]
		size += len(prepared.head) + perQuest
		for j := range views[i].Tasks {
			size += len(prepared.tasks[views[i].Tasks[j].Def.Index]) + perTask
		}
	}
	return size
}

// Lobby returns only the quests of a client.Lobby, in JSON.
func (c *Catalog) Lobby(views []effect.QuestView) []byte { return c.Render(views).finish([]byte("{")) }

// Scope stands for whose lobby a request asks for, and with which filter, view and language.
type Scope [16]byte

// ScopeOf goes by the language that was picked, so two ways to ask for the same one share a scope.
func (c *Catalog) ScopeOf(req *call.Request) Scope {
	var text []byte
	for _, part := range []string{req.Player, req.Class, req.Area, c.language, strconv.FormatBool(c.bare)} {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return xxh3.Hash128(text).Bytes()
}

// Digest stands for how some of the quests are shown, and in which order. It takes all if picks is nil.
func (l *Lobby) Digest(picks func(id uint32) bool) [16]byte {
	text := make([]byte, 0, 8*len(l.entries))
	for _, entry := range l.entries {
		if picks == nil || picks(entry.ID) {
			text = binary.LittleEndian.AppendUint64(text, entry.Hash)
		}
	}
	return xxh3.Hash128(text).Bytes()
}

// Tag stands for all that the lobby shows.
func (l *Lobby) Tag(scope Scope) string {
	quests := l.Digest(nil)
	text := append(binary.AppendVarint(scope[:], l.version), quests[:]...)
	sum := xxh3.Hash128(text).Bytes()
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Peek returns a client.Lobby in JSON, without the time and a cursor.
func (l *Lobby) Peek() []byte { return l.finish(jsonout.Int(nil, `{"catalog":`, l.version)) }

// Answer returns a client.Lobby in JSON: all of it, or what differs from the one whose cursor was since.
func (l *Lobby) Answer(scope Scope, since string, nowMs int64) []byte {
	present := l.cursor(scope)
	buf := append(present.append([]byte(`{"cursor":"`)), '"')
	buf = jsonout.Int(jsonout.Time(buf, `,"now":`, nowMs), `,"catalog":`, l.version)
	if since == "" {
		return l.finish(buf)
	}
	earlier, ok := parseCursor(since)
	if !ok || earlier.scope != present.scope {
		return l.finish(append(buf, `,"full":true`...))
	}
	changed, gone, ok := present.quests.Diff(earlier.quests, l.entries)
	if !ok {
		return l.finish(append(buf, `,"full":true`...))
	}
	buf = appendIDs(buf, `,"hidden":[`, gone)
	if earlier.order != present.order {
		buf = appendIDs(buf, `,"order":[`, l.ids())
	}
	buf = append(buf, `,"quests":[`...)
	for _, i := range changed {
		buf = append(jsonout.Comma(buf), l.quest(i)...)
	}
	return l.close(buf)
}

// finish appends all quests to an open object, and closes it.
func (l *Lobby) finish(head []byte) []byte {
	const frameBytes = 64
	buf := append(make([]byte, 0, len(head)+len(l.text)+frameBytes), head...)
	buf = append(jsonout.Comma(buf), `"quests":[`...)
	return l.close(append(buf, l.text...))
}

func (l *Lobby) close(buf []byte) []byte {
	return append(appendIDs(append(buf, ']'), `,"stale":[`, l.stale), '}')
}

func (l *Lobby) quest(i int) []byte {
	if i == 0 {
		return l.text[:l.ends[0]]
	}
	return l.text[l.ends[i-1]+1 : l.ends[i]]
}

func (l *Lobby) ids() []uint32 {
	ids := make([]uint32, len(l.entries))
	for i, entry := range l.entries {
		ids[i] = entry.ID
	}
	return ids
}
