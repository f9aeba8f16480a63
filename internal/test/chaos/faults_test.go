//go:build unix

package chaos

import (
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	brief = 400 * time.Millisecond
	// pastLocks outlasts a lock, and the timeout of a round trip.
	pastLocks = store.LockTTL + 300*time.Millisecond
)

// A fault happens under load, lasts a while, and has been healed when it returns.
type fault struct {
	name   string
	strike func()
}

func (s *stack) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stack) faults(l *load) (faults []fault) {
	add := func(name string, strike func()) { faults = append(faults, fault{name, strike}) }
	for _, each := range []struct {
		name string
		database
	}{{"Redis", s.redis}, {"MongoDB", s.mongo}, {"MySQL", s.mysql}} {
		toxic := func(text string) {
			_, err := each.proxy.Toxics.AddToxicJson(strings.NewReader(text))
			s.must(err)
		}
		add("cut "+each.name, func() {
			each.proxy.Stop()
			time.Sleep(brief)
			s.must(each.proxy.Start())
		})
		add("delay "+each.name, func() {
			toxic(`{"type": "latency", "attributes": {"latency": 100, "jitter": 100}}`)
			time.Sleep(2 * brief)
			each.proxy.Toxics.ResetToxics(s.t.Context())
		})
		add("lose the replies of "+each.name, func() {
			toxic(`{"type": "timeout", "attributes": {"timeout": 50}}`)
			time.Sleep(brief)
			each.proxy.Toxics.ResetToxics(s.t.Context())
		})
		add("kill "+each.name, func() {
			each.Kill()
			each.Start()
		})
		add("freeze "+each.name, func() {
			each.Pause()
			time.Sleep(pastLocks)
			each.Resume()
		})
	}
	add("kill a node", func() {
		i := l.random.IntN(len(s.nodes))
		s.nodes[i].Kill()
		s.nodes[i] = s.nodes[i].Restart()
	})
	add("freeze a node", func() {
		node := s.nodes[l.random.IntN(len(s.nodes))]
		node.Signal(syscall.SIGSTOP)
		time.Sleep(pastLocks)
		node.Signal(syscall.SIGCONT)
	})
	add("flush Redis's scripts", func() {
		for range 10 {
			s.must(s.admin.ScriptFlush(s.t.Context()).Err())
			time.Sleep(brief / 10)
		}
	})
	add("fill Redis", func() {
		s.must(s.admin.ConfigSet(s.t.Context(), "maxmemory", "1").Err())
		time.Sleep(2 * brief)
		s.must(s.admin.ConfigSet(s.t.Context(), "maxmemory", "0").Err())
	})
	add("fill the spool", func() {
		s.mysql.proxy.Stop()
		testenv.Eventually(s.t, "a full spool", func() bool {
			l.burst()
			return s.most("questd_history_spool_bytes") > 0.8*(1<<20) && s.most("questd_history_lag_seconds") > 1
		})
		s.must(s.mysql.proxy.Start())
	})
	return faults
}

// most is the highest value that a node has for a series.
func (s *stack) most(series string) (highest float64) {
	line := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`)
	for _, node := range s.nodes {
		value, err := strconv.ParseFloat(line.FindStringSubmatch(node.Do("GET", "/metrics", "").Body)[1], 64)
		s.must(err)
		highest = max(highest, value)
	}
	return highest
}
