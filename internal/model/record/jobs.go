package record

import (
	"slices"

	"github.com/questd/questd/internal/model/jsonout"
)

// JobsField holds the jobs that have been applied to the player. No event reads it.
const JobsField = "j"

// Jobs is stored as a list: the floor, and then the applied jobs that are not below it.
type Jobs struct {
	floor   int64 // the jobs below it have ended, so they need no mark
	applied []AppliedJob
	dirty   bool
}

// AppliedJob is what a job did to the player. It is in the same commit, so the job's totals can be made up from it
// after a crash. Format 1 stored only the number.
type AppliedJob struct {
	Number  int64
	Turn    int64 // see call.JobMark
	Unknown bool  // nothing was stored about the player before
	Paid    []Amount
}

// Amount is so much of an item.
type Amount struct {
	Item string
	N    int64
}

// Has reports whether the job has been applied, or has ended.
func (j *Jobs) Has(job int64) bool { return job < j.floor || j.Find(job) != nil }

// Find returns what a job did, or nil.
func (j *Jobs) Find(job int64) *AppliedJob {
	if i := slices.IndexFunc(j.applied, func(a AppliedJob) bool { return a.Number == job }); i >= 0 {
		return &j.applied[i]
	}
	return nil
}

// Put marks a job as applied, and forgets those that have ended.
func (j *Jobs) Put(job AppliedJob, floor int64) {
	j.floor, j.dirty = max(j.floor, floor), true
	outdated := func(a AppliedJob) bool { return a.Number < j.floor || a.Number == job.Number }
	j.applied = append(slices.DeleteFunc(j.applied, outdated), job)
}

func (w *writer) jobs(j *Jobs) {
	w.put('[')
	w.number(j.floor)
	for _, job := range j.applied {
		w.buf = append(jsonout.Comma(w.buf), '{')
		w.int('n', "job", job.Number)
		w.int('t', "turn", job.Turn)
		w.flag('u', "unknown", job.Unknown)
		w.name('p', "paid")
		w.put('{')
		for _, paid := range job.Paid {
			w.key(paid.Item)
			w.number(paid.N)
		}
		w.put('}')
		w.put('}')
	}
	w.put(']')
}

func (j *Jobs) decode(text string) error {
	s := scanner{text: text}
	s.expect('[')
	j.floor = s.int()
	for s.next(']') {
		var job AppliedJob
		job.decode(&s)
		j.applied = append(j.applied, job)
	}
	return s.end()
}

func (a *AppliedJob) decode(s *scanner) {
	if !s.take('{') {
		a.Number = s.int()
		return
	}
	for more := true; more; more = s.next('}') {
		switch s.key() {
		case "n", "job":
			a.Number = s.int()
		case "t", "turn":
			a.Turn = s.int()
		case "u", "unknown":
			a.Unknown = s.flag()
		case "p", "paid":
			for more := s.first('{', '}'); more; more = s.next('}') {
				a.Paid = append(a.Paid, Amount{Item: s.key(), N: s.int()})
			}
		default:
			s.fail("a known name")
		}
	}
}
