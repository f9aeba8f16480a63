package coldsink

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// Sink goes on with a pass from the cursor, "" at first, as fast as it can. It stops at the end, or after
// the first page that ends past `until`. A nil idle means the job's, and 0 takes everyone.
func (t *Tier) Sink(ctx context.Context, idle *time.Duration, cursor string, until time.Time) (call.SinkReport, error) {
	mode := t.opts.Switch.Mode()
	report := call.SinkReport{Mode: string(mode), Started: t.opts.Now()}
	at, err := t.readCursor(cursor)
	if err != nil {
		return report, err
	}
	if idle == nil {
		idle = &t.opts.Idle
	}
	if mode == switches.Off {
		at = place{Partition: t.partitions}
	}
	untilMs := t.idleSince(*idle)
	report.ColdProgress, err = t.walk(at, until, func(at *place) error {
		_, err := t.sinkPage(ctx, at, untilMs, pageSize, &report)
		return err
	})
	report.Ended = t.opts.Now()
	return report, err
}

func (t *Tier) idleSince(idle time.Duration) (untilMs int64) {
	if idle == 0 {
		return math.MaxInt64 // also those whom another node's clock puts ahead
	}
	return t.opts.Now().Add(-idle).UnixMilli()
}

// sinkPage sinks the next idle players, moves `at` past them, and returns how many it looked at.
func (t *Tier) sinkPage(ctx context.Context, at *place, untilMs int64, size int, report *call.SinkReport) (int, error) {
	idle, err := t.hot.Idle(ctx, at.Partition, store.Activity{Ms: at.Ms, Player: at.After}, untilMs, size)
	if err != nil {
		return 0, err
	}
	if len(idle) == 0 {
		at.nextPartition()
		return 0, nil
	}
	players := make([]string, len(idle))
	for i, a := range idle {
		players[i] = a.Player
	}
	if err := t.sink(ctx, players, func(c *store.Copy) bool { return lastActiveMs(c) <= untilMs }, report); err != nil {
		return 0, err
	}
	at.Ms, at.After = idle[len(idle)-1].Ms, idle[len(idle)-1].Player
	return len(idle), nil
}

// lastActiveMs is the latest that the player can have been active. The engine notes activity once in each
// hour of the clock, and a revision is at least the time of the last commit.
func lastActiveMs(c *store.Copy) int64 {
	const hour = int64(time.Hour / time.Millisecond)
	return max(c.ActiveMs, min(c.Rev, c.ActiveMs-c.ActiveMs%hour+hour))
}

// SinkAgain sends back players who were thawed only for upkeep, unless they have been active since `since`.
func (t *Tier) SinkAgain(ctx context.Context, players []string, since time.Time) error {
	if t.opts.Switch.Mode() != switches.On || len(players) == 0 {
		return nil
	}
	idle := func(c *store.Copy) bool { return c.ActiveMs < since.UnixMilli() }
	return t.sink(ctx, slices.Clone(players), idle, new(call.SinkReport))
}

// sink takes no lock, so it never delays a player: the last step deletes only what is still as it was copied.
func (t *Tier) sink(ctx context.Context, players []string, idle func(*store.Copy) bool, report *call.SinkReport) error {
	mode := t.opts.Switch.Mode()
	if mode == switches.Off {
		return nil
	}
	defer func(start time.Time) { t.sinkStage.Observe(time.Since(start)) }(time.Now())
	name, err := t.attached(ctx)
	if err != nil {
		return err
	}
	snapshots, err := t.choose(ctx, players, idle, report)
	if err != nil {
		return err
	}
	if snapshots, err = t.copyOut(ctx, snapshots, mode, report); err != nil || len(snapshots) == 0 {
		return err
	}
	report.Copied += int64(len(snapshots))
	if mode == switches.Shadow {
		for i := range snapshots {
			report.Bytes += snapshots[i].Bytes
		}
		return nil
	}
	hindrances, err := t.hot.Evict(ctx, name, copiesOf(snapshots))
	for i, hindrance := range hindrances {
		if !t.hindered(hindrance, report) {
			report.Sunk, report.Bytes = report.Sunk+1, report.Bytes+snapshots[i].Bytes
			t.sunk.Inc()
		}
	}
	return err
}

