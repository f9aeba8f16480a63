package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/client"
)

const (
	// samplePlayers are the first. They are drawn and stored as all others are.
	samplePlayers = 1000
	// stride is how many events share one look at the clock, and one latency sample.
	stride = 128
	// giveUpAfter ends a run against a server that has stopped.
	giveUpAfter = 30 * time.Second
)

// matchingPercent is the share of a workload's events that change a quest.
var matchingPercent = map[string]uint32{"write": 100, "firehose": 5, "filter": 0}

// pusher is one connection's load. The client's callbacks write the second group of fields, and Flush
// orders that before they are read.
type pusher struct {
	client          *client.Client
	run             *run
	players         int
	quests, percent uint32
	rate            float64 // 0 means as fast as it can
	hot             bool
	random          rand.PCG
	key             client.Key
	sent, matching  int
	hits            []hit // the matching events of sampled players

	outcomes  [client.Duplicate + 1]int
	refusal   error
	latencies []time.Duration
}

type hit struct{ player, quest uint32 }

func (r *run) dial(ctx context.Context) (*client.Client, error) {
	options := r.server.TCPOptions()
	options.GiveUpAfter = giveUpAfter
	if r.Workload == "filter" {
		options.Ack = client.AckReceived
	}
	conn, err := client.Dial(ctx, r.TCP, options)
	if err != nil {
		return nil, fmt.Errorf("--tcp: %w", err)
	}
	return conn, nil
}

func (r *run) pushes(ctx context.Context) error {
	quests := r.Quests
	if r.Started > 0 {
		quests = min(r.Started, 3)
		if err := r.start(ctx); err != nil {
			return err
		}
	}
	closeIdle, err := r.holdIdle(ctx)
	defer closeIdle()
	if err != nil {
		return err
	}
	pushers := make([]*pusher, r.Conns)
	for i := range pushers {
		pushers[i] = &pusher{run: r, players: r.players, rate: float64(r.Rate*(100-r.Hot)) / 100 / float64(r.Conns)}
	}
	if r.Hot > 0 {
		pushers = append(pushers, &pusher{run: r, players: 1, rate: float64(r.Rate*r.Hot) / 100, hot: true})
	}
	for _, p := range pushers {
		if p.client, err = r.dial(ctx); err != nil {
			return err
		}
		defer p.client.Close()
		p.quests, p.percent = uint32(quests), matchingPercent[r.Workload]
	}

	began := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	for _, p := range pushers {
		group.Go(func() error {
			p.random.Seed(rand.Uint64(), rand.Uint64())
			if p.rate > 0 {
				return p.pace(groupCtx, began, r.Duration)
			}
			return p.push(groupCtx, began.Add(r.Duration))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.tally(pushers, time.Since(began))
	var hits []hit
	for _, p := range pushers {
		hits = append(hits, p.hits...)
	}
	return r.readBack(ctx, r.expected(hits))
}

// expected counts, for each sampled player, the events that each quest was sent.
func (r *run) expected(hits []hit) []map[uint32]int64 {
	sent := make([]map[uint32]int64, min(samplePlayers, r.players))
	for i := range sent {
		sent[i] = map[uint32]int64{}
		for quest := range uint32(r.Started) {
			sent[i][quest+1] = 1
		}
	}
	for _, h := range hits {
		sent[h.player][h.quest]++
	}
	return sent
}

// push sends as fast as the server's credits allow.
func (p *pusher) push(ctx context.Context, until time.Time) error {
	count := p.count
	for now := time.Now(); p.sent == 0 || now.Before(until); now = time.Now() {
		done := p.timed(now)
		for range stride {
			if err := p.send(ctx, done); err != nil {
				return err
			}
			done = count
		}
	}
	return p.client.Flush(ctx)
}

// pace sends at a fixed rate. Latency counts from when an event was due, so a stall that holds
// the sender up is not hidden.
func (p *pusher) pace(ctx context.Context, began time.Time, span time.Duration) error {
	for {
		offset := time.Duration(float64(p.sent) / p.rate * float64(time.Second))
		if offset >= span {
			return p.client.Flush(ctx)
		}
		due := began.Add(offset)
		time.Sleep(time.Until(due))
		if err := p.send(ctx, p.timed(due)); err != nil {
			return err
		}
	}
}

func (p *pusher) timed(from time.Time) func(client.Outcome, error) {
	return func(outcome client.Outcome, err error) {
		p.count(outcome, err)
		if !p.hot {
			p.latencies = append(p.latencies, time.Since(from))
		}
	}
}

// send draws one event. The client gives it its id.
func (p *pusher) send(ctx context.Context, done func(client.Outcome, error)) error {
	h := draw(&p.random, p.players, p.quests)
	key := strayKey(h.quest)
	if below(uint32(p.random.Uint64()), 100) < p.percent {
		key = keyOf(h.quest)
		p.matching++
		if h.player < samplePlayers {
			p.hits = append(p.hits, h)
		}
	}
	p.sent, p.key = p.sent+1, key
	return p.client.Send(ctx, client.Event{Player: p.run.player(int(h.player)), Key: &p.key}, done)
}

func draw(random *rand.PCG, players int, quests uint32) hit {
	bits := random.Uint64()
	return hit{below(uint32(bits), uint32(players)), 1 + below(uint32(bits>>32), quests)}
}

// below scales 32 random bits to [0, n) without a division.
func below(bits, n uint32) uint32 { return uint32(uint64(bits) * uint64(n) >> 32) }

func (p *pusher) count(outcome client.Outcome, err error) {
	p.outcomes[outcome]++
	if p.refusal == nil {
		p.refusal = err
	}
}

func (r *run) tally(pushers []*pusher, took time.Duration) {
	var all pusher
	for _, p := range pushers {
		all.sent += p.sent
		all.matching += p.matching
		all.latencies = append(all.latencies, p.latencies...)
		for outcome, n := range p.outcomes {
			all.outcomes[outcome] += n
		}
		if p.refusal != nil {
			r.differs("an event was refused: %v", p.refusal)
		}
	}
	r.measured(all.sent-all.outcomes[client.Refused], took, all.latencies)
	r.result.Outcomes = map[string]int{}
	for outcome, n := range all.outcomes {
		r.result.Outcomes[client.Outcome(outcome).String()] = n
	}
	// A duplicate is a resend of an applied event whose answer was lost.
	if applied := all.outcomes[client.Applied] + all.outcomes[client.Duplicate]; applied != all.matching {
		r.differs("%d events were applied, not %d", applied, all.matching)
	}
	if ignored := all.outcomes[client.Ignored]; ignored != all.sent-all.matching {
		r.differs("%d events were ignored, not %d", ignored, all.sent-all.matching)
	}
}
