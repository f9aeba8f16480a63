package engine

import (
	"time"

	"github.com/questd/questd/internal/model/call"
)

// activityStep is how finely a player's last activity is indexed. Finer would cost a write on every commit.
const activityStep = int64(time.Hour / time.Millisecond)

// byPlayer reports whether the input is the player's own doing, and not a timer's, a job's or an operator's.
func (in *input) byPlayer() bool {
	if in.request == nil {
		return true
	}
	switch in.request.Op {
	case call.Settle, call.Refresh, call.Peek, call.Operate:
		return false
	default:
		return in.request.Job == nil
	}
}

// nextRev starts from the clock, which keeps a revision from coming twice, also after an erase.
// It is even if the commit is the player's own, so that activityIsNoted needs nothing else to be stored.
func nextRev(oldRev, wallMs int64, byPlayer bool) int64 {
	rev := max(oldRev+1, wallMs)
	if isPlayersOwn(rev) != byPlayer {
		rev++
	}
	return rev
}

func isPlayersOwn(rev int64) bool { return rev%2 == 0 }

// activityIsNoted reports whether the last commit shows that the index has the player as active in this step.
func activityIsNoted(oldRev, wallMs int64) bool {
	return isPlayersOwn(oldRev) && oldRev/activityStep == wallMs/activityStep
}
