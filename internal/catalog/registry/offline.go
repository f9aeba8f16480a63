package registry

import (
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/edit"
)

// Compare is the report of a publish of `next` over `old` at a time, with no store. It knows nothing of earlier
// versions, modes, lists or data services. Its error is a catalog.Errors.
func Compare(old, next []catalog.File, at time.Time) (*Report, error) {
	before, err := catalog.Load(old) // it may be from before a check became stricter
	if err != nil {
		return nil, err
	}
	after, err := catalog.Parse(next)
	if err != nil {
		return nil, err
	}
	if refusals, _ := (lineage{}).check(before.Catalog, after); len(refusals) > 0 {
		return nil, catalog.Errors(refusals)
	}
	report := &Report{
		Version: 1, Previous: 1, DryRun: true, Changes: []string{}, Warnings: append([]catalog.Problem{}, after.Warnings...),
	}
	if digest(before.JSON) == digest(after.JSON) {
		return report, nil
	}
	report.Version, report.Changed = 2, true
	before.Catalog.Version, after.Catalog.Version = report.Previous, report.Version
	compared := edit.Follow(before.Catalog, after.Catalog, nil, at.UnixMilli())
	from, to := Source{report.Previous, old, before.JSON}, Source{report.Version, next, after.JSON}
	return report, report.describe(compared, nil, after, from, to)
}
