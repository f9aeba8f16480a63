package faultsim

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store/switches"
)

// play is the callers and the operator of a world.
type play struct {
	*world
	rules  rules
	result outcome
	ticks  [][]tick // by player
	sent   []*sending
}

// sending is an op that its caller sends, to any nodes and any number of times, until one answers.
type sending struct {
	op
	open    int // copies that await an answer
	answers []string
}

// A tick is an event with no id that nobody waits for. The kth adds 4^k, so the sum shows how often each counted.
type tick struct {
	node    *node
	mayLose bool // its node crashed while it may have been queued
}

const maxTicks = 30

// faultyRun plays a script on a fleet, under the faults that the seed picks.
func faultyRun(t *testing.T, s backend, script []phase, seed uint64) *play {
	requests, done := make(chan func()), make(chan struct{})
	defer close(requests)
	go func() {
		for f := range requests {
			f()
			done <- struct{}{}
		}
	}()
	p := &play{ticks: make([][]tick, len(players))}
	synctest.Test(t, func(t *testing.T) {
		p.world = &world{
			t: t, store: s, random: rand.New(rand.NewPCG(seed, 1)), tallies: map[string]int{},
			outside: func(f func()) { requests <- f; <-done },
			locks:   lockClock{expired: map[string]int{}, fixed: map[string]bool{}},
		}
		p.jumpTo(firstPhase)
		defer p.end()
		for range fleetSize {
			p.nodes = append(p.nodes, p.startNode())
		}
		for _, phase := range script {
			p.phase(phase)
		}
		p.jumpTo(lastLook(script))
		p.catchUp()
		p.await(func() { p.result.close(p.nodes[0]) })
		p.checkTicks()
	})
	return p
}

func (p *play) end() {
	for _, n := range p.nodes {
		p.crash(n)
	}
	p.chores.Wait()
	p.rest(time.Minute)
}

func (p *play) anyNode() *node { return p.nodes[p.random.IntN(len(p.nodes))] }

func (p *play) catchUp() {
	p.await(func() {
		if err := p.nodes[0].CatchUp(context.Background()); err != nil {
			p.t.Error(err)
		}
	})
}

// phase publishes its rules in calm, since it matters to players which inputs come before that.
func (p *play) phase(phase phase) {
	p.rules.Target, p.rules.Epoch = phase.rules.Target, phase.rules.Epoch
	p.await(func() {
		must(p.nodes[0].catalogs.Publish(context.Background(), p.rules.publish()))
		for _, n := range p.nodes {
			if err := n.catalogs.Refresh(context.Background()); err != nil {
				p.t.Error(err)
			}
		}
	})
	p.catchUp()

	p.jumpTo(phase.start)
	p.stormy, p.sent = true, nil
	next, current := make([]int, len(players)), make([][]*sending, len(players))
	p.until(func() bool {
		p.meddle()
		finished := true
		for i, steps := range phase.steps {
			if p.resend(current[i]) {
				finished = false
			} else if next[i] < len(steps) {
				current[i], finished = p.begin(steps[next[i]]), false
				next[i]++
			}
		}
		return finished
	})
	p.stormy = false
	p.drain()
	p.checkAnswers()
	for _, ticks := range p.ticks {
		for k := range ticks {
			ticks[k].node = nil // it has been committed, or never will be
		}
	}
	p.catchUp()
	for _, player := range phase.present() {
		p.checkScreens(player)
	}
	p.await(func() { p.result.collect(p.nodes[0]) })
}

// checkScreens holds every node to the same progress, whatever its cache has of the player.
// It leaves out the teams' quests, about whose end the nodes' clocks may disagree.
func (p *play) checkScreens(player string) {
	screens := make([][]string, len(p.nodes))
	for i, n := range p.nodes {
		p.await(func() { screens[i] = screen(n, player, "own") })
		if !slices.Equal(screens[i], screens[0]) {
			p.t.Errorf("two nodes show different progress:\n%q\n%q", screens[0], screens[i])
		}
	}
}

func (p *play) begin(s step) (begun []*sending) {
	for _, o := range s {
		begun = append(begun, &sending{op: o})
	}
	p.sent = append(p.sent, begun...)
	return begun
}

