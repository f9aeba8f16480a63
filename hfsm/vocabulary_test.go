package hfsm_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
)

// The parser ignores a common field that it does not know, and a bad format shows only in a publish report.
func TestKindsAreDeclaredSoundly(t *testing.T) {
	check := func(kind string, fields, common []string, settings []*def.Setting) {
		for _, field := range fields {
			if !slices.Contains(common, field) {
				t.Errorf("%s: %q is not a common field; declare it as a setting", kind, field)
			}
		}
		for _, s := range settings {
			if s.Doc == "" || strings.Count(s.Words, "%") != 1 {
				t.Errorf("%s: setting %q needs a Doc, and Words with one verb", kind, s.Name)
			}
			if s.Type == def.WholeSetting && s.Max <= s.Min {
				t.Errorf("%s: setting %q needs a Max above its Min", kind, s.Name)
			}
		}
	}
	words := hfsm.Vocabulary()
	for _, k := range words.Conds {
		check(k.Name, k.Fields, []string{"at_least", "at_most", "where", "of", "tag", "max_per_day", "max_per_week", "reset_on"}, k.Settings)
		if k.Sums && k.Amount == nil {
			t.Errorf("%s: a condition that Sums needs an Amount", k.Name)
		}
	}
	for _, k := range words.Actions {
		check(k.Name, k.Fields, []string{"amount", "delta", "meta"}, k.Settings)
	}
	for _, k := range words.Models {
		check(k.Name, nil, nil, k.Settings)
	}
}
