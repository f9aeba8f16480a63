// Package rewards pushes pending grants to the game until it acknowledges them.
//
// The schedule is in the store, so any number of nodes may push at once, and a restart loses nothing.
package rewards

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/rescue"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/webhook"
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

	takePerPartition = 16
	maxPlayersInPost = 16
	pollEvery        = time.Second           // finds what other nodes left, and long backoffs
	takeEvery        = 20 * time.Millisecond // however often Wake is called
)

// Options configure a Pusher.
type Options struct {
	Grants      store.Grants
	URL, Secret string
	Metrics     *capture.Metrics
	Log         *slog.Logger
	Now         func() time.Time // the store's clock; default time.Now
}

// Pusher delivers grants.
type Pusher struct {
	grants    store.Grants
	client    *webhook.Client
	log       *slog.Logger
	now       func() time.Time
	wake      chan struct{}
	brisk     chan struct{}
	all       chan struct{}
	stuck     watchlist
	complaint rate.Sometimes
}

// New checks the options. Nothing is sent before Run.
func New(opts Options) (*Pusher, error) {
	client, err := webhook.New(webhook.Options{
		URL: opts.URL, Secret: opts.Secret, Timeout: postTimeout, Pool: briskDeliveries,
		Probe: opts.Metrics.Downstream("rewards"),
	})
	if err != nil {
		return nil, fmt.Errorf("reward delivery: %w", err)
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Pusher{
		grants: opts.Grants, client: client, log: cmp.Or(opts.Log, slog.Default()), now: opts.Now,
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
	running.Go(func() { rescue.Keep(ctx, "watching rewards", p.watch) })
	rescue.Keep(ctx, "taking rewards", func(ctx context.Context) { p.dispatch(ctx, &running) })
}

func (p *Pusher) dispatch(ctx context.Context, running *sync.WaitGroup) {
	for ctx.Err() == nil {
		taken := time.Now()
		owed := p.take(ctx)
		for _, group := range groups(owed) {
			p.start(ctx, running, group, taken.Add(startWithin))
		}
		if len(owed) >= takePerPartition {
			continue // a partition may have more
		}
		webhook.Sleep(ctx, takeEvery)
		select {
		case <-p.wake:
		case <-time.After(pollEvery):
		case <-ctx.Done():
		}
	}
}

func (p *Pusher) take(ctx context.Context) []store.Owed {
	ctx, cancel := storeContext(ctx)
	defer cancel()
	owed, err := p.grants.TakeOwed(ctx, p.now().UnixMilli(), hold, takePerPartition)
	p.complain("cannot read who is owed rewards", err)
	return owed
}

// storeContext outlives ctx: a call cut off at shutdown would leave players held, or grants to be sent twice.
func storeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
}

// groups decides who shares a POST. Players share only when there are more of them than places,
// and never after a failure that their own grants may have caused. Those go last.
func groups(owed []store.Owed) [][]store.Owed {
	var fresh []store.Owed
	var alone [][]store.Owed
	for _, o := range owed {
		if suspect(o) {
			alone = append(alone, []store.Owed{o})
		} else {
			fresh = append(fresh, o)
		}
	}
	size := min(len(fresh)/(briskDeliveries+1)+1, maxPlayersInPost)
	return append(slices.Collect(slices.Chunk(fresh, size)), alone...)
}

func suspect(o store.Owed) bool {
	return o.Tries > 0 && !strings.HasPrefix(o.Refusal, webhook.ErrUnreachable.Error())
}

// start waits for a place. Every delivery ends by itself, and at once when ctx does.
func (p *Pusher) start(ctx context.Context, running *sync.WaitGroup, group []store.Owed, startBy time.Time) {
	p.all <- struct{}{}
	p.brisk <- struct{}{}
	running.Go(func() {
		makeWay := sync.OnceFunc(func() { <-p.brisk })
		slow := time.AfterFunc(patience, makeWay)
		_ = rescue.Run("delivering rewards", func() { p.deliver(ctx, group, startBy) }) // the players come due again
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
