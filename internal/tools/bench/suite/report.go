package main

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"slices"
)

// spread is the median of some runs, with the least and the most.
type spread struct{ least, median, most float64 }

func spreadOf(values []float64) spread {
	slices.Sort(values)
	n := len(values)
	return spread{values[0], (values[(n-1)/2] + values[n/2]) / 2, values[n-1]}
}

type ratio struct {
	goal
	spread
}

// attained is 1 at the target, and more when better.
func (r ratio) attained(value float64) float64 {
	if r.atMost {
		return r.target / value
	}
	return value / r.target
}

func compare(rounds []round) (ratios []ratio) {
	for _, g := range goals {
		var values []float64
		for _, r := range rounds {
			switch of, against := r[g.of], r[g.against]; {
			case of.PerSecond == 0 || against.PerSecond == 0:
			case g.figures != nil:
				values = append(values, g.figures(of, against))
			default:
				values = append(values, of.PerSecond/against.PerSecond)
			}
		}
		if len(values) > 0 {
			ratios = append(ratios, ratio{g, spreadOf(values)})
		}
	}
	return ratios
}

func printRates(w io.Writer, rounds []round) {
	median := func(name string, figure func(measurement) float64) float64 {
		var values []float64
		for _, r := range rounds {
			values = append(values, figure(r[name]))
		}
		return spreadOf(values).median
	}
	rate := func(m measurement) float64 { return m.PerSecond }
	fmt.Fprintln(w, "| Case | Per second | p50 ms | p99 ms | questd CPU µs | Redis CPU µs | questd MiB |\n"+
		"|---|--:|--:|--:|--:|--:|--:|")
	for _, c := range cases {
		if median(c.name, rate) > 0 {
			fmt.Fprintf(w, "| %s | %.0f | %.2f | %.2f | %.2f | %.2f | %.0f |\n", c.name, median(c.name, rate),
				median(c.name, func(m measurement) float64 { return m.Latency.P50 }),
				median(c.name, func(m measurement) float64 { return m.Latency.P99 }),
				median(c.name, func(m measurement) float64 { return m.questdMicros }),
				median(c.name, func(m measurement) float64 { return m.redisMicros }),
				median(c.name, func(m measurement) float64 { return m.peakMiB }))
		}
	}
	for _, name := range []string{"one_at_a_time", "batched_lock", "batched_cas", "bare_ack", "lobby_one_by_one"} {
		if median(name, rate) > 0 {
			fmt.Fprintf(w, "| yardstick `%s` | %.0f | | | | | |\n", name, median(name, rate))
		}
	}
}

func printRatios(w io.Writer, ratios []ratio) {
	fmt.Fprintln(w, "\n| Case | Against | Median | Spread | Target | |\n|---|---|--:|--:|--:|---|")
	for _, r := range ratios {
		bound, verdict := "≥", "met"
		if r.atMost {
			bound = "≤"
		}
		if r.attained(r.median) < 1 {
			verdict = "**missed**"
		}
		fmt.Fprintf(w, "| %s | %s | %.2f | %.2f–%.2f | %s %g | %s |\n",
			r.of, r.against, r.median, r.least, r.most, bound, r.target, verdict)
	}
}

// plot draws each ratio as a share of its target, with a whisker for the spread.
func plot(ratios []ratio) []byte {
	const left, unit, row, top, widest = 350, 160, 26, 44, 2.5
	x := func(share float64) float64 { return left + unit*min(share, widest) }
	height := top + row*len(ratios) + 10
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 %d" `+
		`font-family="sans-serif" font-size="13">`+"\n", height)
	fmt.Fprintf(&svg, `<rect width="820" height="%d" fill="#fff"/>`+
		`<text x="%g" y="24" text-anchor="middle">target (further right is better)</text>`+"\n", height, x(1))
	for i, r := range ratios {
		y, colour := top+row*i, "#2a7f62"
		if r.attained(r.median) < 1 {
			colour = "#c8553d"
		}
		a, b := x(r.attained(r.least)), x(r.attained(r.most))
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`,
			left-8, y+13, html.EscapeString(r.of+" ÷ "+r.against))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="17" fill="%s"/>`,
			left, y, x(r.attained(r.median))-left, colour)
		fmt.Fprintf(&svg, `<path d="M%.0f %dH%.0f" stroke="#222"/><text x="%.0f" y="%d">%.2f</text>`+"\n",
			a, y+8, b, max(a, b, x(1))+6, y+13, r.median)
	}
	fmt.Fprintf(&svg, `<path d="M%g 32V%d" stroke="#222" stroke-dasharray="4 3"/></svg>`+"\n", x(1), height-6)
	return svg.Bytes()
}
