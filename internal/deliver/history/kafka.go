package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/model/span"
)

const (
	topicPartitions = 12
	produceTimeout  = 5 * time.Second
	// retryBeats is long beside produceTimeout, so that a Kafka that answers but takes nothing leaves
	// MySQL most of the time.
	retryBeats = 10
	// sessionTimeout is how long a dead node's partitions wait for another. Brokers accept 6 s and more by default.
	sessionTimeout = 10 * time.Second
	pollRecords    = 2048
)

// topic carries records from the drainers of all nodes to their consumers.
type topic struct {
	h                  *History
	name               string
	producer, consumer *kgo.Client
	abort              context.CancelFunc
	up                 atomic.Bool
}

// TopicName is the topic of the store with this id, unless another is chosen.
// Two games that share brokers must not write each other's history.
func TopicName(chosen, storeID string) string {
	return cmp.Or(chosen, "questd-history-"+strings.ToLower(storeID[:min(len(storeID), 8)]))
}

func openTopic(ctx context.Context, h *History) (*topic, error) {
	t := &topic{h: h, name: TopicName(h.opts.Topic, h.info.ID)}
	if !kafkaconn.IsTopic(t.name) {
		return nil, fmt.Errorf("the history's topic %.64q: %s", t.name, kafkaconn.TopicForm)
	}
	if h.opts.Topic != "" { // the default is named after the store
		if err := kafkaconn.CheckGroup(ctx, h.opts.Kafka, t.name, h.info); err != nil {
			return nil, fmt.Errorf("--history-topic: %w", err)
		}
	}
	var life context.Context
	life, t.abort = context.WithCancel(context.Background())
	common := slices.Concat(h.opts.Kafka, []kgo.Opt{
		kgo.WithContext(life), kgo.MetadataMinAge(max(h.opts.beat, 10*time.Millisecond)),
	})
	var err error
	// An idempotent producer cannot give up on a record that it has sent, and a repeat does no harm here.
	t.producer, err = kgo.NewClient(slices.Concat(common, []kgo.Opt{
		kgo.DefaultProduceTopic(t.name), kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0),
	})...)
	if err == nil {
		t.consumer, err = kgo.NewClient(slices.Concat(common, []kgo.Opt{
			kgo.ConsumeTopics(t.name), kgo.ConsumerGroup(t.name), kgo.DisableAutoCommit(),
			kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
			kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(2 * h.opts.beat), kgo.FetchMaxBytes(8 << 20),
			kafkaconn.MemberOf(h.info.ID),
			kgo.OnOffsetsFetched(func(ctx context.Context, client *kgo.Client, _ *kmsg.OffsetFetchResponse) error {
				return t.checkOwner(ctx, client)
			}),
		})...)
	}
	if err != nil {
		t.close()
		return nil, fmt.Errorf("the history's Kafka client: %w", err)
	}
	return t, nil
}

// close gives the consumer a moment to leave its group, so that the others need not wait for its session to end.
func (t *topic) close() {
	defer t.abort()
	defer time.AfterFunc(2*time.Second, t.abort).Stop()
	for _, client := range []*kgo.Client{t.consumer, t.producer} {
		if client != nil {
			client.Close()
		}
	}
}

// produce reports whether Kafka has all the items. If not, it may have some.
func (t *topic) produce(ctx context.Context, items []item) bool {
	if !t.up.Load() {
		return false
	}
	bounded, cancel := context.WithTimeout(ctx, produceTimeout)
	defer cancel()
	began, results := time.Now(), make(chan error, len(items))
	for _, it := range items {
		record := &kgo.Record{Key: []byte(t.h.info.Pseudonym(it.player)), Value: t.h.sealer.seal(it.line)}
		t.producer.Produce(bounded, record, func(_ *kgo.Record, err error) { results <- err })
	}
	// ProduceSync would wait out a request that is under way, whatever its context says.
	var err error
	for i := 0; i < len(items) && err == nil; i++ {
		select {
		case err = <-results:
		case <-bounded.Done():
			err = bounded.Err()
		}
	}
	t.h.probes.kafka.Observe(time.Since(began), err)
	if err != nil {
		t.up.Store(false)
		t.h.complain(ctx, "history goes straight to MySQL, since Kafka does not take it", err)
	}
	return err == nil
}

