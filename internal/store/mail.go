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
	// File stores each bundle's letters, and in the same step removes its entry from the head of the MessageOutbox.
	// It skips an entry that is gone, so any number of nodes may file at once.
	File(ctx context.Context, nowMs int64, bundles []Bundle) error
}

// Letter is a message and whom it is for.
type Letter struct {
	Player string
	Grant
}

// linesPerEntry spaces the letters' Seq, and is more than one commit can write.
const linesPerEntry = 1 << 24

// Bundle is the letters of one entry of the MessageOutbox.
type Bundle struct {
	Partition int
	Seq       int64
	Letters   []Letter
}

// Bundle reads an entry of the MessageOutbox. It counts and leaves out the lines that name no message or no player:
// nobody could deliver those, and they must not hold up the others.
func (e Entry) Bundle() (bundle Bundle, malformed int) {
	bundle = Bundle{Partition: e.Partition, Seq: e.Seq}
	for line := range bytes.Lines(e.Lines) {
		var head struct{ ID, Player string }
		if json.Unmarshal(line, &head) != nil || head.ID == "" || head.Player == "" {
			malformed++
			continue
		}
		seq := e.Seq*linesPerEntry + int64(len(bundle.Letters))
		message := Grant{ID: head.ID, Seq: seq, JSON: bytes.TrimSpace(line)}
		bundle.Letters = append(bundle.Letters, Letter{head.Player, message})
	}
	return bundle, malformed
}
