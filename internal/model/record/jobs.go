package record

import "slices"

// JobsField holds the jobs that have been applied to the player. No event reads it.
const JobsField = "j"

// Jobs is stored as a list: the floor, and then the applied jobs that are not below it.
type Jobs struct {
	floor   int64 // the jobs below it have ended, so they need no mark
	applied []int64
	dirty   bool
}

// Has reports whether the job has been applied, or has ended.
func (j *Jobs) Has(job int64) bool { return job < j.floor || slices.Contains(j.applied, job) }

// Add marks a job as applied, and forgets those that have ended.
func (j *Jobs) Add(job, floor int64) {
	j.floor, j.dirty = max(j.floor, floor), true
	j.applied = append(slices.DeleteFunc(j.applied, func(n int64) bool { return n < j.floor }), job)
}

func (j *Jobs) decode(text string) error {
	s := scanner{text: text}
	s.expect('[')
	j.floor = s.int()
	for s.next(']') {
		j.applied = append(j.applied, s.int())
	}
	return s.end()
}
