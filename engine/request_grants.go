package engine

import (
	"context"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

// These stay off the lanes: an acknowledgement must get through while the player's turn waits for one.
func init() {
	define(operation{offLane: listGrants}, call.Grants)
	define(operation{offLane: ackGrants}, call.AckGrants)
}

// maxAcks bounds one acknowledgement, well above what a player can have pending by default.
const maxAcks = 10 * defaultMaxPending

func listGrants(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	pending, err := e.opts.Store.Pending(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	grants := make([][]byte, len(pending))
	for i, grant := range pending {
		grants[i] = grant.JSON
	}
	return grantsBody(grants), nil
}

func grantsBody(grants [][]byte) []byte {
	return append(jsonout.List([]byte(`{"grants":`), grants), '}')
}

func ackGrants(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	if len(req.IDs) > maxAcks {
		return nil, fault.New(fault.LimitExceeded, "%d ids; the limit is %d", len(req.IDs), maxAcks)
	}
	n, err := e.opts.Store.Ack(ctx, req.Player, req.IDs)
	if err != nil {
		return nil, err
	}
	if n > 0 {
		releaseWaiting(ctx, e, req.Player)
	}
	return append(jsonout.Int(nil, `{"acknowledged":`, int64(n)), '}'), nil
}

// releaseWaiting fills the room that an acknowledgement has made with rewards that waited for it, so that a game
// which asks until nothing is pending gets everything. If that fails, the player's timer does it.
func releaseWaiting(ctx context.Context, e *Engine, player string) {
	read := &store.Read{Player: player, Partition: e.partition(player), Names: []string{record.HeaderField}}
	e.opts.Store.Load(ctx, []*store.Read{read})
	var p record.Player
	if read.Err == nil && p.Load(read.Records()) == nil && p.ReleaseMs != 0 {
		_, _ = e.awaitLane(ctx, &call.Request{Op: call.Settle, Player: player})
	}
}
