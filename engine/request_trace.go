package engine

import (
	"context"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/jsonout"
)

func init() {
	define(operation{offLane: getTrace}, call.GetTrace)
	define(operation{offLane: setTrace}, call.SetTrace)
	define(operation{offLane: deleteTrace}, call.DeleteTrace)
}

func getTrace(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	trace, err := e.opts.Traces.Get(ctx, req.Player)
	if err != nil {
		return nil, err
	}
	return jsonout.Must(trace), nil
}

func setTrace(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	if err := e.opts.Traces.Set(ctx, req.Player, req.TraceFor); err != nil {
		return nil, err
	}
	return getTrace(ctx, e, req)
}

func deleteTrace(ctx context.Context, e *Engine, req *call.Request) ([]byte, error) {
	return emptyBody, e.opts.Traces.Delete(ctx, req.Player)
}
