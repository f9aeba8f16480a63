package main

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"math"
	"slices"
)

// spread is the median of some runs, with the least and the most. All are 0 without a run.
type spread struct{ least, median, most float64 }

func spreadOf(values []float64) spread {
	if len(values) == 0 {
		return spread{}
	}
	slices.Sort(values)
	n := len(values)
	return spread{values[0], (values[(n-1)/2] + values[n/2]) / 2, values[n-1]}
}

type ratio struct {
	goal
	spread
}

func (r ratio) label() string {
	if r.against == "" {
		return r.of
	}
	return r.of + " ÷ " + r.against
}

// attained is 1 at the target, and more when better.
func (r ratio) attained(value float64) float64 {
	if r.atMost {
		return r.target / value
	}
	return value / r.target
}

// compare gives each goal a ratio, from the rounds in which its cases were measured.
func compare(goals []goal, rounds []round) (ratios []ratio) {
	for _, g := range goals {
		var values []float64
		for _, r := range rounds {
			of, measured := r[g.of]
			against, compared := r[g.against]
			if !measured || !compared && g.against != "" {
				continue
			}
			// A figure that the system does not give, such as CPU or memory, is 0.
			value := g.figure.value(of, against)
			if value > 0 && !math.IsInf(value, 0) {
				values = append(values, value)
			}
		}
		ratios = append(ratios, ratio{g, spreadOf(values)})
	}
	return ratios
}

// median is 0 for a case that no round measured.
func median(rounds []round, name string, figure func(measurement) float64) float64 {
	var values []float64
	for _, r := range rounds {
		if m, ok := r[name]; ok {
			values = append(values, figure(m))
		}
	}
	return spreadOf(values).median
}

func printRates(w io.Writer, cases []benchCase, rounds []round) {
	perSecond := func(m measurement) float64 { return m.PerSecond }
	fmt.Fprintln(w, "| Case | Per second | p50 ms | p99 ms | questd CPU µs | Redis CPU µs | questd MiB |\n"+
		"|---|--:|--:|--:|--:|--:|--:|")
	for _, c := range cases {
		of := func(figure func(measurement) float64) float64 { return median(rounds, c.name, figure) }
		if of(perSecond) > 0 {
			fmt.Fprintf(w, "| %s | %.0f | %.2f | %.2f | %.2f | %.2f | %.0f |\n", c.name, of(perSecond),
				of(func(m measurement) float64 { return m.Latency.P50 }),
				of(func(m measurement) float64 { return m.Latency.P99 }),
				of(func(m measurement) float64 { return m.questdMicros }),
				of(func(m measurement) float64 { return m.redisMicros }),
				of(func(m measurement) float64 { return m.peakMiB }))
		}
	}
	for _, name := range []string{"one_at_a_time", "batched_lock", "batched_cas", "bare_ack", "lobby_one_by_one"} {
		if median(rounds, name, perSecond) > 0 {
			fmt.Fprintf(w, "| yardstick `%s` | %.0f | | | | | |\n", name, median(rounds, name, perSecond))
		}
	}
}

func printRatios(w io.Writer, ratios []ratio) {
	fmt.Fprintln(w, "\n| Case | Figure | Median | Spread | Target | |\n|---|---|--:|--:|--:|---|")
	for _, r := range ratios {
		bound, verdict := "≥", "met"
		if r.atMost {
			bound = "≤"
		}
		if r.attained(r.median) < 1 {
			verdict = "**missed**"
		}
		values := fmt.Sprintf("%.2f | %.2f–%.2f", r.median, r.least, r.most)
		if r.median == 0 {
			values, verdict = "|", "**not measured**"
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s %g | %s |\n", r.label(), r.figure.name, values, bound, r.target, verdict)
	}
}

// printSizes says what the tables' figures rest on.
func printSizes(w io.Writer, s settings, rounds []round) {
	fmt.Fprintf(w, "\nGames have %d players and %d timed events, by seed %d. "+
		"Ten times the players have %d events each of warm-up.\n", s.players, s.events, s.seed, s.crowdWarm)
	if s.gameday == "" {
		fmt.Fprintln(w, "There is no yardstick, so `questd bench --workload game` stands in for gameday.")
	}
	seconds := median(rounds, "midnight", func(m measurement) float64 { return m.Seconds })
	if seconds > 0 {
		fmt.Fprintf(w, "Midnight settled %d players in %.1f s. Live p99 was %.2f ms, and %.2f before.\n", s.midnight, seconds,
			median(rounds, "midnight", func(m measurement) float64 { return m.Latency.P99 }),
			median(rounds, "midnight", func(m measurement) float64 { return m.Calm.P99 }))
	}
}

// plot draws each ratio as a share of its target, with a whisker for the spread.
func plot(ratios []ratio) []byte {
	const left, unit, row, top, widest = 520, 160, 26, 44, 2.5
	ratios = slices.DeleteFunc(slices.Clone(ratios), func(r ratio) bool { return r.median == 0 })
	x := func(share float64) float64 { return left + unit*min(share, widest) }
	height := top + row*len(ratios) + 10
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 %d" `+
		`font-family="sans-serif" font-size="13">`+"\n", height)
	fmt.Fprintf(&svg, `<rect width="1000" height="%d" fill="#fff"/>`+
		`<text x="%g" y="24" text-anchor="middle">target (further right is better)</text>`+"\n", height, x(1))
	for i, r := range ratios {
		y, colour := top+row*i, "#2a7f62"
		if r.attained(r.median) < 1 {
			colour = "#c8553d"
		}
		a, b := x(r.attained(r.least)), x(r.attained(r.most))
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`,
			left-8, y+13, html.EscapeString(r.label()+": "+r.figure.name))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="17" fill="%s"/>`,
			left, y, x(r.attained(r.median))-left, colour)
		fmt.Fprintf(&svg, `<path d="M%.0f %dH%.0f" stroke="#222"/><text x="%.0f" y="%d">%.2f</text>`+"\n",
			a, y+8, b, max(a, b, x(1))+6, y+13, r.median)
	}
	fmt.Fprintf(&svg, `<path d="M%g 32V%d" stroke="#222" stroke-dasharray="4 3"/></svg>`+"\n", x(1), height-6)
	return svg.Bytes()
}
