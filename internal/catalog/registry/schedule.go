package registry

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
)

// maxListedChanges bounds what the list says of one scheduled publish.
const maxListedChanges = 100

// Schedule asks for the changes that the files make to be published later.
type Schedule struct {
	Publish
	At    time.Time
	After int64 // the scheduled publish whose files these began from, in place of a version
	By    string
}

// Schedule keeps a publish for its time. The report says what it will do then, after those that come before it.
// Asking for the same again while it waits changes nothing.
func (r *Registry) Schedule(ctx context.Context, req Schedule) (*Report, error) {
	req.At = req.At.UTC()
	if now := r.second(); !req.At.After(now) {
		return nil, fault.New(fault.InvalidRequest, "%s has passed; the server's time is %s",
			req.At.Format(time.RFC3339), now.Format(time.RFC3339))
	}
	if req.After != 0 && req.Base != nil {
		return nil, fault.New(fault.InvalidRequest, "the files began from a version or a scheduled publish; give only one")
	}
	return changeHead(ctx, r, func(live *edition) (*Report, error) {
		p, err := propose(live, req.Publish)
		if err != nil {
			return nil, err
		}
		b := &booking{Registry: r, req: req, live: live, proposal: p}
		if b.agenda, err = r.getAgenda(ctx, live.head); err != nil {
			return nil, err
		}
		return b.book(ctx)
	})
}

// booking is one attempt to schedule a publish.
type booking struct {
	*Registry
	req      Schedule
	live     *edition
	agenda   agenda
	proposal *proposal

	base  Source
	patch *catalog.Patch
	place int // among those that wait
}

func (b *booking) book(ctx context.Context) (_ *Report, err error) {
	if b.base, err = b.findBase(ctx); err != nil {
		return nil, err
	}
	if b.patch, err = patchOf(b.base, b.proposal); err != nil {
		return nil, err
	}
	waiting := b.agenda.Waiting
	for b.place < len(waiting) && !waiting[b.place].At.After(b.req.At) {
		b.place++
	}
	report := b.newReport(b.live, b.proposal)
	if b.patch.Empty() {
		return report, b.refuseEmpty()
	}
	if same := b.findSame(); same != nil {
		report.Scheduled = same
		return report, nil
	}
	if len(waiting) >= MaxWaiting {
		return nil, fault.New(fault.LimitExceeded, "%d publishes are scheduled, which is the limit", MaxWaiting)
	}
	if err := b.foresee(ctx, report); err != nil {
		return nil, err
	}
	report.Changed, report.Scheduled = true, b.describe()
	if b.req.DryRun {
		return report, nil
	}
	if err := b.proposal.refuseConflicts(report); err != nil {
		return nil, err
	}
	report.Scheduled.ID = b.agenda.LastID + 1
	return report, b.store(ctx, *report.Scheduled)
}

// findBase finds the catalog that the files began from.
func (b *booking) findBase(ctx context.Context) (Source, error) {
	if b.req.Base != nil {
		return b.baseSource(ctx, *b.req.Base)
	}
	if b.req.After == 0 {
		return b.live.source, nil
	}
	earlier, err := b.agenda.find(b.req.After)
	if err != nil {
		return Source{}, err
	}
	if earlier.State == Failed || earlier.State == Cancelled {
		return Source{}, fault.New(fault.WrongState, "%s will never be made, so nothing can follow it", earlier)
	}
	if earlier.At.After(b.req.At) {
		return Source{}, fault.New(fault.InvalidRequest, "this would come before %s, which it is to follow", earlier)
	}
	files, err := b.getFileBlob(ctx, earlier.Files)
	if err != nil {
		return Source{}, err
	}
	parsed, err := catalog.Load(files)
	if err != nil {
		return Source{}, fault.New(fault.Unavailable, "this release cannot read %s: %v", earlier, err)
	}
	return Source{Version: earlier.Base, Files: files, JSON: parsed.JSON}, nil
}

