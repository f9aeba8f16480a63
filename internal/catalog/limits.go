package catalog

import (
	"fmt"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

// MaxBytes bounds a catalog's files together, and the catalog once its anchors are expanded.
const MaxBytes = 32 << 20

// docs/reference/limits.md lists these limits.
const (
	maxFiles  = 10_000
	maxValues = 4_000_000 // scalars, lists and mappings, with anchors expanded
	maxDepth  = 64

	maxCells    = 4_000_000  // in all tables together
	maxRowTests = 20_000_000 // comparisons for the `where` of every `each`, where no index helps

	maxQuests   = 100_000
	maxAttrs    = 100_000
	maxBoxes    = 1_000
	maxTasks    = def.MaxTasks
	maxRequires = 1_000
	maxParts    = 256 // in one `when`, at any depth
	maxActions  = 256 // in one `do`
	maxBranches = 1_000
	maxOptions  = 100
	maxOneOf    = 10_000 // values that one tag may match

	maxNameBytes = event.MaxNameBytes
	maxTextBytes = event.MaxTextBytes
	maxFreeBytes = 64 << 10 // one `meta` or `to`

	maxTimes        = 1_000_000
	maxUnaidedTimes = 10_000 // for a loop whose runs all fall in one commit
	maxEmitChain    = 32
	maxWeight       = 1_000_000_000_000
	maxDays         = def.MaxDays
	day             = 24 * time.Hour

	maxProblems = 1_000
)

var (
	errTooLarge = fmt.Errorf("the catalog is larger than the limit of %d MiB", MaxBytes>>20)
	errTooMany  = fmt.Errorf("the catalog has more than the limit of %d files", maxFiles)
	errTooDeep  = fmt.Errorf("nesting is deeper than the limit of %d", maxDepth)
	errExpanded = fmt.Errorf("with its aliases expanded, the catalog passes the limit of %d MiB or %d values",
		MaxBytes>>20, maxValues)
	errRepeated = fmt.Errorf("with its templates repeated, the catalog passes the limit of %d MiB or %d values",
		MaxBytes>>20, maxValues)
)