// choose reads those of the players who may go.
func (t *Tier) choose(
	ctx context.Context, players []string, idle func(*store.Copy) bool, report *call.SinkReport,
) ([]store.Snapshot, error) {
	if t.opts.Online != nil {
		online, err := t.opts.Online(ctx, players)
		if err != nil {
			return nil, err
		}
		offline := players[:0]
		for i, player := range players {
			if online[i] {
				report.Online++
			} else {
				offline = append(offline, player)
			}
		}
		players = offline
	}
	snapshots, err := t.hot.Snapshots(ctx, players)
	return slices.DeleteFunc(snapshots, func(s store.Snapshot) bool {
		return t.hindered(s.Hindrance, report) || !idle(&s.Copy)
	}), err
}

func (t *Tier) hindered(hindrance store.Hindrance, report *call.SinkReport) bool {
	switch hindrance {
	case store.Unhindered:
		return false
	case store.IsLocked:
		report.Locked++
		t.lockFailures.Inc()
	case store.IsOwed:
		report.Owed++
	case store.HasChanged:
		report.Changed++
	case store.IsDamaged:
		report.Failed++
	}
	return true
}

// copyOut writes, reads back, and returns the snapshots whose documents are equal to them.
func (t *Tier) copyOut(
	ctx context.Context, snapshots []store.Snapshot, mode switches.Mode, report *call.SinkReport,
) (equal []store.Snapshot, err error) {
	// Shadow mode meets the same players in every pass. A real sink always writes, to know that the copy is durable.
	if mode == switches.Shadow {
		docs, err := t.get(ctx, playersOf(snapshots)...)
		if err != nil {
			return nil, err
		}
		var stale []store.Snapshot
		for i, s := range snapshots {
			if compare(&s.Copy, &docs[i]) == nil {
				equal = append(equal, s)
			} else {
				stale = append(stale, s)
			}
		}
		snapshots = stale
	}
	if err := t.archive.Put(ctx, copiesOf(snapshots)); err != nil {
		return nil, err
	}
	if mode == switches.On && len(snapshots) > 0 {
		if err := t.countWrite(ctx); err != nil {
			return nil, err
		}
	}
	docs, err := t.get(ctx, playersOf(snapshots)...)
	if err != nil {
		return nil, err
	}
	for i, s := range snapshots {
		if docs[i].Rev > s.Rev { // a rival sink, or an erase
			report.Changed++
			continue
		}
		difference := compare(&s.Copy, &docs[i])
		if mode == switches.Shadow {
			t.opts.Switch.Compared(difference != nil)
		}
		if difference == nil {
			equal = append(equal, s)
			continue
		}
		report.Failed++
		t.verifyFailures.Inc()
		t.opts.Log.Error("a player stays in Redis", "player", s.Player, "bytes", s.Bytes, "cause", difference)
	}
	return equal, nil
}

func compare(hot *store.Copy, doc *store.Archived) error {
	switch {
	case doc.Err != nil:
		return doc.Err
	case !doc.Live() || doc.Rev != hot.Rev:
		return errors.New("MongoDB does not have the copy; one above 15 MiB is not made")
	case !slices.EqualFunc(hot.Fields, doc.Fields, sameField):
		return errors.New("the copy in MongoDB differs from Redis at the same revision")
	}
	return nil
}

func sameField(a, b store.Field) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) }

func playersOf(snapshots []store.Snapshot) (players []string) {
	for i := range snapshots {
		players = append(players, snapshots[i].Player)
	}
	return players
}

func copiesOf(snapshots []store.Snapshot) (copies []store.Copy) {
	for i := range snapshots {
		copies = append(copies, snapshots[i].Copy)
	}
	return copies
}
