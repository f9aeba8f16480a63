package faultsim

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

var quiet = slog.New(slog.DiscardHandler)

const tickQuest = 9

// outcome is all that players were paid and would see, as lines that can be sorted and compared.
type outcome []string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ask[T any](service call.Service, req call.Request) (answer T) {
	if err := json.Unmarshal(must(call.Do(context.Background(), service, &req)), &answer); err != nil {
		panic(err)
	}
	return answer
}

// collect takes and acknowledges every pending grant. One that is made twice gives two lines.
func (o *outcome) collect(service call.Service) {
	for _, player := range players {
		ack := call.Request{Op: call.AckGrants, Player: player}
		for _, g := range ask[client.Result](service, call.Request{Op: call.Grants, Player: player}).Grants {
			*o = append(*o, fmt.Sprintf("%s: paid %d %s for %d/%d %s run %d as %s", player, g.Amount, g.Item, g.Quest, g.Task, g.Period, g.Run, g.ID))
			ack.IDs = append(ack.IDs, g.ID)
		}
		ask[struct{}](service, ack)
	}
}

// close adds what the timers have paid, and then each player's screen.
func (o *outcome) close(service call.Service) {
	o.collect(service)
	for _, player := range players {
		*o = append(*o, screen(service, player, "own,shared")...)
		*o = append(*o, player+": "+string(ask[json.RawMessage](service, call.Request{Op: call.Boxes, Player: player})))
	}
	slices.Sort(*o)
}

// screen has a line for each of a player's tasks in some classes.
func screen(service call.Service, player, classes string) (lines []string) {
	for _, q := range ask[client.Lobby](service, call.Request{Op: call.Quests, Player: player, Class: classes}).Quests {
		for _, task := range q.Tasks {
			lines = append(lines, fmt.Sprintf("%s: %d %s, task %d %s at %d in run %d", player, q.ID, q.State, task.ID, task.State, task.Progress, task.Run))
		}
	}
	return lines
}

// without returns the lines of o that other lacks, or has fewer times.
func (o outcome) without(other outcome) (rest []string) {
	left := map[string]int{}
	for _, line := range other {
		left[line]++
	}
	for _, line := range o {
		if left[line]--; left[line] < 0 {
			rest = append(rest, line)
		}
	}
	return rest
}

type settled func(call.Outcome, *fault.Error)

func (s settled) Settled(_ int, outcome call.Outcome, err *fault.Error) { s(outcome, err) }

// send hands an op to a node. done is called once, with the answer's body if it has one.
func (o op) send(service call.Service, done func(body string, err *fault.Error)) {
	if o.request != nil {
		service.Submit(new(*o.request), func(a call.Answer) { done(string(a.Body), a.Err) })
		return
	}
	heard := settled(func(_ call.Outcome, err *fault.Error) { done("", err) })
	if outcome, err := service.Push(o.event, heard, 0); outcome != call.Queued {
		heard(outcome, err)
	}
}

// lastLook is long enough after the script for every timer to have run out.
func lastLook(script []phase) time.Time { return script[len(script)-1].start.Add(15 * phaseGap) }

// plainRun is the reference: one engine, one input at a time, and no fault.
func plainRun(t *testing.T, s store.Store, script []phase) (result outcome) {
	ctx := t.Context()
	var now atomic.Pointer[time.Time] // a lane may still read it after it has answered
	now.Store(&firstPhase)
	clock := func() time.Time { return *now.Load() }
	catalogs := must(registry.Open(ctx, registry.Options{Docs: s, Log: quiet, Now: clock}))
	e := engine.New(engine.Options{Store: s, Catalogs: catalogs, Log: quiet, Lanes: 1, Now: clock})
	defer e.Close(ctx)
	catchUp := func() {
		if err := e.CatchUp(ctx); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range script {
		must(catalogs.Publish(ctx, p.rules.publish()))
		catchUp()
		now.Store(&p.start)
		for _, o := range slices.Concat(slices.Concat(p.steps...)...) {
			answered := make(chan *fault.Error, 1)
			o.send(e, func(_ string, err *fault.Error) { answered <- err })
			if err := <-answered; isRetry(err) {
				t.Fatal(err)
			}
		}
		catchUp()
		for _, player := range p.present() {
			screen(e, player, "own") // as checkScreens does, since a first look starts a task's clock
		}
	}
	now.Store(new(lastLook(script)))
	catchUp()
	result.close(e)
	return result
}

func isRetry(err *fault.Error) bool {
	return err != nil && (err.Code == fault.Busy || err.Code == fault.Unavailable)
}
