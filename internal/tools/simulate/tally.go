package simulate

import (
	"maps"
	"slices"

	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
)

// The marks of one player on one quest or task, in the current attempt.
const (
	begun uint8 = 1 << iota
	completed
)

// tracks is what the tally remembers of one player.
type tracks struct {
	attempts []attempt // by quest
	marks    []uint8   // each quest's, and then its tasks'
	items    []*paid   // those that the player has been paid
}

type attempt struct {
	period def.Day
	startS uint32 // since the start of the run
}

// counts are of a quest or a task.
type counts struct {
	attempts int
	seconds  []uint32 // that each completion took
	runs     int
}

type paid struct {
	total, grants int64
	players       int
	daily         []int64
	sources       map[source]int64
}

type source struct {
	quest uint32
	box   string
}

type tally struct {
	catalog *def.Catalog
	startMs int64
	days    int
	first   []int // each quest's place in counts and marks
	counts  []counts
	items   map[string]*paid
	events  EventCounts
}

func newTally(catalog *def.Catalog, in *Inputs) *tally {
	t := &tally{
		catalog: catalog, startMs: in.startMs, days: int(max(in.endMs-in.startMs-1, 0)/dayMs) + 1, items: map[string]*paid{},
	}
	for _, q := range catalog.Quests {
		t.first = append(t.first, len(t.counts))
		t.counts = append(t.counts, make([]counts, 1+len(q.Tasks))...)
	}
	return t
}

func (t *tally) enrol(p *tracks) {
	p.attempts, p.marks = make([]attempt, len(t.first)), make([]uint8, len(t.counts))
}

func (t *tally) second(ms int64) uint32 { return uint32(max(ms-t.startMs, 0) / 1000) }

// attempt begins one if the period is new to the player, and reports whether the period is the current one.
func (t *tally) attempt(p *tracks, q *def.Quest, period def.Day, atMs int64) bool {
	a, first := &p.attempts[q.Index], t.first[q.Index]
	if p.marks[first]&begun == 0 || period > a.period {
		*a = attempt{period, t.second(atMs)}
		clear(p.marks[first : first+1+len(q.Tasks)])
		t.begin(p, first)
	}
	return period == a.period
}

func (t *tally) begin(p *tracks, place int) {
	if p.marks[place]&begun == 0 {
		p.marks[place] |= begun
		t.counts[place].attempts++
	}
}

func (t *tally) show(p *tracks, lobby []effect.QuestView, nowMs int64) {
	for i := range lobby {
		v := &lobby[i]
		if v.State != "active" && v.State != "done" || !t.attempt(p, v.Def, v.Period, nowMs) {
			continue
		}
		for j := range v.Tasks {
			if task := &v.Tasks[j]; task.State != record.Locked {
				t.begin(p, t.first[v.Def.Index]+1+task.Def.Index)
			}
		}
	}
}

func (t *tally) note(p *tracks, log *effect.Log) {
	for i := range log.Moves {
		if move := &log.Moves[i]; move.To == "claimable" || move.To == "done" && move.Task == 0 && move.Reason == "finish" {
			t.complete(p, move)
		}
	}
	for i := range log.Grants {
		t.pay(p, &log.Grants[i])
	}
}

func (t *tally) complete(p *tracks, move *effect.Move) {
	q := t.catalog.Quest(move.Quest)
	place := t.first[q.Index]
	if move.To == "claimable" {
		place += 1 + q.Task(move.Task).Index
	}
	c := &t.counts[place]
	c.runs++
	if !t.attempt(p, q, move.Period, move.TimeMs) || p.marks[place]&completed != 0 {
		return
	}
	t.begin(p, place)
	p.marks[place] |= completed
	startS := p.attempts[q.Index].startS
	c.seconds = append(c.seconds, max(t.second(move.TimeMs), startS)-startS)
}

func (t *tally) pay(p *tracks, grant *effect.Grant) {
	item := t.items[grant.Item]
	if item == nil {
		item = &paid{daily: make([]int64, t.days), sources: map[source]int64{}}
		t.items[grant.Item] = item
	}
	if !slices.Contains(p.items, item) {
		p.items, item.players = append(p.items, item), item.players+1
	}
	day, from := min(int(max(grant.TimeMs-t.startMs, 0)/dayMs), t.days-1), source{grant.Quest, grant.Box}
	item.total, item.grants = capped.Add(item.total, grant.Amount), item.grants+1
	item.daily[day], item.sources[from] = capped.Add(item.daily[day], grant.Amount), capped.Add(item.sources[from], grant.Amount)
}

func (w *world) result(name string) Result {
	t := w.tally
	result := Result{Catalog: name, Events: t.events, Items: []Item{}, Quests: []Quest{}}
	for _, name := range slices.Sorted(maps.Keys(t.items)) {
		result.Items = append(result.Items, t.item(name, w.opts.Inputs))
	}
	for _, q := range w.catalog.Quests {
		first := t.first[q.Index]
		quest := Quest{Completion: t.counts[first].completion(q.ID, q.Name.Default)}
		for i, task := range q.Tasks {
			quest.Tasks = append(quest.Tasks, t.counts[first+1+i].completion(task.ID, task.Name.Default))
		}
		result.Quests = append(result.Quests, quest)
	}
	return result
}

func (t *tally) item(name string, in *Inputs) Item {
	p := t.items[name]
	item := Item{
		Item: name, Total: p.total, Estimate: scale(p.total, in.Sample), Grants: p.grants, Players: p.players,
		PerPlayer: float64(p.total) / float64(in.players), Daily: p.daily,
	}
	for _, q := range t.catalog.Quests {
		if total, pays := p.sources[source{quest: q.ID}]; pays {
			item.Sources = append(item.Sources, Source{Quest: &q.ID, Name: q.Name.Default, Total: total})
		}
	}
	for _, box := range t.catalog.Boxes {
		if total, pays := p.sources[source{box: box.Name}]; pays {
			item.Sources = append(item.Sources, Source{Box: box.Name, Total: total})
		}
	}
	return item
}

func (c *counts) completion(id uint32, name string) Completion {
	done := Completion{ID: id, Name: name, Attempts: c.attempts, Completed: len(c.seconds), Runs: c.runs}
	if n := len(c.seconds); n > 0 {
		slices.Sort(c.seconds)
		rank := func(percent int) int64 { return int64(c.seconds[(n*percent+99)/100-1]) }
		done.Rate, done.Seconds = float64(n)/float64(c.attempts), &Quantiles{rank(10), rank(50), rank(90)}
	}
	return done
}
