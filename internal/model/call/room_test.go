package call

import (
	"testing"
	"testing/synctest"
	"time"
)

const mib = 1 << 20

func TestLargeHoldsLeaveRoomForModestOnesAndSmallOnesNeedNone(t *testing.T) {
	room := NewRoom(8 * mib)
	admitted := func(bytes int) (n int) {
		for ; n < 100 && new(room.Hold()).Try(bytes); n++ {
		}
		return n
	}
	if got := [3]int{admitted(mib), admitted(modestBytes), admitted(FreeBytes)}; got != [3]int{7, 4, 100} {
		t.Errorf("large, modest and small holds that were admitted: %v", got)
	}
}

func TestAHoldLargerThanItsRoomGoesInAlone(t *testing.T) {
	room := NewRoom(mib)
	first, second := room.Hold(), room.Hold()
	if !first.Try(mib/2) || !first.Try(2*mib) || second.Try(2*mib) {
		t.Fatal("want only the first to be admitted")
	}
	first.Release()
	if !second.Try(2 * mib) {
		t.Error("the room was not given back")
	}
}

func TestOnlyAStalledPeerIsPutOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		room := NewRoom(8 * mib)
		working, moving, stalled, next := room.Hold(), room.Hold(), room.Hold(), room.Hold()
		working.Try(2 * mib)
		moving.Try(2 * mib)
		stalled.Try(2 * mib)
		told := false
		moving.Await(func() {})
		stalled.Await(func() { told = true })
		time.Sleep(stallAfter / 2)
		moving.Await(func() {})
		if next.Try(2 * mib) {
			t.Error("admitted before anyone had stalled")
		}
		if !next.Take(t.Context(), 2*mib) || !told || stalled.Arrived() || !moving.Arrived() {
			t.Error("want the stalled one, and no other, to make room")
		}
		stalled.Release()
		began := time.Now()
		if stalled.Take(t.Context(), 2*mib) || time.Since(began) >= time.Second {
			t.Errorf("want a refusal within a second; it took %v", time.Since(began))
		}
	})
}
