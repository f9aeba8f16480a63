package httpapi

import (
	"cmp"
	"strings"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// Filter narrows a request to some quests.
type Filter struct {
	Class []string `query:"class,explode" doc:"Only quests of these classes. Repeat it, or put commas between them."`
	Area  []string `query:"area,explode" doc:"Only quests of these areas. Repeat it, or put commas between them."`
}

func (f Filter) request(op call.Op, player string) *call.Request {
	return &call.Request{Op: op, Player: player, Class: strings.Join(f.Class, ","), Area: strings.Join(f.Area, ",")}
}

// Viewing picks how much of a quest is shown.
type Viewing struct {
	View call.View `query:"view" enum:"full,progress" default:"full" doc:"progress leaves out names, rewards and meta."`
}

// Language picks among the translations of names and descriptions.
type Language struct {
	Lang     string `query:"lang" doc:"A language tag, such as de or pt-BR. It goes before Accept-Language."`
	Accepted string `header:"Accept-Language"`
}

func (l Language) wish() string { return cmp.Or(l.Lang, l.Accepted) }

// Repeatable is the input of a request that may safely be sent again.
type Repeatable struct {
	Key string `header:"Idempotency-Key" doc:"A repeat with the same key gets the same answer, for a day."`
}

type questInput struct {
	PlayerPath
	Language
	Viewing
	Quest uint32 `path:"quest"`
}

type taskInput struct {
	PlayerPath
	Repeatable
	Language
	Quest uint32 `path:"quest"`
	Task  uint32 `path:"task"`
}

type taskRequest struct {
	Option string `json:"option,omitempty" nullable:"true" doc:"The choice, for a claim that has options."`
	Period string `json:"period,omitempty" nullable:"true" doc:"As the player saw it. If it has passed: wrong_state."`
	Run    int64  `json:"run,omitempty" nullable:"true" doc:"As the player saw it. If it has passed: wrong_state."`
}

type claimAllInput struct {
	PlayerPath
	Filter
	Repeatable
	Quest uint32 `query:"quest"`
}

func (a *api) questRoutes() {
	handle(a, route{
		role: Display, id: "get-quest", pattern: "GET /v1/players/{player}/quests/{quest}",
		summary: "One quest of a player", answer: jsonOf[client.Quest](),
	}, func(x *exchange, in *questInput) error {
		return x.call(&call.Request{Op: call.Quest, Player: in.Player, Quest: &in.Quest, Lang: in.wish(), View: in.View})
	})

	a.taskRoute(call.Accept, "Accept an available task")
	a.taskRoute(call.Claim, "Claim a task's reward")
	a.taskRoute(call.Abandon, "Abandon an active task")
	a.taskRoute(call.Reroll, "Swap a task for another from its pool")

	handle(a, route{
		role: Display, id: "claim-all", pattern: "POST /v1/players/{player}/claim-all",
		summary: "Claim all that is claimable, and what those claims make claimable", answer: jsonOf[grantList](),
	}, func(x *exchange, in *claimAllInput) error {
		// A filter that was put in the body by mistake must not claim everything.
		if err := x.decode(&struct{}{}); err != nil {
			return err
		}
		// Nor must one that a game has built from an empty list.
		for name, values := range x.r.URL.Query() {
			if strings.Trim(strings.Join(values, ""), ", ") == "" {
				return fault.New(fault.InvalidRequest, "%s is empty; leave it out to claim everything", name)
			}
		}
		req := in.request(call.ClaimAll, in.Player)
		req.Key = in.Key
		if x.r.URL.Query().Get("quest") != "" { // 0 is an id too
			req.Quest = &in.Quest
		}
		return x.call(req)
	})
}

func (a *api) taskRoute(op call.Op, summary string) {
	handle(a, route{
		role: Display, id: string(op) + "-task",
		pattern: "POST /v1/players/{player}/quests/{quest}/tasks/{task}/" + string(op),
		summary: summary, body: jsonOf[taskRequest](), bodyOptional: true, answer: jsonOf[client.Result](),
	}, func(x *exchange, in *taskInput) error {
		var body taskRequest
		if err := x.decode(&body); err != nil {
			return err
		}
		return x.call(&call.Request{
			Op: op, Player: in.Player, Quest: &in.Quest, Task: in.Task, Key: in.Key, Lang: in.wish(),
			Option: body.Option, Period: body.Period, Run: body.Run,
		})
	})
}
