package engine

import (
	"slices"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/codec/view"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/lanes"
)

func init() {
	define(operation{onLane: serveLobby, class: lanes.Query, query: true, admit: admitLobby}, call.Quests)
}

// maxLobbyNotes bounds the notes of one node, at about 250 bytes each.
const maxLobbyNotes = 65_536

// A lobbyNote remembers the last lobby of one scope. While the player's revision and the live catalog stay, only
// drifting quests can change, so running those few tells whether the tag still holds.
// Notes only save work: without one, the whole lobby is made and gives the same tag.
type lobbyNote struct {
	rev      int64
	live     weak.Pointer[index.Index] // with its modes
	tag      string
	drifting [16]byte // their digest
}

type lobbyNotes = lru.Cache[view.Scope, lobbyNote]

func newLobbyNotes() *lobbyNotes {
	notes, _ := lru.New[view.Scope, lobbyNote](maxLobbyNotes) // it fails only for a size below 1
	return notes
}

func serveLobby(r *rules, in *input) *fault.Error {
	req := in.request
	style := r.views(req)
	scope := style.ScopeOf(req)
	if answered, err := r.answerFromNote(in, scope); answered || err != nil {
		return err
	}
	reply, err := r.machine.Request(req, in.wallMs)
	if _, need := r.machine.Effects(); err != nil || need.Any() {
		return err
	}
	if reply.Refusal != nil {
		in.answer.Err = reply.Refusal
		return nil
	}
	lobby := style.Render(reply.Quests)
	in.answer.Tag, in.answer.NowMs = lobby.Tag(scope), in.wallMs
	if !slices.Contains(req.Known, in.answer.Tag) {
		in.answer.Body = lobby.Answer(scope, req.Since, in.wallMs)
	}
	if req.Quest == nil && !r.player.Dirty && r.player.Damage == nil {
		drifts := r.prepared().drifts
		drifting := lobby.Digest(func(id uint32) bool { return drifts[id] })
		r.engine.lobbyNotes.Add(scope, lobbyNote{r.rev, weak.Make(r.live), in.answer.Tag, drifting})
	}
	return nil
}

// answerFromNote answers that the caller's lobby is unchanged, if a note shows that.
func (r *rules) answerFromNote(in *input, scope view.Scope) (answered bool, err *fault.Error) {
	req := in.request
	if len(req.Known) == 0 || r.player.Dirty {
		return false, nil
	}
	note, found := r.engine.lobbyNotes.Get(scope)
	if !found || note.rev != r.rev || note.live.Value() != r.live || !slices.Contains(req.Known, note.tag) {
		return false, nil
	}
	peek := call.Request{Op: call.Peek, Class: req.Class, Area: req.Area, Only: r.prepared().deps.Drifting}
	reply, err := r.machine.Request(&peek, in.wallMs)
	if _, need := r.machine.Effects(); err != nil || need.Any() {
		return true, err // the run is repeated
	}
	if r.player.Dirty || r.views(req).Render(reply.Quests).Digest(nil) != note.drifting {
		return false, nil
	}
	in.answer.Tag, in.answer.NowMs = note.tag, in.wallMs
	return true, nil
}

const (
	// A lobby that may pass largeLobbyBytes holds part of lobbyRoomBytes from when it is queued until it is answered.
	largeLobbyBytes = 1 << 20
	lobbyRoomBytes  = 64 << 20
)

var errLargeLobbies = fault.New(fault.Busy,
	"too many large lobbies are being made; ask again, or for one class or area")

// admitLobby refuses a large lobby before any lane works on it, so that a few cannot take a node's memory and time.
func admitLobby(e *Engine, in *input) *fault.Error {
	req := in.request
	if req.Quest != nil {
		return nil
	}
	size := e.views.of(e.opts.Catalogs.Live().Catalog()).json.LobbyBytes(req.Filter())
	if size <= largeLobbyBytes {
		return nil
	}
	in.room = new(e.lobbies.Hold())
	if !in.room.Try(size) {
		return errLargeLobbies
	}
	return nil
}
