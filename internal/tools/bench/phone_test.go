package bench

import (
	"bufio"
	"compress/gzip"
	"context"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// phone is one player of the game workload, after 500 events.
type phone struct {
	harness.API
	events *client.Client
	tally  *tally
	random *rand.Rand
}

const phoneLobby = "/v1/players/ann/quests"

func newPhone(t testing.TB, config node.Config) *phone {
	random := rand.New(rand.NewPCG(1, 0))
	rules := gameRules(random)
	config.Data, config.CatalogFiles = t.TempDir(), []catalog.File{{Name: "game.yaml", Data: rules.catalogText(1)}}
	server, err := node.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Shutdown(context.Background()) })
	events, err := client.Dial(t.Context(), server.TCPAddr(), client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = events.Close() })
	p := &phone{harness.API{T: t, HTTP: server.HTTPAddr()}, events, newTally(rules, 1), random}
	p.play(500)
	return p
}

// play sends the workload's next events, of which one in five ends a match.
func (p *phone) play(count int) {
	events := make([]client.Event, count)
	for i := range events {
		events[i].Player = "ann"
		p.tally.draw(p.random, 0, &events[i])
	}
	p.send(events...)
}

// endMatch sends the workload's event for a match.
func (p *phone) endMatch() {
	const matchDeed = 2
	event := client.Event{Player: "ann"}
	for event.Key == nil || *event.Key != deedKey(matchDeed) {
		p.tally.draw(p.random, 0, &event)
	}
	p.send(event)
}

func (p *phone) send(events ...client.Event) {
	if _, err := p.events.Push(p.T.Context(), events...); err != nil {
		p.T.Fatal(err)
	}
}

// get returns the size of the body as it travels. It keeps its connection, and does not decode.
func (p *phone) get(query string, status int, header ...string) (size int64, tag string) {
	request, _ := http.NewRequestWithContext(p.T.Context(), http.MethodGet, "http://"+p.HTTP+phoneLobby+query, nil)
	request.Header.Set("Accept-Encoding", "gzip")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.T.Fatal(err)
	}
	defer response.Body.Close()
	if size, err = io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != status {
		p.T.Fatalf("%.40s: status %d, %v", query, response.StatusCode, err)
	}
	return size, response.Header.Get("ETag")
}

func TestTheLobbyFitsAPhone(t *testing.T) {
	p := newPhone(t, node.Config{})
	plain, _ := p.get("", http.StatusOK, "Accept-Encoding", "identity")
	first, _ := p.get("", http.StatusOK)
	t.Logf("first lobby: %d bytes, %d without gzip", first, plain)
	if first >= 20_000 {
		t.Errorf("the first lobby has %d bytes", first)
	}
	for _, c := range []struct {
		what, view string
		play       func()
		limit      int64
	}{
		{"a match", "full", p.endMatch, 2000},
		{"a match", "progress", p.endMatch, 1500},
		{"five events", "full", func() { p.play(5) }, 3500},
		{"five events", "progress", func() { p.play(5) }, 2000},
	} {
		query := "?view=" + c.view
		cursor := harness.Get[client.Lobby](p.API, phoneLobby+query).Cursor
		var sizes []int64
		for range 5 {
			c.play()
			size, _ := p.get(query+"&since="+cursor, http.StatusOK)
			sizes, cursor = append(sizes, size), harness.Get[client.Lobby](p.API, phoneLobby+query+"&since="+cursor).Cursor
		}
		slices.Sort(sizes)
		if t.Logf("changes after %s, %s view: %d bytes", c.what, c.view, sizes); sizes[len(sizes)/2] >= c.limit {
			t.Errorf("their median is not under %d", c.limit)
		}
	}
}

// counter counts the bytes that are read through it.
type counter struct {
	io.Reader
	bytes int
}

func (c *counter) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	c.bytes += n
	return n, err
}

func TestANoticeFitsAPhone(t *testing.T) {
	p := newPhone(t, node.Config{})
	streams := map[string]*counter{}
	for _, view := range []string{"full", "progress"} {
		stream, err := p.Open(http.MethodGet, "/v1/players/ann/stream?view="+view, "", "Accept-Encoding", "gzip")
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Body.Close()
		streams[view] = &counter{Reader: stream.Body}
	}
	p.endMatch()
	for view, wire := range streams {
		decoded, err := gzip.NewReader(wire)
		if err != nil {
			t.Fatal(err)
		}
		lines := bufio.NewScanner(decoded)
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "data:") {
		}
		t.Logf("a match's notice, %s view: %d bytes, %d without gzip", view, wire.bytes, len(lines.Text()))
		if lines.Text() == "" || wire.bytes >= 2000 {
			t.Error("it is not under 2000")
		}
	}
}

// BenchmarkLobby times whole requests, one after another, to a node on Redis.
func BenchmarkLobby(b *testing.B) {
	p := newPhone(b, node.Config{Redis: testenv.Redis(b).URL})
	_, tag := p.get("", http.StatusOK)
	cursor := harness.Get[client.Lobby](p.API, phoneLobby).Cursor
	repeat := func(name, query string, status int, header ...string) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.get(query, status, header...)
			}
		})
	}
	repeat("full", "", http.StatusOK)
	repeat("uncompressed", "", http.StatusOK, "Accept-Encoding", "identity")
	repeat("unchanged", "", http.StatusNotModified, "If-None-Match", tag)
	p.endMatch()
	repeat("since", "?since="+cursor, http.StatusOK)
}
