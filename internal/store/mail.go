package store

import (
	"bytes"
	"context"
	"encoding/json"
)

// Mail holds the messages that wait for the game, by player, exactly as Grants holds grants.
// A commit puts its messages in the MessageOutbox, from which File moves them here.
type Mail interface {
	Grants
	// File stores the letters of the first entries of the MessageOutbox, and removes each entry in the same step.
	// It skips an entry that is gone, so any number of nodes may file at once.
	File(ctx context.Context, nowMs int64, entries []Entry) error
}

// Letter is a message and whom it is for.
type Letter struct {
	Player string
	Grant
}

// linesPerEntry spaces the letters' Seq, and is more than one commit can write.
const linesPerEntry = 1 << 24

// Letters reads an entry of the MessageOutbox. It leaves out a line that names no message and player,
// which nobody could deliver, so that it holds up no other.
func (e Entry) Letters() []Letter {
	var letters []Letter
	for line := range bytes.Lines(e.Lines) {
		var head struct{ ID, Player string }
		if json.Unmarshal(line, &head) != nil || head.ID == "" || head.Player == "" {
			continue
		}
		seq := e.Seq*linesPerEntry + int64(len(letters))
		letters = append(letters, Letter{head.Player, Grant{ID: head.ID, Seq: seq, JSON: bytes.TrimSpace(line)}})
	}
	return letters
}
