package e2e

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// The caps on a server that has been pushed past a limit. CPU time does not depend on what else the machine does.
const (
	mostBytes      = 384 << 20
	mostCPUSeconds = 30
)

const carryingGame = `
attributes: {battle: {key: [2, 0, 1]}, xp: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1000000}}}]}
  - id: 2
    tasks:
      - id: 1
        complete: {when: {gain: xp, at_least: 1}}
        claim: {when: auto, do: [{grant: gold, amount: 1}]}
        loop: {when: auto, carry: true}
`

func repeated(n int, part func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(part(i))
	}
	return text.String()
}

func wantSaid(t *testing.T, said, want string) {
	t.Helper()
	if !strings.Contains(said, want) {
		t.Errorf("the answer lacks %q: %.300s", want, said)
	}
}

func posting(body string, status int, want string) func(*testing.T, *harness.Server) {
	return func(t *testing.T, s *harness.Server) {
		wantSaid(t, s.Do(http.MethodPost, "/v1/events", body).Want(status).Body, want)
	}
}

func publishing(body string, status int, want string) func(*testing.T, *harness.Server) {
	return func(t *testing.T, s *harness.Server) {
		wantSaid(t, s.Do(http.MethodPut, "/v1/admin/catalog", body).Want(status).Body, want)
	}
}

// announcing sends only the head of a request of a gigabyte, which must be enough to refuse it.
func announcing(request, want string) func(*testing.T, *harness.Server) {
	return func(t *testing.T, s *harness.Server) {
		conn := dial(t, s.HTTP)
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n", request, s.HTTP, 1<<30)
		wantSaid(t, lastWords(conn), want)
	}
}

func greet(t *testing.T, s *harness.Server) net.Conn {
	conn := dial(t, s.TCP)
	_, _ = conn.Write(wire.AppendHello(nil, wire.Greeting{Version: 1}))
	return conn
}

func dial(t *testing.T, addr string) net.Conn {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn
}

// lastWords reads until the server ends the stream.
func lastWords(conn net.Conn) string {
	said, _ := io.ReadAll(conn)
	return string(said[max(len(said)-300, 0):])
}

// stallUploads sends most of each body of a megabyte, and yields what the server says to those that it ends.
func stallUploads(t *testing.T, s *harness.Server, count int) <-chan string {
	head := fmt.Sprintf("POST /v1/events HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n", s.HTTP, 1<<20)
	return stall(t, s.HTTP, count, []byte(head+strings.Repeat(" ", 900_000)))
}

func stall(t *testing.T, addr string, count int, start []byte) <-chan string {
	said := make(chan string, count)
	for range count {
		conn := dial(t, addr)
		go func() { _, _ = conn.Write(start) }()
		go func() { said <- lastWords(conn) }()
	}
	return said
}

// wantWithin checks the peak of the server's memory, and its CPU time.
func wantWithin(t *testing.T, s *harness.Server, bytes, cpuSeconds float64) {
	t.Helper()
	metrics := s.Do(http.MethodGet, "/metrics", "").Want(http.StatusOK).Body
	// The Go runtime never lowers the first, so it is the peak.
	for series, most := range map[string]float64{"go_memstats_sys_bytes": bytes, "process_cpu_seconds_total": cpuSeconds} {
		used, err := strconv.ParseFloat(regexp.MustCompile(`\n` + series + ` (\S+)`).FindStringSubmatch(metrics)[1], 64)
		if t.Log(series, used); err != nil || used > most {
			t.Errorf("%s is %g (%v), and the cap is %g", series, used, err, most)
		}
	}
}

