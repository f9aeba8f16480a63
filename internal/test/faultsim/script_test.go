package faultsim

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"text/template"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

var (
	players = []string{"7", "007", "8", "{a}", "玩家"}
	game    = template.Must(template.ParseFiles("testdata/game.yaml"))
	// But for the raid's, phases begin hours from any deadline, so neither skew nor a slow phase changes what is due.
	firstPhase = time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC)
	// lastRaid is just before the raid's end, and on no node's clock in the future once the third phase has begun.
	lastRaid = firstPhase.Add(2*phaseGap - 10*time.Second)
)

const phaseGap = 8 * time.Hour

// rules fill in the catalog. Revision changes nothing for players, so it may be published at any moment.
type rules struct{ Revision, Target, Epoch int }

func (r rules) publish() registry.Publish {
	var text bytes.Buffer
	if err := game.Execute(&text, r); err != nil {
		panic(err)
	}
	return registry.Publish{Files: []catalog.File{{Name: "game.yaml", Data: text.Bytes()}}}
}

// A phase is some hours' play. A player's steps follow one another; different players' overlap.
type phase struct {
	start time.Time
	rules rules
	steps [][]step // by player
}

// present lists the players who do not stay away.
func (p phase) present() (list []string) {
	for i, steps := range p.steps {
		if len(steps) > 0 {
			list = append(list, players[i])
		}
	}
	return list
}

// A step is inputs whose order among themselves does not matter.
type step []op

// op is an event or a request. Sending it again must change nothing.
type op struct {
	event   *event.Event
	request *call.Request
}

func newScript(seed uint64) []phase {
	random := rand.New(rand.NewPCG(seed, 0))
	ids := 0
	id := func() string { ids++; return strconv.Itoa(ids) }
	script, now := make([]phase, 6), rules{Target: 3, Epoch: 1}
	for i := range script {
		switch random.IntN(5) {
		case 0:
			now.Target = 2 + random.IntN(4)
		case 1:
			now.Epoch++
		}
		script[i] = phase{start: firstPhase.Add(time.Duration(i) * phaseGap), rules: now, steps: make([][]step, len(players))}
		for p, player := range players {
			for range random.IntN(3) * 3 { // a third stay away, for timers and sinks to find
				script[i].steps[p] = append(script[i].steps[p], newStep(random, player, script[i].start, id))
			}
		}
	}
	return script
}

func newStep(random *rand.Rand, player string, start time.Time, id func() string) step {
	events := func(n int, attr string, delta int) (s step) {
		for range n {
			ev := &event.Event{ID: id(), Player: player, Attr: attr, HasDelta: true, Delta: int64(delta)}
			s = append(s, op{event: ev})
		}
		return s
	}
	timed := func(s step, at time.Time) step {
		for _, o := range s {
			o.event.TimeMs = at.UnixMilli()
		}
		return s
	}
	request := func(r call.Request) step {
		r.Player, r.Key = player, id()
		return step{{request: &r}}
	}
	switch random.IntN(18) {
	case 0, 1, 2, 3:
		return append(events(1+random.IntN(3), "hit", 1), events(1+random.IntN(3), "duel", 1)...)
	case 4:
		return events(2, "pay", 1+random.IntN(5))
	case 5:
		return events(1, "login", 1)
	case 6:
		return events(1, "score", random.IntN(9)-2)
	case 7:
		return request(call.Request{Op: call.Claim, Quest: new(uint32(1)), Task: 1})
	case 8:
		return request(call.Request{Op: call.ClaimAll, Class: "own"})
	case 9:
		return request(call.Request{Op: call.OpenBox, Box: "piggy"})
	case 10:
		var profile event.Tags
		if err := json.Unmarshal([]byte([]string{`{"tier":"vip"}`, `{"tier":"free"}`}[random.IntN(2)]), &profile); err != nil {
			panic(err)
		}
		return request(call.Request{Op: call.PutProfile, Profile: profile})
	case 11, 12, 13: // late, and often from before the last reset
		attr := []string{"hit", "hit", "pay", "login"}[random.IntN(4)]
		return timed(events(1+random.IntN(2), attr, 3), start.Add(-time.Duration(3+6*random.IntN(3))*time.Hour))
	case 14, 15, 16:
		if start.After(lastRaid) && start.Sub(lastRaid) < 24*time.Hour {
			return timed(events(1, "raid", 1), lastRaid)
		}
		return events(1, "raid", 1)
	default:
		return request(call.Request{Op: call.Quests})
	}
}
