package call

import "github.com/questd/questd/internal/model/fault"

// Change tells what one commit did to one player. Its slices are the observer's to keep.
type Change struct {
	Player   string
	Quests   []uint32 // whose view may have changed
	Erased   bool     `json:",omitempty"` // so every quest and box may have changed
	Boxes    bool     // a box was filled or opened
	Grants   [][]byte // each a client.Grant in JSON
	Messages [][]byte // each a client.Message in JSON
}

// Observer hears of commits. Both methods are called on a lane and must not block.
type Observer interface {
	// Wants spares the engine building a Change that nobody reads. A commit with grants is always told.
	Wants(player string) bool
	Changed(Change)
}

// Streams hands out a player's merged notices.
type Streams interface {
	// Subscribe calls deliver, which must not block, with each client.Notice in JSON until cancel is called.
	Subscribe(player string, style Style, deliver func(notice []byte)) (cancel func(), err *fault.Error)
}
