package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// ErrMoved says that the live version is not the one that IfMatch names.
var ErrMoved = errors.New("the live catalog has changed")

// MaxNoteBytes bounds a note, which every node reads with each poll.
const MaxNoteBytes = 1024

// Publish asks for a new live catalog.
type Publish struct {
	Files   []catalog.File // the registry keeps them
	IfMatch *int64         // the version that must still be live
	Base    *int64         // the version that the files began from, if what was published since is to stay
	Force   bool           // go on in spite of the report's conflicts
	DryRun  bool
	Start   *Start // if a node publishes its --catalog
	Note    string
}

// Rollback asks for an old version's content to be published again, as a new version.
type Rollback struct {
	To      int64
	IfMatch *int64
	Force   bool
	DryRun  bool
	Note    string
}

// Report says what a publish did or, after a dry run, would do.
type Report struct {
	Version   int64             `json:"version"`
	Previous  int64             `json:"previous"`
	Changed   bool              `json:"changed"`
	DryRun    bool              `json:"dry_run,omitempty"`
	Changes   []string          `json:"changes" doc:"What happens to players, in words."`
	Urgent    int               `json:"urgent" doc:"So many of the changes, the first ones, say what ends at once, is dropped or can never open."`
	Losses    int               `json:"losses" doc:"So many of the urgent ones take something from players: all but new quests that can never open."`
	Conflicts []string          `json:"conflicts,omitempty" doc:"Whose work it undoes, or which scheduled publish it makes fail. With any, it needs force."`
	Merged    bool              `json:"merged,omitempty" doc:"What was published since base is kept."`
	Scheduled *Scheduled        `json:"scheduled,omitempty" doc:"If it is for later. Its id is 0 after a dry run."`
	Warnings  []catalog.Problem `json:"warnings"`
	Diff      string            `json:"diff"`
}

// proposal is a parsed catalog on its way to being live. Each attempt needs its own, since it writes into the catalog
// what is inherited.
type proposal struct {
	Publish
	parsed     *catalog.Parsed
	digest     string
	now        time.Time
	agenda     agendaRef // for the new head
	rollbackTo int64
	scheduled  int64 // the id, if it was scheduled

	// What a merge found.
	merged    bool
	conflicts []string
	rewritten []string
}

// Publish makes a catalog live, whole or not at all. Its error is a catalog.Errors, ErrMoved,
// ErrWouldUndo or a *fault.Error.
func (r *Registry) Publish(ctx context.Context, req Publish) (*Report, error) {
	report, err := r.publish(ctx, req, 0)
	if err == nil && req.Start != nil && !req.Start.Behind && !req.DryRun {
		err = unavailable(r.noteStart(ctx, req.Start.Digest))
	}
	return report, err
}

// Rollback publishes an old version again. Quests that it brings back resume their progress.
func (r *Registry) Rollback(ctx context.Context, req Rollback) (*Report, error) {
	rec, err := r.record(ctx, req.To)
	if err != nil {
		return nil, unavailable(err)
	}
	files, err := r.getFiles(ctx, rec)
	if err != nil {
		return nil, unavailable(err)
	}
	again := Publish{Files: files, IfMatch: req.IfMatch, Force: req.Force, DryRun: req.DryRun, Note: req.Note}
	return r.publish(ctx, again, req.To)
}

func (r *Registry) publish(ctx context.Context, req Publish, rollbackTo int64) (*Report, error) {
	return changeHead(ctx, r, func(live *edition) (*Report, error) {
		p, err := propose(live, req)
		if err != nil {
			return nil, err
		}
		p.rollbackTo = rollbackTo
		if err := r.rebase(ctx, live, p); err != nil {
			return nil, err
		}
		return r.attempt(ctx, live, p)
	})
}

// changeHead runs change on the newest edition, and again each time that a rival swaps the head first.
func changeHead[T any](ctx context.Context, r *Registry, change func(live *edition) (T, error)) (none T, err error) {
	if err := r.publishing.take(ctx); err != nil {
		return none, err
	}
	defer r.publishing.give()
	for range maxSwaps {
		if err := r.Refresh(ctx); err != nil {
			return none, unavailable(err)
		}
		outcome, err := change(r.live.Load())
		_, refused := errors.AsType[catalog.Errors](err)
		switch {
		case err == nil:
			return outcome, nil
		case errors.Is(err, store.ErrConflict):
		case refused || errors.Is(err, ErrMoved) || errors.Is(err, ErrWouldUndo):
			return none, err
		default:
			return none, unavailable(err)
		}
	}
	return none, fault.New(fault.Busy, "other publishers got in first %d times", maxSwaps)
}

func propose(live *edition, req Publish) (*proposal, error) {
	if len(req.Note) > MaxNoteBytes {
		return nil, fault.New(fault.LimitExceeded, "the note has %d bytes; the limit is %d", len(req.Note), MaxNoteBytes)
	}
	parsed, err := catalog.Parse(req.Files)
	if err != nil {
		return nil, err
	}
	if req.IfMatch != nil && *req.IfMatch != live.head.Version {
		return nil, fmt.Errorf("%w: it is version %d, not %d", ErrMoved, live.head.Version, *req.IfMatch)
	}
	return &proposal{Publish: req, parsed: parsed, agenda: live.head.agendaRef}, nil
}

// newReport is the report of a proposal that changes nothing.
func (r *Registry) newReport(live *edition, p *proposal) *Report {
	return &Report{
		Version: live.head.Version, Previous: live.head.Version, DryRun: p.DryRun, Merged: p.merged,
		Changes: []string{}, Conflicts: p.conflicts, Warnings: r.warnings(p),
	}
}

