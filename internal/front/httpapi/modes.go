package httpapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

type modeInput struct {
	Quest uint32 `path:"quest"`
}

func (a *api) modeRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-quest-modes", pattern: "GET /v1/admin/quests/modes",
		summary: "The quests that are paused or shadowed", answer: jsonOf[QuestModeList](),
	}, func(x *exchange, _ *struct{}) error { return answerWith(x, a.questModes) })

	handle(a, route{
		role: ReadOnly, id: "get-quest-mode", pattern: "GET /v1/admin/quests/{quest}/mode",
		summary: "A quest's mode and, in the shadow, what it would have paid", answer: jsonOf[QuestMode](),
	}, func(x *exchange, in *modeInput) error {
		return answerWith(x, func(ctx context.Context) (QuestMode, error) {
			if err := a.Registry.Refresh(ctx); err != nil {
				return QuestMode{}, err
			}
			return a.questMode(ctx, a.Registry.Live(), in.Quest)
		})
	})

	handle(a, route{
		role: Designer, id: "put-quest-mode", pattern: "PUT /v1/admin/quests/{quest}/mode",
		summary: "Pause a quest, shadow it or make it live, on all nodes",
		body:    jsonOf[QuestModeRequest](), answer: jsonOf[QuestMode](),
	}, func(x *exchange, in *modeInput) error {
		var body QuestModeRequest
		if err := x.decode(&body); err != nil {
			return err
		}
		return answerWith(x, func(ctx context.Context) (QuestMode, error) {
			if err := a.Registry.SetMode(ctx, in.Quest, def.ModeName(body.Mode)); err != nil {
				return QuestMode{}, err
			}
			return a.questMode(ctx, a.Registry.Live(), in.Quest)
		})
	})
}

func (a *api) questModes(ctx context.Context) (QuestModeList, error) {
	list := QuestModeList{Modes: []QuestMode{}}
	if err := a.Registry.Refresh(ctx); err != nil {
		return list, err
	}
	live := a.Registry.Live()
	for _, id := range slices.Sorted(maps.Keys(live.Modes())) {
		mode, err := a.questMode(ctx, live, id)
		if err != nil {
			return list, err
		}
		list.Modes = append(list.Modes, mode)
	}
	return list, nil
}

func (a *api) questMode(ctx context.Context, live *index.Index, id uint32) (_ QuestMode, err error) {
	mode, q := live.Modes()[id], live.Catalog().Quest(id)
	answer := QuestMode{Quest: id, Mode: string(cmp.Or(mode.Name, def.Live)), Published: q != nil}
	if nowMs := a.Registry.Now().UnixMilli(); q != nil {
		answer.Ended, answer.Phase = edit.Ended(q, nowMs), edit.PhaseAt(q, nowMs)
	}
	if mode.SinceMs != 0 {
		answer.Since = time.UnixMilli(mode.SinceMs).UTC()
	}
	if mode.Name == def.Shadow && q != nil {
		answer.Shadow, err = a.shadowReport(ctx, q, mode.Round())
	}
	return answer, err
}

// shadowReport reads a sum for each item and box that the quest now names.
func (a *api) shadowReport(ctx context.Context, q *def.Quest, round int64) (*ShadowReport, error) {
	report := &ShadowReport{WouldPay: map[string]int64{}, WouldDeposit: map[string]int64{}}
	var (
		names []string
		fills []func(int64)
	)
	want := func(figure def.Figure, name string, fill func(int64)) {
		names, fills = append(names, def.ShadowSum(q.ID, round, figure, name)), append(fills, fill)
	}
	want(def.ShadowPlayers, "", func(n int64) { report.Players = n })
	want(def.ShadowFinished, "", func(n int64) { report.Finished = n })
	q.WalkActions(func(do *def.Action) {
		if do.Box != nil {
			want(def.ShadowBox, do.Box.Name, func(n int64) { report.WouldDeposit[do.Box.Name] = n })
		} else if do.Kind.Reward && do.Branches == nil {
			want(def.ShadowItem, do.Text, func(n int64) { report.WouldPay[do.Text] = n })
		}
	})
	sums, err := a.Store.Sums(ctx, names)
	for i, sum := range sums {
		fills[i](sum)
	}
	return report, err
}
