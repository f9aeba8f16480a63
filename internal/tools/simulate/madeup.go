package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/model/event"
)

const (
	// maxDayEvents bounds memory, since one day is made up at a time.
	maxDayEvents = 3_000_000
	// A session's events are this far apart on average, unless that would not fit half a day.
	eventGapMs = 90_000
)

// kind is a Group, ready to draw from.
type kind struct {
	*Group
	profile drawer
	habits  []Habit
	tags    []drawer
}

// MakeUp invents the players that a derived and checked behaviour describes.
func MakeUp(b *Behaviour) (*Inputs, error) {
	var (
		kinds           []kind
		weights, events float64
	)
	for i := range b.Groups {
		g := &b.Groups[i]
		profile := map[string]Draw{}
		maps.Copy(profile, b.Profile)
		maps.Copy(profile, g.Profile)
		k := kind{Group: g, profile: drawerOf(profile), habits: slices.Concat(b.Events, g.Events)}
		perDay := 0.0
		for _, h := range k.habits {
			k.tags, perDay = append(k.tags, drawerOf(h.Tags)), perDay+cmp.Or(h.PerDay*g.Pace, 1)
		}
		if perDay > maxDayEvents {
			return nil, fmt.Errorf("one player of groups[%d] would send %.0f events a day; the limit for all is %d",
				i, perDay, maxDayEvents)
		}
		kinds, weights, events = append(kinds, k), weights+g.Weight, events+g.Weight*perDay
	}
	switch perDay := events / weights * float64(b.Players); {
	case perDay == 0:
		return nil, errors.New("the players would send no events: no quest watches any, and the behaviour lists none")
	case perDay > maxDayEvents:
		return nil, fmt.Errorf("the players would send %.0f events a day, and the limit is %d: take fewer, "+
			"and give --sample", perDay, maxDayEvents)
	}
	in := &Inputs{
		players: b.Players, startMs: b.Start.ms, endMs: b.Start.ms + int64(b.Days)*dayMs, madeUp: true, Sample: 1,
	}
	in.steps = func(yield func(*step) bool) {
		cast := make([]actor, b.Players)
		for i := range cast {
			cast[i] = newActor(b.Seed, int32(i), kinds, weights)
		}
		var today []step
		var order []*step
		for dayStartMs := in.startMs; dayStartMs < in.endMs; dayStartMs += dayMs {
			today, order = today[:0], order[:0]
			for i := range cast {
				today = cast[i].play(today, dayStartMs, dayStartMs == in.startMs)
			}
			for i := range today {
				order = append(order, &today[i])
			}
			slices.SortStableFunc(order, func(a, b *step) int { return cmp.Compare(a.TimeMs, b.TimeMs) })
			for _, s := range order {
				if !yield(s) {
					return
				}
			}
		}
	}
	return in, nil
}

// actor has luck of its own, so that adding players changes none of the others.
type actor struct {
	*kind
	name  string
	index int32
	luck  *rand.Rand
	gone  bool
}

func newActor(seed uint64, index int32, kinds []kind, weights float64) actor {
	a := actor{
		name: "p" + strconv.Itoa(int(index)+1), index: index,
		luck: rand.New(rand.NewPCG(seed, uint64(index)*0x9e3779b97f4a7c15)),
	}
	left := a.luck.Float64() * weights
	for i := 0; i < len(kinds) && left >= 0; i++ {
		a.kind, left = &kinds[i], left-kinds[i].Weight
	}
	return a
}

// play appends one day's session, if there is one. Everyone plays on the first day.
func (a *actor) play(steps []step, dayStartMs int64, first bool) []step {
	a.gone = a.gone || !first && a.luck.Float64() < a.Quits
	if a.gone || !first && a.luck.Float64() >= a.Plays {
		return steps
	}
	start := len(steps)
	if first && len(a.profile.names) > 0 {
		steps = append(steps, step{Event: event.Event{Attr: recorder.ProfileAttr, Tags: a.profile.pick(a.luck)}})
	}
	for i, h := range a.habits {
		if h.Once == onceADay || h.Once == onceEver && first {
			steps = append(steps, a.send(i))
		}
	}
	opening, mood := len(steps), a.Pace*(0.5+a.luck.Float64())
	for i, h := range a.habits {
		for range int(h.PerDay*mood + a.luck.Float64()) {
			steps = append(steps, a.send(i))
		}
	}
	rest, session := steps[opening:], steps[start:]
	a.luck.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	longestGapMs := max(min(2*eventGapMs, dayMs/2/int64(len(session)+1)), 1)
	atMs := dayStartMs + a.luck.Int64N(dayMs-longestGapMs*int64(len(session)))
	for i := range session {
		session[i].Player, session[i].player, session[i].TimeMs = a.name, a.index, atMs
		atMs += a.luck.Int64N(longestGapMs + 1)
	}
	return steps
}

func (a *actor) send(habit int) step {
	h := &a.habits[habit]
	ev := event.Event{
		Attr: h.Attr, Tags: a.tags[habit].pick(a.luck), HasDelta: !h.Delta.IsZero(), HasValue: !h.Value.IsZero(),
	}
	if ev.HasDelta {
		ev.Delta = h.Delta.pick(a.luck).Int
	}
	if ev.HasValue {
		ev.Value = h.Value.pick(a.luck).Int
	}
	return step{Event: ev}
}
