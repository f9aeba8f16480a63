package simulate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

// maxIdleNotes keeps a catalog full of past events from burying the report.
const maxIdleNotes = 10

// neverRan names the quests that no player had open, of which the figures therefore say nothing.
// Those that open later come first, since an edit is most likely about them.
func (w *world) neverRan() []string {
	var later, others []string
	for _, q := range w.catalog.Quests {
		if w.tally.counts[w.tally.first[q.Index]].attempts > 0 {
			continue
		}
		name := strings.TrimSpace(fmt.Sprintf("Quest %d %s", q.ID, q.Name.Default))
		if why, ahead := w.whyIdle(q); ahead {
			later = append(later, fmt.Sprintf("%s never ran: %s.", name, why))
		} else {
			others = append(others, fmt.Sprintf("%s never ran: %s.", name, why))
		}
	}
	notes := slices.Concat(later, others)
	if more := len(notes) - maxIdleNotes; more > 0 {
		notes = append(notes[:maxIdleNotes], fmt.Sprintf("%d more quests never ran; they have no attempts.", more))
	}
	return notes
}

func (w *world) whyIdle(q *def.Quest) (why string, opensLater bool) {
	in := w.opts.Inputs
	for next := range edit.Openings(q, in.startMs) {
		if next.StartMs >= in.endMs {
			opens := time.UnixMilli(next.StartMs).UTC().Format(time.DateOnly)
			return fmt.Sprintf("it opens after the run; give --start %s", opens), true
		}
		if next.UntilMs > in.startMs {
			return "it was locked or hidden for every player", false
		}
	}
	return "its window ended before the run", false
}
