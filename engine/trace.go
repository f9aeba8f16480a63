package engine

import "context"

type traces struct{}

// notes is what a run found out that may be reported only once its job has ended.
type notes struct{}

func (w *worker) report(*job) {}

func (e *Engine) followTraces(context.Context) {}
