// Package funnel tells how far players come in a quest, from the running counts that history keeps.
package funnel

import (
	"cmp"
	"context"
	"slices"

	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// maxCells bounds the counts, each of one task on one day in one arm, that one answer is made from.
	maxCells = 100_000
	// lastDay is 9999-12-31, which ends SQL's dates.
	lastDay def.Day = 2_932_896
)

// Counts is where the counts are kept.
type Counts interface {
	FreshenFunnels(ctx context.Context) error
	FunnelEpochs(ctx context.Context, quest uint32) ([]int64, error)
	FunnelCells(ctx context.Context, q history.CellQuery, visit func(*history.Cell) error) error
	Coverage(ctx context.Context) history.Coverage
}

// Query picks a funnel. Only Quest is required.
type Query struct {
	Quest        uint32
	Epoch        int64   // default: the live one or, of a quest that was removed, the highest
	Experiment   string  // default: the quest's own
	Since, Until def.Day // Since ≤ day < Until
}

// Funnel is how far players have come in one epoch of a quest.
type Funnel struct {
	Quest  uint32  `json:"quest"`
	Name   string  `json:"name,omitempty"`
	Epoch  int64   `json:"epoch"`
	Epochs []int64 `json:"epochs" nullable:"false" doc:"Those that have counts."`
	history.Coverage
	Series
	Experiment  string   `json:"experiment,omitempty" doc:"The one that arms are of."`
	Experiments []string `json:"experiments,omitempty" doc:"Those of the live catalog that this quest is counted by."`
	Arms        []Arm    `json:"arms,omitempty" doc:"This quest in each arm and, if the experiment is its own, the experiment's other quests."`
}

// Series is a funnel over some days.
type Series struct {
	Total Stages `json:"total"`
	Days  []Day  `json:"days" nullable:"false" doc:"Those on which anything happened, oldest first."`
}

// Day is the steps that were taken on one day, whenever their attempts had started.
type Day struct {
	Day string `json:"day" format:"date" doc:"By the quest's calendar."`
	Stages
}

// Arm is a quest's funnel among the players of some buckets.
type Arm struct {
	From  int    `json:"from"`
	Until int    `json:"until" doc:"The first bucket that is not in it."`
	Quest uint32 `json:"quest"`
	Name  string `json:"name,omitempty" doc:"The quest's."`
	Series
}

// Read answers a query. The catalog gives names, the order of tasks, and the quests of an experiment.
func Read(ctx context.Context, counts Counts, catalog *def.Catalog, q Query) (*Funnel, error) {
	q.Until = cmp.Or(q.Until, lastDay)
	if q.Since >= q.Until {
		return nil, fault.New(fault.InvalidRequest, "since must be before until, which is the first day left out")
	}
	if err := counts.FreshenFunnels(ctx); err != nil {
		return nil, err
	}
	epochs, err := counts.FunnelEpochs(ctx, q.Quest)
	if err != nil {
		return nil, err
	}
	quest := catalog.Quest(q.Quest)
	if quest == nil && len(epochs) == 0 {
		return nil, fault.New(fault.NotFound, "the catalog has no quest %d, and none was ever counted", q.Quest)
	}
	if quest == nil {
		quest = &def.Quest{ID: q.Quest, Epoch: slices.Max(epochs)}
	}
	f := &Funnel{
		Quest: quest.ID, Name: quest.Name.String(), Epoch: cmp.Or(q.Epoch, quest.Epoch), Epochs: epochs,
		Coverage: counts.Coverage(ctx), Experiment: q.Experiment, Experiments: experimentsOf(quest, catalog),
	}
	if f.Epoch != quest.Epoch && !slices.Contains(epochs, f.Epoch) {
		return nil, fault.New(fault.NotFound, "nothing was counted in epoch %d of quest %d", f.Epoch, quest.ID)
	}
	if f.Experiment == "" && quest.Arms != nil {
		f.Experiment = quest.Arms.Name
	}

	r := reader{counts: counts, since: q.Since, until: q.Until}
	everyone, err := r.sum(ctx, quest, f.Epoch, "")
	if err != nil {
		return nil, err
	}
	f.Series = cmp.Or(everyone[def.Experiment{}], newSum(quest, f.Epoch)).series()
	if f.Experiment != "" {
		err = r.addArms(ctx, f, quest, catalog)
	}
	return f, err
}

func experimentsOf(quest *def.Quest, catalog *def.Catalog) (names []string) {
	for _, arms := range catalog.Experiments {
		if arms.Shared || arms == quest.Arms {
			names = append(names, arms.Name)
		}
	}
	return names
}

// reader reads the cells of one answer.
type reader struct {
	counts       Counts
	since, until def.Day
	cells        int
}

// sum adds up a quest's cells, by arm.
func (r *reader) sum(
	ctx context.Context, quest *def.Quest, epoch int64, experiment string,
) (map[def.Experiment]*sum, error) {
	byArm := map[def.Experiment]*sum{}
	query := history.CellQuery{Quest: quest.ID, Epoch: epoch, Experiment: experiment, Since: r.since, Until: r.until}
	return byArm, r.counts.FunnelCells(ctx, query, func(cell *history.Cell) error {
		if r.cells++; r.cells > maxCells {
			return fault.New(fault.LimitExceeded,
				"the funnel has more than %d counts of a task on a day; ask for fewer days, with since and until", maxCells)
		}
		if byArm[cell.Arm] == nil {
			byArm[cell.Arm] = newSum(quest, epoch)
		}
		byArm[cell.Arm].add(cell)
		return nil
	})
}

// addArms adds the quest's arms. Where each arm has a quest of its own, they are what it is to be compared with.
func (r *reader) addArms(ctx context.Context, f *Funnel, quest *def.Quest, catalog *def.Catalog) error {
	quests := []*def.Quest{quest}
	if quest.Arms != nil && quest.Arms.Name == f.Experiment {
		for _, other := range catalog.Quests {
			if other.Arms == quest.Arms && other != quest {
				quests = append(quests, other)
			}
		}
	}
	for _, one := range quests {
		epoch := one.Epoch
		if one == quest {
			epoch = f.Epoch
		}
		byArm, err := r.sum(ctx, one, epoch, f.Experiment)
		if err != nil {
			return err
		}
		for arm, counted := range byArm {
			f.Arms = append(f.Arms, Arm{arm.From, arm.Until, one.ID, one.Name.String(), counted.series()})
		}
	}
	if len(f.Arms) == 0 && !slices.Contains(f.Experiments, f.Experiment) {
		return fault.New(fault.NotFound, "quest %d is not counted by an experiment %.64q", quest.ID, f.Experiment)
	}
	slices.SortFunc(f.Arms, func(a, b Arm) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Until, b.Until), cmp.Compare(a.Quest, b.Quest))
	})
	return nil
}
