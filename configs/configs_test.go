package configs

import (
	"io/fs"
	"testing"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/model/def"
)

// Package scenario runs the sample's scenarios on each store.
func TestTheSampleIsCleanAndUsesEveryKind(t *testing.T) {
	names, err := fs.Glob(FS, "catalog/*.*")
	if err != nil {
		t.Fatal(err)
	}
	files := make([]catalog.File, len(names))
	for i, name := range names {
		files[i].Name = name
		if files[i].Data, err = FS.ReadFile(name); err != nil {
			t.Fatal(err)
		}
	}
	parsed, err := catalog.Parse(files)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range parsed.Warnings {
		t.Error(warning)
	}

	used := map[string]bool{}
	use := func(c *def.Cond) { used[c.Kind.Name] = true }
	for _, q := range parsed.Catalog.Quests {
		used[q.Model.Name] = true
		if q.Unlock != nil {
			q.Unlock.Walk(use)
		}
		for _, task := range q.Tasks {
			for _, rule := range task.Rules {
				if rule == nil {
					continue
				}
				rule.When.Walk(use)
				for _, action := range rule.Do {
					used[action.Kind.Name] = true
				}
			}
		}
	}
	check := func(name string) {
		if !used[name] {
			t.Errorf("the sample never uses %q", name)
		}
	}
	vocabulary := hfsm.Vocabulary()
	for _, kind := range vocabulary.Conds {
		check(kind.Name)
	}
	for _, kind := range vocabulary.Actions {
		check(kind.Name)
	}
	for _, kind := range vocabulary.Models {
		check(kind.Name)
	}
}
