package main

import (
	"context"
	"crypto/tls"
	"io"
	"iter"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/connect/certs"
	"github.com/questd/questd/internal/tools/apiclient"
)

// remote is the flags of a command that calls a running server.
type remote struct {
	HTTP   string      `name:"http" placeholder:"ADDR" default:"127.0.0.1:7480" help:"The server, as host:port or a URL (default ${default})."`
	Token  string      `placeholder:"SECRET" help:"The token to call with. Other users of a machine can see flags, so prefer the variable."`
	TLSCA  authorities `name:"tls-ca" placeholder:"FILE" help:"Use TLS, and trust these authorities (PEM). For the system's, give --http an https:// URL."`
	Reason string      `env:"-" placeholder:"TEXT" help:"Why, for the audit trail."`
}

func (r *remote) client() *apiclient.Client {
	return apiclient.With(r.HTTP, apiclient.Options{Token: r.Token, Reason: r.Reason, TLS: r.TLSCA.config})
}

// authorities is a flag that names a PEM file. config is nil without it.
type authorities struct{ config *tls.Config }

func (a *authorities) UnmarshalText(path []byte) (err error) {
	if len(path) > 0 {
		a.config, err = certs.Trust(string(path))
	}
	return err
}

// openInput opens a file, or standard input for "-". size is -1 if it is not known.
func openInput(path string) (file io.ReadCloser, size int64, err error) {
	if path == "-" {
		return os.Stdin, -1, nil
	}
	opened, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		return opened, info.Size(), nil
	}
	return opened, -1, nil
}

// playersOf yields the ids in a file or, with no path, everyone on the server.
func playersOf(ctx context.Context, server *apiclient.Client, path string) iter.Seq2[string, error] {
	if path == "" {
		return server.Players(ctx)
	}
	return func(yield func(string, error) bool) {
		file, _, err := openInput(path)
		if err != nil {
			yield("", err)
			return
		}
		defer file.Close()
		intake.Players(file)(yield)
	}
}

// newBar shows only on a terminal. A total of -1 makes it a spinner.
func newBar(total int64, what string, options ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(options,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(what),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), // its goroutine reads the bar without the lock
		progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish(),
	)...)
}
