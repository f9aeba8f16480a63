package coldsink_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// trap springs at the nth request about a player: before the server has it, or in place of its reply.
type trap struct {
	player    string
	left      atomic.Int64
	atReply   bool
	mongoOnly bool
	spring    func()
	sprung    chan struct{}
}

// wire stands between questd and a server.
type wire struct {
	addr    string
	isMongo bool
	trap    *atomic.Pointer[trap]
	cut     atomic.Bool
	// hold, if set, is called before each request is passed on.
	hold atomic.Pointer[func(request []byte)]
}

func newWire(t *testing.T, target string, isMongo bool, trap *atomic.Pointer[trap]) *wire {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	w := &wire{addr: listener.Addr().String(), isMongo: isMongo, trap: trap}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go w.serve(client, target)
		}
	}()
	return w
}

func (w *wire) serve(client net.Conn, target string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(context.Background(), "tcp", target)
	if err != nil {
		return
	}
	var awaited atomic.Pointer[trap]
	go func() {
		defer server.Close()
		w.relay(client, server, func(request []byte) *trap {
			if hold := w.hold.Load(); hold != nil {
				(*hold)(request)
			}
			t := w.trap.Load()
			if t == nil || t.mongoOnly && !w.isMongo {
				return nil
			}
			id := sha256.Sum256([]byte(t.player))
			if !bytes.Contains(request, []byte(t.player)) && !bytes.Contains(request, id[:16]) || t.left.Add(-1) != 0 {
				return nil
			}
			if t.atReply {
				awaited.Store(t)
				return nil
			}
			return t
		})
	}()
	w.relay(server, client, func([]byte) *trap { return awaited.Swap(nil) })
}

