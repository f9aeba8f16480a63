package funnel

import (
	"maps"
	"slices"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/figures"
)

// Stages count attempts. An attempt is one player's go at one period of a quest, and reaches each stage at most once.
type Stages struct {
	Started   int64 `json:"started" doc:"Had their first progress."`
	Imported  int64 `json:"imported,omitempty" doc:"Came with progress from an import or an older release, and so are not among started."`
	Completed int64 `json:"completed" doc:"Had enough tasks claimable."`
	Done      int64 `json:"done"`
	Outcome
	Tasks []TaskStages `json:"tasks" nullable:"false" doc:"In the catalog's order, then those that it no longer has. A day has only those that moved."`
}

// TaskStages count the attempts that came so far in one task.
type TaskStages struct {
	ID        uint32 `json:"id"`
	Name      string `json:"name,omitempty" doc:"Only in a total."`
	Completed int64  `json:"completed"`
	Claimed   int64  `json:"claimed"`
	Repeated  int64  `json:"repeated,omitempty" doc:"Further runs of a loop that were completed."`
	Outcome
}

// Outcome is how a quest or a task was completed, and what that cost.
type Outcome struct {
	Fixed         int64             `json:"fixed,omitempty" doc:"How many of completed an operator brought about."`
	MedianSeconds *int64            `json:"median_seconds,omitempty" doc:"From the attempt's start until it was completed, to within 3%. It leaves out attempts that an operator or an import helped."`
	Paid          []figures.Payment `json:"paid" nullable:"false" doc:"Earned, not necessarily acknowledged. A quest's includes its tasks'."`
}

// byTask holds figures by their task's id, and the quest's own under 0.
type byTask map[uint32]*figures.Figures

func (all byTask) at(task uint32) *figures.Figures {
	if all[task] == nil {
		all[task] = new(figures.Figures)
	}
	return all[task]
}

// sum adds up cells that come in the order of their days. It keeps the times of only one day at once.
type sum struct {
	quest        *def.Quest
	total, today byTask
	day          def.Day
	days         []Day
}

func newSum(quest *def.Quest, epoch int64) *sum {
	s := &sum{quest: quest, total: byTask{}, today: byTask{}, days: []Day{}}
	if epoch == quest.Epoch {
		for _, task := range quest.Tasks {
			s.total.at(task.ID) // one that nobody reaches is what a funnel is there to show
		}
	}
	return s
}

func (s *sum) add(cell *history.Cell) {
	if cell.Day != s.day {
		s.endDay()
		s.day = cell.Day
	}
	s.today.at(cell.Task).Add(&cell.Figures)
	s.total.at(cell.Task).Add(&cell.Figures)
}

func (s *sum) endDay() {
	if len(s.today) > 0 {
		s.days = append(s.days, Day{Day: s.day.String(), Stages: s.stages(s.today)})
		clear(s.today)
	}
}

func (s *sum) series() Series {
	s.endDay()
	total := s.stages(s.total)
	for i := range total.Tasks {
		if task := s.quest.Task(total.Tasks[i].ID); task != nil {
			total.Tasks[i].Name = task.Name.String()
		}
	}
	return Series{Total: total, Days: s.days}
}

func (s *sum) stages(all byTask) Stages {
	own := all.at(0)
	stages := Stages{
		Started: own.Started, Imported: own.Imported, Completed: own.Completed, Done: own.Done,
		Outcome: outcomeOf(own), Tasks: []TaskStages{},
	}
	paid := figures.Payments(stages.Paid)
	for _, id := range s.taskOrder(all) {
		f := all[id]
		paid.Add(f.Paid...)
		stages.Tasks = append(stages.Tasks, TaskStages{
			ID: id, Completed: f.Completed, Claimed: f.Done, Repeated: f.Repeated, Outcome: outcomeOf(f),
		})
	}
	stages.Paid = paid
	return stages
}

func (s *sum) taskOrder(all byTask) (ids []uint32) {
	rest := maps.Clone(all)
	delete(rest, 0)
	for _, task := range s.quest.Tasks {
		if rest[task.ID] != nil {
			ids = append(ids, task.ID)
			delete(rest, task.ID)
		}
	}
	return append(ids, slices.Sorted(maps.Keys(rest))...)
}

func outcomeOf(f *figures.Figures) Outcome {
	outcome := Outcome{Fixed: f.Fixed, Paid: append([]figures.Payment{}, f.Paid...)}
	if seconds, known := f.Times.Median(); known {
		outcome.MedianSeconds = &seconds
	}
	return outcome
}
