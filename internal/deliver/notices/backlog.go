package notices

import (
	"time"

	"github.com/questd/questd/capture"
)

// backlog is the state of a queue. An item counts until it is out, so a stuck sender shows.
type backlog struct {
	depth  int64
	oldest time.Time
}

func (b *backlog) add(items int64, since time.Time) {
	b.depth += items
	if !since.IsZero() && (b.oldest.IsZero() || since.Before(b.oldest)) {
		b.oldest = since
	}
}

func (b backlog) age() time.Duration {
	if b.oldest.IsZero() {
		return 0
	}
	return time.Since(b.oldest)
}

func (h *Hub) showQueues(metrics *capture.Metrics) {
	show := func(name string, read func() backlog) {
		metrics.Queue("notices:"+name, func() int64 { return read().depth }, func() time.Duration { return read().age() })
	}
	show("streams", h.toStreams.backlog)
	if h.toURL != nil {
		show("progress", h.toURL.backlog)
		show("posts", h.poster.backlog)
	}
	if h.relay != nil {
		show("relay", h.relay.out.backlog)
	}
}

func (m *merger) backlog() (b backlog) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, g := range m.waiting {
		b.add(1, g.since)
	}
	for _, since := range m.fetching {
		b.add(1, since)
	}
	return b
}

func (p *poster) backlog() backlog {
	b := backlog{depth: p.count.Load()}
	for i := range p.queues {
		if since := p.queues[i].oldest.Load(); since != nil {
			b.add(0, *since)
		}
	}
	return b
}

func (o *outgoing) backlog() backlog {
	o.mu.Lock()
	defer o.mu.Unlock()
	b := o.waiting
	b.add(o.sending.depth, o.sending.oldest)
	return b
}
