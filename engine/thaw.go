package engine

import (
	"context"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// ColdTier brings back players who were moved out of the store. It is called off the lanes, concurrently.
type ColdTier interface {
	// Thaw makes the next read find the player, or find that there is none. `active` restarts the idle span.
	Thaw(ctx context.Context, player string, active bool) error
	// Peek completes a Cold read of all fields, and thaws nobody.
	Peek(ctx context.Context, read *store.Read)
	// WalkSunk pages as store.Walker does, through those who are sunk and those who are back.
	WalkSunk(ctx context.Context, partition int, cursor string, limit int) (sunk, back []string, next string, err error)
	// SinkAgain sends back those who have not been active since then.
	SinkAgain(ctx context.Context, players []string, since time.Time) error
}

var errNoColdTier = fault.New(fault.Unavailable, "the player may be in the cold tier, and this node has no --mongo")

// thaw parks a player whose read was Cold.
func (w *worker) thaw(j *job) {
	cold, player := w.opts.Cold, j.Player
	if cold == nil {
		w.fail(j, errNoColdTier, ownTrouble)
		return
	}
	// An erase reads nothing, so it works for a player who cannot be thawed too.
	if req := j.inputs[0].request; req != nil && req.Op == call.Erase {
		return
	}
	active := slices.ContainsFunc(j.inputs, (*input).byPlayer)
	w.park(j, func(*turnState) error { return cold.Thaw(context.Background(), player, active) })
}

// readWhole reads all of a player from whichever tier has it, off the lanes and with no thaw.
func (e *Engine) readWhole(ctx context.Context, player string) (*store.Read, error) {
	read := &store.Read{Player: player, Partition: e.partition(player), All: true}
	if e.opts.Store.Load(ctx, []*store.Read{read}); read.Cold && read.Err == nil {
		if e.opts.Cold == nil {
			return nil, errNoColdTier
		}
		e.opts.Cold.Peek(ctx, read)
	}
	return read, read.Err
}
