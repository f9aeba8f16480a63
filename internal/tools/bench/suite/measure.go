package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/tools/apiclient"
	"github.com/questd/questd/internal/tools/bench"
)

type measurement struct {
	bench.Result
	// CPU an operation counts from the end of a game's warm-up, or else from the start of the load.
	questdMicros, redisMicros float64
	peakMiB                   float64
	redisBytes                float64 // what the run added to used_memory
}

type round map[string]measurement

// usage is what the servers have used so far.
type usage struct {
	questdCPU, redisCPU time.Duration
	redisBytes          float64
}

func usageOf(ctx context.Context, api *apiclient.Client, db *redis.Client) (usage, error) {
	questdCPU, err := bench.ServerCPU(ctx, api)
	if err != nil {
		return usage{}, err
	}
	info := db.InfoMap(ctx)
	number := func(section, name string) float64 {
		value, _ := strconv.ParseFloat(info.Item(section, name), 64)
		return value
	}
	seconds := number("CPU", "used_cpu_user") + number("CPU", "used_cpu_sys")
	return usage{questdCPU, time.Duration(seconds * float64(time.Second)), number("Memory", "used_memory")}, info.Err()
}

// runLoad returns what a program printed. It calls timing when the program says that its clock starts.
func runLoad(ctx context.Context, timing func(), program string, args ...string) ([]byte, error) {
	var out, complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout = &out
	stderr, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	for lines := bufio.NewReader(stderr); err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		if strings.HasSuffix(line, bench.TimingLine+"\n") {
			timing()
		} else {
			complaints.WriteString(line)
		}
	}
	if err := command.Wait(); err != nil {
		return nil, fmt.Errorf("%w\n%s%s", err, &out, &complaints)
	}
	return out.Bytes(), nil
}

func measureYardstick(ctx context.Context, s settings, into round) error {
	return withRedis(ctx, func(_, addr string) error {
		out, err := runLoad(ctx, func() {}, s.yardstick, "-redis", addr)
		if err != nil {
			return err
		}
		var rates map[string]float64
		err = json.Unmarshal(out, &rates)
		for name, rate := range rates {
			into[name] = measurement{Result: bench.Result{PerSecond: rate}}
		}
		return err
	})
}

func measure(ctx context.Context, s settings, c benchCase) (m measurement, err error) {
	err = withRedis(ctx, func(dir, redisAddr string) error {
		httpAddr, rewardAddr := freeAddr(ctx), freeAddr(ctx)
		ports := []string{"--http", httpAddr, "--tcp", freeAddr(ctx)}
		serve := slices.Concat([]string{"serve", "--data", dir, "--reward-url", "http://" + rewardAddr + "/"},
			ports, strings.Fields(c.serve))
		if !c.embedded {
			serve = append(serve, "--redis", "redis://"+redisAddr)
		}
		api := apiclient.New(httpAddr)
		server, err := start(ctx, func() error { return api.Get(ctx, "/readyz", &struct{}{}) }, s.questd, serve...)
		if err != nil {
			return err
		}
		defer server.stop()
		db := redis.NewClient(&redis.Options{Addr: redisAddr})
		defer db.Close()

		empty, err := usageOf(ctx, api, db)
		if err != nil {
			return err
		}
		warm := empty
		var warmErr error
		timing := func() { warm, warmErr = usageOf(ctx, api, db) }
		if m.Result, err = load(ctx, s, c, append(ports, "--rewards", rewardAddr), timing); err != nil {
			return err
		}
		end, err := usageOf(ctx, api, db)
		each := func(cpu time.Duration) float64 { return float64(cpu.Microseconds()) / float64(m.Operations) }
		m.questdMicros, m.redisMicros = each(end.questdCPU-warm.questdCPU), each(end.redisCPU-warm.redisCPU)
		m.peakMiB, m.redisBytes = server.peakMiB(), end.redisBytes-empty.redisBytes
		return errors.Join(warmErr, err)
	})
	return m, err
}

// load runs a case's program, which fails unless its result is verified.
func load(ctx context.Context, s settings, c benchCase, addrs []string, timing func()) (bench.Result, error) {
	args := slices.Concat(addrs, strings.Fields(c.bench))
	if c.rate > 0 {
		args = append(args, "--rate", strconv.Itoa(c.rate))
	}
	if c.gameday && c.rate > 0 {
		// This later --events wins.
		args = append(args, "--events", strconv.Itoa(int(float64(c.rate)*s.span.Seconds())))
	}
	if c.gameday && s.gameday != "" {
		return loadGameday(ctx, s.gameday, args, timing)
	}
	if c.gameday {
		args = append(args, "--workload", "game")
	}
	var result bench.Result
	args = append([]string{"bench", "--json", "--duration", s.span.String()}, args...)
	out, err := runLoad(ctx, timing, s.questd, args...)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(out, &result)
	return result, err
}

func loadGameday(ctx context.Context, program string, args []string, timing func()) (bench.Result, error) {
	out, err := runLoad(ctx, timing, program, args...)
	if err != nil {
		return bench.Result{}, err
	}
	var printed struct {
		PerSecond float64 `json:"per_second"`
		Events    int     `json:"events"`
		P50       float64 `json:"p50_ms"`
		P99       float64 `json:"p99_ms"`
	}
	if err := json.Unmarshal(out, &printed); err != nil {
		return bench.Result{}, err
	}
	players, err := strconv.Atoi(args[slices.Index(args, "--players")+1])
	return bench.Result{
		PerSecond: printed.PerSecond, Operations: printed.Events, Players: players,
		Latency: bench.Latency{P50: printed.P50, P99: printed.P99},
	}, err
}
