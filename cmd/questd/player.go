package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/tools/apiclient"
)

type playerCommand struct {
	SetProgress playerAction[setProgressArgs] `cmd:"" help:"Set a task's progress."`
	Complete    playerAction[completeArgs]    `cmd:"" help:"Complete a task, or a whole quest."`
	Reset       playerAction[resetArgs]       `cmd:"" help:"Begin a quest again."`
	Admit       playerAction[admitArgs]       `cmd:"" help:"Give the player a quest, whatever its audience."`
	Unlock      playerAction[unlockArgs]      `cmd:"" help:"Unlock a quest, and leave its prerequisites as they are."`
	Reward      playerAction[rewardArgs]      `cmd:"" help:"Grant the reward of a task or a quest, which play then does not pay again."`
	Reissue     playerAction[reissueArgs]     `cmd:"" help:"Make a grant pending again, under its old id."`
	Retry       playerAction[retryArgs]       `cmd:"" help:"Deliver the pending grants now."`
	Export      playerExportCommand           `cmd:"" help:"Print all that any tier holds about the player, as JSON."`
	Erase       playerAction[eraseArgs]       `cmd:"" help:"Erase the player from every tier. This cannot be undone."`
}

// actionArgs is an action's arguments, which are the same for one player and for a job.
type actionArgs interface{ operation() call.Operation }

// target is QUEST or QUEST/TASK.
type target struct{ quest, task *uint32 }

func (t *target) UnmarshalText(text []byte) error {
	quest, task, hasTask := strings.Cut(string(text), "/")
	q, err := strconv.ParseUint(quest, 10, 32)
	t.quest = new(uint32(q))
	if err == nil && hasTask {
		q, err = strconv.ParseUint(task, 10, 32)
		t.task = new(uint32(q))
	}
	if err != nil {
		return fmt.Errorf("%q is not a quest such as 1001, or a task such as 1001/2", text)
	}
	return nil
}

type periodFlag struct {
	Period string `env:"-" placeholder:"DATE" help:"A day in the period that ended last, to make that good."`
}

type setProgressArgs struct {
	Task     target `arg:"" help:"As QUEST/TASK."`
	Progress int64  `arg:"" help:"The new count."`
	Part     int    `env:"-" placeholder:"N" help:"Which, from 1, if the task counts several things."`
	periodFlag
}

func (a setProgressArgs) operation() call.Operation {
	return call.Operation{
		Action: call.SetProgress, Quest: a.Task.quest, Task: a.Task.task, Progress: &a.Progress, Part: a.Part,
		Period: a.Period,
	}
}

type completeArgs struct {
	Quest target `arg:"" help:"As QUEST, or QUEST/TASK."`
	Claim bool   `env:"-" help:"Claim for the player too."`
	periodFlag
}

func (a completeArgs) operation() call.Operation {
	return call.Operation{
		Action: call.Complete, Quest: a.Quest.quest, Task: a.Quest.task, Claim: a.Claim, Period: a.Period,
	}
}

type resetArgs struct {
	Quest   uint32 `arg:"" help:"The quest."`
	Rewards string `env:"-" required:"" enum:"once,again" placeholder:"once|again" help:"Whether what was paid can be earned again."`
}

func (a resetArgs) operation() call.Operation {
	return call.Operation{Action: call.Reset, Quest: &a.Quest, RewardsAgain: new(a.Rewards == "again")}
}

type admitArgs struct {
	Quest uint32 `arg:"" help:"The quest."`
}

func (a admitArgs) operation() call.Operation {
	return call.Operation{Action: call.Admit, Quest: &a.Quest}
}

type unlockArgs admitArgs

func (a unlockArgs) operation() call.Operation {
	return call.Operation{Action: call.Unlock, Quest: &a.Quest}
}

type rewardArgs struct {
	Quest target `arg:"" help:"As QUEST, or QUEST/TASK."`
	periodFlag
}

func (a rewardArgs) operation() call.Operation {
	return call.Operation{Action: call.GrantReward, Quest: a.Quest.quest, Task: a.Quest.task, Period: a.Period}
}

