package hfsm

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
)

// This file warns of progress that is not one player's in one task alone.

// maxNamedQuests bounds a warning's list of quests.
const maxNamedQuests = 20

// SharedWarnings says whom and what else an action that passed CheckOperation bears on, for any player.
func SharedWarnings(catalog *def.Catalog, op *call.Operation) []explain.Cause {
	if op.Action != call.SetProgress {
		return nil
	}
	d := catalog.Quest(*op.Quest)
	c, _ := goalCounter(d.ID, d.Task(*op.Task), op.Part)
	switch {
	case readsStatistic(c):
		return statisticWarnings(d, c.Attr)
	case d.Model.Shared:
		return []explain.Cause{cause(explain.TeamWarning,
			"Quest %d is a team's: a rise counts for every member, may pay them all, and cannot be taken back.", d.ID)}
	default:
		return nil
	}
}

func statisticWarnings(d *def.Quest, statistic *def.Attr) []explain.Cause {
	var others []uint32
	for _, reader := range statistic.Watchers {
		others = append(others, reader.ID)
	}
	for _, gate := range statistic.Gates {
		others = append(others, gate.Quest.ID)
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(id uint32) bool { return id == d.ID })
	if len(others) == 0 {
		return nil
	}
	named := fmt.Sprint(others[:min(len(others), maxNamedQuests)])
	if len(others) > maxNamedQuests {
		named += fmt.Sprintf(" and %d more", len(others)-maxNamedQuests)
	}
	return []explain.Cause{cause(explain.StatisticWarning,
		"This sets the statistic %s, which other quests read too: %s.", statistic.Name, named)}
}

// sharedWarnings adds this player's figures. It comes before the action.
func (q *quest) sharedWarnings(op *call.Operation) []explain.Cause {
	warnings := SharedWarnings(q.m.catalog, op)
	if len(warnings) == 0 || warnings[0].Code != explain.TeamWarning {
		return warnings
	}
	t, who := q.task(q.def.Task(*op.Task).Index), "all players"
	if q.def.TeamBy != "" {
		who = fmt.Sprintf("the team %q", q.rec.Team)
	}
	mine := t.rec.Count(t.goal().Key)
	warnings[0].Text += fmt.Sprintf(" The player's own part goes from %d to %d, which adds %d for %s, now at %d.",
		mine, *op.Progress, max(*op.Progress-mine, 0), who, q.scorer.progress(t).N)
	return warnings
}
