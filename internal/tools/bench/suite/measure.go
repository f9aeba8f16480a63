package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/tools/apiclient"
	"github.com/questd/questd/internal/tools/bench"
)

type measurement struct {
	bench.Result
	questdMicros, redisMicros float64 // of CPU per operation, the set-up and read-back included
	peakMiB                   float64
}

type round map[string]measurement

// process is a server that the suite started, and so the only kind that it loads.
type process struct {
	*exec.Cmd
	log bytes.Buffer
}

func start(ctx context.Context, ready func() error, program string, args ...string) (*process, error) {
	p := &process{Cmd: exec.CommandContext(ctx, program, args...)}
	p.Stdout, p.Stderr = &p.log, &p.log
	if err := p.Start(); err != nil {
		return nil, err
	}
	err := ready()
	deadline := time.Now().Add(20 * time.Second)
	for ; err != nil && time.Now().Before(deadline) && ctx.Err() == nil; err = ready() {
		time.Sleep(50 * time.Millisecond)
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("%s did not start: %w\n%s", program, err, &p.log)
	}
	return p, nil
}

// stop returns the CPU time that the process used.
func (p *process) stop() time.Duration {
	if p.ProcessState == nil {
		_ = p.Process.Kill()
		_ = p.Wait()
	}
	return p.ProcessState.UserTime() + p.ProcessState.SystemTime()
}

// peakMiB is 0 where there is no /proc.
func (p *process) peakMiB() (kiB float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &kiB)
	return kiB / 1024
}

func freeAddr(ctx context.Context) string {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "" // the server that is given it says so
	}
	defer listener.Close()
	return listener.Addr().String()
}

// withRedis runs do on a scratch folder and a scratch Redis that keeps nothing on disk.
func withRedis(ctx context.Context, do func(dir, addr string, server *process) error) error {
	dir, err := os.MkdirTemp("", "questd-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	addr := freeAddr(ctx)
	host, port, _ := net.SplitHostPort(addr)
	ready := func() error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	server, err := start(ctx, ready, "redis-server", "--bind", host, "--port", port,
		"--dir", dir, "--save", "", "--appendonly", "no")
	if err != nil {
		return err
	}
	defer server.stop()
	return do(dir, addr, server)
}

func runJSON[T any](ctx context.Context, into *T, program string, args ...string) error {
	out, err := exec.CommandContext(ctx, program, args...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("%w\n%s%s", err, out, failure.Stderr)
	} else if err != nil {
		return err
	}
	return json.Unmarshal(out, into)
}

func measureYardstick(ctx context.Context, s settings, into round) error {
	return withRedis(ctx, func(_, addr string, _ *process) error {
		var rates map[string]float64
		err := runJSON(ctx, &rates, s.yardstick, "-redis", addr)
		for name, rate := range rates {
			into[name] = measurement{Result: bench.Result{PerSecond: rate}}
		}
		return err
	})
}

func measure(ctx context.Context, s settings, c benchCase, peak float64) (m measurement, err error) {
	err = withRedis(ctx, func(dir, redisAddr string, redisServer *process) error {
		httpAddr := freeAddr(ctx)
		ports := []string{"--http", httpAddr, "--tcp", freeAddr(ctx)}
		serve := slices.Concat([]string{"serve", "--data", dir}, ports, strings.Fields(c.serve))
		if !c.embedded {
			serve = append(serve, "--redis", "redis://"+redisAddr, "--allow-data-loss") // as the yardstick, with no disk
		}
		api := apiclient.New(httpAddr)
		server, err := start(ctx, func() error { return api.Get(ctx, "/readyz", &struct{}{}) }, s.questd, serve...)
		if err != nil {
			return err
		}
		defer server.stop()
		for _, name := range c.switches {
			on := apiclient.Request{Method: http.MethodPut, Path: "/v1/admin/switches/" + name, Body: []byte(`{"mode":"on"}`)}
			if err := api.Do(ctx, on, &struct{}{}); err != nil {
				return err
			}
		}
		args := slices.Concat([]string{"bench", "--json", "--duration", s.span.String()}, ports, strings.Fields(c.bench))
		if c.share > 0 {
			args = append(args, "--rate", strconv.Itoa(int(c.share*peak)))
		}
		if err := runJSON(ctx, &m.Result, s.questd, args...); err != nil {
			return err
		}
		each := func(cpu time.Duration) float64 { return float64(cpu.Microseconds()) / float64(m.Operations) }
		m.peakMiB = server.peakMiB()
		m.questdMicros, m.redisMicros = each(server.stop()), each(redisServer.stop())
		return nil
	})
	return m, err
}