func pastLimits() map[string]func(*testing.T, *harness.Server) {
	const battle = `{"player": "p", "attr": "battle"`
	return map[string]func(*testing.T, *harness.Server){
		"frame": func(t *testing.T, s *harness.Server) {
			conn := greet(t, s)
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, math.MaxUint32), byte(wire.Push), 0, 0, 0, 0, 1))
			wantSaid(t, lastWords(conn), "frame_too_large")
		},
		"connections": func(t *testing.T, s *harness.Server) {
			for range 4 {
				_, _ = greet(t, s).Read(make([]byte, 1))
			}
			wantSaid(t, lastWords(greet(t, s)), "too_many_connections")
		},
		"slow reader": func(t *testing.T, s *harness.Server) {
			publishing(carryingGame+repeated(20, func(i int) string {
				return fmt.Sprintf("  - {id: 10%d, meta: %s, tasks: [{id: 1, complete: {when: {count: xp, at_least: 1}}}]}\n", i, strings.Repeat("m", 50_000))
			}), 200, "version")(t, s)
			conn, asks := greet(t, s), []byte(nil)
			for id := range uint32(200) { // of a megabyte each
				asks = wire.AppendFrame(asks, wire.Request, id, []byte(`{"op":"quests","player":"p"}`))
			}
			_, _ = conn.Write(asks)
			testenv.Eventually(t, "the cause in the log", func() bool { return strings.Contains(s.Stderr(), "code=slow_reader") })
		},
		"body":  announcing("POST /v1/events", "limit_exceeded"),
		"batch": posting(strings.Repeat(battle+"}\n", 100_001), 413, "100000"),
		"tags": posting(battle+`, "tags": {`+repeated(50_000, func(i int) string { return fmt.Sprintf(`"t%d": 1,`, i) })+`"z": 1}}`,
			200, "limit_exceeded"),
		"nesting of an event":  posting(battle+`, "tags": `+strings.Repeat("[", 1<<19), 400, "depth"),
		"catalog size":         publishing(strings.Repeat("#\n", 17<<20), 422, "32 MiB"),
		"nesting of a catalog": publishing("quests: "+strings.Repeat("[", 1<<20), 422, "depth"),
		"aliases": publishing("l0: &l0 [a, a]\n"+repeated(60, func(i int) string { return fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i) }),
			422, "with its aliases expanded"),
		"emit chain": publishing("attributes: {"+repeated(41, func(i int) string { return fmt.Sprintf("a%d: {}, ", i) })+"}\nquests:\n"+
			repeated(40, func(i int) string {
				return fmt.Sprintf("- {id: 10%d, tasks: [{id: 1, complete: {when: {count: a%[1]d, at_least: 1}, do: [{emit: a%d}]}}]}\n", i, i+1)
			}), 422, "32"),
		"loop runs and pending grants": func(t *testing.T, s *harness.Server) {
			s.Send(`{"player": "p", "attr": "xp", "delta": 9223372036854775807}`)
			if paid := len(s.Grants("p")); paid == 0 || paid > 10_000 {
				t.Errorf("%d grants are pending", paid)
			}
			s.Send(battle + "}")
			s.WantProgress("p", 1, 1)
		},
		"profile": func(t *testing.T, s *harness.Server) {
			for _, value := range []string{"1", "null"} {
				fields := repeated(50_000, func(i int) string { return fmt.Sprintf(`"f%d": %s,`, i, value) })
				s.Do(http.MethodPatch, "/v1/players/p/profile", "{"+fields+`"z": 1}`).Problem(413, fault.LimitExceeded)
			}
		},
		"stalled uploads": func(t *testing.T, s *harness.Server) {
			refusals := stallUploads(t, s, 140)
			wantSaid(t, <-refusals, `"busy"`)
			s.Send(strings.Repeat(battle+"}\n", 2000))
		},
		"idempotency key": func(t *testing.T, s *harness.Server) {
			s.Do(http.MethodPost, "/v1/players/p/claim-all", "", "Idempotency-Key", strings.Repeat("k", 257)).Problem(413, fault.LimitExceeded)
		},
	}
}

func TestPastALimitAServerRefusesAndCarriesOn(t *testing.T) {
	for name, overdo := range pastLimits() {
		t.Run(name, func(t *testing.T) {
			s := harness.Serve(t, "--catalog", harness.File(t, "game.yaml", carryingGame), "--max-conns", "4")
			overdo(t, s)
			s.Send(`{"player": "neighbour", "attr": "battle"}`)
			s.WantProgress("neighbour", 1, 1)
			wantWithin(t, s, mostBytes, mostCPUSeconds)
		})
	}
}
