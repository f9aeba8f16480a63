package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/def"
)

const forcedPatience = 5 * time.Second

// outlook is a catalog that is live, or will be once some scheduled publishes have been made.
type outlook struct {
	catalog *def.Catalog
	json    []byte
	content *catalog.Content
	past    lineage
}

func newOutlook(c *def.Catalog, json []byte, past lineage) (outlook, error) {
	content, err := catalog.ContentOf(json)
	return outlook{c, json, content, past}, err
}

func (r *Registry) liveOutlook(ctx context.Context, live *edition) (outlook, error) {
	past, err := getJSONBlob[lineage](ctx, r, live.head.Lineage)
	if err != nil {
		return outlook{}, err
	}
	return newOutlook(live.index.Catalog(), live.source.JSON, past)
}

func changedMeanwhile(conflicts []catalog.Entry) string {
	return fmt.Sprintf("it changes %s, which another publish changes first", named(conflicts))
}

func notValid(err error) string { return "the catalog would not be valid: " + firstLines(err) }

// step tries a patch by the rules of a publish. With a problem, the outlook is nil unless the patch only conflicts.
func (r *Registry) step(from outlook, patch *catalog.Patch) (next *outlook, problem string) {
	want, conflicts := patch.Apply(from.content)
	if len(conflicts) > 0 {
		problem = changedMeanwhile(conflicts)
	}
	parsed, err := want.Parse()
	if err != nil {
		return nil, cmp.Or(problem, notValid(err))
	}
	refusals, _ := from.past.check(from.catalog, parsed)
	if refusals := append(r.checkSources(parsed), refusals...); len(refusals) > 0 {
		return nil, cmp.Or(problem, notValid(placeless(refusals)))
	}
	parsed.Catalog.Version = from.catalog.Version + 1
	return &outlook{parsed.Catalog, parsed.JSON, want, from.past.after(from.catalog, parsed.Catalog)}, problem
}

// placeless keeps the messages of problems that were found in no file of anyone's.
func placeless(problems []catalog.Problem) (list catalog.Errors) {
	for _, problem := range problems {
		list = append(list, catalog.Problem{Message: problem.Message})
	}
	return list
}

// forecast makes the plans in turn, in memory, and says by id why each that would fail would.
// If times is not nil, it is told of each catalog that would go live.
func (r *Registry) forecast(
	ctx context.Context, from outlook, plans []plan, times *timings,
) (outlook, map[int64]string, error) {
	problems := map[int64]string{}
	for _, one := range plans {
		if ctx.Err() != nil {
			return from, nil, context.Cause(ctx)
		}
		patch, err := getJSONBlob[catalog.Patch](ctx, r, one.Patch)
		if err != nil {
			return from, nil, err
		}
		next, problem := r.step(from, &patch)
		if problem != "" {
			problems[one.ID] = problem
			continue
		}
		from = *next
		if times != nil {
			times.add(from.catalog, one.At.UnixMilli())
		}
	}
	return from, problems, nil
}

// standing is the forecast from the live catalog, for one revision of the head.
type standing struct {
	rev      int64
	problems map[int64]string
	timings  *timings
}

// standingOf keeps its result, since open pages keep asking.
func (r *Registry) standingOf(ctx context.Context, live *edition) (*standing, error) {
	if known := r.standing.Load(); known != nil && known.rev == live.rev {
		return known, nil
	}
	return share(ctx, &r.flights, fmt.Sprint("forecast/", live.rev), func(ctx context.Context) (*standing, error) {
		s := &standing{rev: live.rev, timings: newTimings(live.index.Catalog())}
		a, err := r.getAgenda(ctx, live.head)
		if err != nil {
			return nil, err
		}
		if len(a.Waiting) > 0 {
			from, err := r.liveOutlook(ctx, live)
			if err != nil {
				return nil, err
			}
			if _, s.problems, err = r.forecast(ctx, from, a.Waiting, s.timings); err != nil {
				return nil, err
			}
		}
		r.standing.Store(s)
		return s, nil
	})
}

// checkLater adds to a report what a change from `before` to `after` does to the plans that come later.
func (r *Registry) checkLater(
	ctx context.Context, report *Report, live *edition, before, after outlook, later []plan,
) error {
	_, problems, err := r.forecast(ctx, after, later, nil)
	var known *standing
	if err == nil && len(problems) > 0 {
		known, err = r.standingOf(ctx, live)
	}
	if err != nil {
		return err
	}
	changedBefore := map[catalog.Entry]bool{} // by an earlier plan, so that a later one still has its work to do
	for _, one := range later {
		// One that would fail anyway must not stand in the way of every publish.
		if problem := problems[one.ID]; problem != "" && known.problems[one.ID] == "" {
			report.Conflicts = append(report.Conflicts, fmt.Sprintf("%s would then fail: %s", one, problem))
		}
		patch, err := getJSONBlob[catalog.Patch](ctx, r, one.Patch)
		if err != nil {
			return err
		}
		early := slices.DeleteFunc(patch.Changes, func(change catalog.Change) bool {
			again := changedBefore[change.Entry]
			changedBefore[change.Entry] = true
			return again || change.MadeIn(before.content) || !change.MadeIn(after.content)
		})
		if len(early) > 0 {
			message := fmt.Sprintf("this does early what %s was to do: %s", one, named(early))
			report.Warnings = append(report.Warnings, catalog.Problem{Message: message})
		}
	}
	return nil
}

// checkWaiting is checkLater for a publish that is made now. `past` is the lineage after it.
func (r *Registry) checkWaiting(ctx context.Context, report *Report, live *edition, p *proposal, past lineage) error {
	if live.head.Due.IsZero() {
		return nil
	}
	a, err := r.getAgenda(ctx, live.head)
	if err != nil {
		return err
	}
	before, err := r.liveOutlook(ctx, live)
	if err != nil {
		return err
	}
	after, err := newOutlook(p.parsed.Catalog, p.parsed.JSON, past)
	if err != nil {
		return err
	}
	if p.DryRun || !p.overridesConflicts() {
		return r.checkLater(ctx, report, live, before, after, a.Waiting)
	}
	// The outcome only informs, so an urgent fix to a huge catalog does not wait long for it.
	ctx, cancel := context.WithTimeout(ctx, forcedPatience)
	defer cancel()
	if err := r.checkLater(ctx, report, live, before, after, a.Waiting); err != nil {
		message := fmt.Sprintf("this was not tried against all the scheduled publishes: %v", err)
		report.Warnings = append(report.Warnings, catalog.Problem{Message: message})
	}
	return nil
}
