package kafkain

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store/jsondoc"
)

const gapPoll = 500 * time.Millisecond

// Beside the brokers' own errors, these interrupt a partition.
var (
	errGap      = errors.New("it has a gap")
	errReplaced = errors.New("its topic was replaced")
	errNoLeader = errors.New("it has no leader")
)

// interrupt takes no more records. The worker finishes those that it has, and then awaits the cure.
func (p *partition) interrupt(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.interruption != nil {
		return
	}
	p.interruption = cause
	p.consumer.client.PauseFetchPartitions(p.asSet())
	p.nudge()
}

// awaitCure returns when the partition leaves. Once it can be read again the node joins the group anew,
// so that every start of a partition takes the same path.
func (p *partition) awaitCure(cause error) {
	c := p.consumer
	complain := rate.Sometimes{Interval: logEvery}
	for again := true; again; again = span.Sleep(p.leaving, gapPoll) {
		cured, err := p.cured(cause)
		switch found := p.current(); {
		case cured:
			c.rejoin()
		case err != nil && p.leaving.Err() == nil:
			c.trouble("cannot look into a Kafka partition that has stopped", err, "topic", p.topic, "partition", p.partition)
		case found.stopped():
			complain.Do(func() {
				c.opts.Log.Error("a Kafka partition is stopped; to go on without what is lost, run `questd kafka accept`",
					"topic", p.topic, "partition", p.partition, "cause", found.Gap.Reason)
			})
		}
	}
}

func (p *partition) cured(cause error) (bool, error) {
	ctx, cancel := context.WithTimeout(p.leaving, surveyTimeout)
	defer cancel()
	found := p.current()
	if !found.stopped() {
		extents, err := p.consumer.survey(ctx)
		e, known := extents[p.place]
		if !known || errors.Is(cause, errNoLeader) {
			return known, err
		}
		if loss, ok := errors.AsType[*kgo.ErrDataLoss](cause); ok && !found.replacedIn(e) {
			found.Gap = truncated(found.Next, loss.ResetTo)
		}
		found.meet(e)
		if !found.stopped() {
			return true, nil
		}
		p.mu.Lock()
		p.position = found
		p.mu.Unlock()
	}
	if _, err := p.save(ctx); err != nil {
		return false, err
	}
	stored, _, err := jsondoc.Get[position](ctx, p.consumer.opts.Store, p.docName(), positionFormat)
	return err == nil && !stored.stopped(), err
}
