package registry

import (
	"context"
	"fmt"
	"strings"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/fault"
)

// maxNamed is how many entries or errors one sentence names.
const maxNamed = 5

// baseSource is Source, but version 0 is the empty catalog.
func (r *Registry) baseSource(ctx context.Context, version int64) (Source, error) {
	if version == 0 {
		return emptySource(), nil
	}
	return r.Source(ctx, version)
}

// patchOf finds what a proposal changes in the catalog that it began from.
func patchOf(base Source, p *proposal) (*catalog.Patch, error) {
	before, err := catalog.ContentOf(base.JSON)
	if err != nil {
		return nil, err
	}
	after, err := catalog.ContentOf(p.parsed.JSON)
	if err != nil {
		return nil, err
	}
	return catalog.Diff(before, after), nil
}

// rebase makes a proposal that began from an earlier version keep what has been published since.
func (r *Registry) rebase(ctx context.Context, live *edition, p *proposal) error {
	if p.Base == nil || *p.Base == live.head.Version {
		return nil
	}
	base, err := r.baseSource(ctx, *p.Base)
	if err != nil {
		return err
	}
	patch, err := patchOf(base, p)
	if err != nil {
		return err
	}
	merged, conflicts, err := merge(live.source, patch, base.Files, p.Files)
	if err != nil {
		return fault.New(fault.WrongState, "with what was published since version %d, the catalog is not valid: %s",
			base.Version, firstLines(err))
	}
	if len(conflicts) > 0 {
		p.conflicts = append(p.conflicts, fmt.Sprintf(
			"someone else has changed %s since version %d, and this would undo their change", named(conflicts), base.Version))
	}
	// Problems keep their places in the files that were sent.
	p.parsed.Catalog, p.parsed.JSON = merged.Parsed.Catalog, merged.Parsed.JSON
	p.Files, p.merged, p.rewritten = merged.Files, true, merged.Notes
	return nil
}

// merge applies a patch, which made `edited` of `base`, to the live catalog and its files.
func merge(live Source, patch *catalog.Patch, base, edited []catalog.File) (*catalog.Merged, []catalog.Entry, error) {
	content, err := catalog.ContentOf(live.JSON)
	if err != nil {
		return nil, nil, err
	}
	want, conflicts := patch.Apply(content)
	merged, err := catalog.Merge(catalog.Sides{Base: base, Edited: edited, Live: live.Files}, content, want)
	if err == nil && catalog.Diff(content, want).Empty() {
		merged.Parsed.JSON = live.JSON // another layout must not pass for another catalog
	}
	return merged, conflicts, err
}

// named spells the first of a list.
func named[T any](list []T) string {
	words := make([]string, min(len(list), maxNamed))
	for i := range words {
		words[i] = fmt.Sprint(list[i])
	}
	text := strings.Join(words, ", ")
	if more := len(list) - len(words); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// firstLines makes one sentence of a catalog's errors.
func firstLines(err error) string { return named(strings.Split(err.Error(), "\n")) }
