// Package bench loads a server over its real ports, and reads the result back.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/tools/apiclient"
)

const (
	maxPlayers     = 10_000_000
	maxQuests      = 100_000
	maxConns       = 20_000
	maxWarm        = 10_000
	maxExtraQuests = 20_000
)

// TimingLine is written as a game's warm-up ends, so that a profile or a count of CPU can begin there.
const TimingLine = "timing"

// Options describe one run. Their tags make the flags of `questd bench`.
type Options struct {
	Workload string        `enum:"game,veteran,midnight,write,firehose,filter,lobby,http,overload" default:"write" help:"One of ${enum}."`
	TCP      string        `name:"tcp" placeholder:"ADDR" default:"127.0.0.1:7481" help:"The server's TCP address (default ${default})."`
	Duration time.Duration `default:"5s" help:"How long to load it."`
	Players  *int          `placeholder:"N" help:"Players, drawn uniformly (default 100000; game 10000; veteran 100)."`
	Quests   int           `default:"300" help:"Quests of three tasks each, drawn uniformly. Game, veteran and midnight have their own."`
	Conns    int           `default:"4" help:"TCP connections. The lobby workload uses one HTTP connection."`
	Idle     int           `help:"Further TCP connections that are held open."`
	Rate     int           `help:"Events a second, with latency counted from when each was due (default: as fast as it can; midnight 2000)."`
	Started  int           `help:"Quests that each player starts beforehand. Events then go to the first three."`
	Hot      int           `help:"Percent of --rate that one player sends, on its own connection and outside the latency."`

	Rewards  string        `placeholder:"ADDR" default:"127.0.0.1:7490" help:"Where game, veteran and midnight listen for the server's --reward-url (default ${default})."`
	Patience time.Duration `placeholder:"SPAN" default:"30s" help:"Give up on missing rewards once none has come for this long (default ${default})."`
	Seed     uint64        `placeholder:"N" default:"1" help:"Game and veteran: fixes the catalog and the events (default ${default})."`
	Warm     int           `placeholder:"N" default:"20" help:"Game and veteran: events for each player before the clock starts (default ${default})."`
	Events   int           `placeholder:"N" help:"Game and veteran: time this many events, in place of --duration."`
	Dormant  int           `placeholder:"N" help:"Game and veteran: further quests that no event matches."`
	Finished int           `placeholder:"N" default:"2000" help:"Veteran: finished quests that each player's events still match (default ${default})."`
}

// Validate refuses a run that could measure nothing.
func (o *Options) Validate() error {
	switch {
	case o.Duration <= 0:
		return errors.New("--duration must be above 0")
	case o.playersOrDefault() < 1 || o.playersOrDefault() > maxPlayers:
		return fmt.Errorf("--players must be from 1 to %d", maxPlayers)
	case o.Quests < 1 || o.Quests > maxQuests:
		return fmt.Errorf("--quests must be from 1 to %d", maxQuests)
	case o.Conns < 1 || o.Conns > maxConns:
		return fmt.Errorf("--conns must be from 1 to %d", maxConns)
	case o.Idle < 0 || o.Idle > maxConns:
		return fmt.Errorf("--idle must be from 0 to %d", maxConns)
	case o.Started < 0 || o.Started > o.Quests:
		return errors.New("--started must be from 0 to --quests")
	case o.Hot < 0 || o.Hot > 99:
		return errors.New("--hot must be from 0 to 99")
	case o.Rate < 0 || o.Rate == 0 && (o.Hot > 0 || o.Workload == "overload"):
		return errors.New("--rate must be above 0; --hot and the overload workload need it")
	case o.Patience <= 0:
		return errors.New("--patience must be above 0")
	case o.Warm < 0 || o.Warm > maxWarm:
		return fmt.Errorf("--warm must be from 0 to %d", maxWarm)
	case o.Warm == 0 && o.Workload == "veteran":
		return errors.New("--warm must be above 0 for veterans, who finish their quests in it")
	case o.Events < 0:
		return errors.New("--events must not be negative")
	case o.Dormant < 0 || o.Dormant > maxExtraQuests:
		return fmt.Errorf("--dormant must be from 0 to %d", maxExtraQuests)
	case o.Finished < 0 || o.Finished > maxExtraQuests:
		return fmt.Errorf("--finished must be from 0 to %d", maxExtraQuests)
	case o.Dormant+o.Events > 0 && o.Workload != "game" && o.Workload != "veteran":
		return errors.New("--dormant and --events need --workload game or veteran")
	case o.Idle+o.Started+o.Hot > 0 && o.paysRewards():
		return fmt.Errorf("--idle, --started and --hot do not apply to --workload %s", o.Workload)
	}
	return nil
}

