package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store/clock"
)

// ClockReading is the store's game time.
type ClockReading struct {
	TestClock bool      `json:"test_clock" doc:"Whether the store was created with a clock that can be moved."`
	Now       time.Time `json:"now"`
	AheadMs   int64     `json:"ahead_ms" doc:"How far that is ahead of the real time."`
}

// ClockMove is the body that moves a test clock. It has one of its fields.
type ClockMove struct {
	By string    `json:"by,omitempty" doc:"A span, such as 3d or 1h30m."`
	To time.Time `json:"to,omitzero" doc:"A time that is still ahead."`
}

func (a *api) clockRoutes() {
	handle(a, route{
		role: ReadOnly, id: "get-clock", pattern: "GET /v1/admin/clock",
		summary: "The game time, and whether this is a test store", answer: jsonOf[ClockReading](),
	}, func(x *exchange, _ *struct{}) error {
		return answerWith(x, func(ctx context.Context) (ClockReading, error) {
			err := a.Clock.Refresh(ctx)
			return a.readClock(), err
		})
	})
	handle(a, route{
		role: Operator, id: "move-clock", pattern: "POST /v1/admin/clock",
		summary: "Move a test store's time forward, on all nodes", body: jsonOf[ClockMove](), answer: jsonOf[ClockReading](),
	}, a.moveClock)
}

func (a *api) readClock() ClockReading {
	return ClockReading{a.Clock.IsTest(), a.Clock.Now().UTC().Truncate(time.Millisecond), a.Clock.Ahead().Milliseconds()}
}

func (a *api) moveClock(x *exchange, in *Repeatable) error {
	if !a.Clock.IsTest() {
		return clock.ErrNoTestClock
	}
	var body ClockMove
	if err := x.decode(&body); err != nil {
		return err
	}
	move, err := body.move(in.Key)
	if err != nil {
		return err
	}
	return x.job(func(ctx context.Context) error {
		if err := a.Clock.Advance(ctx, move, a.stopForPublishes); err != nil {
			return err
		}
		span.Sleep(ctx, 3*clock.Poll) // so that the caller's next request meets the new time on any node
		a.setDate(x.w)
		return x.reply(http.StatusOK, a.readClock())
	})
}

// stopForPublishes is a clock.Stop. It makes each scheduled publish at its own time, and first fires the timers that
// come before it, so that a jump pays what the same days would have paid.
func (a *api) stopForPublishes(ctx context.Context) (time.Time, error) {
	due, err := a.Registry.AwaitDue(ctx)
	if err != nil || due.IsZero() {
		return due, err
	}
	// The clock runs on during a stop, so the timers get a head start.
	const headStart = 10 * time.Second
	if early := due.Add(-headStart); a.Clock.Now().Before(early) {
		return early, nil
	}
	return due, a.FireTimers(ctx)
}

func (m ClockMove) move(key string) (clock.Move, error) {
	move := clock.Move{To: m.To, Key: key}
	switch {
	case len(key) > call.MaxKeyBytes:
		return move, fault.New(fault.LimitExceeded,
			"Idempotency-Key has %d bytes; the limit is %d", len(key), call.MaxKeyBytes)
	case (m.By == "") == m.To.IsZero():
		return move, fault.New(fault.InvalidRequest, "give either by, such as 3d, or to, a time")
	case strings.HasPrefix(m.By, "-"):
		return move, fault.New(fault.InvalidRequest, "the clock only moves forward")
	case m.By == "":
		return move, nil
	}
	var err error
	move.By, err = span.Parse(m.By)
	if err != nil {
		return move, fault.New(fault.InvalidRequest, "by: %v", err)
	}
	return move, nil
}

// setDate gives a test store's time in the Date header, by which clients count down. Otherwise net/http gives its own.
func (a *api) setDate(w http.ResponseWriter) {
	if a.isTestStore() {
		w.Header().Set("Date", a.Clock.Now().UTC().Format(http.TimeFormat))
	}
}

func (a *api) isTestStore() bool { return a.Clock != nil && a.Clock.IsTest() }
