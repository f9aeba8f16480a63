package engine

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

func init() { define(operation{offLane: dump, slow: true}, call.Dump) }

// dumped is all that is stored about a player. Event ids are stored only as digests, so they are counted.
type dumped struct {
	Player      string                     `json:"player"`
	Revision    int64                      `json:"revision"`
	Fields      map[string]json.RawMessage `json:"fields"`
	Undecodable map[string][]byte          `json:"undecodable,omitempty"`
	Grants      []json.RawMessage          `json:"grants"`
	EventIDs    int                        `json:"event_ids"`
	Tiers       map[string]json.RawMessage `json:"tiers"`
	Trace       []explain.Explanation      `json:"trace,omitempty"`
	LeftOut     call.LeftOut               `json:"left_out,omitempty"`
}

func dump(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	read, err := readWhole(ctx, e, req.Player)
	if err != nil {
		return nil, err
	}
	pending, err := e.opts.Store.Pending(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	ids, err := e.opts.Store.IDs(ctx, req.Player, e.nowMs())
	if err != nil {
		return nil, err
	}
	trace, err := e.opts.Traces.Get(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	tiers := map[string]json.RawMessage{}
	var leftOut call.LeftOut
	for _, tier := range e.opts.Tiers {
		held, err := tier.Export(ctx, req.Player)
		if places, ok := errors.AsType[call.LeftOut](err); ok {
			leftOut = append(leftOut, places...)
		} else if err != nil {
			return nil, fault.New(fault.Unavailable, "the %s tier cannot be read: %v", tier.Name(), err)
		}
		if held != nil {
			tiers[tier.Name()] = held
		}
	}
	if len(read.Fields)+len(pending)+len(ids)+len(tiers)+len(trace.Entries)+len(leftOut) == 0 {
		return nil, fault.New(fault.NotFound, "nothing is stored about this player")
	}
	out := dumped{
		Player: req.Player, Revision: read.Rev, EventIDs: len(ids), Tiers: tiers,
		Trace: trace.Entries, LeftOut: leftOut,
		Fields: map[string]json.RawMessage{}, Undecodable: map[string][]byte{}, Grants: []json.RawMessage{},
	}
	for _, field := range read.Fields {
		plain, err := record.Unpack(field.Value)
		if err == nil && json.Valid(plain) {
			out.Fields[field.Name] = plain
		} else {
			out.Undecodable[field.Name] = field.Value
		}
	}
	for _, grant := range pending {
		out.Grants = append(out.Grants, grant.JSON)
	}
	return jsonout.Must(out), nil
}

// readWhole reads all of a player from the store or the cold tier, and leaves the player where they are.
func readWhole(ctx context.Context, e *Engine, player string) (*store.Read, error) {
	read := &store.Read{Player: player, Partition: e.partition(player), All: true}
	e.opts.Store.Load(ctx, []*store.Read{read})
	if read.Cold && read.Err == nil {
		if e.opts.Cold == nil {
			return nil, errNoColdTier
		}
		e.opts.Cold.Peek(ctx, read)
	}
	return read, read.Err
}
