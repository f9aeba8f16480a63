package lanes

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type testTurn = Turn[string, int]

// served starts one lane, whose server is `each`, and records the items of the turns that it finishes.
type served struct {
	*Pool[string, int]
	mu    sync.Mutex
	items []string
	log   bytes.Buffer
}

func (s *served) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func start(t *testing.T, depth int, each func(*testTurn) (finished bool)) *served {
	s := &served{}
	options := Options{Lanes: 1, Depth: depth, Stuck: time.Minute, Log: slog.New(slog.NewTextHandler(s, nil))}
	s.Pool = New(options, func() func([]*testTurn) {
		return func(batch []*testTurn) {
			for _, turn := range batch {
				if each(turn) {
					s.mu.Lock()
					s.items, turn.Items = append(s.items, turn.Items...), nil
					s.mu.Unlock()
				}
			}
		}
	})
	return s
}

func (s *served) offer(t *testing.T, player string, class Class, item string) {
	t.Helper()
	if err := s.Offer(0, player, class, item); err != nil {
		t.Fatalf("offer of %s: %v", item, err)
	}
}

func (s *served) close(t *testing.T) []string {
	t.Helper()
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if left := len(s.lanes[0].boxes); left != 0 {
		t.Errorf("%d mailboxes are left", left)
	}
	return s.items
}

// blocked starts a lane that stands still in its first batch until release is called.
func blocked(t *testing.T, depth int) (s *served, release func()) {
	gate := make(chan struct{})
	s = start(t, depth, func(*testTurn) bool { <-gate; return true })
	s.offer(t, "first", Timer, "first")
	synctest.Wait()
	return s, func() { close(gate) }
}

func TestAWaitingPlayerKeepsOrderAndHoldsUpNobody(t *testing.T) {
	for name, wait := range map[string]func(*testTurn){
		"retry heap": func(turn *testTurn) { turn.Delay = time.Second },
		"parked":     func(turn *testTurn) { turn.Wait = func() { time.Sleep(time.Second) } },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, 100, func(turn *testTurn) bool {
					if turn.State++; turn.Items[0] == "a1" && turn.State < 3 {
						wait(turn)
						return false
					}
					return true
				})
				s.offer(t, "a", Push, "a1")
				synctest.Wait()
				s.offer(t, "a", Query, "a2")
				s.offer(t, "b", Push, "b1")
				if got, want := s.close(t), []string{"b1", "a1", "a2"}; !slices.Equal(got, want) {
					t.Errorf("served %v, want %v", got, want)
				}
			})
		})
	}
}

func TestAQueryPassesOtherPlayersPushesButNotItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release := blocked(t, 10_000)
		for i := range 5000 {
			s.offer(t, strconv.Itoa(i), Push, "push"+strconv.Itoa(i))
		}
		s.offer(t, "4999", Query, "query")
		release()
		items := s.close(t)
		if at := slices.Index(items, "query"); at > 2*heavyCost || items[at-1] != "push4999" || len(items) != 5002 {
			t.Errorf("the query came at %d of %d, after %s", at, len(items), items[at-1])
		}
	})
}

func TestEachClassAndPlayerHasBoundedRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release := blocked(t, 100)
		fill := func(player func(int) string, class Class) (n int) {
			for s.Offer(0, player(n), class, "x") == nil {
				n++
			}
			return n
		}
		hot, others := fill(func(int) string { return "hot" }, Push), fill(strconv.Itoa, Push)
		if queries := fill(strconv.Itoa, Query); hot != 51 || others != 49 || queries != 25 {
			t.Errorf("room for %d pushes of one player, %d of others and %d queries", hot, others, queries)
		}
		release()
		if n := len(s.close(t)); n != 126 {
			t.Errorf("served %d of 126", n)
		}
		if err := s.Offer(0, "late", Push, "x"); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestStalledPushesNeverTakeTheRoomOfCallersWhoWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const depth = 10
		outageEnds := time.Now().Add(time.Second)
		s := start(t, depth, func(turn *testTurn) bool {
			if turn.Items[0] == "held" {
				turn.Delay = time.Until(outageEnds)
			}
			return turn.Delay <= 0
		})
		fill := func(offer func(player string) error) (n int) {
			for ; offer(strconv.Itoa(n)) == nil; n++ {
				synctest.Wait()
			}
			return n
		}
		unattended := fill(func(player string) error { return s.OfferUnattended(0, player, "held") })
		s.offer(t, "other", Push, "served")
		synctest.Wait()
		attended := fill(func(player string) error { return s.Offer(0, "caller "+player, Push, "held") })
		if unattended != 3*depth || attended != depth {
			t.Errorf("room for %d stalled pushes that are unattended, and then %d others", unattended, attended)
		}
		if got := s.close(t); len(got) != 4*depth+1 || got[0] != "served" {
			t.Errorf("served %v", got)
		}
	})
}

func TestEvictedItemsFreeTheirRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var evicted []string
		s := start(t, 100, func(turn *testTurn) bool {
			if turn.State++; turn.State == 1 && turn.Items[0] == "held" {
				turn.Delay = time.Second
				return false
			}
			evicted = append(evicted, turn.Evict(func(item string) bool { return item == "caller" })...)
			return true
		})
		s.offer(t, "a", Push, "held")
		synctest.Wait()
		s.offer(t, "a", Query, "caller")
		s.offer(t, "a", Push, "later")
		if got := s.close(t); !slices.Equal(got, []string{"held", "later"}) || !slices.Equal(evicted, []string{"caller"}) {
			t.Errorf("served %v and evicted %v", got, evicted)
		}
	})
}

func TestTheWatchdogReportsAStuckLaneOnceWithItsStack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, release := blocked(t, 100)
		time.Sleep(5 * time.Minute)
		stuck := s.Stuck()
		release()
		s.close(t)
		synctest.Wait()
		if log := s.log.String(); stuck != 1 || strings.Count(log, "a lane is stuck") != 1 || !strings.Contains(log, "lanes.blocked") {
			t.Errorf("%d stuck, and the log says: %s", stuck, log)
		}
	})
}

func TestAFloodRestsWhileOthersAreServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const turnTakes = time.Millisecond
		s := start(t, 4096, func(*testTurn) bool {
			time.Sleep(turnTakes)
			return true
		})
		flood := func() time.Duration {
			began := time.Now()
			for range 4 * turnItems {
				s.offer(t, "flood", Push, "")
			}
			for s.Depth() > 0 {
				time.Sleep(turnTakes)
			}
			return time.Since(began)
		}
		s.offer(t, "other", Push, "")
		if took := flood(); took < 3*pauseFactor*turnTakes {
			t.Errorf("beside another player, the flood took %v", took)
		}
		if err := s.Close(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
