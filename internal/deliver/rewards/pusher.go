// Package rewards pushes pending grants to the game until it acknowledges them. Messages wait and are pushed
// in the same way, so all that is said of grants here holds for them.
//
// The schedule is in the store, so any number of nodes may push at once, and a restart loses nothing.
package rewards

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	postTimeout  = 10 * time.Second
	storeTimeout = 5 * time.Second
	maxBackoff   = 10 * time.Minute

	// hold keeps a taken player from other nodes. A POST starts only within startWithin, so that it ends in time.
	hold        = 20 * time.Second
	startWithin = 8 * time.Second

	// A delivery gives up its place among the brisk ones after patience, so that those that hang crowd nobody out.
	briskDeliveries = 64
	maxDeliveries   = 512
	patience        = 250 * time.Millisecond

	takePerPartition = 64
	maxPlayersInPost = 32
	maxRetriesInPost = 16          // one of them may be why their last POST failed
	probesAtOnce     = 4           // players who are tried after each pause, while the receiver is down
	pollEvery        = time.Second // finds what other nodes left, and long backoffs

	// However often Wake is called, takes are takeEvery apart, and further for each player of the last one. So a
	// quiet game's reward leaves at once, and a busy game's rewards gather into full bodies and few calls to the store.
	takeEvery       = 20 * time.Millisecond
	gatherPerPlayer = 2 * time.Millisecond
	maxGather       = 200 * time.Millisecond
)

// Kind is what a Pusher delivers.
type Kind struct {
	field      string // of the body
	downstream string // in metrics and the log
}

// The kinds.
var (
	Grants   = Kind{field: "grants", downstream: "rewards"}
	Messages = Kind{field: "messages", downstream: "messages"}
)

// Options configure a Pusher.
type Options struct {
	Kind       Kind
	Queue      store.Grants
	Partitions int // of the store
	URL        string
	Secrets    []string
	Metrics    *capture.Metrics
	Log        *slog.Logger
	Now        func() time.Time // the store's clock; default time.Now
}

// Pusher delivers grants.
type Pusher struct {
	kind       Kind
	queue      store.Grants
	partitions int
	gate       gate
	client     *webhook.Client
	log        *slog.Logger
	now        func() time.Time
	wake       chan struct{}
	brisk      chan struct{}
	all        chan struct{}
	stuck      watchlist
	finished   finished
	complaint  rate.Sometimes
}

// New checks the options. Nothing is sent before Run.
func New(opts Options) (*Pusher, error) {
	client, err := webhook.New(webhook.Options{
		URL: opts.URL, Secrets: opts.Secrets, Timeout: postTimeout, Pool: briskDeliveries,
		Probe: opts.Metrics.Downstream(opts.Kind.downstream),
	})
	if err != nil {
		return nil, err
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Pusher{
		kind: opts.Kind, queue: opts.Queue, partitions: opts.Partitions, client: client, now: opts.Now,
		log:       cmp.Or(opts.Log, slog.Default()).With("downstream", opts.Kind.downstream),
		wake:      make(chan struct{}, 1),
		brisk:     make(chan struct{}, briskDeliveries),
		all:       make(chan struct{}, maxDeliveries),
		stuck:     watchlist{players: map[string]watched{}},
		complaint: rate.Sometimes{Interval: 10 * time.Second},
	}, nil
}

// Wake says that a grant may be due. It never blocks.
func (p *Pusher) Wake() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Run delivers until ctx ends, and hands back the players that it had taken.
func (p *Pusher) Run(ctx context.Context) {
	defer p.client.Close()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { rescue.Keep(ctx, "watching "+p.kind.downstream, p.watch) })
	rescue.Keep(ctx, "taking "+p.kind.downstream, func(ctx context.Context) { p.dispatch(ctx, &running) })
}

