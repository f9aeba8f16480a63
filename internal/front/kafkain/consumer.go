// Package kafkain feeds the engine from Kafka topics, as one member of a consumer group.
//
// Each partition has a worker, so one that must wait holds up no other. The store, not the group, says where a
// partition is read from. Its position passes a record only when that is in the store or in the dead-letter topic.
package kafkain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

const (
	defaultGroup = "questd"
	// saveEvery bounds what is read again after a crash.
	saveEvery = time.Second
	// fetchWait is short because a partition that resumes joins only the next fetch.
	fetchWait     = 500 * time.Millisecond
	fetchBytes    = 8 << 20
	sessionLength = 20 * time.Second
	// handOver is how long a partition that moves may take to finish its batch, and then to commit.
	handOver  = 5 * time.Second
	readyPoll = 100 * time.Millisecond
)

// Flags say what to consume.
type Flags struct {
	KafkaTopic       []string      `group:"Kafka" placeholder:"TOPIC" help:"Take events from these topics, one JSON event a record."`
	KafkaGroup       string        `group:"Kafka" placeholder:"NAME" help:"The consumer group, the same on all nodes of a store (default questd)."`
	KafkaDeadLetters string        `group:"Kafka" placeholder:"TOPIC" help:"Put refused records here (default: the group's name, then .dead)."`
	KafkaGiveUp      time.Duration `group:"Kafka" placeholder:"SPAN" help:"Make a dead letter of an event that is busy or unavailable for this long (default: never)."`
}

// Store keeps the positions.
type Store interface {
	store.Docs
	Info() store.Info
}

// Options are what a Consumer works with.
type Options struct {
	Flags
	// Connect says how to reach the brokers.
	Connect []kgo.Opt
	Service call.Service
	Store   Store
	// Ready holds the start back: a node with no catalog would ignore the whole backlog.
	Ready func() bool
	// ClockAhead, if set, says how far a test clock is ahead of the brokers', by which records are stamped.
	ClockAhead func() time.Duration
	Metrics    *capture.Metrics
	Log        *slog.Logger
}

// Consumer is a node's place in the group.
type Consumer struct {
	opts   Options
	probes probes
	// Each session has its own.
	client *kgo.Client
	rejoin context.CancelFunc

	life    context.Context // ends at Stop
	stop    context.CancelFunc
	running chan struct{} // full while Run runs

	mu    sync.Mutex
	owned map[place]*partition
}

type place struct {
	topic     string
	partition int32
}

// New checks the options. Nothing connects until Run.
func New(opts Options) (*Consumer, error) {
	opts.KafkaGroup = cmp.Or(opts.KafkaGroup, defaultGroup)
	opts.KafkaDeadLetters = cmp.Or(opts.KafkaDeadLetters, opts.KafkaGroup+".dead")
	switch {
	case slices.ContainsFunc(opts.KafkaTopic, func(topic string) bool { return !kafkaconn.IsTopic(topic) }):
		return nil, errors.New("--kafka-topic: " + kafkaconn.TopicForm)
	case !kafkaconn.IsTopic(opts.KafkaDeadLetters):
		return nil, errors.New("--kafka-dead-letters: " + kafkaconn.TopicForm)
	case slices.Contains(opts.KafkaTopic, opts.KafkaDeadLetters):
		return nil, errors.New("the dead-letter topic is one of --kafka-topic, so a refused record would go round for ever")
	case opts.KafkaGiveUp < 0:
		return nil, errors.New("--kafka-give-up cannot be negative")
	}
	c := &Consumer{opts: opts, running: make(chan struct{}, 1), owned: map[place]*partition{}}
	if err := kgo.ValidateOpts(c.clientOptions()...); err != nil {
		return nil, fmt.Errorf("--kafka: %w", err)
	}
	c.life, c.stop = context.WithCancel(context.Background())
	c.measure(opts.Metrics)
	return c, nil
}

func (c *Consumer) clientOptions() []kgo.Opt {
	return slices.Concat([]kgo.Opt{
		kgo.ConsumerGroup(c.opts.KafkaGroup), kgo.ConsumeTopics(c.opts.KafkaTopic...), kgo.SessionTimeout(sessionLength),
		kgo.FetchMaxWait(fetchWait), kgo.FetchMaxBytes(fetchBytes),
		// The marker that ends a transaction has an offset too, and the lag would never reach 0 without it.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kafkaconn.MemberOf(c.opts.Store.Info().ID), kgo.DisableAutoCommit(), kgo.AdjustFetchOffsetsFn(c.begin),
		// Left alone, the client would skip records that retention has deleted.
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.BlockRebalanceOnPoll(), kgo.OnPartitionsAssigned(c.assigned),
		kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost),
		// A dead letter may be repeated anyway, and an idempotent write could not be given up.
		kgo.DisableIdempotentWrite(),
		kgo.WithLogger(newClientLog(c.opts.Log)),
	}, c.opts.Connect)
}