func (o *Options) playersOrDefault() int {
	switch {
	case o.Players != nil:
		return *o.Players
	case o.Workload == "game":
		return 10_000
	case o.Workload == "veteran":
		return 100
	}
	return 100_000
}

func (o *Options) paysRewards() bool {
	return o.Workload == "game" || o.Workload == "veteran" || o.Workload == "midnight"
}

// Result is what a run measured. An operation is an event, a lobby's query, or a player settled at midnight.
type Result struct {
	PerSecond  float64 `json:"per_second"`
	Verified   bool    `json:"verified"`
	Workload   string  `json:"workload"`
	Operations int     `json:"operations"`
	Seconds    float64 `json:"seconds"`
	Players    int     `json:"players"`
	Quests     int     `json:"quests"`
	Conns      int     `json:"conns"`
	// Outcomes counts the answers to events, by name.
	Outcomes map[string]int `json:"outcomes,omitempty"`
	Latency  Latency        `json:"latency_ms"`
	// Calm is the latency of live events before a midnight. Latency is theirs while it is settled.
	Calm Latency `json:"calm_latency_ms,omitzero"`
	// Grants is the number of rewards that were earned while the clock ran.
	Grants int `json:"grants,omitempty"`
	// ReadBack is the number of players whose progress or rewards were compared with what they were sent.
	ReadBack int `json:"read_back"`
	// Differences are the first few reasons why Verified is false.
	Differences []string `json:"differences,omitempty"`
}

// Latency is in milliseconds. Without a rate it includes the wait behind the run's own window of events.
type Latency struct {
	P50 float64 `json:"p50"`
	P90 float64 `json:"p90"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

func (l Latency) String() string {
	return fmt.Sprintf("p50 %.2f, p90 %.2f, p99 %.2f, max %.2f", l.P50, l.P90, l.P99, l.Max)
}

func (r *Result) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %.0f a second (%d in %.2f s; %d players, %d quests)\n",
		r.Workload, r.PerSecond, r.Operations, r.Seconds, r.Players, r.Quests)
	fmt.Fprintf(&text, "latency in ms: %s\n", r.Latency)
	if r.Workload == "midnight" {
		fmt.Fprintf(&text, "before midnight: %s\n", r.Calm)
	}
	if r.Grants > 0 {
		fmt.Fprintf(&text, "rewards: %d\n", r.Grants)
	}
	fmt.Fprintf(&text, "verified: %t (players read back: %d)", r.Verified, r.ReadBack)
	for _, difference := range r.Differences {
		text.WriteString("\n  " + difference)
	}
	return text.String()
}

type run struct {
	Options
	server   *apiclient.Client
	progress io.Writer
	players  int
	// prefix makes this run's players new to the server.
	prefix string
	result Result
}

// Run gives an error if it could not measure. A wrong result is one whose Verified is false.
func Run(ctx context.Context, server *apiclient.Client, options Options, progress io.Writer) (*Result, error) {
	r := &run{Options: options, server: server, progress: progress, players: options.playersOrDefault()}
	r.prefix = strings.ToLower(rand.Text()[:8]) + "-"
	r.result = Result{Workload: r.Workload, Players: r.players, Quests: r.Quests, Conns: r.Conns}
	if !r.paysRewards() {
		if err := r.publishCounters(ctx); err != nil {
			return nil, err
		}
	}
	workload := r.pushes
	switch r.Workload {
	case "game", "veteran":
		workload = r.play
	case "midnight":
		workload = r.midnight
	case "lobby":
		workload = r.lobby
	case "http":
		workload = r.posts
	case "overload":
		workload = r.overload
	}
	if err := workload(ctx); err != nil {
		return nil, err
	}
	r.result.Verified = len(r.result.Differences) == 0
	return &r.result, nil
}

// player makes the name each time: a table of names would miss the CPU's cache, which costs more.
func (r *run) player(n int) string {
	return string(strconv.AppendInt(append(make([]byte, 0, 32), r.prefix...), int64(n), 10))
}

func (r *run) differs(format string, args ...any) {
	const shown = 10
	if len(r.result.Differences) < shown {
		r.result.Differences = append(r.result.Differences, fmt.Sprintf(format, args...))
	}
}

func (r *run) measured(operations int, took time.Duration, latencies []time.Duration) {
	r.result.Operations, r.result.Seconds = operations, took.Seconds()
	r.result.PerSecond = math.Round(float64(operations)/took.Seconds()*100) / 100
	r.result.Latency = percentiles(latencies)
}

func percentiles(latencies []time.Duration) Latency {
	if len(latencies) == 0 {
		return Latency{}
	}
	slices.Sort(latencies)
	at := func(percent int) float64 {
		rank := (len(latencies)*percent + 99) / 100
		return float64(latencies[rank-1].Microseconds()) / 1000
	}
	return Latency{P50: at(50), P90: at(90), P99: at(99), Max: at(100)}
}
