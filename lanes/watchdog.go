package lanes

import (
	"runtime"
	"strings"
	"time"
)

// Stuck counts the lanes whose batch has run for longer than Options.Stuck.
func (p *Pool[T, S]) Stuck() (n int) {
	for _, l := range p.lanes {
		since := l.busySince.Load()
		if since != nil && time.Since(*since) > p.options.Stuck {
			n++
		}
	}
	return n
}

// watch logs each stuck batch once, with the stack that shows where.
func (p *Pool[T, S]) watch() {
	ticker := time.NewTicker(p.options.Stuck / 2)
	defer ticker.Stop()
	reported := make([]*time.Time, len(p.lanes))
	for {
		select {
		case <-p.stopped:
			return
		case <-ticker.C:
		}
		for i, l := range p.lanes {
			since := l.busySince.Load()
			if since != nil && since != reported[i] && time.Since(*since) > p.options.Stuck {
				reported[i] = since
				p.options.Log.Error("a lane is stuck", "lane", i, "for", time.Since(*since),
					"stack", stackOf(*l.goroutineID.Load()))
			}
		}
	}
}

// goroutineID returns "goroutine N ", which is how a dump of all stacks heads the caller's.
func goroutineID() string {
	head := make([]byte, 64)
	id, _, _ := strings.Cut(string(head[:runtime.Stack(head, false)]), "[")
	return id
}

func stackOf(id string) string {
	dump := make([]byte, 8<<20)
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if strings.HasPrefix(stack, id) {
			return stack
		}
	}
	return "not among the first 8 MiB of stacks"
}