type reissueArgs struct {
	Grant string `arg:"" help:"The grant's id, as history shows it."`
}

func (a reissueArgs) operation() call.Operation {
	return call.Operation{Action: call.ReissueGrant, Grant: a.Grant}
}

type retryArgs struct{}

func (retryArgs) operation() call.Operation { return call.Operation{Action: call.RetryDelivery} }

type eraseArgs struct{}

func (eraseArgs) operation() call.Operation { return call.Operation{Action: call.ErasePlayer} }

type actionFlags struct {
	DryRun bool   `env:"-" help:"Say what would happen, and change nothing."`
	Key    string `name:"idempotency-key" env:"-" placeholder:"TEXT" help:"A second run with the same key does nothing more."`
	Yes    bool   `env:"-" help:"Go ahead in spite of a warning, as of a job that ran lately or of progress that others share."`
	support
}

func warn(warnings []explain.Cause) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "Warning:", harmless(warning.Text))
	}
}

type playerAction[A actionArgs] struct {
	Player string `arg:"" help:"The player."`
	Args   A      `embed:""`
	actionFlags
}

func (c *playerAction[A]) Run(ctx context.Context) error {
	op := c.Args.operation()
	op.DryRun = c.DryRun
	if err := c.askFirst(ctx, op); err != nil {
		return err
	}
	return show(ctx, &c.support, keyed(adminPlayer(c.Player, "/actions"), c.Key), op, func(r *explain.ActionResult) {
		warn(r.Warnings)
		switch {
		case !r.Changed && op.Action == call.ErasePlayer:
			sayf("Nothing was stored about player %s.", r.Player)
		case !r.Changed:
			sayf("There is nothing to change for player %s.", r.Player)
		case r.DryRun:
			sayf("Dry run: %s would change player %s.", op.Action, r.Player)
		default:
			sayf("Done: %s for player %s.", op.Action, r.Player)
		}
		if r.Unknown && op.Action != call.ErasePlayer {
			sayf("Nothing was stored about this id before. Ids are exact: 007 is not 7, and case and spaces count.")
		}
		printStandings(r.Quests)
		printEffects(r.Effects)
	})
}

// askFirst shows a dry run's warnings, and asks whether to go on. With nobody to ask, progress that others share is
// left alone, while an erase, which the law may require, goes ahead.
func (c *playerAction[A]) askFirst(ctx context.Context, op call.Operation) error {
	attended := term.IsTerminal(int(os.Stdin.Fd()))
	mayWarn := op.Action == call.SetProgress || op.Action == call.ErasePlayer && attended
	if c.Yes || c.DryRun || !mayWarn {
		return nil
	}
	op.DryRun = true
	check := c.remote
	check.Reason = "a check for warnings"
	trial, err := ask[explain.ActionResult](ctx, &check, keyed(adminPlayer(c.Player, "/actions"), ""), op)
	if problem, ok := errors.AsType[*httpapi.Problem](err); ok && !problem.Code.Retry() {
		return nil // the action is refused too, or its key has an answer
	}
	if err != nil || len(trial.Warnings) == 0 {
		return err
	}
	warn(trial.Warnings)
	var answer string
	if attended {
		fmt.Fprint(os.Stderr, "Go ahead? [y/N] ")
		_, _ = fmt.Scanln(&answer) // no answer is a no
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
		return errors.New("nothing was changed; give --yes to go ahead")
	}
	return nil
}

type playerExportCommand struct {
	Player  string `arg:"" help:"The player."`
	Partial bool   `env:"-" help:"Name the places that cannot be reached, such as a stopped node's history, rather than fail."`
	remote
}

func (c *playerExportCommand) Run(ctx context.Context) error {
	request := apiclient.Request{Method: http.MethodPost, Path: adminPlayer(c.Player, "/export")}
	if c.Partial {
		request.Query = url.Values{"partial": {"true"}}
	}
	dump, err := ask[json.RawMessage](ctx, &c.remote, request, nil)
	if err != nil {
		return err
	}
	return printIndented(dump)
}
