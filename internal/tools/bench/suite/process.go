package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"
)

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

func (p *process) stop() {
	_ = p.Process.Kill()
	_ = p.Wait()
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

// withRedis runs do on a scratch folder and a scratch Redis that syncs each write before it answers.
func withRedis(ctx context.Context, do func(dir, addr string) error) error {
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
		"--dir", dir, "--save", "", "--appendonly", "yes", "--appendfsync", "always")
	if err != nil {
		return err
	}
	defer server.stop()
	return do(dir, addr)
}
