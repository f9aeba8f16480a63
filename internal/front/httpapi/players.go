package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
)

const playersPerPage = 1000

// PlayerPage is some of the ids of the players for whom something is stored.
type PlayerPage struct {
	Players []string `json:"players"`
	Next    string   `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
}

// Erased is the answer to an erase.
type Erased struct {
	Changed  bool            `json:"changed" doc:"False if nothing was stored about the player."`
	Warnings []explain.Cause `json:"warnings,omitempty" doc:"pending_grants, if it dropped any."`
}

func (a *api) playerRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-players", pattern: "GET /v1/admin/players",
		summary: "The ids of all players, paged", answer: jsonOf[PlayerPage](),
	}, a.listPlayers)
	handle(a, route{
		role: ReadOnly, id: "dump-player", pattern: "GET /v1/admin/players/{player}",
		summary: "All that is stored about a player, in every tier", answer: content{jsonType: freeObject},
	}, func(x *exchange, in *PlayerPath) error {
		return x.export(in.Player, true)
	})
	handle(a, route{
		role: Operator, id: "erase-player", pattern: "DELETE /v1/admin/players/{player}",
		summary: "Erase a player from every tier", answer: jsonOf[Erased](),
	}, func(x *exchange, in *PlayerPath) error {
		return answerWith(x, func(ctx context.Context) (Erased, error) {
			result, err := a.Ops.Act(ctx, in.Player, call.Operation{Action: call.ErasePlayer}, "")
			if err != nil {
				return Erased{}, err
			}
			return Erased{result.Changed, result.Warnings}, nil
		})
	})
}

func (x *exchange) export(player string, partial bool) error {
	return x.job(func(ctx context.Context) error {
		body, err := x.api.Ops.Export(ctx, player, partial)
		if err != nil {
			return err
		}
		return x.pass(body)
	})
}

// listPlayers walks one partition after another. Its cursor is a partition, a dot and the store's cursor.
func (a *api) listPlayers(x *exchange, in *pageInput) error {
	partitions, partition, cursor := a.Store.Info().Partitions, 0, ""
	if in.Cursor != "" {
		number, rest, _ := strings.Cut(in.Cursor, ".")
		n, err := strconv.Atoi(number)
		if err != nil || n < 0 || n >= partitions {
			return fault.New(fault.InvalidRequest, "cursor is not the next of an earlier page")
		}
		partition, cursor = n, rest
	}
	ctx, cancel := x.quick()
	defer cancel()
	page := PlayerPage{Players: []string{}}
	for partition < partitions && len(page.Players) < playersPerPage {
		players, next, err := a.Everyone.Walk(ctx, partition, cursor, playersPerPage)
		if err != nil {
			return err
		}
		page.Players = append(page.Players, players...)
		cursor = next
		if next == "" {
			partition++
		}
	}
	if partition < partitions {
		page.Next = strconv.Itoa(partition) + "." + cursor
	}
	return x.reply(http.StatusOK, page)
}