func (w *wire) relay(from, to net.Conn, trapped func([]byte) *trap) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := from.Read(buffer)
		if err != nil || w.cut.Load() {
			return
		}
		if t := trapped(buffer[:n]); t != nil {
			t.spring()
			close(t.sprung)
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// binary is a real questd behind two wires.
type binary struct {
	*harness.Server
	t       *testing.T
	trap    atomic.Pointer[trap]
	toMongo *wire
}

func (w *world) binary(flags ...string) *binary {
	b := &binary{t: w.t}
	b.toMongo = newWire(w.t, w.mongo.Addr, true, &b.trap)
	b.Server = harness.Serve(w.t, append(flags,
		"--catalog", harness.File(w.t, "game.yaml", game), "--partitions", fmt.Sprint(partitions),
		"--redis", "redis://"+newWire(w.t, w.redis.Addr, false, &b.trap).addr, "--redis-prefix", w.prefix,
		"--mongo", "mongodb://"+b.toMongo.addr+"/"+w.database+"?directConnection=true")...)
	b.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "on"}`).Want(http.StatusOK)
	// A node serves before a slow MongoDB has made its collection, and until then a sink reaches no trap.
	testenv.Eventually(w.t, "the cold tier is usable", func() bool {
		b.trySink()
		return harness.Get[call.ColdStatus](b.API, "/v1/admin/cold").Problem == ""
	})
	return b
}

func (b *binary) tryWolf(player, id string) bool {
	reply, err := b.Try(http.MethodPost, "/v1/events", fmt.Sprintf(`{"player": %q, "attr": "wolf", "id": %q}`, player, id))
	return err == nil && reply.Status == http.StatusOK && !strings.Contains(reply.Body, `"code"`)
}

func (b *binary) wolf(player, id string) {
	b.t.Helper()
	testenv.Eventually(b.t, "an event is taken", func() bool { return b.tryWolf(player, id) })
}

func (b *binary) trySink() { _, _ = b.Try(http.MethodPost, "/v1/admin/cold/sink?idle=0", "") }

func (b *binary) tier(player string) string {
	var found call.PlayerTier
	_ = json.Unmarshal([]byte(b.Do(http.MethodGet, "/v1/admin/players/"+player+"/tier", "").Body), &found) // none in an outage
	return found.Tier
}

func (b *binary) sink(player string) {
	b.t.Helper()
	testenv.Eventually(b.t, "the player is sunk", func() bool { b.trySink(); return b.tier(player) == "cold" })
}

// disturb takes one player after another through an event, a sink, an event, a sink and an event, with harm at
// each request of the first sink, or thaw, in turn. Each must end as the one whom nothing was left to harm.
func (b *binary) disturb(thaw, atReply, mongoOnly bool, harm, heal func()) (steps int) {
	var lobbies []string
	for sprung := true; sprung; {
		player := fmt.Sprint(7_000_000_000 + len(lobbies))
		if atReply {
			player = "player-" + player
		}
		set := &trap{player: player, atReply: atReply, mongoOnly: mongoOnly, spring: harm, sprung: make(chan struct{})}
		set.left.Store(int64(len(lobbies) + 1))
		if b.wolf(player, "1"); thaw {
			b.sink(player)
			b.trap.Store(set)
			b.tryWolf(player, "2")
		} else {
			b.trap.Store(set)
			b.trySink()
		}
		b.trap.Store(nil)
		if sprung = set.left.Load() <= 0; sprung {
			<-set.sprung
			heal()
		}
		b.wolf(player, "2")
		b.sink(player)
		b.wolf(player, "3")
		b.WantProgress(player, 1, 3)
		lobbies = append(lobbies, b.Do(http.MethodGet, harness.Player(player)+"/quests", "").Want(http.StatusOK).Unstamped())
	}
	for i, lobby := range lobbies {
		equal(b.t, fmt.Sprintf("the lobby after harm at request %d", i+1), lobby, lobbies[len(lobbies)-1])
	}
	equal(b.t, "failed", harness.Decode[call.ColdReport](b.Do(http.MethodPost, "/v1/admin/cold/verify", "").Want(http.StatusOK)).Failed, 0)
	return len(lobbies) - 1
}

// eachHalf names the four ways to set a trap.
func eachHalf(test func(t *testing.T, thaw, atReply bool)) map[string]func(*testing.T) {
	return map[string]func(*testing.T){
		"before a sink's request": func(t *testing.T) { test(t, false, false) },
		"after a sink's request":  func(t *testing.T) { test(t, false, true) },
		"before a thaw's request": func(t *testing.T) { test(t, true, false) },
		"after a thaw's request":  func(t *testing.T) { test(t, true, true) },
	}
}

func wantSteps(t *testing.T, got int, thaw bool, ofSink, ofThaw int) {
	t.Helper()
	if thaw && got < ofThaw || !thaw && got < ofSink {
		t.Fatalf("only %d requests were trapped", got)
	}
}

func questdIsKilledAtEachStep(t *testing.T, s servers) {
	together(t, eachHalf(func(t *testing.T, thaw, atReply bool) {
		w := s.world(t)
		b := w.binary()
		var mu sync.Mutex // the trap springs on a wire's goroutine
		steps := b.disturb(thaw, atReply, false,
			func() { mu.Lock(); defer mu.Unlock(); b.Kill() },
			func() {
				mu.Lock()
				defer mu.Unlock()
				for _, lock := range w.keys("*:l:*") { // rather than wait each one out
					must(t, w.rawRedis().PExpire(t.Context(), lock, 300*time.Millisecond).Err())
				}
				b.Server = b.Restart()
			})
		wantSteps(t, steps, thaw, 4, 6)
	}))
}

func mongoIsCutAtEachStep(t *testing.T, s servers) {
	together(t, eachHalf(func(t *testing.T, thaw, atReply bool) {
		b := s.world(t).binary()
		steps := b.disturb(thaw, atReply, true, func() { b.toMongo.cut.Store(true) }, func() { b.toMongo.cut.Store(false) })
		wantSteps(t, steps, thaw, 2, 1)
	}))
}

// MongoDB is killed the moment that a sink has trusted it. The soak tests kill it at each step.
func mongoIsKilled(t *testing.T, s servers) {
	b := s.world(t).binary()
	b.wolf("1", "1")
	b.wolf("2", "1")
	b.sink("1")
	s.mongo.Kill()
	b.Kill()
	b.Server = b.Restart()

	b.Do(http.MethodGet, harness.Player("1")+"/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	b.Do(http.MethodPost, "/v1/events?ack=received", `{"player": "2", "attr": "wolf"}`).Want(http.StatusAccepted)
	b.wolf("new", "1")
	b.WantProgress("new", 1, 1)
	b.Do(http.MethodGet, "/readyz", "").Want(http.StatusOK)
	if status := harness.Get[call.ColdStatus](b.API, "/v1/admin/cold"); status.Sunk != 2 || !strings.Contains(status.Problem, "MongoDB") {
		t.Fatalf("the status is %+v", status)
	}
	s.mongo.Start()
	for _, player := range []string{"1", "2"} {
		b.wolf(player, "2")
	}
	b.WantProgress("1", 1, 2)
	b.WantProgress("2", 1, 3) // the acknowledged event was held through the outage

	b.sink("1")
	s.mongo.Pause() // it keeps its connections, and answers nothing
	b.Do(http.MethodGet, harness.Player("1")+"/quests", "").Problem(http.StatusServiceUnavailable, fault.Unavailable)
	b.wolf("newer", "1")
	s.mongo.Resume()
	b.wolf("1", "3")
	b.WantProgress("1", 1, 3)
}