func (p *Pusher) dispatch(ctx context.Context, running *sync.WaitGroup) {
	for ctx.Err() == nil {
		if p.gate.shut() {
			span.Sleep(ctx, takeEvery)
			continue
		}
		var owed []store.Owed
		startBy := time.Now().Add(startWithin)
		if p.gate.down() {
			p.probe(ctx, running, startBy)
		} else {
			owed = p.take(ctx, takePerPartition)
		}
		for _, group := range groups(owed) {
			p.start(ctx, running, group, startBy)
		}
		if p.mayHaveMore(owed) {
			continue
		}
		span.Sleep(ctx, min(takeEvery+time.Duration(len(owed))*gatherPerPlayer, maxGather))
		select {
		case <-p.wake:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

// mayHaveMore reports that a take got all that it may from some partition.
func (p *Pusher) mayHaveMore(owed []store.Owed) bool {
	taken := make([]int, p.partitions)
	for _, o := range owed {
		taken[store.PartitionOf(o.Player, p.partitions)]++
	}
	return slices.Contains(taken, takePerPartition)
}

// probe tries the few players who have failed least. Those handed back go to the end of the line.
func (p *Pusher) probe(ctx context.Context, running *sync.WaitGroup, startBy time.Time) {
	owed := p.take(ctx, 1)
	slices.SortFunc(owed, func(a, b store.Owed) int { return cmp.Compare(a.Tries, b.Tries) })
	probes := min(len(owed), probesAtOnce)
	for i := range probes {
		p.start(ctx, running, owed[i:i+1], startBy)
	}
	p.deliver(ctx, owed[probes:], time.Time{})
	if probes > 0 {
		span.Sleep(ctx, pollEvery) // a probe that hangs starts no pause
	}
}

func (p *Pusher) take(ctx context.Context, perPartition int) []store.Owed {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	owed, err := p.queue.TakeOwed(ctx, p.now().UnixMilli(), hold, perPartition)
	p.complain("cannot read who is owed a delivery", err)
	return owed
}

// storeContext outlives ctx: a call cut off at shutdown would leave players held, or grants to be sent twice.
func storeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
}

// groups decides who shares a POST. Players share only when there are more of them than places.
// First tries go first, and apart from retries. Retries share no more than they must. Suspects go last, and alone.
func groups(owed []store.Owed) [][]store.Owed {
	var fresh, retries []store.Owed
	var alone [][]store.Owed
	for _, o := range owed {
		switch {
		case suspect(o):
			alone = append(alone, []store.Owed{o})
		case o.Tries > 0:
			retries = append(retries, o)
		default:
			fresh = append(fresh, o)
		}
	}
	freshSize := 1
	if len(fresh) > briskDeliveries {
		freshSize = min(len(fresh)/downAfter, maxPlayersInPost) // enough POSTs for the gate to see an outage
	}
	retrySize := min(len(retries)/(briskDeliveries+1)+1, maxRetriesInPost)
	return slices.Concat(
		slices.Collect(slices.Chunk(fresh, freshSize)), slices.Collect(slices.Chunk(retries, retrySize)), alone)
}

// start waits for a place. Every delivery ends by itself, and at once when ctx does.
func (p *Pusher) start(ctx context.Context, running *sync.WaitGroup, group []store.Owed, startBy time.Time) {
	p.all <- struct{}{}
	p.brisk <- struct{}{}
	if p.gate.shut() {
		startBy = time.Time{}
	}
	running.Go(func() {
		makeWay := sync.OnceFunc(func() { <-p.brisk })
		slow := time.AfterFunc(patience, makeWay)
		// After a panic the players come due again.
		_ = rescue.Run("delivering "+p.kind.downstream, func() { p.deliver(ctx, group, startBy) })
		slow.Stop()
		makeWay()
		<-p.all
	})
}

func (p *Pusher) complain(what string, err error) {
	if err != nil {
		p.complaint.Do(func() { p.log.Warn(what, "error", err) })
	}
}
