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
	store.Grants
	Info() store.Info
	Load(ctx context.Context, reads []*store.Read)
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
		return result, d.retry(ctx, result)
	case call.ErasePlayer:
		return result, d.erase(ctx, req, result)
	case call.Admit:
		if err := d.letEventsIn(ctx, req); err != nil {
			return nil, err
		}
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

// letEventsIn comes before an admission, which would be of no use while nodes drop the player's events unread.
func (d *Desk) letEventsIn(ctx context.Context, req *call.Request) error {
	if req.DryRun {
		return nil
	}
	trial, err := d.operate(ctx, &call.Request{Op: req.Op, Player: req.Player, Operation: req.Operation, DryRun: true})
	if err != nil || !trial.Changed {
		return err
	}
	return d.Registry.Admit(ctx, req.Player)
}

// retry makes the player's delivery due now, and starts its backoff over.
func (d *Desk) retry(ctx context.Context, result *explain.ActionResult) error {
	player := result.Player
	pending, err := d.Store.CountPending(ctx, player)
	result.Changed = pending > 0
	switch {
	case err != nil || result.Changed && result.DryRun:
		return err
	case result.Changed:
		return d.Store.Reschedule(ctx, store.Owed{Player: player, DueMs: d.Registry.Now().UnixMilli()})
	}
	read := &store.Read{Player: player, Partition: store.PartitionOf(player, d.Store.Info().Partitions)}
	d.Store.Load(ctx, []*store.Read{read})
	result.Unknown = read.Rev == 0 && !read.Cold
	return read.Err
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
