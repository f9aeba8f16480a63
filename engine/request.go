package engine

import (
	"context"
	"strings"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/lanes"
)

// An operation says what one kind of request needs, and how it is served. Each is defined in a request_*.go file.
// It has onLane, offLane or both.
type operation struct {
	// offLane serves the request on a goroutine of its own. It may call awaitLane for the part that onLane serves.
	offLane func(context.Context, *Engine, *call.Request) ([]byte, error)
	// slow gives offLane fetchTimeout instead of storeTimeout, because it reaches beyond the store.
	slow bool

	// onLane serves the request in the player's order, with the player's records at hand, and sets in.answer.
	// It may run several times. After an error the run is thrown away, and repeated without this input.
	onLane func(r *rules, in *input) *fault.Error
	class  lanes.Class
	// admit, if set, may refuse the request before it is queued.
	admit func(*Engine, *input) *fault.Error
	// narrow, if set, reports whether the request reads only the quests that it names, and not all.
	narrow func(*call.Request) bool

	query         bool // it is answered from what is stored if its own effects cannot be committed
	notByPlayer   bool // it is not the player's activity, so it does not keep the player from the cold tier
	runsAlone     bool // it reports its own effects, so it shares its run with no other input
	dryRun        bool // nothing of it is stored
	repairs       bool // it may end a player's trouble, so it does not wait behind events that the trouble holds
	untraced      bool
	readsProfile  bool
	writesProfile bool
}

var (
	operations = map[call.Op]*operation{}
	// pushing is the operation of every event.
	pushing   operation
	emptyBody = []byte("{}")
)

func define(op operation, names ...call.Op) {
	for _, name := range names {
		operations[name] = &op
	}
}

// throughRules returns an onLane that gives the request to the state machines, and renders their reply.
func throughRules(render func(*rules, *call.Request, *hfsm.Reply) []byte) func(*rules, *input) *fault.Error {
	return func(r *rules, in *input) *fault.Error {
		reply, err := r.machine.Request(in.request, in.wallMs)
		_, need := r.machine.Effects()
		switch {
		case err != nil || need.Any():
		case reply.Refusal != nil:
			in.answer.Err = reply.Refusal
		default:
			in.answer.Body = render(r, in.request, &reply)
		}
		return err
	}
}

// Submit queues a request; see call.Service.
func (e *Engine) Submit(req *call.Request, done func(call.Answer)) {
	op := operations[req.Op]
	refusal := req.Check()
	switch {
	case refusal != nil:
	case op == nil:
		refusal = fault.New(fault.InvalidRequest, "there is no request %.64q", req.Op)
	case op.offLane != nil:
		refusal = e.serveOffLane(op, req, done)
	default:
		refusal = e.queueRequest(e.newRequest(req, done))
	}
	if refusal != nil {
		done(call.Answer{Err: refusal})
	}
}

func (e *Engine) newRequest(req *call.Request, done func(call.Answer)) *input {
	in := e.newInput(operations[req.Op])
	in.request, in.done = req, done
	return in
}

func (e *Engine) queueRequest(in *input) *fault.Error {
	req, class := in.request, in.op.class
	if in.op.admit != nil {
		if err := in.op.admit(e, in); err != nil {
			in.free()
			e.metrics.busy.Inc()
			return err
		}
	}
	if req.Job != nil {
		class = lanes.Timer // behind what players wait for
	}
	if e.tracer.follows(req.Player) && !in.dryRun() && !in.op.untraced {
		in.trace = new(trace)
	}
	if class != lanes.Request || in.erases() || in.dryRun() {
		req.Key = "" // there is no change to keep from happening twice, or no record to keep the answer with
	}
	if req.Key != "" {
		in.key = digest("", req.Key)
	}
	return e.queue(strings.Clone(req.Player), class, in)
}

// awaitLane takes a request through its player's lane.
func (e *Engine) awaitLane(ctx context.Context, req *call.Request) ([]byte, error) {
	return e.awaitInput(ctx, e.newRequest(req, nil))
}

func (e *Engine) awaitInput(ctx context.Context, in *input) ([]byte, error) {
	answered := make(chan call.Answer, 1)
	in.done = func(a call.Answer) { answered <- a }
	if err := e.queueRequest(in); err != nil {
		return nil, err
	}
	select {
	case a := <-answered:
		return a.Result()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (e *Engine) serveOffLane(op *operation, req *call.Request, done func(call.Answer)) *fault.Error {
	if e.closing.Load() {
		return errClosing
	}
	select {
	case e.offLane <- struct{}{}:
	default:
		e.metrics.busy.Inc()
		return errBusy
	}
	timeout := storeTimeout
	if op.slow {
		timeout = fetchTimeout
	}
	go func() {
		defer func() { <-e.offLane }()
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		var body []byte
		err := rescue.Try(string(req.Op), func() (err error) {
			body, err = op.offLane(ctx, e, req)
			return err
		})
		_ = rescue.Run("an answer", func() { done(call.Answer{Body: body, Err: fault.From(err)}) })
	}()
	return nil
}
