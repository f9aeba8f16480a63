package engine

import "github.com/questd/questd/internal/effect"

func (w *worker) postHistory(*job, *effect.Log) {}
