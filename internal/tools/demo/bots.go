package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

const (
	botCount  = 80
	turnEvery = 100 * time.Millisecond
	// The crowd swells and thins once in this span, so that the console's charts have a shape.
	tide = 90 * time.Second

	// stuckPlayer's client misspells a tag, which gives a newcomer something to trace and put right.
	stuckPlayer = "casey"
	stuckEvery  = 50 // turns
)

// bot is a simulated player of the sample game. Like a real one, it shrugs off a refusal.
type bot struct {
	service      call.Service
	name         string
	level, score int64
	unpaid       bool // its grants are never acknowledged, so that some are always pending
}

// Play lets the bots take turns, until ctx ends.
func Play(ctx context.Context, service call.Service) {
	stuck := &bot{service: service, name: stuckPlayer}
	stuck.join(ctx)
	bots := make([]*bot, 0, botCount)
	turns := time.NewTicker(turnEvery)
	defer turns.Stop()
	for turn := 0; ; turn++ {
		if len(bots) < botCount {
			b := &bot{
				service: service, name: fmt.Sprintf("bot-%d", len(bots)+1), level: 1, score: 1000, unpaid: len(bots)%10 == 9,
			}
			b.join(ctx)
			bots = append(bots, b)
		}
		if turn%stuckEvery == 0 {
			stuck.fight("WIN")
		}
		phase := 2 * math.Pi * float64(turn) / float64(tide/turnEvery)
		for range int(3 + 1.5*math.Sin(phase) + rand.Float64()) {
			// The first bots play most, so that the players spread over a quest's states.
			pick(bots[:1+rand.N(len(bots))]...).turn(ctx)
		}
		select {
		case <-turns.C:
		case <-ctx.Done():
			return
		}
	}
}

func pick[T any](choices ...T) T { return choices[rand.N(len(choices))] }

func (b *bot) join(ctx context.Context) {
	_, _ = call.Do(ctx, b.service, &call.Request{Op: call.PutProfile, Player: b.name, Profile: event.Tags{
		{Name: "platform", Value: event.TextOf(pick("ios", "android", "pc"))},
		{Name: "guild", Value: event.TextOf(pick("embers", "night-owls", "dune-riders"))},
	}})
	b.add("signup", 1)
	b.add("login", 1)
}

func (b *bot) turn(ctx context.Context) {
	switch roll := rand.N(100); {
	case roll < 12:
		b.add("chat", 1) // like much of a real game's traffic, it interests no quest
	case roll < 50:
		b.battle()
	case roll < 60:
		b.add("gold", -50*(1+rand.Int64N(25)))
	case roll < 70:
		b.add("damage", 200+rand.Int64N(1800))
	case roll < 78:
		b.add("lantern", 1+rand.Int64N(20))
	case roll < 85:
		b.level++
		b.set("level", b.level)
	case roll < 87:
		b.add("pay", pick[int64](99, 499, 999, 4999))
	case roll < 91:
		b.browse(ctx)
	default:
		b.collect(ctx)
	}
}

func (b *bot) fight(result string) {
	b.push(&event.Event{Attr: "battle", Tags: event.Tags{
		{Name: "result", Value: event.TextOf(result)},
		{Name: "mode", Value: event.TextOf(pick("ranked", "casual"))},
		{Name: "map", Value: event.TextOf(pick("dunes", "ruins", "harbor"))},
	}})
}

func (b *bot) battle() {
	result := pick("win", "loss")
	b.fight(result)
	if result == "win" {
		b.add("gold", 50+rand.Int64N(200))
		b.score += 25
		b.set("score", b.score)
	}
}

// browse opens the quest screen, and does there what claim-all does not: accepts, chooses, and now and then gives up.
func (b *bot) browse(ctx context.Context) {
	body, err := call.Do(ctx, b.service, &call.Request{Op: call.Quests, Player: b.name})
	var lobby client.Lobby
	if err != nil || json.Unmarshal(body, &lobby) != nil {
		return
	}
	for _, quest := range lobby.Quests {
		for _, task := range quest.Tasks {
			req := &call.Request{Player: b.name, Quest: &quest.ID, Task: task.ID}
			switch {
			case task.State == "available":
				req.Op = call.Accept
			case task.State == "claimable" && len(task.Options) > 0:
				req.Op, req.Option = call.Claim, pick(task.Options...).Name
			case task.State == "active" && quest.Class == "challenge" && rand.N(2) == 0:
				req.Op = call.Abandon
			default:
				continue
			}
			_, _ = call.Do(ctx, b.service, req)
		}
	}
}

// collect also plays the game's server, which hands grants over and acknowledges them.
func (b *bot) collect(ctx context.Context) {
	_, _ = call.Do(ctx, b.service, &call.Request{Op: call.ClaimAll, Player: b.name})
	body, err := call.Do(ctx, b.service, &call.Request{Op: call.Grants, Player: b.name})
	var pending struct{ Grants []client.Grant }
	if err != nil || json.Unmarshal(body, &pending) != nil || len(pending.Grants) == 0 || b.unpaid {
		return
	}
	ack := &call.Request{Op: call.AckGrants, Player: b.name}
	for _, grant := range pending.Grants {
		ack.IDs = append(ack.IDs, grant.ID)
	}
	_, _ = call.Do(ctx, b.service, ack)
}

func (b *bot) add(attr string, delta int64) {
	b.push(&event.Event{Attr: attr, HasDelta: true, Delta: delta})
}

func (b *bot) set(attr string, value int64) {
	b.push(&event.Event{Attr: attr, HasValue: true, Value: value})
}

func (b *bot) push(ev *event.Event) {
	ev.Player = b.name
	_, _ = b.service.Push(ev, nil, 0)
}
