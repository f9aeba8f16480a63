package notices

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/model/span"
)

const (
	posters          = 8
	noticesPerPoster = 4096
	maxQueuedBytes   = 64 << 20
	noticeTimeout    = 5 * time.Second
	noticeTries      = 3
	noticePause      = 250 * time.Millisecond // doubles
)

// poster sends notices to the progress URL. A player always has the same queue, and so keeps order.
type poster struct {
	client    *webhook.Client
	probe     *capture.Downstream
	log       *slog.Logger
	queues    [posters]postQueue
	count     atomic.Int64 // of the notices that are queued or being posted
	bytes     atomic.Int64
	complaint rate.Sometimes
}

type postQueue struct {
	notices chan queuedNotice
	oldest  atomic.Pointer[time.Time] // when the head of the batch in hand was queued; nil if there is none
}

type queuedNotice struct {
	body  []byte
	since time.Time
}

func newPoster(opts Options, probe *capture.Downstream) (*poster, error) {
	client, err := webhook.New(webhook.Options{
		URL: opts.ProgressURL, Secrets: opts.Secrets, Timeout: noticeTimeout, Pool: posters, Probe: probe,
	})
	if err != nil {
		return nil, err
	}
	p := &poster{
		client: client, probe: probe, log: cmp.Or(opts.Log, slog.Default()),
		complaint: rate.Sometimes{Interval: 10 * time.Second},
	}
	for i := range p.queues {
		p.queues[i].notices = make(chan queuedNotice, noticesPerPoster)
	}
	return p, nil
}

func (p *poster) deliver(player string, _ call.Style, notice []byte) {
	size := int64(len(notice))
	p.count.Add(1)
	if p.bytes.Add(size) <= maxQueuedBytes {
		select {
		case p.queues[xxhash.Sum64String(player)%posters].notices <- queuedNotice{notice, time.Now()}:
			return
		default:
		}
	}
	p.count.Add(-1)
	p.bytes.Add(-size)
	p.probe.Dropped(1)
}

func (p *poster) run(ctx context.Context) {
	var running sync.WaitGroup
	for i := range p.queues {
		running.Go(func() {
			rescue.Keep(ctx, "posting notices", func(ctx context.Context) { p.drain(ctx, &p.queues[i]) })
		})
	}
	running.Wait()
	p.client.Close()
}

func (p *poster) drain(ctx context.Context, queue *postQueue) {
	for ctx.Err() == nil {
		var batch [][]byte
		select {
		case first := <-queue.notices:
			queue.oldest.Store(&first.since)
			batch = append(batch, first.body)
		case <-ctx.Done():
			return
		}
		for len(batch) < webhook.MaxBatchItems && len(queue.notices) > 0 {
			batch = append(batch, (<-queue.notices).body)
		}
		for len(batch) > 0 && ctx.Err() == nil {
			n := webhook.Fit(batch, 1)
			p.post(ctx, batch[:n])
			batch = batch[n:]
		}
		queue.oldest.Store(nil)
	}
}

func (p *poster) post(ctx context.Context, batch [][]byte) {
	id, body := "msg_"+rand.Text(), webhook.Body("notices", batch)
	err := p.client.PostAs(ctx, id, body)
	for try := 1; err != nil; try++ {
		answer := webhook.AnswerIn(err)
		if answer.Refused() || try == noticeTries {
			span.Sleep(ctx, answer.RetryAfter) // it binds the next batch too
			break
		}
		if !span.Sleep(ctx, max(noticePause<<(try-1), answer.RetryAfter)) {
			break
		}
		err = p.client.PostAs(ctx, id, body)
	}
	p.count.Add(-int64(len(batch)))
	for _, notice := range batch {
		p.bytes.Add(-int64(len(notice)))
	}
	if err != nil && ctx.Err() == nil {
		p.probe.Dropped(len(batch))
		p.complaint.Do(func() { p.log.Warn("progress notices were dropped", "error", err) })
	}
}

func (*poster) styles(string) []call.Style { return []call.Style{{}} }
