package kafkain

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
)

const (
	batchRecords = 1024
	// Fetching pauses when a partition has this much waiting, and resumes at half of it.
	backlogBytes = 4 << 20
	// recordBytes is about what a record takes beside its key and value.
	recordBytes = 256
)

// partition queues one partition's records, and works through them a batch at a time.
type partition struct {
	consumer *Consumer
	place
	wake chan struct{}
	// After leaving, the batch under way is finished if nothing stands in its way. After aborted, not even that.
	leaving, aborted context.Context
	leave, abort     context.CancelFunc
	done             chan struct{}

	log       string       // in players' records
	committed atomic.Int64 // to the group; -1 at first

	saving sync.Mutex
	saved  position
	rev    int64

	mu           sync.Mutex
	position     position // zero while it could not be loaded
	interruption error
	queue        []*kgo.Record // it starts with the batch under way
	bytes        int
	paused       bool // nothing is fetched
	stalled      bool // the batch waits for the engine or the dead-letter topic
}

func newPartition(c *Consumer, at place) *partition {
	p := &partition{consumer: c, place: at, wake: make(chan struct{}, 1), done: make(chan struct{})}
	p.aborted, p.abort = context.WithCancel(context.Background())
	p.leaving, p.leave = context.WithCancel(p.aborted)
	p.committed.Store(-1)
	return p
}

func (p *partition) asSet() map[string][]int32 { return map[string][]int32{p.topic: {p.partition}} }

func weight(records []*kgo.Record) (bytes int) {
	for _, r := range records {
		bytes += recordBytes + len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			bytes += len(h.Key) + len(h.Value)
		}
	}
	return bytes
}

func (p *partition) add(records []*kgo.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interruption != nil {
		return
	}
	p.queue = append(p.queue, records...)
	p.bytes += weight(records)
	if p.bytes >= backlogBytes && !p.paused {
		p.paused = true
		p.consumer.client.PauseFetchPartitions(p.asSet())
	}
	p.nudge()
}

func (p *partition) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// drop takes the first count records out of the queue.
func (p *partition) drop(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bytes -= weight(p.queue[:count])
	clear(p.queue[:count])
	p.queue = p.queue[count:]
	if p.paused && p.interruption == nil && p.bytes <= backlogBytes/2 {
		p.paused = false
		p.consumer.client.ResumeFetchPartitions(p.asSet())
	}
}

func (p *partition) stall(stalled bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stalled = stalled
}

func (p *partition) work() {
	defer close(p.done)
	for p.leaving.Err() == nil {
		p.mu.Lock()
		records := p.queue[:min(len(p.queue), batchRecords)]
		interruption := p.interruption
		p.mu.Unlock()
		if len(records) == 0 && interruption != nil {
			p.awaitCure(interruption)
			return
		}
		if len(records) == 0 {
			select {
			case <-p.wake:
			case <-p.leaving.Done():
			}
			continue
		}
		var done bool
		if rescue.Run("reading Kafka", func() { done = newBatch(p, records).run() }) != nil {
			p.stall(true) // skipping the records would lose them
			span.Sleep(p.leaving, time.Second)
		}
		if done {
			p.drop(len(records))
		}
	}
}

// close waits for the worker. A pause outlives the assignment in the client, so it is undone here.
func (p *partition) close(grace time.Duration) {
	p.leave()
	defer time.AfterFunc(grace, p.abort).Stop()
	<-p.done
	p.abort()
	p.consumer.client.ResumeFetchPartitions(p.asSet())
}
