package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store/clock"
)

// host is what a node gives each of its parts: an identity, somewhere to report, and a share in its start and stop.
type host struct {
	id      string // unique among all nodes, ever
	log     *slog.Logger
	metrics *capture.Metrics
	clock   *clock.Clock // set once the store is open

	jobs     []func(context.Context)
	closers  []func() error
	stopJobs context.CancelFunc
	running  sync.WaitGroup
}

// background adds jobs that run from the end of the start until the engine has closed.
func (h *host) background(jobs ...func(context.Context)) { h.jobs = append(h.jobs, jobs...) }

// onClose adds what to call once the jobs have ended. As with defer, the last one added is called first.
func (h *host) onClose(closer func() error) { h.closers = append(h.closers, closer) }

func (h *host) startJobs(ctx context.Context) {
	ctx, h.stopJobs = context.WithCancel(context.WithoutCancel(ctx))
	for _, job := range h.jobs {
		h.running.Go(func() { rescue.Keep(ctx, "a background job", job) })
	}
}

func (h *host) close() error {
	if h.stopJobs != nil {
		h.stopJobs()
		h.running.Wait()
	}
	var errs []error
	for _, closer := range slices.Backward(h.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
