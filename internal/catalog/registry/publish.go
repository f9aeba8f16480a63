package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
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
	DryRun  bool
	Start   *Start // if a node publishes its --catalog
	Note    string
}

// Rollback asks for an old version's content to be published again, as a new version.
type Rollback struct {
	To      int64
	IfMatch *int64
	DryRun  bool
}

// Report says what a publish did or, after a dry run, would do.
type Report struct {
	Version  int64             `json:"version"`
	Previous int64             `json:"previous"`
	Changed  bool              `json:"changed"`
	DryRun   bool              `json:"dry_run,omitempty"`
	Changes  []string          `json:"changes" doc:"What happens to players, in words."`
	Urgent   int               `json:"urgent" doc:"So many of the changes, the first ones, say what ends at once, is dropped or can never open."`
	Warnings []catalog.Problem `json:"warnings"`
	Diff     string            `json:"diff"`
}

// proposal is a parsed catalog on its way to being live.
type proposal struct {
	Publish
	parsed     *catalog.Parsed
	digest     string
	rollbackTo int64
	now        time.Time
}

// Publish makes a catalog live, whole or not at all. Its error is a catalog.Errors, ErrMoved,
// ErrWouldUndo or a *fault.Error.
func (r *Registry) Publish(ctx context.Context, req Publish) (*Report, error) {
	if len(req.Note) > MaxNoteBytes {
		return nil, fault.New(fault.LimitExceeded, "the note has %d bytes; the limit is %d", len(req.Note), MaxNoteBytes)
	}
	report, err := r.publish(ctx, &proposal{Publish: req})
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
	again := Publish{Files: files, IfMatch: req.IfMatch, DryRun: req.DryRun}
	return r.publish(ctx, &proposal{Publish: again, rollbackTo: req.To})
}

func (r *Registry) publish(ctx context.Context, p *proposal) (*Report, error) {
	if err := r.publishing.take(ctx); err != nil {
		return nil, err
	}
	defer r.publishing.give()
	for range maxSwaps {
		// Each attempt needs a catalog of its own, since it writes into it what is inherited.
		parsed, err := catalog.Parse(p.Files)
		if err != nil {
			return nil, err
		}
		p.parsed, p.digest = parsed, digest(parsed.JSON)
		report, err := r.attempt(ctx, p)
		_, refused := errors.AsType[catalog.Errors](err)
		switch {
		case errors.Is(err, store.ErrConflict):
			// Another publish came first: compare the catalog again, with that one.
		case refused || errors.Is(err, ErrMoved) || errors.Is(err, ErrWouldUndo):
			return nil, err
		default:
			return report, unavailable(err)
		}
	}
	return nil, fault.New(fault.Busy, "other publishers got in first %d times", maxSwaps)
}

func (r *Registry) attempt(ctx context.Context, p *proposal) (*Report, error) {
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	live := r.live.Load()
	previous := live.head.Version
	if p.IfMatch != nil && *p.IfMatch != previous {
		return nil, fmt.Errorf("%w: it is version %d, not %d", ErrMoved, previous, *p.IfMatch)
	}
	report := &Report{
		Version: previous, Previous: previous, DryRun: p.DryRun, Warnings: r.warnings(p.parsed), Changes: []string{},
	}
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

	after.Version, p.now = previous+1, r.opts.Now()
	compared, err := r.compare(ctx, p, before, past)
	if err != nil {
		return nil, err
	}
	report.Version, report.Changed = after.Version, true
	report.Changes, report.Urgent = tell(compared, r.Live().Modes())
	for _, shut := range compared.NeverOpen() {
		report.Warnings = append(report.Warnings, at(p.parsed, shut.Quest, "quest %d %s", shut.Quest.ID, neverOpens(shut)))
	}
	proposed := Source{Version: report.Version, Files: p.Files, JSON: p.parsed.JSON}
	if report.Diff, err = diff(live.source, proposed); err != nil || p.DryRun {
		return report, err
	}
	return report, r.swap(ctx, live, p, past.after(before, after))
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
	next.head.Reconcile = c.Reconcile
	next.head.VersionInfo = VersionInfo{
		Version: c.Version, Time: p.now.UTC().Truncate(time.Second), Quests: len(c.Quests),
		Digest: p.digest, Note: p.Note, RollbackTo: p.rollbackTo,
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

func (r *Registry) warnings(parsed *catalog.Parsed) []catalog.Problem {
	warnings := append([]catalog.Problem{}, parsed.Warnings...)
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
