package engine

import (
	"context"
	"encoding/json"

	"github.com/questd/questd/internal/call"
	"github.com/questd/questd/internal/fault"
	"github.com/questd/questd/internal/jsonout"
	"github.com/questd/questd/internal/record"
	"github.com/questd/questd/internal/store"
)

// maxAcks bounds one acknowledgement at what a player can have pending by default.
const maxAcks = 10 * defaultMaxPending

// doAside serves the requests that touch no quest, and so need no lane and no lock. An acknowledgement
// must get through even while the player's lane waits for room among the pending grants.
func (e *Engine) doAside(req *call.Request, done func(call.Answer)) *fault.Error {
	var do func(context.Context, *call.Request) ([]byte, error)
	switch req.Op {
	case call.Grants:
		do = e.grants
	case call.AckGrants:
		do = e.ack
	case call.Dump:
		do = e.dump
	default:
		return fault.New(fault.InvalidRequest, "there is no request %.64q", req.Op)
	}
	if e.closing.Load() {
		return errClosing
	}
	select {
	case e.aside <- struct{}{}:
	default:
		e.probes.busy.Inc()
		return errBusy
	}
	go func() {
		defer func() { <-e.aside }()
		ctx, cancel := storeContext()
		defer cancel()
		body, err := do(ctx, req)
		done(call.Answer{Body: body, Err: fault.From(err)})
	}()
	return nil
}

func grantsBody(grants [][]byte) []byte {
	return append(jsonout.List([]byte(`{"grants":`), grants), '}')
}

func (e *Engine) grants(ctx context.Context, req *call.Request) ([]byte, error) {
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

func (e *Engine) ack(ctx context.Context, req *call.Request) ([]byte, error) {
	if len(req.IDs) > maxAcks {
		return nil, fault.New(fault.LimitExceeded, "%d ids; the limit is %d", len(req.IDs), maxAcks)
	}
	n, err := e.opts.Store.Ack(ctx, req.Player, req.IDs)
	if err != nil {
		return nil, err
	}
	return append(jsonout.Int(nil, `{"acknowledged":`, int64(n)), '}'), nil
}

// dumped is all that is stored about a player. Event ids are stored only as digests, so they are counted.
type dumped struct {
	Player      string                     `json:"player"`
	Revision    int64                      `json:"revision"`
	Fields      map[string]json.RawMessage `json:"fields"`
	Undecodable map[string][]byte          `json:"undecodable,omitempty"`
	Grants      []json.RawMessage          `json:"grants"`
	EventIDs    int                        `json:"event_ids"`
}

func (e *Engine) dump(ctx context.Context, req *call.Request) ([]byte, error) {
	read := &store.Read{Player: req.Player, Partition: e.partition(req.Player), All: true}
	if e.opts.Store.Load(ctx, []*store.Read{read}); read.Err != nil {
		return nil, read.Err
	}
	pending, err := e.opts.Store.Pending(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	ids, err := e.opts.Store.IDs(ctx, req.Player, e.nowMs())
	if err != nil {
		return nil, err
	}
	if len(read.Fields)+len(pending)+len(ids) == 0 {
		return nil, fault.New(fault.NotFound, "nothing is stored about this player")
	}
	out := dumped{
		Player: req.Player, Revision: read.Rev, EventIDs: len(ids),
		Fields: map[string]json.RawMessage{}, Undecodable: map[string][]byte{}, Grants: []json.RawMessage{},
	}
	for _, field := range read.Fields {
		if plain, err := record.Unpack(field.Value); err == nil && json.Valid(plain) {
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
