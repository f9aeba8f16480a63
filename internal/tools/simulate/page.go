package simulate

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

//go:embed page.html
var pageText string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"comma": humanize.Comma, "attempts": attempts, "rate": rate, "median": median, "duration": duration,
	"percent": func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
	"paid":    func(items []Item) string { return beside(items, total) },
	"each":    func(items []Item) string { return beside(items, perPlayer) },
	"all":     func(items []Item) string { return beside(items, estimate) },
	"amounts": func(totals []int64) string { return beside(totals, humanize.Comma) },
}).Parse(pageText))

// The plot of an item, in the units of its viewBox.
const plotLeft, plotRight, plotTop, plotBottom = 44.0, 312.0, 8.0, 116.0

type pageData struct {
	*Report
	Items  []itemRow
	Quests []questRow
}

type tick struct {
	At    string
	Label string
}

type plot struct {
	Lines []string // each result's points
	Ticks []tick
}

// HTML is the report as one page that needs no other file and no script.
func (r *Report) HTML() ([]byte, error) {
	var text bytes.Buffer
	err := page.Execute(&text, pageData{r, r.itemRows(), r.questRows()})
	return text.Bytes(), err
}

// Series is the class that colours a result.
func (d pageData) Series(i int) string {
	if d.Compares() && i == 0 {
		return "before"
	}
	return "after"
}

// Plot draws the running total of each result, day by day.
func (d pageData) Plot(row itemRow) (p plot) {
	top := 2.0
	for _, item := range row.Paid {
		top = max(top, float64(item.Total))
	}
	unit := max(math.Pow(10, math.Floor(math.Log10(top/2)))/5, 1)
	top = 2 * unit * math.Ceil(top/2/unit)
	y := func(amount float64) float64 { return plotBottom - (plotBottom-plotTop)*amount/top }
	for _, amount := range []float64{0, top / 2, top} {
		value, prefix := humanize.ComputeSI(amount)
		p.Ticks = append(p.Ticks, tick{fmt.Sprintf("%.1f", y(amount)), humanize.FtoaWithDigits(value, 2) + prefix})
	}
	days := max(d.End.Sub(d.Start).Hours()/24, 1e-9)
	for _, item := range row.Paid {
		points, sum := []string{fmt.Sprintf("%.1f,%.1f", plotLeft, plotBottom)}, 0.0
		for day, amount := range item.Daily {
			sum = min(sum+float64(amount), top)
			points = append(points, fmt.Sprintf("%.1f,%.1f", plotLeft+(plotRight-plotLeft)*min(float64(day+1)/days, 1), y(sum)))
		}
		p.Lines = append(p.Lines, fmt.Sprintf("%s %.1f,%.1f", strings.Join(points, " "), plotRight, y(sum)))
	}
	return p
}

// TimeAt places a time on a logarithmic axis from under a minute to the length of the run.
func (d pageData) TimeAt(seconds int64) string {
	const shortest = 20.0
	longest := max(d.End.Sub(d.Start), time.Hour).Seconds() * 1.3
	return fmt.Sprintf("%.1f%%", 2+96*math.Log(max(float64(seconds), shortest)/shortest)/math.Log(longest/shortest))
}

// TimeTicks label that axis.
func (d pageData) TimeTicks() (ticks []tick) {
	labels := []string{"1m", "10m", "1h", "1d", "7d", "90d"}
	for i, seconds := range []int64{60, 600, 3600, 86400, 7 * 86400, 90 * 86400} {
		if float64(seconds) <= max(d.End.Sub(d.Start), time.Hour).Seconds() {
			ticks = append(ticks, tick{d.TimeAt(seconds), labels[i]})
		}
	}
	return ticks
}
