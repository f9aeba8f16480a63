package engine

import (
	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/record"
)

const (
	// A lobby that may pass largeLobbyBytes needs room from when it is queued until it is answered.
	largeLobbyBytes = 1 << 20
	lobbyRoomBytes  = 64 << 20
)

var errLargeLobbies = fault.New(fault.Busy, "too many large lobbies are being made; ask again, or for one class or area")

// admitLobby refuses a large lobby before any lane works on it, so that a few cannot take a node's memory and time.
func (e *Engine) admitLobby(in *input) *fault.Error {
	req := in.request
	if req.Op != call.Quests || req.Quest != nil {
		return nil
	}
	bytes := e.opts.Catalogs.Live().Views().LobbyBytes(req.Class, req.Area)
	if bytes <= largeLobbyBytes {
		return nil
	}
	in.room = new(e.lobbies.Hold())
	if !in.room.Try(bytes) {
		return errLargeLobbies
	}
	return nil
}

// maxSpareQuests bounds what a lane keeps for reuse between batches, at about a kilobyte a quest.
const maxSpareQuests = 16_384

// shed drops what a large lobby has left behind, which every lane would otherwise come to hold.
func (w *worker) shed() {
	if w.player.Records() > maxSpareQuests {
		w.machine, w.player = hfsm.Machine{}, record.Player{}
	}
}
