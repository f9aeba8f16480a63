package kafkain

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
)

type offsets = map[string]map[int32]kgo.Offset

// begin starts the partitions that the group has given to this node, at the store's positions and not the group's.
func (c *Consumer) begin(ctx context.Context, given offsets) (offsets, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	extents, err := c.survey(ctx)
	if err != nil {
		return nil, err
	}
	for topic, partitions := range given {
		for number := range partitions {
			at := place{topic, number}
			c.release(0, func(owned place) bool { return owned == at }) // left by a begin that was cut short
			p := newPartition(c, at)
			if e, known := extents[at]; known {
				err = p.load(ctx, e)
			} else {
				p.interrupt(errNoLeader)
			}
			if err != nil {
				return nil, fmt.Errorf("the store's position in %s/%d: %w", topic, number, err)
			}
			if p.interruption == nil {
				partitions[number] = kgo.NewOffset().At(p.position.Next)
			} else {
				delete(partitions, number)
			}
			c.mu.Lock()
			c.owned[at] = p
			c.mu.Unlock()
			go p.work()
		}
	}
	return given, nil
}

func (c *Consumer) survey(ctx context.Context) (map[place]extent, error) {
	return survey(ctx, kadm.NewClient(c.client), c.opts.Store.Info(), c.opts.KafkaGroup, c.opts.KafkaTopic)
}

// load stores the position before any record is applied, so that one which was adopted stays.
func (p *partition) load(ctx context.Context, e extent) (err error) {
	if p.position, p.rev, err = readPosition(ctx, p.consumer.opts.Store, p.place, e); err != nil {
		return err
	}
	p.log = p.position.log()
	if p.position.stopped() {
		p.interrupt(errGap)
	}
	_, err = p.save(ctx)
	return err
}

// advance says that every record before next is in the store or in the dead-letter topic.
func (p *partition) advance(next int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.position.Next = next
}

func (p *partition) current() position {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.position
}

// save stores the position if it has moved, and returns it. It compares revisions, so that a node
// never writes its position over that of a new owner, or into a store that has been restored beneath it.
func (p *partition) save(ctx context.Context) (position, error) {
	p.saving.Lock()
	defer p.saving.Unlock()
	now := p.current()
	if now == p.saved {
		return now, nil
	}
	rev, err := p.consumer.opts.Store.PutDoc(ctx, store.Doc{Name: p.docName(), Rev: p.rev, Data: jsonout.Must(now)})
	if err == nil {
		p.saved, p.rev = now, rev
	}
	return now, err
}

// keepSaving runs beside the workers until ctx ends.
func (c *Consumer) keepSaving(ctx context.Context) {
	for span.Sleep(ctx, saveEvery) {
		var owned []*partition
		c.each(func(p *partition) { owned = append(owned, p) })
		if err := c.checkpoint(ctx, owned); errors.Is(err, store.ErrConflict) {
			c.rejoin()
		} else if err != nil && ctx.Err() == nil {
			c.trouble("cannot note how far Kafka has been read", err)
		}
	}
}

// checkpoint saves the positions, and copies them to the group, which shows the lag and names its owner by them.
func (c *Consumer) checkpoint(ctx context.Context, partitions []*partition) error {
	ctx, cancel := context.WithTimeout(ctx, handOver)
	defer cancel()
	saved := make([]position, len(partitions))
	errs := make([]error, len(partitions))
	var saving sync.WaitGroup
	for i, p := range partitions {
		saving.Go(func() { saved[i], errs[i] = p.save(ctx) })
	}
	saving.Wait()

	moved := map[place]position{}
	for i, p := range partitions {
		if loaded := saved[i].Format != 0; loaded && errs[i] == nil && saved[i].Next != p.committed.Load() {
			moved[p.place] = saved[i]
		}
	}
	if err := c.commit(ctx, moved); err != nil {
		return errors.Join(append(errs, err)...)
	}
	for _, p := range partitions {
		if committed, ok := moved[p.place]; ok {
			p.committed.Store(committed.Next)
		}
	}
	return errors.Join(errs...)
}

func (c *Consumer) commit(ctx context.Context, positions map[place]position) (err error) {
	if len(positions) == 0 {
		return nil
	}
	commits := map[string]map[int32]kgo.EpochOffset{}
	for at, p := range positions {
		if commits[at.topic] == nil {
			commits[at.topic] = map[int32]kgo.EpochOffset{}
		}
		commits[at.topic][at.partition] = kgo.EpochOffset{Epoch: -1, Offset: p.Next}
	}
	ctx = kafkaconn.Stamping(ctx, func(topic string, partition int32) kafkaconn.Stamp {
		return kafkaconn.Stamp{Store: c.opts.Store.Info().ID, First: positions[place{topic, partition}].First}
	})
	c.client.CommitOffsetsSync(ctx, commits,
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, failure error) {
			if err = failure; err != nil {
				return
			}
			for _, topic := range response.Topics {
				for _, partition := range topic.Partitions {
					err = errors.Join(err, kerr.ErrorForCode(partition.ErrorCode))
				}
			}
		})
	return err
}
