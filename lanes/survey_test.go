package lanes

import (
	"maps"
	"testing"
	"testing/synctest"
	"time"
)

func TestHeadsShowWhatWaitsButNotWhatIsBeingServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		s := start(t, 8, func(turn *testTurn) bool {
			if turn.State++; turn.Player == "parked" && turn.State == 1 {
				turn.Delay = time.Second
				return false
			}
			<-gate
			return true
		})
		for _, player := range []string{"parked", "served", "queued"} {
			s.offer(t, player, Push, player+" 1")
			synctest.Wait()
			s.offer(t, player, Push, player+" 2")
		}
		heads := map[string]bool{}
		s.Heads(func(item string, parked bool) { heads[item] = parked })
		if want := map[string]bool{"parked 1": true, "served 2": false, "queued 1": false}; !maps.Equal(heads, want) {
			t.Errorf("heads %v, want %v", heads, want)
		}
		if held, room := s.Fullest(); held != 6 || room != 8 {
			t.Errorf("the fullest holds %d of %d", held, room)
		}
		s.offer(t, "a", Query, "a")
		s.offer(t, "b", Query, "b")
		if held, room := s.Fullest(); held != 2 || room != 2 {
			t.Errorf("with queries, the fullest holds %d of %d", held, room)
		}
		close(gate)
		s.close(t)
	})
}
