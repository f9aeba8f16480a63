package catalog

import (
	"slices"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
)

// eventRef reads an attribute that has events, which a statistic has not.
var eventRef = checked(attrRef, func(p *parser, v *value, attr *def.Attr) {
	if attr != nil && attr.Statistic != nil {
		p.errorf(v, "%q is a statistic, which has no events of its own; read it with `value`", attr.Name)
	}
})

// statisticTable is that of the condition, without a target or limits.
func statisticTable(kind *def.CondKind) table[def.Cond] {
	return condTable(kind).only([]string{kind.Name, "where", "of", "tag"})
}

func statisticSchemas() (schemas []schema) {
	for _, kind := range hfsm.Vocabulary().Conds {
		if kind.Statistic {
			s := statisticTable(kind).schema()
			s.Description = "A statistic, kept for the player's whole life. " + kind.Doc
			schemas = append(schemas, s)
		}
	}
	return schemas
}

// statisticKind finds what an attribute's declaration counts. It is nil for an ordinary attribute.
func (p *parser) statisticKind(v *value) *def.CondKind {
	i := slices.IndexFunc(p.words.Conds, func(kind *def.CondKind) bool { return kind.Statistic && v.has(kind.Name) })
	if i < 0 {
		return nil
	}
	return p.words.Conds[i]
}

// readStatistics reads what each statistic counts, and ties it to that attribute.
func (p *parser) readStatistics() {
	for _, v := range p.statistics {
		before := p.errors.count
		c := newCond(p.statisticKind(v))
		statisticTable(c.Kind).read(p, v, c)
		first := p.attrs[v.key]
		switch statistic := first.def; {
		case p.errors.count > before || statistic.Statistic == nil:
		case first.at == v:
			p.lintCondition(v, c)
			statistic.Statistic, c.Attr.Feeds = c, append(c.Attr.Feeds, statistic)
		case statistic.Statistic.Attr != nil && !statistic.Statistic.CountsLike(c):
			p.errorf(v, "%q is declared differently at %s", v.key, first.at.place())
		}
	}
}