// Run consumes until Stop, or until ctx ends. Brokers that cannot be reached are tried again and again.
func (c *Consumer) Run(ctx context.Context) {
	c.running <- struct{}{}
	defer func() { <-c.running }()
	defer context.AfterFunc(ctx, c.stop)()
	if !c.opts.Ready() {
		c.opts.Log.Info("Kafka is not read until a catalog is published")
	}
	for !c.opts.Ready() && span.Sleep(c.life, readyPoll) {
	}
	for c.life.Err() == nil {
		if err := c.session(); err != nil && c.life.Err() == nil {
			c.trouble("cannot consume from Kafka", err)
			span.Sleep(c.life, surveyEvery)
		}
	}
}

// Check refuses a group that is another store's. Brokers that are away are no error: Run asks again.
func (c *Consumer) Check(ctx context.Context) error {
	if err := kafkaconn.CheckGroup(ctx, c.opts.Connect, c.opts.KafkaGroup, c.opts.Store.Info()); err != nil {
		return fmt.Errorf("--kafka-group: %w", err)
	}
	return nil
}

// session is one stay in the group, until Stop or rejoin.
func (c *Consumer) session() (err error) {
	if err := c.Check(c.life); err != nil { // to join would keep the owner's nodes out
		return err
	}
	ctx, rejoin := context.WithCancel(c.life)
	defer rejoin()
	connection, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	c.mu.Lock() // the client joins at once, and assigned must find it set
	c.rejoin = rejoin
	c.client, err = kgo.NewClient(append(c.clientOptions(), kgo.WithContext(connection))...)
	c.mu.Unlock()
	if err != nil {
		return err
	}
	var helpers sync.WaitGroup
	helpers.Go(func() { rescue.Keep(ctx, "watching Kafka", c.watch) })
	helpers.Go(func() { rescue.Keep(ctx, "saving Kafka's positions", c.keepSaving) })
	for ctx.Err() == nil {
		if fetches := c.client.PollFetches(ctx); ctx.Err() == nil {
			c.deal(fetches)
		}
		c.client.AllowRebalance()
	}

	// Leaving revokes the partitions, which saves them. Brokers that are gone must not hold up the shutdown.
	defer time.AfterFunc(2*handOver, disconnect).Stop()
	helpers.Wait()
	c.client.Close()
	c.release(0, func(place) bool { return true })
	return nil
}

// Stop finishes the batches under way, commits and leaves the group. Call it while the engine still runs.
func (c *Consumer) Stop(ctx context.Context) {
	c.stop()
	select {
	case c.running <- struct{}{}:
		<-c.running
	case <-ctx.Done():
	}
}

// deal never waits for a worker, since rebalances wait for it.
func (c *Consumer) deal(fetches kgo.Fetches) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
		p := c.owned[place{fetched.Topic, fetched.Partition}]
		if p != nil && len(fetched.Records) > 0 {
			p.add(fetched.Records)
		}
		_, cutBack := errors.AsType[*kgo.ErrDataLoss](fetched.Err)
		if p != nil && (cutBack || errors.Is(fetched.Err, kerr.OffsetOutOfRange)) {
			p.interrupt(fetched.Err)
		} else if fetched.Err != nil {
			c.trouble("cannot read from Kafka", fetched.Err, "topic", fetched.Topic, "partition", fetched.Partition)
		}
	})
}

func (c *Consumer) assigned(_ context.Context, _ *kgo.Client, added map[string][]int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, partitions := range added {
		c.opts.Log.Info("took Kafka partitions", "topic", topic, "partitions", partitions)
	}
}

// revoked returns only when this node has finished with the partitions, which keeps each player's order.
func (c *Consumer) revoked(ctx context.Context, _ *kgo.Client, gone map[string][]int32) {
	if err := c.checkpoint(ctx, c.release(handOver, among(gone))); err != nil {
		c.trouble("cannot note how far Kafka has been read; some records will be read again", err)
	}
}

// lost partitions may have a new owner already.
func (c *Consumer) lost(_ context.Context, _ *kgo.Client, gone map[string][]int32) {
	c.release(0, among(gone))
}

func among(set map[string][]int32) func(place) bool {
	return func(at place) bool { return slices.Contains(set[at.topic], at.partition) }
}

func (c *Consumer) release(grace time.Duration, chosen func(place) bool) (released []*partition) {
	var closing sync.WaitGroup
	c.mu.Lock()
	for at, p := range c.owned {
		if chosen(at) {
			delete(c.owned, at)
			released = append(released, p)
			closing.Go(func() { p.close(grace) })
		}
	}
	c.mu.Unlock()
	closing.Wait()
	return released
}
