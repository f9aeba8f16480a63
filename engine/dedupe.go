package engine

import (
	"slices"
	"time"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/record"
)

// idWindow is how long the id of an event with this time is sure to have been kept. That is less than
// the attribute's window if the event may first have come before a publish or an upgrade made it grow.
func (e *Engine) idWindow(attr *def.Attr, timeMs int64) time.Duration {
	window, earliestArrivalMs := attr.Dedupe, timeMs-maxAhead.Milliseconds()
	if attr.IDsFromMs != 0 && earliestArrivalMs <= attr.IDsFromMs {
		window = min(window, attr.FormerDedupe)
	}
	former := &e.info.FormerDedupe
	if earliestArrivalMs <= former.UntilMs && slices.Contains(former.Attrs, attr.Name) {
		window = min(window, time.Duration(former.WindowMs)*time.Millisecond)
	}
	return window
}

// appendOffsetFields adds the fields that say whether the job's events from logs have been applied before.
func (j *job) appendOffsetFields(names []string) []string {
	for _, in := range j.inputs {
		if in.event.From.Log == "" {
			continue
		}
		if name := record.OffsetPrefix + in.event.From.Log; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
