package kafkain

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/model/fault"
)

const buryTimeout = 15 * time.Second

// bury writes the dead letters. Those that fail stay in b.dead, and hold the position back.
func (b *batch) bury() {
	if len(b.dead) == 0 {
		return
	}
	c := b.consumer
	ctx, cancel := context.WithTimeout(b.aborted, buryTimeout)
	defer cancel()
	slices.Sort(b.dead)
	indexes := make(map[*kgo.Record]int, len(b.dead))
	letters := make([]*kgo.Record, len(b.dead))
	for n, i := range b.dead {
		letters[n] = c.letter(b.items[i].record, b.items[i].cause, true)
		indexes[letters[n]] = i
	}
	var failure error
	for _, result := range c.client.ProduceSync(ctx, letters...) {
		it, err := &b.items[indexes[result.Record]], result.Err
		// A broker refuses a whole batch for its size, so the letter is first tried alone.
		for _, whole := range []bool{true, false} {
			if errors.Is(err, kerr.MessageTooLarge) {
				err = c.client.ProduceSync(ctx, c.letter(it.record, it.cause, whole)).FirstErr()
			}
		}
		if err != nil {
			failure = err
			continue
		}
		b.finish(it)
		c.probes.dead.WithLabelValues(string(it.cause.Code)).Inc()
		c.probes.deadLog.Do(func() {
			c.opts.Log.Warn("a Kafka record went to the dead-letter topic", "topic", b.topic,
				"partition", it.record.Partition, "offset", it.record.Offset, "cause", it.cause)
		})
	}
	b.dead = slices.DeleteFunc(b.dead, func(i int) bool { return b.items[i].done })
	if failure != nil && b.aborted.Err() == nil {
		c.trouble("cannot write to the dead-letter topic, so a partition waits", failure, "topic", c.opts.KafkaDeadLetters)
	}
}

// letter copies a record, and says where it was and why it was refused. Unless whole, it says only that.
func (c *Consumer) letter(record *kgo.Record, cause *fault.Error, whole bool) *kgo.Record {
	letter := &kgo.Record{Topic: c.opts.KafkaDeadLetters}
	add := func(name, value string) {
		letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: "questd-" + name, Value: []byte(value)})
	}
	if whole {
		letter.Key, letter.Value, letter.Headers = record.Key, record.Value, slices.Clone(record.Headers)
	} else {
		letter.Value = []byte{}
		add("omitted", "the record is too large for this topic")
	}
	add("code", string(cause.Code))
	add("detail", cause.Detail)
	add("topic", record.Topic)
	add("partition", strconv.Itoa(int(record.Partition)))
	add("offset", strconv.FormatInt(record.Offset, 10))
	add("timestamp", strconv.FormatInt(record.Timestamp.UnixMilli(), 10))
	return letter
}

// makeDeadLetters creates the topic with the brokers' defaults.
func (c *Consumer) makeDeadLetters(ctx context.Context) error {
	_, err := kadm.NewClient(c.client).CreateTopic(ctx, -1, -1, nil, c.opts.KafkaDeadLetters)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	}
	return err
}
