package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/tools/apiclient"
)

const clockPath = "/v1/admin/clock"

type clockCommand struct {
	Move string `arg:"" optional:"" help:"A span such as +3d, or a time with its offset or zone, as for publish --at."`
	remote
}

func (c *clockCommand) Run(ctx context.Context) error {
	req := apiclient.Request{Method: http.MethodGet, Path: clockPath}
	if c.Move != "" {
		move, err := readClockMove(c.Move)
		if err != nil {
			return err
		}
		req.Method, req.Body = http.MethodPost, jsonout.Must(move)
		req.Header = http.Header{"Idempotency-Key": {rand.Text()}}
	}
	var clock httpapi.ClockReading
	if err := c.client().Do(ctx, req, &clock); err != nil {
		return err
	}
	now, ahead := clock.Now.Format(time.RFC3339), time.Duration(clock.AheadMs)*time.Millisecond
	if !clock.TestClock {
		fmt.Printf("It is %s. This is no test store, so its clock cannot be moved.\n", now)
		return nil
	}
	fmt.Printf("It is %s in this test store, %s ahead of the real time.\n", now, span.Span(ahead.Round(time.Second)))
	return nil
}

// readClockMove leaves a span to the server, whose clock is not this machine's.
func readClockMove(text string) (httpapi.ClockMove, error) {
	if _, err := span.Parse(text); err == nil {
		return httpapi.ClockMove{By: text}, nil
	}
	to, err := registry.ParseTime(text, time.Now())
	return httpapi.ClockMove{To: to}, err
}
