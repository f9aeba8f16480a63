package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/client"
)

const (
	maxAwake         = 10_000
	defaultAwakeRate = 2000
	// timerGrace is how long after a reset a server lets timers fire. To spare that wait, the reset is put
	// that long before the players are to be due, and their logins are dated before it.
	timerGrace = time.Minute

	// The quest of the players who are awake never resets. That of the sleepers pays at midnight, unclaimed.
	nightCatalog = `attributes: {step: {}, login: {}}
quests:
  - {id: 1, epoch: %d, tasks: [{id: 1, complete: {when: {count: step, at_least: 1000000000}}}]}
`
	nightDaily = `  - id: 2
    epoch: %d
    reset: day
    day_starts: %q
    tasks: [{id: 1, complete: {when: {count: login, at_least: 1}}, claim: {do: [{grant: coin}]}}]
`
)

// A night is one run of the midnight workload. --players are asleep with a reward unclaimed, and others play on.
type night struct {
	*run
	awake   int
	crowd   crowd
	rewards *receiver
}

// midnight times a daily reset until the last sleeper's reward has arrived, with live latency before and during it.
func (r *run) midnight(ctx context.Context) (err error) {
	n := &night{run: r, awake: min(r.players, maxAwake)}
	r.result.Quests, r.result.Grants = 2, r.players
	if n.rewards, err = r.receive(ctx); err != nil {
		return err
	}
	defer n.rewards.close(ctx)
	n.crowd, err = r.gather(ctx, n.awake)
	defer n.crowd.close()
	if err != nil {
		return err
	}
	due, err := n.schedule(ctx)
	if err != nil {
		return err
	}
	if err := n.logIn(ctx, due); err != nil {
		return err
	}
	calm, err := n.crowd.send(ctx, n.live(until(due)))
	if err != nil {
		return err
	}
	r.result.Calm = percentiles(calm)
	if err := n.settle(ctx, due); err != nil {
		return err
	}
	return r.checkRewards(ctx, n.rewards, slices.Repeat([]purse{{grants: 1, coins: 1}}, r.players))
}

// schedule publishes a daily whose reset is due soon. A server's clock cannot be put forward, so it must
// leave time for all to log in, which it judges by the first events of those who stay awake.
func (n *night) schedule(ctx context.Context) (due time.Time, err error) {
	var epoch int64
	err = n.publishGame(ctx, func(next int64) []byte {
		epoch = next
		return fmt.Appendf(nil, nightCatalog, epoch)
	})
	if err != nil {
		return due, err
	}
	began := time.Now()
	_, err = n.crowd.send(ctx, stint{
		more: forEvents(n.awake),
		fill: func(s *speaker, sent int, event *client.Event) { n.step(s.nth(sent), event) },
	})
	if err != nil {
		return due, err
	}
	const margin = 2 // a login also arms a timer and writes history
	logins := time.Since(began) / time.Duration(n.awake) * time.Duration(n.players) * margin
	due = time.Now().Add(logins + n.Duration + 2*time.Second).Truncate(time.Second)
	return due, n.publishGame(ctx, func(next int64) []byte {
		return fmt.Appendf(nil, nightCatalog+nightDaily, epoch, next, due.Add(-timerGrace).UTC().Format(time.TimeOnly))
	})
}

// logIn completes each sleeper's daily, and waits until --duration before they are due.
func (n *night) logIn(ctx context.Context, due time.Time) error {
	yesterday := time.Now().Add(-timerGrace)
	_, err := n.crowd.send(ctx, stint{
		more: forEvents(n.players),
		fill: func(s *speaker, sent int, event *client.Event) {
			event.Player, event.Attr = n.player(s.nth(sent)), "login"
			event.Time = yesterday
		},
	})
	if err != nil {
		return err
	}
	if time.Until(due) <= 0 {
		return errors.New("midnight came before all players had logged in; a longer --duration puts it off")
	}
	return sleep(ctx, time.Until(due)-n.Duration)
}

func (n *night) step(awake int, event *client.Event) {
	event.Player, event.Attr = n.player(n.players+awake), "step"
}

func (n *night) live(more func(*speaker, int) bool) stint {
	return stint{
		rate: cmp.Or(n.Rate, defaultAwakeRate),
		more: more,
		fill: func(s *speaker, _ int, event *client.Event) { n.step(s.nth(rand.N(s.share(n.awake))), event) },
	}
}

func (n *night) settle(ctx context.Context, due time.Time) error {
	fmt.Fprintln(n.progress, TimingLine)
	var lastReward time.Time
	var latencies []time.Duration
	group, ctx := errgroup.WithContext(ctx)
	settling, settled := context.WithCancel(ctx)
	group.Go(func() (err error) {
		defer settled()
		lastReward, err = n.awaitRewards(ctx, n.rewards, n.players)
		return err
	})
	group.Go(func() (err error) {
		latencies, err = n.crowd.send(ctx, n.live(func(_ *speaker, sent int) bool {
			return sent == 0 || settling.Err() == nil
		}))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if n.rewards.firstCame().Before(due) {
		return errors.New("rewards came before midnight; the server's clock must agree with this one")
	}
	n.measured(n.players, lastReward.Sub(due), latencies)
	return nil
}
