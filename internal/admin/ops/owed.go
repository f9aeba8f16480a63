package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/store"
)

const (
	owedPerPage = 100
	// owedPerRead is small because each player may have thousands of grants.
	owedPerRead = 20
	shownGrants = 20
	// maxScanned bounds the players that one page, or one total, looks at.
	maxScanned = 10_000
)

// OwedFilter picks among the players with pending grants. The zero value picks all.
type OwedFilter struct {
	Search  string `json:"search,omitempty" query:"search" doc:"Text in the player's id, the refusal, or a grant's item or id, in any case."`
	Failing bool   `json:"failing,omitempty" query:"failing" doc:"Only those whose last delivery failed."`
}

// OwedPlayer is a player with pending grants, and how their delivery stands.
type OwedPlayer struct {
	Player  string         `json:"player"`
	Due     time.Time      `json:"due,omitzero" doc:"When the next delivery to the reward URL is tried."`
	Tries   int            `json:"tries" doc:"Deliveries that have failed in a row."`
	Refusal string         `json:"refusal,omitempty" doc:"Why the last one failed."`
	Pending int            `json:"pending"`
	Grants  []client.Grant `json:"grants" nullable:"false" doc:"The oldest 20."`
}

// OwedPage is some of the players with pending grants.
type OwedPage struct {
	Owed []OwedPlayer `json:"owed" nullable:"false"`
	Next string       `json:"next,omitempty" doc:"The cursor of the next page; absent on the last. A filtered page may be empty and have one."`
}

// OwedTotal adds up pending grants.
type OwedTotal struct {
	Players int              `json:"players"`
	Failing int              `json:"failing" doc:"Players whose last delivery failed."`
	Grants  int              `json:"grants"`
	Items   map[string]int64 `json:"items" doc:"Amounts, by item."`
	Partial bool             `json:"partial,omitempty" doc:"More than 10,000 players are owed something, and only those were looked at."`
}

// debt is all that one player is owed.
type debt struct {
	store.Owed
	grants []client.Grant
}

func debtOf(owed store.Owed, pending []store.Grant) (debt, error) {
	d := debt{owed, make([]client.Grant, len(pending))}
	for i := range pending {
		if err := json.Unmarshal(pending[i].JSON, &d.grants[i]); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (d *debt) shown() OwedPlayer {
	shown := OwedPlayer{
		Player: d.Player, Tries: d.Tries, Refusal: d.Refusal,
		Pending: len(d.grants), Grants: slices.Clone(d.grants[:min(len(d.grants), shownGrants)]),
	}
	if d.DueMs != 0 {
		shown.Due = time.UnixMilli(d.DueMs).UTC()
	}
	return shown
}

func (d *debt) mentions(search string) bool {
	search = strings.ToLower(search)
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), search) }
	return has(d.Player) || has(d.Refusal) ||
		slices.ContainsFunc(d.grants, func(g client.Grant) bool { return has(g.Item) || has(g.ID) })
}

func (t *OwedTotal) add(d *debt) {
	t.Players, t.Grants = t.Players+1, t.Grants+len(d.grants)
	if d.Tries > 0 {
		t.Failing++
	}
	for _, grant := range d.grants {
		t.Items[grant.Item] = capped.Add(t.Items[grant.Item], grant.Amount)
	}
}

func (d *Desk) debt(ctx context.Context, player string) (debt, error) {
	owed, err := d.Store.FindOwed(ctx, player)
	if err != nil {
		return debt{}, err
	}
	pending, err := d.Store.Pending(ctx, player)
	if err != nil {
		return debt{}, err
	}
	return debtOf(owed, pending)
}

// Owed says how one player's delivery stands.
func (d *Desk) Owed(ctx context.Context, player string) (OwedPlayer, error) {
	owed, err := d.debt(ctx, player)
	return owed.shown(), err
}

// scanOwed visits those of one page of the store's who pass the filter.
func (d *Desk) scanOwed(ctx context.Context, f OwedFilter, cursor string, visit func(*debt)) (next string, err error) {
	page, next, err := d.Store.ListOwed(ctx, cursor, owedPerPage)
	if err != nil {
		return "", err
	}
	var deliveries []*store.Delivery
	for _, owed := range page {
		if !f.Failing || owed.Tries > 0 {
			deliveries = append(deliveries, &store.Delivery{Owed: owed})
		}
	}
	for some := range slices.Chunk(deliveries, owedPerRead) {
		d.Store.ReadDeliveries(ctx, some)
		for _, delivery := range some {
			one, err := debtOf(delivery.Owed, delivery.Pending)
			if err := cmp.Or(delivery.Err, err); err != nil {
				return "", err
			}
			delivery.Pending = nil
			if len(one.grants) > 0 && one.mentions(f.Search) {
				visit(&one)
			}
		}
	}
	return next, nil
}

// ListOwed returns a page of the players with pending grants.
func (d *Desk) ListOwed(ctx context.Context, f OwedFilter, cursor string) (page OwedPage, err error) {
	page = OwedPage{Owed: []OwedPlayer{}, Next: cursor}
	for scanned := 0; len(page.Owed) < owedPerPage && scanned < maxScanned; scanned += owedPerPage {
		page.Next, err = d.scanOwed(ctx, f, page.Next, func(one *debt) { page.Owed = append(page.Owed, one.shown()) })
		if page.Next == "" {
			break
		}
	}
	return page, err
}

// TotalOwed adds up the pending grants.
func (d *Desk) TotalOwed(ctx context.Context, f OwedFilter) (total OwedTotal, err error) {
	total.Items = map[string]int64{}
	for scanned, cursor := 0, ""; scanned < maxScanned; scanned += owedPerPage {
		if cursor, err = d.scanOwed(ctx, f, cursor, total.add); cursor == "" {
			return total, err
		}
	}
	total.Partial = true
	return total, nil
}

// RetryOwed makes the delivery due now for all who pass the filter, and adds up what they are owed.
func (d *Desk) RetryOwed(ctx context.Context, f OwedFilter, dryRun bool) (total OwedTotal, err error) {
	total.Items = map[string]int64{}
	for cursor, first := "", true; err == nil && (first || cursor != ""); first = false {
		var due []*store.Delivery
		cursor, err = d.scanOwed(ctx, f, cursor, func(one *debt) {
			total.add(one)
			due = append(due, &store.Delivery{Owed: store.Owed{Player: one.Player, DueMs: d.Registry.Now().UnixMilli()}})
		})
		if !dryRun && len(due) > 0 {
			d.Store.EndDeliveries(ctx, due)
		}
		for _, delivery := range due {
			err = cmp.Or(err, delivery.Err)
		}
	}
	return total, err
}
