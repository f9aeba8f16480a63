package wire

import (
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/jsonout"
)

// Subscription asks for a player's notices. Its JSON is the payload of SubscribeAs.
type Subscription struct {
	Player string `json:"player"`
	call.Style
}

// Frame returns a plain Subscribe where that says the same.
func (s Subscription) Frame() (kind Type, payload []byte) {
	if s.Style == (call.Style{}) {
		return Subscribe, []byte(s.Player)
	}
	return SubscribeAs, jsonout.Must(s)
}