// reconnect turns to Kafka, at the start and after a failure, once the topic is there.
func (t *topic) reconnect(ctx context.Context) {
	for ok := true; ok; ok = span.Sleep(ctx, retryBeats*t.h.opts.beat) {
		if !t.up.Load() {
			err := t.ensure(ctx)
			t.h.complain(ctx, "history goes straight to MySQL, since its topic cannot be reached", err)
			t.up.Store(err == nil)
		}
	}
}

func (t *topic) ensure(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, produceTimeout)
	defer cancel()
	admin := kadm.NewClient(t.producer)
	topics, err := admin.ListTopics(ctx, t.name)
	if err == nil {
		err = topics[t.name].Err
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		if _, err = admin.CreateTopic(ctx, topicPartitions, -1, nil, t.name); errors.Is(err, kerr.TopicAlreadyExists) {
			err = nil
		}
		t.consumer.ForceMetadataRefresh()
	}
	if err != nil {
		return fmt.Errorf("topic %s: %w", t.name, err)
	}
	return t.checkOwner(ctx, t.producer)
}

func (t *topic) checkOwner(ctx context.Context, client *kgo.Client) error {
	_, err := kafkaconn.GroupOffsets(ctx, kadm.NewClient(client), t.name, t.h.info)
	return err
}

// consume commits an offset only once all before it is in MySQL or the spool. That holds for a partition
// that a rebalance has taken away too, so rebalances need not wait.
func (t *topic) consume(ctx context.Context) {
	h := t.h
	for ctx.Err() == nil {
		fetches := t.consumer.PollRecords(ctx, pollRecords)
		fetches.EachError(func(_ string, _ int32, err error) { h.complain(ctx, "cannot read the history topic", err) })
		var items []item
		var behindBy int64
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			for _, record := range p.Records {
				items = append(items, h.decodeSealed(record.Value))
			}
			if len(p.Records) > 0 {
				behindBy += p.HighWatermark - p.Records[0].Offset
			}
		})
		if len(items) == 0 {
			span.Sleep(ctx, h.opts.beat)
			continue
		}
		for h.probes.kafkaBehindBy.Store(behindBy); len(items) > 0; {
			n := h.fit(items)
			err := h.writeOrSpool(ctx, items[:n])
			if err == nil {
				items = items[n:]
				h.probes.kafkaBehindBy.Add(int64(-n))
				continue
			}
			h.complain(ctx, "history waits in Kafka", err)
			if !span.Sleep(ctx, h.opts.beat) {
				return
			}
		}
		bounded, cancel := context.WithTimeout(ctx, produceTimeout)
		bounded = kafkaconn.Stamping(bounded, func(string, int32) kafkaconn.Stamp {
			return kafkaconn.Stamp{Store: h.info.ID}
		})
		h.complain(ctx, "cannot commit the history topic's offsets; some records will be written again",
			t.consumer.CommitRecords(bounded, fetches.Records()...))
		cancel()
	}
}

// awaitConsumed returns once all that is in the topic now has left it, for MySQL or a spool.
func (t *topic) awaitConsumed(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, t.h.patience())
	defer cancel()
	admin := kadm.NewClient(t.producer)
	ends, err := admin.ListEndOffsets(ctx, t.name)
	if err = cmp.Or(err, ends.Error()); errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	} else if err != nil {
		return err
	}
	starts, err := admin.ListStartOffsets(ctx, t.name)
	if err := cmp.Or(err, starts.Error()); err != nil {
		return err
	}
	for {
		consumed, err := admin.FetchOffsets(ctx, t.name)
		if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
			return err
		}
		behind := false
		ends.Each(func(end kadm.ListedOffset) {
			start, _ := starts.Lookup(t.name, end.Partition)
			committed, _ := consumed.Lookup(t.name, end.Partition)
			behind = behind || max(start.Offset, committed.At) < end.Offset
		})
		if !behind {
			return nil
		}
		if !span.Sleep(ctx, t.h.opts.beat/10) {
			return errors.New("its consumers are behind")
		}
	}
}