func (r *Registry) attempt(ctx context.Context, live *edition, p *proposal) (*Report, error) {
	p.digest = digest(p.parsed.JSON)
	report := r.newReport(live, p)
	if known, err := r.known(ctx, p, live.head); known || err != nil {
		return report, err
	}

	past, err := getJSONBlob[lineage](ctx, r, live.head.Lineage)
	if err != nil {
		return nil, err
	}
	before, after := live.index.Catalog(), p.parsed.Catalog
	problems := r.checkSources(p.parsed)
	if p.rollbackTo == 0 {
		refusals, warnings := past.check(before, p.parsed)
		problems, report.Warnings = append(problems, refusals...), append(report.Warnings, warnings...)
	}
	if len(problems) > 0 {
		return nil, problems
	}

	after.Version, p.now = live.head.Version+1, r.opts.Now()
	compared, err := r.compare(ctx, p, before, past)
	if err != nil {
		return nil, err
	}
	report.Version, report.Changed = after.Version, true
	proposed := Source{Version: report.Version, Files: p.Files, JSON: p.parsed.JSON}
	if err := report.describe(compared, r.Live().Modes(), p.parsed, live.source, proposed); err != nil {
		return nil, err
	}
	past = past.after(before, after)
	if p.scheduled == 0 {
		if err := r.checkWaiting(ctx, report, live, p, past); err != nil {
			return nil, err
		}
	}
	if p.DryRun {
		return report, nil
	}
	if err := p.refuseConflicts(report); err != nil {
		return nil, err
	}
	return report, r.swap(ctx, live, p, past)
}

// describe fills in what a comparison means for players, and the diff. Warnings are placed in `written`.
func (report *Report) describe(
	compared *edit.Comparison, modes def.Modes, written *catalog.Parsed, from, to Source,
) (err error) {
	report.Changes, report.Urgent, report.Losses = tell(compared, modes)
	for _, shut := range compared.NeverOpen() {
		report.Warnings = append(report.Warnings, at(written, shut.Quest, "quest %d %s", shut.Quest.ID, neverOpens(shut)))
	}
	report.Diff, err = diff(from, to)
	return err
}

// overridesConflicts is true for a start too: it has nobody to ask, and a node must not stay down for a schedule.
func (p *proposal) overridesConflicts() bool { return p.Force || p.Start != nil }

func (p *proposal) refuseConflicts(report *Report) error {
	if len(report.Conflicts) == 0 || p.overridesConflicts() {
		return nil
	}
	return fault.New(fault.WrongState, "nothing was changed, because of a conflict: %s. To go on anyway, give --force "+
		"(force=true)", strings.Join(report.Conflicts, "; "))
}

// known reports whether there is nothing to publish.
func (r *Registry) known(ctx context.Context, p *proposal, h head) (bool, error) {
	if p.Start == nil {
		return p.digest == h.Digest, nil
	}
	p.Start.Digest = p.digest
	wanted, err := r.wants(ctx, p.Start, h)
	return !wanted, err
}

// swap writes what the new head refers to, and then the head. The writes before the last are
// the same whoever makes them, so a loser or a crash harms nothing.
func (r *Registry) swap(ctx context.Context, live *edition, p *proposal, past lineage) (err error) {
	c := p.parsed.Catalog
	next := &edition{index: index.New(c), source: Source{Version: c.Version, Files: p.Files, JSON: p.parsed.JSON}}
	next.head.Reconcile, next.head.agendaRef = c.Reconcile, p.agenda
	next.head.VersionInfo = VersionInfo{
		Version: c.Version, Time: p.now.UTC().Truncate(time.Second), Quests: len(c.Quests),
		Digest: p.digest, Note: p.Note, RollbackTo: p.rollbackTo, Scheduled: p.scheduled,
		Rewritten: named(p.rewritten),
	}
	if next.head.Files, err = r.putFiles(ctx, p.Files); err != nil {
		return err
	}
	if next.head.Inherited, err = r.putJSONBlob(ctx, edit.InheritanceOf(c)); err != nil {
		return err
	}
	if len(past) > 0 {
		if next.head.Lineage, err = r.putJSONBlob(ctx, past); err != nil {
			return err
		}
	}
	if live.head.Version > 0 {
		if _, err := r.putJSON(ctx, versionDoc(live.head.Version), store.AnyRev, live.head.record); err != nil {
			return err
		}
	}
	if next.rev, err = r.putJSON(ctx, headDoc, live.rev, next.head); err != nil {
		return err
	}
	r.install(next)
	return nil
}

func (r *Registry) checkSources(parsed *catalog.Parsed) (problems catalog.Errors) {
	for _, attr := range parsed.Catalog.Attrs {
		if attr.Source == "" || r.opts.AnySource || slices.Contains(r.opts.Sources, attr.Source) {
			continue
		}
		problem := parsed.LocateAttr(attr.Name)
		problem.Message = fmt.Sprintf("source %q is not a data service in the server's config, which has %q",
			attr.Source, r.opts.Sources)
		problems = append(problems, problem)
	}
	return problems
}

func (r *Registry) warnings(p *proposal) []catalog.Problem {
	parsed := p.parsed
	warnings := append([]catalog.Problem{}, parsed.Warnings...)
	for _, note := range p.rewritten {
		warnings = append(warnings, catalog.Problem{Message: note})
	}
	imported, told := r.lists.Load().lists, map[string]bool{}
	for _, q := range parsed.Catalog.Quests {
		if q.Audience == nil || q.Audience.List == "" {
			continue
		}
		if name := q.Audience.List; imported[name] == nil && !told[name] {
			told[name] = true
			warnings = append(warnings,
				at(parsed, q, "list %q has not been imported, so its quests are hidden from everyone", name))
		}
	}
	return warnings
}
