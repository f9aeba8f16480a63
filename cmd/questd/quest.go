package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/alecthomas/kong"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/tools/apiclient"
)

type questCommand struct {
	Pause  questModeCommand  `cmd:"" help:"Hide a quest and stop all that moves in it. Progress is kept."`
	Shadow questModeCommand  `cmd:"" help:"Hide a quest, let it count, and report what it would pay."`
	Live   questModeCommand  `cmd:"" aliases:"resume" help:"End a pause or a shadow."`
	Modes  questModesCommand `cmd:"" help:"Show the quests that are paused or shadowed."`
}

type questModeCommand struct {
	Quest uint32 `arg:"" help:"The quest."`
	support
}

func (c *questModeCommand) Run(ctx context.Context, line *kong.Context) error {
	modes := map[string]def.ModeName{"pause": def.Paused, "shadow": def.Shadow, "live": def.Live}
	req := apiclient.Request{Method: http.MethodPut, Path: fmt.Sprintf("/v1/admin/quests/%d/mode", c.Quest)}
	return show(ctx, &c.support, req, httpapi.QuestModeRequest{Mode: string(modes[line.Selected().Name])}, printQuestMode)
}

func printQuestMode(m *httpapi.QuestMode) {
	text := fmt.Sprintf("Quest %d: %s", m.Quest, m.Mode)
	if m.Ended && m.Mode == string(def.Live) {
		text = fmt.Sprintf("Quest %d: ended; it is not paused or shadowed, but its window is over", m.Quest)
	}
	if m.Mode == string(def.Live) && (m.Phase == edit.Upcoming || m.Phase == edit.Between) {
		text += ", but its window is not open yet"
	}
	if !m.Since.IsZero() {
		text += " since " + m.Since.Format(time.RFC3339)
	}
	if !m.Published {
		text += "; the live catalog has no such quest"
	}
	sayf("%s.", text)
	if r := m.Shadow; r != nil {
		sayf("  Players: %d. Finished: %d. Would pay: %s. Would deposit: %s.",
			r.Players, r.Finished,
			cmp.Or(explain.Amounts(r.WouldPay), "nothing"), cmp.Or(explain.Amounts(r.WouldDeposit), "nothing"))
	}
}

type questModesCommand struct{ support }

func (c *questModesCommand) Run(ctx context.Context) error {
	req := apiclient.Request{Method: http.MethodGet, Path: "/v1/admin/quests/modes"}
	return show(ctx, &c.support, req, nil, func(list *httpapi.QuestModeList) {
		for i := range list.Modes {
			printQuestMode(&list.Modes[i])
		}
		if len(list.Modes) == 0 {
			sayf("Every quest is live.")
		}
	})
}
