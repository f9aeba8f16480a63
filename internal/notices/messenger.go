package notices

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/rescue"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/webhook"
)

const (
	messageTimeout    = 10 * time.Second
	maxMessageBackoff = time.Minute
	messagePoll       = 250 * time.Millisecond
	entriesPerRead    = 64
	maxRounds         = 64 // partitions being sent at once
	storeTimeout      = 5 * time.Second
	leaseTTL          = 10 * time.Second
	leaseEvery        = 2 * time.Second
)

// MessengerOptions configure a Messenger.
type MessengerOptions struct {
	Store       store.Store
	URL, Secret string
	Node        string // owns the leases; no two nodes may share it
	// Share lists the partitions whose leases this node should ask for; nil means all.
	Share   func() []int
	Metrics *capture.Metrics
	Log     *slog.Logger
}

// Messenger drains the message outbox to a URL: each message at least once, a partition's in order.
type Messenger struct {
	store      store.Store
	client     *webhook.Client
	probe      *capture.Downstream
	log        *slog.Logger
	node       string
	share      func() []int
	leases     []string
	asked      []int // the partitions whose leases it may hold
	partitions []partition
	accepted   atomic.Int64 // POSTs that the receiver took
	backoff    func(failures int) time.Duration
	complaint  rate.Sometimes
}

// NewMessenger checks the options. Nothing is sent before Run.
func NewMessenger(opts MessengerOptions) (*Messenger, error) {
	probe := opts.Metrics.Downstream("messages")
	client, err := webhook.New(webhook.Options{
		URL: opts.URL, Secret: opts.Secret, Timeout: messageTimeout, Pool: maxRounds, Probe: probe,
	})
	if err != nil {
		return nil, fmt.Errorf("message delivery: %w", err)
	}
	m := &Messenger{
		store: opts.Store, client: client, probe: probe, share: opts.Share,
		log: cmp.Or(opts.Log, slog.Default()), node: cmp.Or(opts.Node, rand.Text()),
		partitions: make([]partition, opts.Store.Info().Partitions),
		backoff:    func(failures int) time.Duration { return webhook.Backoff(failures, maxMessageBackoff) },
		complaint:  rate.Sometimes{Interval: 10 * time.Second},
	}
	for i := range m.partitions {
		m.leases = append(m.leases, "messages/"+strconv.Itoa(i))
	}
	return m, nil
}

// Run delivers until ctx ends, and then gives up its leases.
func (m *Messenger) Run(ctx context.Context) {
	var (
		running  sync.WaitGroup
		held     []bool
		renewAt  time.Time
		places   = make(chan struct{}, maxRounds)
		finished = make(chan struct{}, 1)
	)
	for ctx.Err() == nil {
		if time.Now().After(renewAt) {
			held, renewAt = m.renew(ctx), time.Now().Add(leaseEvery)
		}
		for number, entries := range m.read(ctx, held) {
			if len(places) == cap(places) {
				break
			}
			places <- struct{}{}
			m.partitions[number].busy.Store(true)
			running.Go(func() {
				// After a panic the entries are still in the outbox, and are read again.
				_ = rescue.Run("messages", func() { m.round(ctx, &m.partitions[number], entries) })
				m.partitions[number].busy.Store(false)
				<-places
				select {
				case finished <- struct{}{}:
				default:
				}
			})
		}
		select {
		case <-finished:
			webhook.Sleep(ctx, messagePoll/25) // lets other rounds end, to share one read
		case <-time.After(messagePoll):
		case <-ctx.Done():
		}
	}
	running.Wait()
	m.lease(context.WithoutCancel(ctx), 0, m.leases)
	m.client.Close()
}

// renew asks for the leases of this node's share, and gives up the others once their rounds have ended.
func (m *Messenger) renew(ctx context.Context) []bool {
	if m.share == nil {
		return m.lease(ctx, leaseTTL, m.leases)
	}
	share := m.share()
	var numbers []int
	var wanted, unwanted []string
	for number, lease := range m.leases {
		if slices.Contains(share, number) || m.partitions[number].busy.Load() {
			numbers, wanted = append(numbers, number), append(wanted, lease)
		} else if slices.Contains(m.asked, number) {
			unwanted = append(unwanted, lease)
		}
	}
	m.asked = numbers
	m.lease(ctx, 0, unwanted)
	held := make([]bool, len(m.leases))
	for i, ours := range m.lease(ctx, leaseTTL, wanted) {
		// One that is kept only for its round starts no other, or a busy partition would never move.
		held[numbers[i]] = ours && slices.Contains(share, numbers[i])
	}
	return held
}

func (m *Messenger) lease(ctx context.Context, ttl time.Duration, leases []string) []bool {
	if len(leases) == 0 {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	held, err := m.store.Lease(bounded, m.node, ttl, leases...)
	m.complain(ctx, "cannot lease the message outbox", err)
	return held
}

// read returns the heads of the partitions that are this node's, idle and not backing off.
func (m *Messenger) read(ctx context.Context, held []bool) map[int][]store.Entry {
	var ready []int
	now := time.Now()
	for number, ours := range held {
		if p := &m.partitions[number]; ours && !p.busy.Load() && !now.Before(p.retryAt) {
			ready = append(ready, number)
		}
	}
	if len(ready) == 0 {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	entries, err := m.store.ReadOutbox(bounded, store.MessageOutbox, ready, entriesPerRead)
	m.complain(ctx, "cannot read the message outbox", err)
	heads := map[int][]store.Entry{}
	for _, entry := range entries {
		heads[entry.Partition] = append(heads[entry.Partition], entry)
	}
	return heads
}

func (m *Messenger) complain(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		m.complaint.Do(func() { m.log.Warn(what, "error", err) })
	}
}
