package ops

import (
	"context"
	"iter"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

// MaxImportRows bounds one call of Import.
const MaxImportRows = 20_000

// ImportReport says what an import of progress did or, in a dry run, would do.
type ImportReport struct {
	DryRun    bool             `json:"dry_run,omitempty"`
	Changed   int              `json:"changed" doc:"Players."`
	Unchanged int              `json:"unchanged" doc:"Players who had it all already, or whose rows are of a past period."`
	Paid      map[string]int64 `json:"paid,omitempty" doc:"What the rules then owe of their own accord, as for a claimable task whose claim is auto."`
	Rejected  []RejectedRow    `json:"rejected" nullable:"false" doc:"If there is any, nothing was imported."`
}

// RejectedRow is a row that cannot be imported.
type RejectedRow struct {
	Line   int        `json:"line"`
	Code   fault.Code `json:"code"`
	Detail string     `json:"detail"`
}

// Import brings in progress from another system, all of a player's rows in one commit. A bad row stops all:
// without it, a player's other rows could set off a reward that it would have marked as paid.
func (d *Desk) Import(ctx context.Context, rows iter.Seq[intake.ProgressRow], dryRun bool) (*ImportReport, error) {
	if err := d.Registry.Refresh(ctx); err != nil {
		return nil, err
	}
	report, live := &ImportReport{DryRun: dryRun, Rejected: []RejectedRow{}}, d.Registry.Live()
	byPlayer, total := map[string][]call.Standing{}, 0
	for row := range rows {
		total++
		if total > MaxImportRows {
			return nil, fault.New(fault.LimitExceeded,
				"the body has more than %d rows; questd progress import sends a larger file in parts", MaxImportRows)
		}
		if row.Err == nil {
			row.Err = hfsm.CheckStanding(live.Catalog(), live.Modes(), &row.Standing)
		}
		if row.Err != nil {
			report.Rejected = append(report.Rejected, RejectedRow{row.Line, row.Err.Code, row.Err.Detail})
		}
		byPlayer[row.Player] = append(byPlayer[row.Player], row.Standing)
	}
	if total == 0 {
		return nil, fault.New(fault.InvalidRequest, "the body has no rows")
	}
	if len(report.Rejected) > 0 {
		return report, nil
	}

	var (
		tally JobTally
		mu    sync.Mutex
	)
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(jobWorkers)
	for player, standings := range byPlayer {
		if ctx.Err() != nil {
			workers.Go(ctx.Err)
			break
		}
		workers.Go(func() error {
			result, err := d.operate(ctx, &call.Request{Op: call.Operate, Player: player, Standings: standings, DryRun: dryRun})
			if refusal := fault.From(err); refusal != nil {
				return fault.New(refusal.Code, "player %q: %s; some players may be imported, and sending it again is safe",
					player, refusal.Detail)
			}
			mu.Lock()
			defer mu.Unlock()
			tally.count(player, result, nil)
			return nil
		})
	}
	err := workers.Wait()
	report.Changed, report.Unchanged, report.Paid = tally.Changed, tally.Unchanged, tally.Paid
	return report, err
}
