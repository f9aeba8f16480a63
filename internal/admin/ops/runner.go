package ops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store/jsondoc"
)

const (
	jobPoll = 500 * time.Millisecond
	// jobLease is how long a job stands still after its node has died.
	jobLease = 5 * time.Second
	// A page is about a second's work, which is all that a resume goes over again.
	maxPage     = 2000
	jobWorkers  = 64
	stepTimeout = 30 * time.Second
	// patience is how long a player is tried again, while the store itself answers, before counting as failed.
	patience   = 20 * time.Second
	retryPause = time.Second
)

// errMoved says that another node has taken the job further.
var errMoved = errors.New("another node runs the job")

var errNoPlayers = errors.New("the job's players are missing from the store; cancel it")

// Run takes up the jobs that no other node holds, until ctx ends.
func (d *Desk) Run(ctx context.Context) {
	var (
		running sync.WaitGroup
		held    sync.Map
		onBoard atomic.Int64
	)
	defer running.Wait()
	d.Metrics.Gauge("jobs_running", "Operators' jobs that have not ended, on all nodes.",
		func() float64 { return float64(onBoard.Load()) })
	reached := d.Metrics.Counters("job_players_total", "Players whom this node's jobs have reached, by result.", "result")
	complain := rate.Sometimes{Interval: time.Minute}
	warn := func(err error) {
		if err != nil && ctx.Err() == nil && !errors.Is(err, errMoved) {
			complain.Do(func() { d.Log.Warn("a job is held up, and will go on", "cause", err) })
		}
	}
	for {
		b, err := d.board(ctx)
		warn(err)
		if err == nil {
			onBoard.Store(int64(len(b.Running)))
		}
		for _, job := range b.Running {
			if _, mine := held.LoadOrStore(job.ID, true); !mine {
				running.Go(func() {
					defer held.Delete(job.ID)
					r := &runner{Desk: d, id: job.ID, reached: reached}
					warn(rescue.Try("an operator's job", func() error { return r.run(ctx) }))
				})
			}
		}
		if !span.Sleep(ctx, jobPoll) {
			return
		}
	}
}

// runner works on one job for as long as it holds the lease. The lease only saves work: it is the
// mark in each player's record that keeps an action from applying twice.
type runner struct {
	*Desk
	id      int64
	reached *prometheus.CounterVec
	limiter *rate.Limiter
	turn    int64 // 0 until it has taken the job over
}

func (r *runner) lease(ctx context.Context, ttl time.Duration) (bool, error) {
	held, err := r.Store.Lease(ctx, r.Node, ttl, "job/"+strconv.FormatInt(r.id, 10))
	return err == nil && held[0], err
}

func (r *runner) run(node context.Context) error {
	if held, err := r.lease(node, jobLease); !held {
		return err
	}
	// working ends when the job is cancelled or lost; what was done by then is still counted.
	working, stop := context.WithCancel(node)
	var keeping sync.WaitGroup
	keeping.Go(func() {
		defer stop()
		for span.Sleep(working, jobPoll) {
			b, err := r.board(working)
			if job := b.find(r.id); err == nil && (job == nil || job.State != Running) {
				return
			}
			if held, err := r.lease(working, jobLease); err == nil && !held {
				return
			}
		}
	})
	saving, cancel := context.WithCancel(context.WithoutCancel(node))
	defer context.AfterFunc(node, func() { time.AfterFunc(time.Second, cancel) })()
	defer func() {
		stop()
		keeping.Wait()
		_, _ = r.lease(saving, 0) // it runs out by itself
		cancel()
	}()

	for {
		b, err := r.board(saving)
		job := b.find(r.id)
		switch {
		case err != nil || job == nil:
			return err
		case job.State == Cancelled && job.marks() && job.Turn != 0 && job.Percent < 100:
			if err := r.recount(saving, job, b.Running[0].ID); err != nil {
				return err
			}
			return r.file(saving, job)
		case job.State != Running:
			return r.file(saving, job)
		case working.Err() != nil:
			return nil
		}
		if err := r.step(working, saving, job, b.Running[0].ID); err != nil && working.Err() == nil {
			r.stall(saving, err)
			return err
		}
	}
}

// stall shows operators what the job waits for, if the store lets it.
func (r *runner) stall(ctx context.Context, cause error) {
	_ = r.changeBoard(ctx, func(b *board) error {
		job := b.find(r.id)
		if job == nil || job.State != Running || errors.Is(cause, errMoved) {
			return jsondoc.ErrNoChange
		}
		job.Stalled = fault.From(cause).Detail
		return nil
	})
}

// page returns the job's next players, the place after them, and how much of the job is then done.
func (r *runner) page(ctx context.Context, job *runningJob) (players []string, next place, percent int, err error) {
	next, size := job.Place, min(job.PerSecond, maxPage)
	if job.Total > 0 {
		chunk, rev, err := jsondoc.Get[playerChunk](ctx, r.Store, chunkDoc(job.Token, next.Offset/chunkPlayers), jobsFormat)
		if err != nil || rev == 0 {
			return nil, next, 0, cmp.Or(err, errNoPlayers)
		}
		players = chunk.Players[next.Offset%chunkPlayers:]
		players = players[:min(size, len(players))]
		next.Offset += len(players)
		return players, next, 100 * next.Offset / job.Total, nil
	}

	info := r.Store.Info()
	if next.Store != info.ID {
		next = place{Store: info.ID} // the job is new, or came here in an export
	}
	for walked := 0; walked < 20*maxPage && len(players) < size && next.Partition < info.Partitions; {
		var more []string
		if more, next.Cursor, err = r.Everyone.Walk(ctx, next.Partition, next.Cursor, size); err != nil {
			return nil, next, 0, err
		}
		walked += len(more)
		if next.Cursor == "" {
			next.Partition++
		}
		players = append(players, slices.DeleteFunc(more, func(player string) bool {
			return !job.Everyone && !r.Registry.Has(job.List, player)
		})...)
	}
	return players, next, 100 * next.Partition / info.Partitions, nil
}

// apply tries a player until there is an answer. An outage of the store does not use up its patience.
func (r *runner) apply(
	working, saving context.Context, player string, op *call.Operation, mark *call.JobMark,
) (*explain.ActionResult, error) {
	if player == erasedPlayer {
		return new(explain.ActionResult), nil
	}
	for giveUp := time.Now().Add(patience); ; {
		ctx, cancel := context.WithTimeout(saving, stepTimeout)
		result, err := r.act(ctx, &call.Request{
			Op: call.Operate, Player: player, Operation: op, DryRun: op.DryRun, Job: mark,
		})
		final := err == nil || !fault.From(err).Code.Retry()
		if !final && r.Store.Ping(ctx) != nil {
			giveUp = time.Now().Add(patience)
		}
		cancel()
		if final || time.Now().After(giveUp) || !span.Sleep(working, retryPause) {
			return result, err
		}
	}
}
