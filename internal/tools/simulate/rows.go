package simulate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// itemRow and questRow line the results up for the table and the page. Each slice has one entry a result.
type itemRow struct {
	Name    string
	Paid    []Item
	Change  string
	Sources []sourceRow
}

type sourceRow struct {
	Name   string
	Totals []int64
}

// Changed reports whether the catalogs differ here.
func (s sourceRow) Changed() bool { return s.Totals[0] != s.Totals[len(s.Totals)-1] }

type questRow struct {
	ID, Name string
	Task     bool
	Fared    []*Completion // nil where the catalog lacks it
}

// Compares reports whether there is a baseline.
func (r *Report) Compares() bool { return len(r.Results) == 2 }

func (r *Report) itemRows() (rows []itemRow) {
	last := len(r.Results) - 1
	for _, name := range itemNames(&r.Results[0], &r.Results[last]) {
		row := itemRow{Name: name}
		places := map[string]int{}
		for i := range r.Results {
			item := r.Results[i].item(name)
			row.Paid = append(row.Paid, item)
			for _, s := range item.Sources {
				key := "box " + s.Box
				if s.Quest != nil {
					key = strconv.FormatUint(uint64(*s.Quest), 10)
				}
				if _, known := places[key]; !known {
					places[key], row.Sources = len(row.Sources), append(row.Sources, sourceRow{Totals: make([]int64, last+1)})
				}
				from := &row.Sources[places[key]]
				from.Name, from.Totals[i] = strings.TrimSpace(key+" "+s.Name), s.Total
			}
		}
		row.Change = change(row.Paid[0].Total, row.Paid[last].Total)
		rows = append(rows, row)
	}
	// What changed most comes first.
	slices.SortStableFunc(rows, func(a, b itemRow) int { return cmp.Compare(b.swing(), a.swing()) })
	return rows
}

func (row itemRow) swing() float64 {
	before, after := float64(row.Paid[0].Total), float64(row.Paid[len(row.Paid)-1].Total)
	return math.Abs(after-before) / max(before, after, 1)
}

func (r *Report) questRows() (rows []questRow) {
	var quests [][]questRow // each a quest's row, and then its tasks'
	places := map[uint32]int{}
	for i, result := range slices.Backward(r.Results) {
		for _, q := range result.Quests {
			if _, known := places[q.ID]; !known {
				places[q.ID], quests = len(quests), append(quests, nil)
			}
			group := &quests[places[q.ID]]
			enter := func(id string, c *Completion, task bool) {
				at := slices.IndexFunc(*group, func(row questRow) bool { return row.ID == id })
				if at < 0 {
					at, *group = len(*group), append(*group, questRow{id, c.Name, task, make([]*Completion, len(r.Results))})
				}
				(*group)[at].Fared[i] = c
			}
			enter(fmt.Sprint(q.ID), &q.Completion, false)
			for j := range q.Tasks {
				enter(fmt.Sprintf("%d/%d", q.ID, q.Tasks[j].ID), &q.Tasks[j], true)
			}
		}
	}
	return slices.Concat(quests...)
}

// Summary is one line on the inputs.
func (r *Report) Summary() string {
	const minute = "2006-01-02 15:04"
	kind := "recorded"
	if r.MadeUp {
		kind = "made-up"
	}
	text := fmt.Sprintf("%s %s players, %s events, %s to %s UTC, seed %d", humanize.Comma(int64(r.Players)), kind,
		humanize.Comma(r.Results[0].Events.Total), r.Start.Format(minute), r.End.Format(minute), r.Seed)
	if r.Sample != 1 {
		text += fmt.Sprintf("; a sample of %.4g%%", 100*r.Sample)
	}
	return text
}

func change(before, after int64) string {
	ratio := float64(after) / float64(before)
	switch {
	case before == after:
		return "same"
	case before == 0:
		return "new"
	case after == 0:
		return "gone"
	case ratio >= 1.5:
		return fmt.Sprintf("×%.2f", ratio)
	default:
		return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
	}
}

const none = "-"

func attempts(c *Completion) string {
	if c == nil {
		return none
	}
	return humanize.Comma(int64(c.Attempts))
}

func rate(c *Completion) string {
	if c == nil || c.Attempts == 0 {
		return none
	}
	return fmt.Sprintf("%.1f%%", 100*c.Rate)
}

func median(c *Completion) string {
	if c == nil || c.Seconds == nil {
		return none
	}
	return duration(c.Seconds.P50)
}

func slowest(c *Completion) string {
	if c == nil || c.Seconds == nil {
		return none
	}
	return duration(c.Seconds.P90)
}

func duration(seconds int64) string {
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm", seconds/60)
	case seconds < 86400:
		return fmt.Sprintf("%.1fh", float64(seconds)/3600)
	default:
		return fmt.Sprintf("%.1fd", float64(seconds)/86400)
	}
}

// beside shows each result's figure, or one where they agree.
func beside[T any](values []T, show func(T) string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = show(v)
	}
	return strings.Join(slices.Compact(texts), " → ")
}

func total(item Item) string     { return humanize.Comma(item.Total) }
func estimate(item Item) string  { return humanize.Comma(item.Estimate) }
func perPlayer(item Item) string { return strconv.FormatFloat(item.PerPlayer, 'f', 2, 64) }
func reached(item Item) string   { return humanize.Comma(int64(item.Players)) }
