//go:build soak

package e2e

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/test/harness"
)

// playBeside has another player send events until the function that it returns is called. Each must be applied
// within a second.
func playBeside(t *testing.T, s *harness.Server) (stop func()) {
	done := make(chan struct{})
	var playing sync.WaitGroup
	playing.Go(func() {
		for {
			began := time.Now()
			reply, err := s.Try(http.MethodPost, "/v1/events", `{"player": "neighbour", "attr": "battle"}`)
			if took := time.Since(began); err != nil || !strings.Contains(reply.Body, `"applied":1`) || took > time.Second {
				t.Errorf("after %v the neighbour got %.200s; %v", took, reply.Body, err)
			}
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	return func() {
		close(done)
		playing.Wait()
	}
}

const plainTask = "{id: 1, complete: {when: {count: xp, at_least: 1}}}"

func numbered(n int, format string) string {
	return repeated(n, func(i int) string { return fmt.Sprintf(format, i+10) })
}

// tenTimesOver makes each input beforehand, so that only the refusal is timed.
func tenTimesOver() map[string]func(*testing.T, *harness.Server) {
	x := func(n int) string { return strings.Repeat("x", n) }
	event := func(fields, want string) func(*testing.T, *harness.Server) {
		return posting(`{"attr": "battle", `+fields+`}`, 200, want)
	}
	asking := func(method, path, body string, status int, header ...string) func(*testing.T, *harness.Server) {
		return func(_ *testing.T, s *harness.Server) { s.Do(method, path, body, header...).Want(status) }
	}
	quest := func(fields, want string) func(*testing.T, *harness.Server) {
		return publishing("attributes: {xp: {}}\nquests:\n- {id: 1, "+fields+"}", 422, want)
	}
	with := func(fields, want string) func(*testing.T, *harness.Server) {
		return quest(fields+", tasks: ["+plainTask+"]", want)
	}
	goal := func(when, want string) func(*testing.T, *harness.Server) {
		return quest("tasks: [{id: 1, complete: {when: "+when+"}}]", want)
	}
	claim := func(rule, want string) func(*testing.T, *harness.Server) {
		return quest("tasks: [{id: 1, complete: {when: {count: xp, at_least: 1}}, claim: {"+rule+"}}]", want)
	}
	const profile, limit = "/v1/players/p/profile", "limit_exceeded"
	cases := map[string]func(*testing.T, *harness.Server){
		"player":           event(`"player": "`+x(1280)+`"`, "128"),
		"id":               event(`"player": "p", "id": "`+x(2560)+`"`, limit),
		"tag's name":       event(`"player": "p", "tags": {"`+x(1280)+`": 1}`, limit),
		"tag's text":       event(`"player": "p", "tags": {"t": "`+x(10_240)+`"}`, limit),
		"event's JSON":     posting(`[{"player": "`+x(10<<20)+`"}]`, 200, limit),
		"events":           posting(strings.Repeat(`{"player":"p"}`+"\n", 1_000_000), 413, "100000"),
		"profile's text":   asking(http.MethodPut, profile, `{"f": "`+x(10_240)+`"}`, 413),
		"profile's body":   announcing("PUT "+profile, limit),
		"list's body":      announcing("PUT /v1/admin/lists/l", limit),
		"catalog's body":   announcing("PUT /v1/admin/catalog", limit),
		"idempotency key":  asking(http.MethodPost, "/v1/players/p/claim-all", "", 413, "Idempotency-Key", x(2560)),
		"headers":          asking(http.MethodGet, "/healthz", "", 431, "Padding", x(640<<10)),
		"quests":           publishing("quests:\n"+numbered(1_000_000, "- {id: %d}\n"), 422, "100000 quests"),
		"quests in JSON":   publishing(`{"quests": [`+numbered(1_000_000, `{"id": %d},`)+"{}]}", 422, "100000 quests"),
		"attributes":       publishing("attributes:\n"+numbered(1_000_000, "  a%d: {}\n"), 422, "100000 attributes"),
		"boxes":            publishing("boxes:\n"+numbered(10_000, "  b%d: {item: gem}\n"), 422, "1000 boxes"),
		"tasks":            quest("tasks: ["+strings.Repeat(plainTask+",", 10_000)+"]", "limit is 1000"),
		"requires":         with("requires: ["+numbered(10_000, "%d,")+"]", "limit is 1000"),
		"rerolls":          with("model: pool, pick: 1, rerolls: 10000", "at most 1000"),
		"name":             with("class: "+x(1280), "limit is 128"),
		"text":             with("name: "+x(10_240), "limit is 1024"),
		"meta":             with("meta: "+x(640<<10), "64 KiB"),
		"parts":            goal("{any: ["+strings.Repeat("{count: xp, at_least: 1},", 2560)+"]}", "256"),
		"tests of a where": goal("{count: xp, at_least: 1, where: {"+numbered(640, "t%d: 1,")+"}}", "limit is 64"),
		"values of a test": goal("{count: xp, at_least: 1, where: {t: ["+numbered(100_000, "%d,")+"]}}", "limit is 10000"),
		"duration":         goal("{after: 365000d}", "36500"),
		"actions":          claim("do: ["+strings.Repeat("{grant: gem},", 2560)+"]", "limit is 256"),
		"branches":         claim("do: [{random: ["+strings.Repeat("{weight: 1},", 10_000)+"]}]", "limit is 1000"),
		"errors":           publishing("quests:\n"+numbered(10_000, "- {id: %d}\n"), 422, "only 1000 are listed"),
	}
	further := pastLimits()
	for _, name := range []string{"frame", "body", "tags", "profile", "nesting of an event", "nesting of a catalog", "aliases"} {
		cases[name] = further[name]
	}
	return cases
}

func TestSoakTenTimesALimitIsRefusedWithinASecond(t *testing.T) {
	s := harness.Serve(t, "--catalog", harness.File(t, "game.yaml", carryingGame))
	cases := tenTimesOver()
	stop := playBeside(t, s)
	for name, overdo := range cases {
		t.Run(name, func(t *testing.T) {
			own := *s
			own.T = t
			began := time.Now()
			overdo(t, &own)
			if took := time.Since(began); took > time.Second {
				t.Errorf("the refusal took %v", took)
			}
		})
	}
	stop()
	wantWithin(t, s, mostBytes, mostCPUSeconds)
}

func TestSoakBytesInFlightAreBounded(t *testing.T) {
	const stalled, admitted = 1280, 128
	frame := wire.AppendHello(nil, wire.Greeting{Version: 1})
	frame = append(binary.BigEndian.AppendUint32(frame, wire.MaxFrameBytes), byte(wire.Request), 0, 0, 0, 0, 1)
	frame = append(frame, make([]byte, 900_000)...)
	for name, overdo := range map[string]func(*testing.T, *harness.Server) <-chan string{
		"HTTP": func(t *testing.T, s *harness.Server) <-chan string { return stallUploads(t, s, stalled) },
		"TCP":  func(t *testing.T, s *harness.Server) <-chan string { return stall(t, s.TCP, stalled, frame) },
	} {
		t.Run(name, func(t *testing.T) {
			s := harness.Serve(t, "--catalog", harness.File(t, "game.yaml", carryingGame))
			stop := playBeside(t, s)
			ended, timeout := overdo(t, s), time.After(8*time.Second)
			for i := range stalled - admitted {
				select {
				case <-ended:
				case <-timeout:
					stop()
					t.Fatalf("only %d were ended", i)
				}
			}
			stop()
			wantWithin(t, s, 2*mostBytes, mostCPUSeconds)
		})
	}
}

func TestSoakTheLargestCatalogServesManyLobbiesAndItsStatistics(t *testing.T) {
	s := harness.Serve(t)
	s.Do(http.MethodPut, "/v1/admin/catalog", carryingGame+numbered(99_998, "  - {id: %d, tasks: ["+
		"{id: 1, complete: {when: {count: battle, where: {map: %[1]d}, at_least: 5}}}]}\n")).Want(http.StatusOK)
	var asking sync.WaitGroup
	statuses := make([]int, 40)
	for i := range statuses {
		asking.Go(func() {
			reply, _ := s.Try(http.MethodGet, harness.Player(fmt.Sprint(i))+"/quests", "")
			statuses[i] = reply.Status
		})
	}
	asking.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	if counts[http.StatusOK] == 0 || counts[http.StatusOK]+counts[http.StatusTooManyRequests] != len(statuses) {
		t.Errorf("want each lobby answered or busy, got %v", counts)
	}
	s.Send(numbered(200, `{"player": "%d", "attr": "xp"}`+"\n"))
	s.Do(http.MethodGet, "/v1/admin/stats/quests", "").Want(http.StatusOK)
	wantWithin(t, s, 1280<<20, mostCPUSeconds)
}
