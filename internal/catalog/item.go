package catalog

import (
	"maps"
	"math"

	"github.com/questd/questd/internal/model/def"
)

// Items guard against typing slips in rewards. Only the parser knows them: they change nothing that a catalog does.

const maxItems = 100_000

type item struct{ maxAmount int64 }

var itemForm = object(item{math.MaxInt64}, table[item]{
	optional("max_amount", "The most that one action may grant or deposit. Default: no limit.", positiveForm,
		func(it *item, n int64) { it.maxAmount = n }),
})

// readItems declares one file's items, and returns those that are new.
func (p *parser) readItems(v *value) []member {
	if v != nil && p.items == nil {
		p.items = map[string]declared[item]{}
	}
	return p.section(v, maxItems-len(p.items), func(entry *value) bool {
		it := &item{math.MaxInt64}
		if entry.kind != nullNode {
			it = itemForm.read(p, entry)
		}
		return declare(p, p.items, entry, it)
	})
}

// checkItem refuses an item that is not declared, if the catalog has `items`. It returns the most that may be paid.
func (p *parser) checkItem(at *value, name string) (most int64) {
	found, known := p.items[name]
	if known {
		return found.def.maxAmount
	}
	if p.items != nil && name != "" {
		p.refusef(at, "unknown item %q%s", name, p.suggest(name, maps.Keys(p.items), "; declare it under items"))
	}
	return math.MaxInt64
}

// checkReward holds an action that pays an item to that item's declaration.
func (p *parser) checkReward(v *value, a *def.Action) {
	name, most := a.Text, int64(math.MaxInt64)
	switch {
	case a.Box != nil:
		if found, known := p.items[a.Box.Item]; known { // the box answers for an unknown one
			name, most = a.Box.Item, found.def.maxAmount
		}
	case a.Kind.Reward && a.Kind.Arg == def.TextArg:
		most = p.checkItem(v.near(a.Kind.Name), name)
	}
	largest := a.Amount
	for _, step := range a.Steps {
		largest = max(largest, step.Amount)
	}
	if largest > most {
		p.refusef(v.near("amount"), "%d is more than the max_amount of %s, which is %d", largest, name, most)
	}
}

func (p *parser) checkBox(v *value, box *def.Box) {
	if most := p.checkItem(v.near("item"), box.Item); box.Cap > most {
		p.warnf(v.near("cap"), "opening the box can pay more than the max_amount of %s, which is %d", box.Item, most)
	}
}
