// Suite is `make bench`. It runs the yardstick and each case in turns, every run on a scratch Redis
// that syncs each write and a server of its own, and prints median ratios with their spread.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"time"
)

// minPlayers gives each of gameday's connections one.
const minPlayers = 4

type settings struct {
	questd, yardstick, gameday, plot     string
	rounds                               int
	span, limit, within                  time.Duration
	only                                 *regexp.Regexp
	headline                             bool
	players, events, crowdWarm, midnight int
	seed                                 uint64
}

func main() {
	s := settings{only: regexp.MustCompile("")}
	flag.StringVar(&s.questd, "questd", "./questd", "the binary to measure")
	flag.StringVar(&s.yardstick, "yardstick", "", "the yardstick's binary; without it only questd's own ratios are given")
	flag.StringVar(&s.gameday, "gameday", "", "the yardstick's gameday; without it the game workload stands in")
	flag.StringVar(&s.plot, "plot", "", "write the ratios to this SVG file")
	flag.IntVar(&s.rounds, "rounds", 3, "runs of each case")
	flag.DurationVar(&s.span, "duration", 5*time.Second, "length of each run that -events does not set")
	flag.DurationVar(&s.limit, "limit", 15*time.Minute, "fail a run that takes longer, and go on")
	flag.DurationVar(&s.within, "within", 24*time.Hour, "stop after this long, and print what has been measured")
	flag.TextVar(s.only, "only", regexp.MustCompile(""), "run only the cases that match this expression")
	flag.BoolVar(&s.headline, "headline", false, "run only the cases of the headline targets")
	flag.IntVar(&s.players, "players", 10_000, "players of a game; veterans are a hundredth as many")
	flag.IntVar(&s.events, "events", 200_000, "timed events of a game at its peak")
	flag.IntVar(&s.crowdWarm, "crowd-warm", fullWarm, "events of warm-up for each of ten times the players")
	flag.IntVar(&s.midnight, "midnight", 1_000_000, "players who are due at midnight")
	flag.Uint64Var(&s.seed, "seed", 1, "fixes a game's catalog and events")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run prints what it measured even if some cases failed, and then returns their errors.
func run(ctx context.Context, s settings) error {
	if s.rounds < 1 || s.players < minPlayers || s.events < 256 || s.span < 100*time.Millisecond {
		return fmt.Errorf("the least sizes are -rounds 1 -players %d -events 256 -duration 100ms", minPlayers)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, s.within, errors.New("the time of -within is up"))
	defer cancel()
	var rounds []round
	var failures []error
	for i := 0; i < s.rounds && ctx.Err() == nil; i++ {
		log.Printf("round %d", i+1)
		measured, err := runRound(ctx, s)
		rounds, failures = append(rounds, measured), append(failures, err)
	}
	ratios := compare(goals(s), rounds)
	printRates(os.Stdout, cases(s), rounds)
	printRatios(os.Stdout, ratios)
	printSizes(os.Stdout, s, rounds)
	if s.plot != "" {
		failures = append(failures, os.WriteFile(s.plot, plot(ratios), 0o644))
	}
	return errors.Join(append(failures, context.Cause(ctx))...)
}

func runRound(ctx context.Context, s settings) (round, error) {
	measured := round{}
	var failures []error
	attempt := func(name string, do func(context.Context) error) {
		if ctx.Err() != nil {
			return
		}
		limited, cancel := context.WithTimeout(ctx, s.limit)
		defer cancel()
		began := time.Now()
		if err := do(limited); err != nil {
			failure := fmt.Errorf("%s failed: %w", name, errors.Join(context.Cause(limited), err))
			log.Print(failure)
			failures = append(failures, failure)
			return
		}
		log.Printf("%s took %.0f s", name, time.Since(began).Seconds())
	}
	if s.yardstick != "" {
		attempt("the yardstick", func(ctx context.Context) error { return measureYardstick(ctx, s, measured) })
	}
	for _, c := range cases(s) {
		if c.peak != "" {
			c.rate = int(c.share * measured[c.peak].PerSecond)
		}
		if !s.only.MatchString(c.name) || c.peak != "" && c.rate == 0 {
			continue
		}
		attempt(c.name, func(ctx context.Context) error {
			m, err := measure(ctx, s, c)
			if err != nil {
				return err
			}
			measured[c.name] = m
			log.Printf("%s: %.0f a second, p99 %.2f ms", c.name, m.PerSecond, m.Latency.P99)
			return nil
		})
	}
	return measured, errors.Join(failures...)
}
