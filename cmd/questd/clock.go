package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/tools/apiclient"
)

const clockPath = "/v1/admin/clock"

type clockCommand struct {
	Move string `arg:"" optional:"" help:"A span such as +3d, or a time with its offset such as 2027-03-05T18:00:00+01:00."`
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

func readClockMove(text string) (httpapi.ClockMove, error) {
	if to, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1)); err == nil {
		return httpapi.ClockMove{To: to}, nil
	}
	if _, err := span.Parse(text); err != nil {
		return httpapi.ClockMove{}, fmt.Errorf(
			"%.64q is neither a span such as +3d nor a time with its offset, such as 2027-03-05T18:00:00+01:00", text)
	}
	return httpapi.ClockMove{By: text}, nil
}
