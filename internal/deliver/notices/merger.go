package notices

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
)

const (
	maxWaitingPlayers = 65_536
	maxWaitingBytes   = 64 << 20  // of grants, messages and quest ids
	maxPlayerBytes    = 512 << 10 // the same, of one player
	maxFetches        = 128       // at once, so that notices leave room in the lanes
)

// gathered is what has happened to a player since the last notice.
type gathered struct {
	call.Change
	whole bool // the notice is to show all quests and boxes
	since time.Time
	bytes int
}

// audience is who a merger's notices are for.
type audience interface {
	// styles lists, once each, the ways in which the player's notices are wanted.
	styles(player string) []call.Style
	deliver(player string, style call.Style, notice []byte)
}

// merger turns changes into notices. A player has at most one notice being made and one being
// gathered, and the second is queued only when the first is out: that keeps them in order.
type merger struct {
	span  time.Duration
	probe *capture.Downstream
	to    audience
	queue chan string // never full: it holds only players of waiting, each once

	mu       sync.Mutex
	waiting  map[string]*gathered
	fetching map[string]time.Time // since the first change of the notice
	bytes    int
}

func newMerger(span time.Duration, probe *capture.Downstream, to audience) *merger {
	return &merger{
		span: span, probe: probe, to: to, queue: make(chan string, maxWaitingPlayers),
		waiting: map[string]*gathered{}, fetching: map[string]time.Time{},
	}
}

func (m *merger) add(change call.Change) {
	if !m.gather(change, change.Erased) {
		m.probe.Dropped(1)
	}
}

// addWhole asks for a notice of all that the player can see, and reports whether there was room.
func (m *merger) addWhole(player string) bool {
	return m.gather(call.Change{Player: player, Boxes: true}, true)
}

func (m *merger) gather(change call.Change, whole bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.waiting[change.Player]
	if m.bytes >= maxWaitingBytes || g == nil && len(m.waiting) >= maxWaitingPlayers {
		return false
	}
	if g == nil {
		g = &gathered{Change: call.Change{Player: change.Player}, since: time.Now()}
		m.waiting[change.Player] = g
		if _, busy := m.fetching[change.Player]; !busy {
			m.queue <- change.Player
		}
	}
	before := g.bytes
	fitted := g.merge(change)
	g.whole = g.whole || whole
	m.bytes += g.bytes - before
	return fitted
}

// merge reports whether all grants and messages found room. Quests always do: the catalog bounds them.
func (g *gathered) merge(change call.Change) (whole bool) {
	g.Boxes = g.Boxes || change.Boxes
	for _, id := range change.Quests {
		if at, known := slices.BinarySearch(g.Quests, id); !known {
			g.Quests = slices.Insert(g.Quests, at, id)
			g.bytes += 4
		}
	}
	keep := func(kept *[][]byte, items [][]byte) bool {
		for _, item := range items {
			if g.bytes+len(item) > maxPlayerBytes {
				return false
			}
			*kept = append(*kept, item)
			g.bytes += len(item)
		}
		return true
	}
	whole = keep(&g.Grants, change.Grants)
	return keep(&g.Messages, change.Messages) && whole
}

func (m *merger) run(ctx context.Context, service call.Service) {
	var running sync.WaitGroup
	defer running.Wait()
	places := make(chan struct{}, maxFetches)
	for {
		var player string
		select {
		case player = <-m.queue:
		case <-ctx.Done():
			return
		}
		if wait := time.Until(m.due(player)); ctx.Err() != nil || wait > 0 && !span.Sleep(ctx, wait) {
			return
		}
		places <- struct{}{}
		change := m.begin(player)
		running.Go(func() {
			var whole bool
			err := rescue.RunFor("a notice", player, func() { whole = m.tell(ctx, service, change) })
			if err != nil || !whole {
				m.probe.Dropped(1)
			}
			m.finish(player)
			<-places
		})
	}
}

// tell sends a notice in each style, and reports whether nothing had to be left out.
func (m *merger) tell(ctx context.Context, service call.Service, change *gathered) bool {
	allWhole := true
	for _, style := range m.to.styles(change.Player) {
		notice, whole := compose(ctx, service, change, style)
		if notice != nil {
			m.to.deliver(change.Player, style, notice)
		}
		allWhole = allWhole && whole
	}
	return allWhole
}

func (m *merger) due(player string) time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waiting[player].since.Add(m.span)
}

func (m *merger) begin(player string) *gathered {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.waiting[player]
	delete(m.waiting, player)
	m.bytes -= g.bytes
	m.fetching[player] = g.since
	return g
}

func (m *merger) finish(player string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.fetching, player)
	if m.waiting[player] != nil {
		m.queue <- player
	}
}
