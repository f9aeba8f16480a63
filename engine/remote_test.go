package engine_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

// service answers 7 for every value while it is up.
type service struct {
	down  atomic.Bool
	calls atomic.Int64
	gate  chan struct{}
}

func (s *service) Values(_ context.Context, _ string, attrs []*def.Attr) map[string]int64 {
	if s.calls.Add(1); s.gate != nil {
		<-s.gate
	}
	values := map[string]int64{}
	for _, attr := range attrs {
		if !s.down.Load() {
			values[attr.Name] = 7
		}
	}
	return values
}

func scores(n int, condition string) string {
	text := "attributes: {score: {source: s}, wolf: {}}\nquests:\n"
	for id := range n {
		text += fmt.Sprintf("- {id: %d, tasks: [{id: 1, complete: {when: {value: score, %s}}}]}\n", id+1, condition)
	}
	return text + "- {id: 999, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}"
}

func TestALobbyFetchesEachValueOnceAndOffTheLane(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		source := &service{gate: make(chan struct{})}
		r := newRig(t, s, scores(100, "at_least: 10"), engine.Options{Sources: source, Lanes: 1})
		answered := make(chan call.Answer, 1)
		r.Submit(&call.Request{Op: call.Quests, Player: "slow"}, func(a call.Answer) { answered <- a })
		r.mustPush(wolf, applied)
		close(source.gate)
		if a := <-answered; a.Err != nil || source.calls.Load() != 1 {
			t.Errorf("%v, in %d calls", a.Err, source.calls.Load())
		}
		r.wantProgress("slow", 7)
	})
}

func TestASourceThatIsDownIsNeverReadAsZero(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		source := &service{}
		source.down.Store(true)
		r := newRig(t, s, scores(1, "at_most: 0"), engine.Options{Sources: source})
		lobby := ask[client.Lobby](r, call.Request{Op: call.Quests, Player: "p"})
		if first := lobby.Quests[0]; !slices.Equal(lobby.Stale, []uint32{1}) || !first.Stale || first.Tasks[0].State != "active" {
			t.Errorf("the lobby is %+v", lobby)
		}
		if code := r.code(call.Request{Op: call.Refresh, Player: "p", Attr: "score"}); code != fault.Unavailable {
			t.Errorf("a refresh answers %q", code)
		}
	})
}

func TestAResetWaitsForTheValueThatAClaimDependsOn(t *testing.T) {
	const pass = `{attributes: {wolf: {}, premium: {source: s}}, quests: [{id: 1, reset: day, tasks: [{id: 1,
      complete: {when: {count: wolf, at_least: 1}}, claim: {when: {all: [manual, {value: premium, at_least: 1}]}, do: [{grant: skin}]}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		source := &service{}
		r := newRig(t, s, pass, engine.Options{Sources: source})
		r.mustPush(wolf, applied)
		source.down.Store(true)
		if code := r.code(call.Request{Op: call.Claim, Player: "p", Quest: new(uint32(1)), Task: 1}); code != fault.Unavailable {
			t.Errorf("the claim answers %q", code)
		}
		r.wait(24 * time.Hour)
		r.mustPush(wolf, ending{call.Refused, fault.Unavailable})
		source.down.Store(false)
		if r.wait(time.Minute); len(r.pending("p")) != 1 {
			t.Errorf("paid %+v", r.pending("p"))
		}
	})
}

func TestAnEventFromOutsideAnAudienceNeverCounts(t *testing.T) {
	const ios = `{attributes: {wolf: {}}, quests: [{id: 1, audience: {profile: {os: ios}}, tasks: [{id: 1, complete: {when: {count: wolf, at_least: 9}}}]}]}`
	storetest.Each(t, func(t *testing.T, s store.Store) {
		r := newRig(t, s, ios, engine.Options{})
		early := event.Event{ID: "a", Player: "p", Attr: "wolf"}
		r.mustPush(early, applied)
		ask[event.Tags](r, call.Request{Op: call.PutProfile, Player: "p", Profile: event.Tags{{Name: "os", Value: event.TextOf("ios")}}})
		r.mustPush(early, ending{outcome: call.Duplicate})
		r.mustPush(wolf, applied)
		r.wantProgress("p", 1)
	})
}