// refuseEmpty stops whoever schedules today's files to end an event, which would then never end.
func (b *booking) refuseEmpty() error {
	if b.place == 0 || b.req.After != 0 {
		return nil
	}
	earlier := b.agenda.Waiting[b.place-1]
	return fault.New(fault.InvalidRequest,
		"these files change nothing in version %d; to undo %s, schedule them after it (--after %d)",
		b.base.Version, earlier, earlier.ID)
}

// findSame finds the outcome of an earlier try of this request.
func (b *booking) findSame() *Scheduled {
	patch := digest(jsonout.Must(b.patch))
	for _, one := range b.agenda.Waiting {
		if one.At.Equal(b.req.At) && one.Digest == patch {
			return &one.Scheduled
		}
	}
	return nil
}

// foresee fills in the report.
func (b *booking) foresee(ctx context.Context, report *Report) error {
	now, err := b.liveOutlook(ctx, b.live)
	if err != nil {
		return err
	}
	earlier, later := b.agenda.Waiting[:b.place], b.agenda.Waiting[b.place:]
	before, _, err := b.forecast(ctx, now, earlier, nil)
	if err != nil {
		return err
	}
	after, problem := b.step(before, b.patch)
	if problem != "" {
		problem = "it would fail at its time: " + problem + b.rivals(ctx, earlier)
		report.Conflicts = append(report.Conflicts, problem)
	}
	if after == nil {
		return fault.New(fault.WrongState, "%s", problem)
	}
	compared := edit.Follow(before.catalog, after.catalog, nil, b.req.At.UnixMilli())
	from := Source{Version: before.catalog.Version, Files: b.base.Files, JSON: before.json}
	to := Source{Version: after.catalog.Version, Files: b.req.Files, JSON: after.json}
	if err := report.describe(compared, b.Live().Modes(), b.proposal.parsed, from, to); err != nil || problem != "" {
		return err
	}
	return b.checkLater(ctx, report, b.live, before, *after, later)
}

// rivals names the last of the earlier plans that changes an entry which this one does.
func (b *booking) rivals(ctx context.Context, earlier []plan) string {
	ours := map[catalog.Entry]bool{}
	for _, change := range b.patch.Changes {
		ours[change.Entry] = true
	}
	for _, one := range slices.Backward(earlier) {
		patch, _ := getJSONBlob[catalog.Patch](ctx, b.Registry, one.Patch) // it has just been read, and only serves a hint
		if slices.ContainsFunc(patch.Changes, func(change catalog.Change) bool { return ours[change.Entry] }) {
			return fmt.Sprintf("; to build on %s, schedule this after it (--after %d)", one, one.ID)
		}
	}
	return ""
}

func (b *booking) describe() *Scheduled {
	s := &Scheduled{
		At: b.req.At, State: Waiting, Note: b.req.Note, By: b.req.By, Base: b.base.Version, After: b.req.After,
	}
	listed := b.patch.Changes[:min(len(b.patch.Changes), maxListedChanges)]
	for _, change := range listed {
		s.Changes = append(s.Changes, change.String())
	}
	if more := len(b.patch.Changes) - len(listed); more > 0 {
		s.Changes = append(s.Changes, fmt.Sprintf("and %d more", more))
	}
	if b.patch.Reordered {
		s.Changes = append(s.Changes, "quests reordered")
	}
	return s
}

func (b *booking) store(ctx context.Context, scheduled Scheduled) (err error) {
	added := plan{Scheduled: scheduled, Digest: digest(jsonout.Must(b.patch))}
	if added.Patch, err = b.putJSONBlob(ctx, b.patch); err != nil {
		return err
	}
	if added.BaseFiles, err = b.putFiles(ctx, b.base.Files); err != nil {
		return err
	}
	if added.Files, err = b.putFiles(ctx, b.req.Files); err != nil {
		return err
	}
	b.agenda.LastID, b.agenda.Waiting = added.ID, slices.Insert(b.agenda.Waiting, b.place, added)
	return b.swapAgenda(ctx, b.live, b.agenda)
}
