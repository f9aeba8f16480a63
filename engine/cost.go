package engine

type costs struct{}

func (w *worker) timedRun(j *job) (missingSums []string) { return w.run(j) }

func (w *worker) tally(*job) {}
