package httpapi

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/codec/intake"
)

// MaxUndeclared bounds Tally.Undeclared.
const MaxUndeclared = 20

// undeclared tells a misspelt attribute, which is a mistake, from an event that no quest happens to want.
func (a *api) undeclared(items []intake.Item) (names []string) {
	if a.Registry == nil { // a router has no catalog
		return nil
	}
	live := a.Registry.Live()
	for i := 0; i < len(items) && len(names) < MaxUndeclared; i++ {
		ev := &items[i].Event
		if items[i].Err != nil || live.Declares(ev) {
			continue
		}
		name := ev.Attr
		if ev.HasKey {
			name = fmt.Sprint(ev.Key)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
