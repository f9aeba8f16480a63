package doctor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/front/kafkain"
	"github.com/questd/questd/internal/store"
)

// shortRetention is less than an outage over a night may last.
const shortRetention = 24 * time.Hour

// Topic is one that a node uses.
type Topic struct {
	Name   string
	Group  string // that consumes it, if the node does
	Events bool   // the store keeps its positions
	Made   bool   // a node creates it if need be
}

// Kafka checks the brokers and the topics. It joins no group and creates no topic.
func (r *Report) Kafka(ctx context.Context, flags *kafkaconn.Flags, positions kafkain.Store, topics []Topic) {
	about := r.About("kafka")
	options, err := flags.Options()
	if about.Failed(err) {
		return
	}
	client, err := kgo.NewClient(options...)
	if about.Failed(err) {
		return
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if about.Failed(client.Ping(ctx)) {
		return
	}
	about.OK("the brokers answer")
	for _, topic := range topics {
		judge := kafkaTopic{r.About("kafka topic " + topic.Name), topic, kadm.NewClient(client)}
		if replicas, exists := judge.layout(ctx); exists {
			judge.settings(ctx, replicas)
			if topic.Events {
				judge.positions(ctx, positions)
			} else {
				judge.offsets(ctx, positions.Info())
			}
		}
	}
}

type kafkaTopic struct {
	Subject
	Topic
	admin *kadm.Client
}

func (t kafkaTopic) layout(ctx context.Context) (replicas int, exists bool) {
	topics, err := t.admin.ListTopics(ctx, t.Name)
	detail := topics[t.Name]
	if errors.Is(detail.Err, kerr.UnknownTopicOrPartition) {
		if t.Made {
			t.OK("it does not exist yet; a node will create it with the brokers' defaults")
		} else {
			t.Add(Fail, "it does not exist", "create it")
		}
		return 0, false
	}
	if t.Failed(errors.Join(err, detail.Err)) {
		return 0, false
	}
	replicas = detail.Partitions.NumReplicas()
	t.OK("partitions: %d, replicas: %d", len(detail.Partitions), replicas)
	if replicas < 2 {
		t.Add(Risk, "its replication factor is 1: it is lost with one broker's disk", "use 3, with min.insync.replicas 2")
	}
	for _, partition := range detail.Partitions.Sorted() {
		if partition.Leader < 0 {
			t.Add(Fail, fmt.Sprintf("partition %d has no leader", partition.Partition), "")
		}
	}
	return replicas, true
}

func (t kafkaTopic) settings(ctx context.Context, replicas int) {
	described, err := t.admin.DescribeTopicConfigs(ctx, t.Name)
	settings := map[string]string{}
	for _, topic := range described {
		err = errors.Join(err, topic.Err)
		for _, setting := range topic.Configs {
			settings[setting.Key] = setting.MaybeValue()
		}
	}
	if err != nil {
		t.Add(Warn, "its settings were not checked: "+err.Error(), "allow this user DescribeConfigs")
		return
	}
	if inSync, _ := strconv.Atoi(settings["min.insync.replicas"]); inSync > replicas {
		t.Add(Warn, fmt.Sprintf("min.insync.replicas is %d, above its %d replicas: brokers may refuse every write",
			inSync, replicas), "lower it")
	} else if inSync == 1 && replicas > 1 {
		t.Add(Risk, "min.insync.replicas is 1: a record that only one broker has is acknowledged", "set it to 2")
	}
	if settings["unclean.leader.election.enable"] == "true" {
		t.Add(Risk, "unclean.leader.election.enable is true: a replica that is behind may lead, and drop records",
			"set it to false")
	}
	if strings.Contains(settings["cleanup.policy"], "compact") {
		t.Add(Risk, "cleanup.policy has compact: only the last record of each key is kept", "set it to delete")
	}
	ms, err := strconv.ParseInt(settings["retention.ms"], 10, 64)
	if err == nil && ms >= 0 && ms < shortRetention.Milliseconds() {
		t.Add(Warn, fmt.Sprintf("retention.ms is %d: a consumer that is down for over %v stops at lost records",
			ms, time.Duration(ms)*time.Millisecond), "raise it")
	}
}

func (t kafkaTopic) positions(ctx context.Context, positions kafkain.Store) {
	stopped, err := kafkain.Examine(ctx, t.admin, positions, t.Group, t.Name)
	if t.Failed(err) {
		return
	}
	for _, p := range stopped {
		t.Add(Fail, fmt.Sprintf("partition %d is stopped: %s", p.Partition, p.Gap),
			"with a node running, run questd kafka accept")
	}
}

func (t kafkaTopic) offsets(ctx context.Context, info store.Info) {
	if t.Group == "" {
		return
	}
	starts, startErr := t.admin.ListStartOffsets(ctx, t.Name)
	committed, err := kafkaconn.GroupOffsets(ctx, t.admin, t.Group, info)
	if t.Failed(errors.Join(startErr, err)) {
		return
	}
	var lost int64
	for partition, offset := range committed[t.Name] {
		if start, known := starts.Lookup(t.Name, partition); known && offset.At >= 0 {
			lost += max(start.Offset-offset.At, 0)
		}
	}
	if lost > 0 {
		t.Add(Risk, fmt.Sprintf("%d records were deleted before the group %s read them", lost, t.Group),
			"raise retention.ms and retention.bytes")
	}
}