// resend sends what has no answer, now and then a second copy too, and reports whether the step goes on.
func (p *play) resend(step []*sending) (busy bool) {
	for _, s := range step {
		if open, answered := p.standing(s); !answered && (open == 0 || open < 3 && p.random.IntN(8) == 0) {
			p.send(s)
		}
		open, answered := p.standing(s)
		busy = busy || !answered || open > 0
	}
	return busy
}

func (p *play) standing(s *sending) (open int, answered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return s.open, len(s.answers) > 0
}

func (p *play) send(s *sending) {
	n := p.anyNode()
	p.mu.Lock()
	s.open++
	p.mu.Unlock()
	s.send(n, func(body string, err *fault.Error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch s.open--; {
		case n.dead || isRetry(err):
		case err != nil:
			s.answers = append(s.answers, err.Error())
		default:
			s.answers = append(s.answers, body)
		}
	})
	p.rest(time.Millisecond)
}

// meddle now and then does to the fleet what operators and bad luck do.
func (p *play) meddle() {
	i := p.random.IntN(len(p.nodes))
	switch n, roll := p.nodes[i], p.random.IntN(400); {
	case roll < 2:
		p.crash(n)
		for _, ticks := range p.ticks {
			for k := range ticks {
				ticks[k].mayLose = ticks[k].mayLose || ticks[k].node == n
			}
		}
		p.nodes[i] = p.startNode()
	case roll < 6:
		p.pause(n)
	case roll < 14:
		// Its failures are the world's doing, and what it leaves undone is done in calm.
		p.chore(n, "timers and teams", func(ctx context.Context) { _ = n.CatchUp(ctx) })
	case roll < 17:
		p.rules.Revision++
		publish := p.rules.publish()
		p.chore(n, "publish", func(ctx context.Context) { _, _ = n.catalogs.Publish(ctx, publish) })
	case roll < 37:
		all := n.switches.List()
		name, mode := all[p.random.IntN(len(all))].Name, []switches.Mode{switches.Off, switches.Shadow, switches.On, switches.On}[p.random.IntN(4)]
		p.chore(n, "switch", func(ctx context.Context) { _, _ = n.switches.Set(ctx, name, mode) })
	case roll < 47 && len(p.sent) > 0:
		if s := p.sent[p.random.IntN(len(p.sent))]; s.event != nil {
			p.note("duplicate", "event %s", s.event.ID)
			p.send(s)
		}
	case roll < 77:
		p.tick(n, p.random.IntN(len(players)))
	case roll < 92 && n.cold != nil:
		p.chore(n, "sink", func(ctx context.Context) {
			_, _ = n.cold.Sink(ctx, new(time.Duration), "", time.Now().Add(time.Minute))
		})
	}
}

func (p *play) tick(n *node, player int) {
	k := len(p.ticks[player])
	if k == maxTicks {
		return
	}
	if outcome, _ := n.Push(&event.Event{Player: players[player], Attr: "tick", HasDelta: true, Delta: 1 << (2 * k)}, nil, 0); outcome == call.Queued {
		p.note("received", "node %d, %s", n.number, players[player])
		p.ticks[player] = append(p.ticks[player], tick{node: n})
	}
	p.rest(time.Millisecond)
}

func (p *play) checkTicks() {
	for i, player := range players {
		var sum int64
		p.await(func() {
			sum = ask[client.Quest](p.nodes[0], call.Request{Op: call.Quest, Player: player, Quest: new(uint32(tickQuest))}).Tasks[0].Progress
		})
		for k, tick := range p.ticks[i] {
			if times := sum >> (2 * k) & 3; times > 1 || times == 0 && !tick.mayLose {
				p.t.Errorf("received event %d of %s counted %d times", k, player, times)
			}
		}
	}
}

// checkAnswers holds every copy of a request under one idempotency key to the same answer.
func (p *play) checkAnswers() {
	for _, s := range p.sent {
		for _, answer := range s.answers {
			if s.request != nil && s.request.Op != call.Quests && answer != s.answers[0] {
				p.t.Errorf("%s of %s was answered %s, and then %s", s.request.Op, s.request.Player, s.answers[0], answer)
			}
		}
	}
}
