package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/questd/questd/client"
)

// A match is one run of the game or veteran workload.
type match struct {
	*run
	tally   *tally
	crowd   crowd
	rewards *receiver
	randoms []*rand.Rand // one for each speaker
}

// play warms the players up, and then times their events until the last reward has arrived.
func (r *run) play(ctx context.Context) (err error) {
	rules := r.rules()
	r.result.Quests = len(rules.quests)
	m := &match{run: r, tally: newTally(rules, r.players)}
	if m.rewards, err = r.receive(ctx); err != nil {
		return err
	}
	defer m.rewards.close(ctx)
	if err := r.publishGame(ctx, rules.catalogText); err != nil {
		return err
	}
	m.crowd, err = r.gather(ctx, r.players)
	defer m.crowd.close()
	if err != nil {
		return err
	}
	for i := range m.crowd {
		m.randoms = append(m.randoms, rand.New(rand.NewPCG(r.Seed, uint64(1+i))))
	}
	if err := m.warmUp(ctx); err != nil {
		return err
	}
	if err := m.measure(ctx); err != nil {
		return err
	}
	return r.checkRewards(ctx, m.rewards, m.tally.earned)
}

func (r *run) rules() *rulebook {
	var rules *rulebook
	random := rand.New(rand.NewPCG(r.Seed, 0))
	if r.Workload == "veteran" {
		rules = veteranRules(random, r.Finished, r.Warm)
	} else {
		rules = gameRules(random)
	}
	rules.addDormant(r.Dormant)
	return rules
}

func (m *match) fill(s *speaker, nth int, event *client.Event) {
	player := s.nth(nth)
	event.Player = m.player(player)
	m.tally.draw(m.randoms[s.index], player, event)
}

// warmUp takes the players in turn, so that each has had exactly --warm events.
func (m *match) warmUp(ctx context.Context) error {
	_, err := m.crowd.send(ctx, stint{
		more: func(s *speaker, sent int) bool { return sent < s.share(m.players)*m.Warm },
		fill: func(s *speaker, sent int, event *client.Event) { m.fill(s, sent%s.share(m.players), event) },
	})
	if err != nil {
		return err
	}
	if _, err := m.awaitRewards(ctx, m.rewards, grantsIn(m.tally.earned)); err != nil {
		return err
	}
	if m.Workload == "veteran" {
		// The history of all those quests is still being written, which is no cost of the events to come.
		return m.awaitRest(ctx)
	}
	return nil
}

func (m *match) measure(ctx context.Context) error {
	earnedBefore := grantsIn(m.tally.earned)
	fmt.Fprintln(m.progress, TimingLine)
	began := time.Now()
	load := stint{rate: m.Rate, more: until(began.Add(m.Duration))}
	if m.Events > 0 {
		load.more = forEvents(m.Events)
	}
	load.fill = func(s *speaker, _ int, event *client.Event) {
		m.fill(s, m.randoms[s.index].IntN(s.share(m.players)), event)
	}
	latencies, err := m.crowd.send(ctx, load)
	if err != nil {
		return err
	}
	answered := time.Since(began)
	earned := grantsIn(m.tally.earned)
	lastReward, err := m.awaitRewards(ctx, m.rewards, earned)
	if err != nil {
		return err
	}
	m.result.Grants = earned - earnedBefore
	m.measured(len(latencies), max(answered, lastReward.Sub(began)), latencies)
	return nil
}
