package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/connect/tcpconn"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

const (
	overloadFrame = 512
	// overloadWindow is how many frames may await their answer; it is within the default credits.
	overloadWindow = 16
)

// dialBare makes a connection that, unlike the client's, neither backs off nor resends.
func (r *run) dialBare(ctx context.Context) (*tcpconn.Conn, error) {
	options := r.server.TCPOptions()
	// The buffer is small since --idle holds thousands of these.
	conn, err := tcpconn.Dial(ctx, r.TCP, tcpconn.Options{
		Token: options.Token, TLS: options.TLS, MaxSilence: giveUpAfter, BufferBytes: 64,
	})
	if err != nil {
		return nil, fmt.Errorf("--tcp: %w", err)
	}
	return conn, nil
}

// holdIdle opens the connections of --idle. Call release even after an error.
func (r *run) holdIdle(ctx context.Context) (release func(), err error) {
	var held []*tcpconn.Conn
	for len(held) < r.Idle && err == nil {
		var conn *tcpconn.Conn
		if conn, err = r.dialBare(ctx); err == nil {
			held = append(held, conn)
		}
	}
	return func() {
		for _, conn := range held {
			conn.Close()
		}
	}, err
}

// overload pushes at r.Rate whatever the server answers, and counts what it took. Answers are
// `received`, since waiting for commits would let the credits slow the sender down.
func (r *run) overload(ctx context.Context) error {
	conn, err := r.dialBare(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	began := time.Now()
	flying := make(chan []hit, overloadWindow-2) // the reader and the writer each hold one more
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(flying)
		return r.flood(groupCtx, conn, flying)
	})
	var hits []hit
	queued, busy := 0, 0
	group.Go(func() error {
		var results wire.Results
		for frame := range flying {
			header, payload, err := conn.Next()
			if err != nil {
				return err
			}
			if header.Type != wire.Outcomes {
				return tcpconn.FaultIn(payload)
			}
			if !wire.ParseOutcomes(payload, 0, &results) || len(results.Outcomes) != len(frame) {
				return errors.New("the server's outcomes do not fit the events")
			}
			for i, h := range frame {
				switch cause := results.Causes[i]; {
				case results.Outcomes[i] == call.Queued:
					queued++
					if h.player < samplePlayers {
						hits = append(hits, h)
					}
				case cause != nil && cause.Code == fault.Busy:
					busy++
				default:
					r.differs("an event was neither queued nor busy: %v", cause)
				}
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := r.drain(ctx); err != nil {
		return err
	}
	r.measured(queued, time.Since(began), nil)
	r.result.Conns, r.result.Outcomes = 1, map[string]int{"queued": queued, "busy": busy}
	return r.readBack(ctx, r.expected(hits))
}

func (r *run) flood(ctx context.Context, conn *tcpconn.Conn, flying chan<- []hit) error {
	random, began := rand.NewPCG(rand.Uint64(), rand.Uint64()), time.Now()
	var events, frame []byte
	for sent := 0; time.Since(began) < r.Duration; {
		time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / time.Duration(r.Rate))))
		hits := make([]hit, overloadFrame)
		events = events[:0]
		for i := range hits {
			hits[i], sent = draw(random, r.players, uint32(r.Quests)), sent+1
			events = wire.AppendEvent(events, &event.Event{
				ID: strconv.Itoa(sent), Player: r.player(int(hits[i].player)), Key: event.Key(keyOf(hits[i].quest)), HasKey: true,
			})
		}
		frame = wire.AppendPush(frame[:0], wire.Received, uint32(sent), len(hits), events)
		if err := conn.Send(frame); err != nil {
			return err
		}
		select {
		case flying <- hits:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// drain waits until what was queued has been applied, so that the rate counts commits and not places
// in a queue. It sends some players a last event each; those wait behind all that their lanes hold.
func (r *run) drain(ctx context.Context) error {
	conn, err := r.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	last := make([]client.Event, min(r.players, 256))
	for i := range last {
		last[i] = client.Event{Player: r.player(r.players + i), Key: new(keyOf(1))}
	}
	_, err = conn.Push(ctx, last...)
	return err
}
