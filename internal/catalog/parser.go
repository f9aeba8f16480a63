package catalog

import (
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// suggestionBudget bounds the letters compared for all of a catalog's suggestions.
const suggestionBudget = 100_000_000

// parser holds what has been read so far.
type parser struct {
	words    def.Vocabulary
	catalog  *def.Catalog
	calendar def.Calendar // what quests inherit

	attrs  map[string]declared[def.Attr]
	boxes  map[string]declared[def.Box]
	items  map[string]declared[item] // nil if no file has `items`
	keys   map[event.Key]string
	quests []*quest
	byID   map[uint32]*quest

	statistics []*value             // their declarations, which are read once every attribute is known
	lists      map[*def.Cond]*value // where each condition lists its quests or tasks
	texts      []translated

	// stored is set for a catalog that was published once. Only what cannot be understood is an error then.
	stored bool
	// partial is set for a file of which only a part is a catalog.
	partial bool

	errors, warnings problems
	compared         int
}

// declared is a definition and where it stands.
type declared[T any] struct {
	def *T
	at  *value
}

func newParser() *parser {
	return &parser{
		words:   hfsm.Vocabulary(),
		catalog: &def.Catalog{},
		attrs:   map[string]declared[def.Attr]{},
		boxes:   map[string]declared[def.Box]{},
		keys:    map[event.Key]string{},
		byID:    map[uint32]*quest{},
		lists:   map[*def.Cond]*value{},
	}
}

// errorf reports what has no meaning. To forbid what an earlier release ran, use refusef or limit.
func (p *parser) errorf(v *value, format string, args ...any) { p.errors.addf(v, format, args...) }

// refusef reports what has a meaning, and has been read, but may not be published.
func (p *parser) refusef(v *value, format string, args ...any) {
	if !p.stored {
		p.errorf(v, format, args...)
	}
}

// limit lifts a bound for a stored catalog, which met the bounds of its day.
func (p *parser) limit(most int) int {
	if p.stored {
		return math.MaxInt
	}
	return most
}

func (p *parser) warnf(v *value, format string, args ...any) { p.warnings.addf(v, format, args...) }

// suggest returns `; did you mean "name"?` for the name nearest to a misspelt one, or else `otherwise`.
func (p *parser) suggest(wrong string, names iter.Seq[string], otherwise string) string {
	if len(wrong) > maxNameBytes || p.errors.overflow {
		return otherwise
	}
	wrong = strings.ToLower(wrong)
	best, nearest := "", min(len(wrong)/2, 2+len(wrong)/8)
	for name := range names {
		p.compared += (len(name) + 4) * (len(wrong) + 4)
		if p.compared > suggestionBudget {
			return otherwise
		}
		distance := levenshtein.ComputeDistance(wrong, strings.ToLower(name))
		if distance < nearest || distance == nearest && (best == "" || name < best) {
			best, nearest = name, distance
		}
	}
	if best == "" {
		return otherwise
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// oneOf spells a choice: "a, b or c".
func oneOf(words []string) string { return spellList(words, " or ") }

// allOf spells a list: "a, b and c".
func allOf(words []string) string { return spellList(words, " and ") }

func spellList(words []string, beforeLast string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + beforeLast + words[len(words)-1]
}
