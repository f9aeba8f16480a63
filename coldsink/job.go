package coldsink

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
	"github.com/questd/questd/internal/store/switches"
)

const (
	jobDoc     = "cold"
	jobFormat  = 1
	jobLease   = 10 * time.Second
	jobPoll    = time.Second
	upkeepPoll = 5 * time.Second
)

// jobState is stored after every page, so that any node can go on with the pass.
type jobState struct {
	Format  int              `json:"format"`
	At      place            `json:"at"`
	Running *call.SinkReport `json:"running,omitempty"`
	Last    *call.SinkReport `json:"last,omitempty"`
}

// Run sinks idle players, and carries erases to the archive, until ctx ends.
func (t *Tier) Run(ctx context.Context) {
	var running sync.WaitGroup
	running.Go(func() { t.repeat(ctx, "upkeep", upkeepPoll, t.upkeep) })
	limiter := rate.NewLimiter(rate.Limit(t.opts.Rate), min(pageSize, t.opts.Rate))
	t.repeat(ctx, "sinking", jobPoll, func(ctx context.Context) (bool, error) { return t.work(ctx, limiter) })
	running.Wait()

	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = t.hot.Lease(leaving, t.opts.Node, 0, jobDoc) // else it expires
}

func (t *Tier) repeat(
	ctx context.Context, what string, poll time.Duration, round func(context.Context) (more bool, err error),
) {
	complain := rate.Sometimes{Interval: time.Minute}
	for ctx.Err() == nil {
		var more bool
		err := rescue.Try(what, func() (err error) {
			more, err = round(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			complain.Do(func() {
				t.opts.Log.Warn("the cold tier's work failed and will be tried again", "work", what, "cause", err)
			})
		}
		if !more || err != nil {
			span.Sleep(ctx, poll)
		}
	}
}

// upkeep runs on every node, whatever the switch says.
func (t *Tier) upkeep(ctx context.Context) (more bool, err error) {
	census, err := t.hot.Census(ctx)
	if err != nil {
		return false, err
	}
	t.census.Store(&census)
	name, err := t.attach(ctx)
	if err != nil {
		return false, err
	}
	if writes, err := ReliedWrites(ctx, t.hot, name); err != nil {
		return false, err
	} else if writes == 0 && census.Sunk > 0 { // they were sunk in format 1, or by a store whose archive was adopted
		return true, t.countWrite(ctx)
	}
	if census.Erasures > 0 {
		erasures, err := t.hot.Erasures(ctx, 4)
		for i := 0; err == nil && i < len(erasures); i++ {
			err = t.Erase(ctx, erasures[i].Player)
		}
		return true, err
	}
	if census.LostBitmaps > 0 {
		return false, store.ErrBitmapLost
	}
	return false, nil
}

// work takes the pass one page further, if it is time for that and the lease is this node's.
func (t *Tier) work(ctx context.Context, limiter *rate.Limiter) (more bool, err error) {
	mode, now := t.opts.Switch.Mode(), t.opts.Now()
	if mode == switches.Off || !t.opts.Hours.includes(now) {
		return false, nil
	}
	state, rev, err := jsondoc.Get[jobState](ctx, t.hot, jobDoc, jobFormat)
	if err != nil {
		return false, err
	}
	if last := state.Last; state.Running == nil && last != nil && now.Sub(last.Ended) < t.opts.Every {
		return false, nil
	}
	if held, err := t.hot.Lease(ctx, t.opts.Node, jobLease, jobDoc); err != nil || !held[0] {
		return false, err
	}
	if state.Running == nil || state.Running.Mode != string(mode) {
		state.Format, state.At = jobFormat, place{}
		state.Running = &call.SinkReport{Mode: string(mode), Started: now}
	}
	report, seen := state.Running, 0
	for seen == 0 && state.At.Partition < t.partitions {
		// No more than a second's worth, so that the lease outlasts the wait.
		if seen, err = t.sinkPage(ctx, &state.At, t.idleSince(t.opts.Idle), min(pageSize, t.opts.Rate), report); err != nil {
			return false, err
		}
	}
	report.PartitionsDone, report.Partitions = state.At.Partition, t.partitions
	if state.At.Partition >= t.partitions {
		report.Ended = t.opts.Now()
		state = jobState{Format: jobFormat, Last: report}
		if report.Copied+report.Failed > 0 {
			t.opts.Log.Info("a pass of the cold sink ended", "mode", mode,
				"sunk", report.Sunk, "copied", report.Copied, "bytes", report.Bytes, "failed", report.Failed)
		}
	}
	_, err = t.hot.PutDoc(ctx, store.Doc{Name: jobDoc, Rev: rev, Data: jsonout.Must(state)})
	if errors.Is(err, store.ErrConflict) {
		return false, nil // another node has taken over
	} else if err != nil {
		return false, err
	}
	return state.Running != nil, limiter.WaitN(ctx, seen)
}

// Status works with MongoDB down, and then says so.
func (t *Tier) Status(ctx context.Context) (call.ColdStatus, error) {
	status := call.ColdStatus{
		Enabled: true, Mode: string(t.opts.Switch.Mode()),
		Idle: span.Span(t.opts.Idle).String(), Hours: t.opts.Hours.String(), Rate: t.opts.Rate,
	}
	census, err := t.hot.Census(ctx)
	if err != nil {
		return status, err
	}
	t.census.Store(&census)
	status.Hot, status.Sunk = census.Hot, census.Sunk
	status.Erasures, status.LostBitmaps = census.Erasures, census.LostBitmaps
	state, _, err := jsondoc.Get[jobState](ctx, t.hot, jobDoc, jobFormat)
	status.Running, status.Last = state.Running, state.Last

	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	if _, err := t.attach(ctx); err != nil {
		status.Problem = err.Error()
	}
	return status, err
}
