package ops

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/deliver/history"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// History is where a grant is found once it has been acknowledged.
type History interface {
	Entries(ctx context.Context, player string, q history.Query) (history.EntryPage, error)
}

// Store is what a Desk needs of the store.
type Store interface {
	store.Docs
	Info() store.Info
	Pending(ctx context.Context, player string) ([]store.Grant, error)
	Reschedule(ctx context.Context, owed store.Owed) error
	Ping(ctx context.Context) error
}

// Desk does operators' actions, and runs this node's share of the jobs. Its fields are set before its first use.
type Desk struct {
	Service  call.Service
	Store    Store
	Everyone store.Walker
	Registry *registry.Registry
	History  History
	Node     string
	Metrics  *capture.Metrics
	Log      *slog.Logger
}

// Act does one action on one player. With a key, a repeat within a day gets the first answer.
func (d *Desk) Act(ctx context.Context, player string, op call.Operation, key string) (*explain.ActionResult, error) {
	if refusal := op.Check(); refusal != nil {
		return nil, refusal
	}
	return d.act(ctx, &call.Request{Op: call.Operate, Player: player, Operation: &op, DryRun: op.DryRun, Key: key})
}

func (d *Desk) act(ctx context.Context, req *call.Request) (_ *explain.ActionResult, err error) {
	result := &explain.ActionResult{
		Player: req.Player, DryRun: req.DryRun, Quests: []explain.QuestFinding{}, Effects: explain.NoEffects(),
	}
	switch req.Operation.Action {
	case call.RetryDelivery:
		result.Changed, err = d.retry(ctx, req.Player, req.DryRun)
		return result, err
	case call.ErasePlayer:
		result.Changed, err = d.erase(ctx, req)
		return result, err
	case call.ReissueGrant:
		if req.Reissue, err = d.oldGrant(ctx, req.Player, req.Operation.Grant); err != nil {
			return nil, err
		}
	default:
	}
	return d.operate(ctx, req)
}

func (d *Desk) operate(ctx context.Context, req *call.Request) (*explain.ActionResult, error) {
	body, err := call.Do(ctx, d.Service, req)
	if err != nil {
		return nil, err
	}
	result := new(explain.ActionResult)
	return result, json.Unmarshal(body, result)
}

// retry makes the player's delivery due now, and starts its backoff over.
func (d *Desk) retry(ctx context.Context, player string, dryRun bool) (owed bool, err error) {
	pending, err := d.Store.Pending(ctx, player)
	if err == nil && len(pending) > 0 && !dryRun {
		err = d.Store.Reschedule(ctx, store.Owed{Player: player, DueMs: d.Registry.Now().UnixMilli()})
	}
	return len(pending) > 0, err
}

// oldGrant looks a grant up, so that an operator can repeat a reward but cannot make one up.
func (d *Desk) oldGrant(ctx context.Context, player, id string) (*call.OldGrant, error) {
	pending, err := d.Store.Pending(ctx, player)
	if err != nil {
		return nil, err
	}
	grant := new(call.OldGrant)
	if i := slices.IndexFunc(pending, func(g store.Grant) bool { return g.ID == id }); i >= 0 {
		grant.JSON = pending[i].JSON
	} else if grant.JSON, err = d.granted(ctx, player, id); err != nil {
		return nil, err
	}
	if grant.JSON == nil {
		return nil, fault.New(fault.NotFound, "grant %.64q is neither pending for this player nor in the player's history",
			id)
	}
	return grant, json.Unmarshal(grant.JSON, grant)
}

// granted returns a grant from the history as it was first sent, or nil.
func (d *Desk) granted(ctx context.Context, player, id string) ([]byte, error) {
	query := history.Query{Kinds: []history.Kind{history.KindGrant}, Paging: history.Paging{Limit: 500}}
	for {
		page, err := d.History.Entries(ctx, player, query)
		if i := slices.IndexFunc(page.Entries, func(e history.Entry) bool { return e.GrantID == id }); i >= 0 {
			e := page.Entries[i]
			return jsonout.Must(client.Grant{
				ID: id, Player: player, Item: e.Item, Amount: e.Amount, Time: e.Time.UTC(), Reason: e.Reason,
				Quest: e.Quest, Task: e.Task, Period: e.Period, Run: e.Run, Box: e.Box, Meta: client.RawJSON(e.Meta),
			}), nil
		}
		query.Cursor = page.Next
		if err != nil || page.Next == "" {
			return nil, err
		}
	}
}
