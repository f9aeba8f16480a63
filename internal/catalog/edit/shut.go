package edit

import (
	"math"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// Shut is a quest that a publish adds, restarts or brings back, and that can open for nobody.
type Shut struct {
	Quest *def.Quest
	Why   Obstacle
}

// Obstacle is why a quest cannot open.
type Obstacle uint8

// The obstacles.
const (
	WindowOver    Obstacle = iota
	EmptyAudience          // its experiment has no bucket
	NeverUnlocked          // its prerequisites cannot be done before its window ends
)

// NeverOpen lists, in file order, the new quests that no player can ever play.
func (c *Comparison) NeverOpen() (shut []Shut) {
	u := unlocking{nowMs: c.NowMs, added: map[*def.Quest]bool{}, doneMs: map[*def.Quest]int64{}}
	var arrivals []*def.Quest
	for _, change := range c.Changes {
		if change.Kind == QuestAdded || change.Kind == QuestRestarted || change.Kind == QuestResumed {
			arrivals = append(arrivals, change.Quest.Is)
			u.added[change.Quest.Is] = change.Kind == QuestAdded
		}
	}
	for _, q := range arrivals {
		switch {
		case Ended(q, c.NowMs):
			shut = append(shut, Shut{q, WindowOver})
		case admitsNobody(q):
			shut = append(shut, Shut{q, EmptyAudience})
		case u.opensMs(q) == def.Never:
			shut = append(shut, Shut{q, NeverUnlocked})
		}
	}
	return shut
}

func admitsNobody(q *def.Quest) bool {
	return q.Audience != nil && q.Audience.Experiment != nil &&
		q.Audience.Experiment.From >= q.Audience.Experiment.Until
}

// unlocking works out how soon the first player could get to each quest.
type unlocking struct {
	nowMs  int64
	added  map[*def.Quest]bool
	doneMs map[*def.Quest]int64
}

func (u *unlocking) opensMs(q *def.Quest) int64 {
	at := max(u.nowMs, Begins(q).FirstMs)
	for _, required := range q.Requires {
		at = max(at, u.firstDoneMs(required))
	}
	if len(q.RequiresAny) > 0 {
		soonest := def.Never
		for _, required := range q.RequiresAny {
			soonest = min(soonest, u.firstDoneMs(required))
		}
		at = max(at, soonest)
	}
	if q.Unlock != nil {
		at = max(at, u.firstHoldsMs(q.Unlock))
	}
	if admitsNobody(q) || at >= Ends(q).LastMs {
		return def.Never
	}
	return at
}

// firstHoldsMs is how soon an `unlock` could hold. A value, or a `not`, could at any time.
func (u *unlocking) firstHoldsMs(c *def.Cond) int64 {
	var times []int64
	needed := int64(1)
	switch c.Kind.Drive {
	case def.ByQuests:
		for _, q := range c.Quests {
			times = append(times, u.firstDoneMs(q))
		}
		needed = min(c.AtLeast, int64(len(times)))
	case def.ByAllParts, def.ByAnyPart:
		for _, part := range c.Parts {
			times = append(times, u.firstHoldsMs(part))
		}
		if c.Kind.Drive == def.ByAllParts {
			needed = int64(len(times))
		}
	default:
		return math.MinInt64
	}
	slices.Sort(times)
	return times[needed-1]
}

// firstDoneMs takes a quest that was there before for one that somebody may have done already.
func (u *unlocking) firstDoneMs(q *def.Quest) int64 {
	if !u.added[q] {
		return math.MinInt64
	}
	if _, known := u.doneMs[q]; !known {
		u.doneMs[q] = u.opensMs(q)
	}
	return u.doneMs[q]
}
