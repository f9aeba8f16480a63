// Package rescue keeps a panic from ending the process. One bad record would otherwise stop a node, and again
// at each restart. Like the runtime's own figures, its count and its log are the whole process's.
package rescue

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

// restartAfter keeps a job that panics at once from spinning.
const restartAfter = time.Second

// ErrPanicked is what callers are told. The cause is only in the log, since it may hold another player's data.
var ErrPanicked = fault.New(fault.Unavailable, "the server failed at this by a fault of its own; its log has the cause")

// Panics counts all that were caught.
var Panics = prometheus.NewCounter(prometheus.CounterOpts{
	Name: "questd_panics_total", Help: "Faults in questd's own code that failed a player or a job.",
})

// stacks bounds the log, since a player's every event may panic.
var stacks = rate.NewLimiter(1, 20)

// Run calls do, and returns ErrPanicked if that panics. what names the work in the log.
func Run(what string, do func()) error { return RunFor(what, "", do) }

// RunFor is Run for one player's work.
func RunFor(what, player string, do func()) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err = ErrPanicked
		Panics.Inc()
		if stacks.Allow() {
			stack := string(debug.Stack())
			slog.Error("a panic was caught", "work", what, "player", player, "cause", cause, "stack", stack)
		}
	}()
	do()
	return nil
}

// Try is Run for work that has an error of its own.
func Try(what string, do func() error) (err error) {
	if panicked := Run(what, func() { err = do() }); panicked != nil {
		return panicked
	}
	return err
}

// Keep runs a job that lasts until ctx ends, and starts it again after each panic.
func Keep(ctx context.Context, what string, job func(context.Context)) {
	for Run(what, func() { job(ctx) }) != nil {
		if !span.Sleep(ctx, restartAfter) {
			return
		}
	}
}
