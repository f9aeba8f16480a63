//go:build soak

package engine_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

const guildHunt = `
attributes: {hit: {}}
quests:
  - {id: 1, model: team, team_by: guild, tasks: [{id: 1, complete: {when: {count: hit, at_least: 1000000000}}}]}`

// Every event adds to one of 1,000 guilds, and they come as fast as the engine takes them.
func TestTeamSumsKeepUpAtPeakLoad(t *testing.T) {
	const players, guilds, senders, span = 20_000, 1000, 1000, 20 * time.Second
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, guildHunt, engine.Options{})
		var sending, running sync.WaitGroup
		for sender := range senders {
			sending.Go(func() {
				for player := sender; player < players; player += senders {
					join := call.Request{Op: call.PutProfile, Player: strconv.Itoa(player)}
					join.Profile = event.Tags{{Name: "guild", Value: event.IntOf(int64(player % guilds))}}
					for r.code(join) != "" && t.Context().Err() == nil {
						time.Sleep(10 * time.Millisecond)
					}
				}
			})
		}
		sending.Wait()

		ctx, stop := context.WithTimeout(t.Context(), span)
		defer stop()
		running.Go(func() { r.Run(ctx) })
		var next, counted atomic.Int64
		for range senders {
			sending.Go(func() {
				for ctx.Err() == nil {
					player := strconv.FormatInt(next.Add(7919)%players, 10)
					if r.push(event.Event{Player: player, Attr: "hit"}) == applied {
						counted.Add(1)
					}
				}
			})
		}
		var worst time.Duration
		for ctx.Err() == nil {
			worst = max(worst, timeToCarry(ctx, t, s))
		}
		sending.Wait()
		running.Wait()
		t.Logf("%.0f events a second; a contribution waited at most %v", float64(counted.Load())/span.Seconds(), worst)
		if worst > span/10 {
			t.Error("the sums fell behind")
		}
	})
}

// timeToCarry measures how long it takes until all that is in the team outbox now has left it.
func timeToCarry(ctx context.Context, t *testing.T, s store.Store) time.Duration {
	t.Helper()
	start := time.Now()
	partitions := make([]int, s.Info().Partitions)
	for i := range partitions {
		partitions[i] = i
	}
	read := func(each int) []store.Entry {
		entries, err := s.ReadOutbox(t.Context(), store.TeamOutbox, partitions, each)
		if err != nil {
			t.Error(err)
		}
		return entries
	}
	last := map[int]int64{}
	for _, entry := range read(store.DefaultLimits.OutboxEntries) {
		last[entry.Partition] = entry.Seq
	}
	for waiting := true; waiting && ctx.Err() == nil; {
		time.Sleep(50 * time.Millisecond)
		waiting = slices.ContainsFunc(read(1), func(head store.Entry) bool { return head.Seq <= last[head.Partition] })
	}
	return time.Since(start)
}
