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
	client         *client.Client
	sent, matching int
	hits           []hit // the matching events of sampled players

	outcomes  [client.Duplicate + 1]int
	refusal   error
	latencies []time.Duration
}

type hit struct{ player, quest uint32 }

func (r *run) pushes(ctx context.Context) error {
	players := make([]string, r.Players)
	for i := range players {
		players[i] = r.player(i)
	}
	// After a shuffle the first players are a random sample, and cheap to tell from the rest.
	rand.Shuffle(len(players), func(i, j int) { players[i], players[j] = players[j], players[i] })

	options := client.Options{GiveUpAfter: giveUpAfter}
	if r.Workload == "filter" {
		options.Ack = client.AckReceived
	}
	pushers := make([]*pusher, r.Conns)
	for i := range pushers {
		conn, err := client.Dial(ctx, r.TCP, options)
		if err != nil {
			return fmt.Errorf("--tcp: %w", err)
		}
		defer conn.Close()
		pushers[i] = &pusher{client: conn}
	}

	began := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	for _, p := range pushers {
		group.Go(func() error {
			return p.push(groupCtx, players, uint32(r.Quests), matchingPercent[r.Workload], began.Add(r.Duration))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.tally(pushers, time.Since(began))

	sent := make([]map[uint32]int64, min(samplePlayers, len(players)))
	for i := range sent {
		sent[i] = map[uint32]int64{}
	}
	for _, p := range pushers {
		for _, h := range p.hits {
			sent[h.player][h.quest]++
		}
	}
	return r.readBack(ctx, players, sent)
}

// push sends as fast as the server's credits allow. The client gives each event its id.
func (p *pusher) push(ctx context.Context, players []string, quests, percent uint32, until time.Time) error {
	random := rand.NewPCG(rand.Uint64(), rand.Uint64())
	count := p.count
	var key client.Key
	for {
		now := time.Now()
		if p.sent > 0 && now.After(until) {
			return p.client.Flush(ctx)
		}
		done := func(outcome client.Outcome, err error) {
			p.latencies = append(p.latencies, time.Since(now))
			p.count(outcome, err)
		}
		for range stride {
			bits := random.Uint64()
			player, quest := below(uint32(bits), uint32(len(players))), 1+below(uint32(bits>>32), quests)
			key = strayKey(quest)
			if below(uint32(random.Uint64()), 100) < percent {
				key = keyOf(quest)
				p.matching++
				if player < samplePlayers {
					p.hits = append(p.hits, hit{player, quest})
				}
			}
			if err := p.client.Send(ctx, client.Event{Player: players[player], Key: &key}, done); err != nil {
				return err
			}
			done = count
		}
		p.sent += stride
	}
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
