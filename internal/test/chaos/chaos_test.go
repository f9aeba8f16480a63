//go:build unix

package chaos

import (
	"database/sql"
	"flag"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	_ "github.com/go-sql-driver/mysql"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

var (
	seed   = flag.Uint64("seed", 1, "picks the order of faults, and the events")
	kinds  = flag.String("kinds", "node|replies of Redis|kill Redis|scripts|fill Redis|cut M", "the kinds of fault, as an expression")
	passes = flag.Int("passes", 1, "how often each kind strikes")
	events = flag.Int("events", 2000, "events sent during each fault")
)

func TestNoFaultLosesOrRepeatsAnything(t *testing.T) {
	s := newStack(t)
	l := newLoad(s, *seed)
	r := startRivals(l)
	faults := slices.DeleteFunc(s.faults(l), func(f fault) bool { return !regexp.MustCompile(*kinds).MatchString(f.name) })
	if faults = slices.Repeat(faults, *passes); len(faults) == 0 {
		t.Fatalf("no kind of fault matches %q", *kinds)
	}
	l.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	var sunk int64
	for _, f := range faults {
		began := time.Now()
		l.round(*events, func() {
			// The sink meets the fault too, and so may fail. The round's events thaw its players.
			node, sinking := s.nodes[l.random.IntN(len(s.nodes))], make(chan int64)
			go func() {
				reply, _ := node.Try("POST", "/v1/admin/cold/sink?idle=0&for=1s", "")
				if reply.Status == 200 {
					sinking <- harness.Decode[call.SinkReport](reply).Sunk
				}
				close(sinking)
			}()
			f.strike()
			sunk += <-sinking
		})
		t.Logf("%s: all answered after %.1f s", f.name, time.Since(began).Seconds())
		if t.Failed() {
			return
		}
	}
	r.stop()

	want := map[reward]bool{}
	earned := func(player string, quest uint32, runs int64) {
		for run := range runs {
			want[reward{player, quest, run + 1}] = true
		}
	}
	for player, hits := range l.hits {
		quest, err := l.clients[player%2].Quest(t.Context(), playerID(player), 1)
		if s.must(err); quest.Tasks[0].Progress != hits {
			t.Errorf("%s was sent %d events, and has %d", playerID(player), hits, quest.Tasks[0].Progress)
		}
		earned(playerID(player), 2, hits/hitsPerCoin)
	}
	if n := l.twice.Load(); n > 0 {
		t.Errorf("%d events were answered as applied by both nodes", n)
	}
	earned("whale", 4, l.bursts)
	moves := 0
	for player, history := range r.moves {
		if result := porcupine.CheckOperationsTimeout(oneCopy, history, 5*time.Minute); result != porcupine.Ok {
			t.Errorf("no order explains the %d answers about %s: %s", len(history), rivalID(player), result)
		}
		earned(rivalID(player), prizeQuest, r.prizes[player])
		moves += len(history)
	}
	s.checkRewards(want)
	t.Logf("%d faults, %d events, %d racing moves, %d sinks, %d rewards", len(faults), l.sent, moves, sunk, len(want))
}

// checkRewards finds each reward under one id, in the bank and once in the history, and no other.
func (s *stack) checkRewards(want map[reward]bool) {
	testenv.Eventually(s.t, "every reward to be delivered", func() bool { return s.bank.rewards() >= len(want) })
	db, err := sql.Open("mysql", s.mysql.URL)
	s.must(err)
	defer db.Close()
	var rows, ids int
	testenv.Eventually(s.t, "every reward to be in the history", func() bool {
		s.must(db.QueryRow(`SELECT COUNT(*), COUNT(DISTINCT ref) FROM questd_history WHERE kind = 'grant'`).Scan(&rows, &ids))
		return ids >= len(want)
	})
	if rows != len(want) {
		s.t.Errorf("the history has %d rows for %d rewards", rows, len(want))
	}
	s.bank.mu.Lock()
	defer s.bank.mu.Unlock()
	for paid, ids := range s.bank.ids {
		if !want[paid] || len(ids) != 1 {
			s.t.Errorf("%+v came under %d ids; was it earned? %t", paid, len(ids), want[paid])
		}
	}
}
