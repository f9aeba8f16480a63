package engine

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/model/rescue"
)

// maxAcks bounds one acknowledgement at what a player can have pending by default.
const maxAcks = 10 * defaultMaxPending

// doAside serves the requests that need no lane, or more than a lane. An acknowledgement
// must get through even while the player's lane waits for room among the pending grants.
func (e *Engine) doAside(req *call.Request, done func(call.Answer)) *fault.Error {
	var do func(context.Context, *call.Request) ([]byte, error)
	timeout := storeTimeout
	switch req.Op {
	case call.Grants:
		do = e.grants
	case call.AckGrants:
		do = e.ack
	case call.UseKey:
		do = e.useKey
	case call.Dump:
		do, timeout = e.dump, fetchTimeout
	case call.Erase:
		do, timeout = e.erase, fetchTimeout
	case call.Explain:
		do, timeout = e.explainAside, fetchTimeout
	case call.GetTrace, call.SetTrace, call.DeleteTrace:
		do = e.serveTrace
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
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		var body []byte
		err := rescue.Try(string(req.Op), func() (err error) {
			body, err = do(ctx, req)
			return err
		})
		_ = rescue.Run("an answer", func() { done(call.Answer{Body: body, Err: fault.From(err)}) })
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
	if n > 0 {
		e.releaseWaiting(ctx, req.Player)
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
	Tiers       map[string]json.RawMessage `json:"tiers"`
	Trace       []explain.Explanation      `json:"trace,omitempty"`
	LeftOut     call.LeftOut               `json:"left_out,omitempty"`
}

func (e *Engine) dump(ctx context.Context, req *call.Request) ([]byte, error) {
	read, err := e.readWhole(ctx, req.Player)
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
	trace, err := e.book().Get(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	tiers := map[string]json.RawMessage{}
	var leftOut call.LeftOut
	for _, tier := range e.opts.Tiers {
		held, err := tier.Export(ctx, req.Player)
		if places, partly := errors.AsType[call.LeftOut](err); partly {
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
		Player: req.Player, Revision: read.Rev, EventIDs: len(ids), Tiers: tiers, Trace: trace.Entries, LeftOut: leftOut,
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

// erase empties the store on the player's lane, and then every tier. A tier that fails does not spare the others.
func (e *Engine) erase(ctx context.Context, req *call.Request) ([]byte, error) {
	if err := e.countErasure(ctx, req.Player); err != nil {
		return nil, err
	}
	if _, err := e.await(ctx, req); err != nil {
		return nil, err
	}
	var failures []string
	if err := e.book().Delete(ctx, req.Player); err != nil {
		failures = append(failures, "trace: "+err.Error())
	}
	for _, tier := range e.opts.Tiers {
		if err := tier.Erase(ctx, req.Player); err != nil {
			failures = append(failures, tier.Name()+": "+err.Error())
		}
	}
	if failures != nil {
		return nil, fault.New(fault.Unavailable, "the player is erased from the store, but not everywhere; send it again (%s)", strings.Join(failures, "; "))
	}
	return emptyBody, nil
}
