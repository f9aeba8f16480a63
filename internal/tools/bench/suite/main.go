// Suite is `make bench`. It runs the yardstick and each case of `questd bench` in turns, every run on
// a scratch Redis and a server of its own, and prints median ratios with their spread.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"time"
)

type settings struct {
	questd, yardstick, plot string
	rounds                  int
	span                    time.Duration
	only                    *regexp.Regexp
}

func main() {
	var s settings
	flag.StringVar(&s.questd, "questd", "./questd", "the binary to measure")
	flag.StringVar(&s.yardstick, "yardstick", "", "the yardstick's binary; without it only questd's own ratios are given")
	flag.StringVar(&s.plot, "plot", "", "write the ratios to this SVG file")
	flag.IntVar(&s.rounds, "rounds", 3, "runs of each case")
	flag.DurationVar(&s.span, "duration", 5*time.Second, "length of each run")
	only := flag.String("only", "", "run only the cases that match this expression")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s, *only)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, s settings, only string) (err error) {
	if s.only, err = regexp.Compile(only); err != nil {
		return err
	}
	var rounds []round
	for i := range s.rounds {
		measured := round{}
		if s.yardstick != "" {
			if err := measureYardstick(ctx, s, measured); err != nil {
				return fmt.Errorf("yardstick: %w", err)
			}
		}
		for _, c := range cases {
			if !s.only.MatchString(c.name) || c.share > 0 && measured["write"].PerSecond == 0 {
				continue
			}
			m, err := measure(ctx, s, c, measured["write"].PerSecond)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			measured[c.name] = m
			log.Printf("round %d: %s: %.0f a second, p99 %.2f ms", i+1, c.name, m.PerSecond, m.Latency.P99)
		}
		rounds = append(rounds, measured)
	}
	ratios := compare(rounds)
	printRates(os.Stdout, rounds)
	printRatios(os.Stdout, ratios)
	if s.plot == "" {
		return nil
	}
	return os.WriteFile(s.plot, plot(ratios), 0o644)
}
