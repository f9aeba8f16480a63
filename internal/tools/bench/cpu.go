package bench

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/internal/tools/apiclient"
)

// ServerCPU is the CPU time that a server has used, by its metrics. It is 0 on a system that does not say.
func ServerCPU(ctx context.Context, server *apiclient.Client) (time.Duration, error) {
	var metrics bytes.Buffer
	if err := server.Read(ctx, apiclient.Request{Method: http.MethodGet, Path: "/metrics"}, &metrics); err != nil {
		return 0, err
	}
	var seconds float64
	_, value, _ := strings.Cut(metrics.String(), "\nprocess_cpu_seconds_total ")
	_, _ = fmt.Sscan(value, &seconds)
	return time.Duration(seconds * float64(time.Second)), nil
}

// awaitRest waits until the server uses under a tenth of a core, for --patience at most.
func (r *run) awaitRest(ctx context.Context) error {
	const span = 500 * time.Millisecond
	before, err := ServerCPU(ctx, r.server)
	if err != nil {
		return err
	}
	for end := time.Now().Add(r.Patience); time.Now().Before(end); {
		if err := sleep(ctx, span); err != nil {
			return err
		}
		used, err := ServerCPU(ctx, r.server)
		if err != nil || used-before < span/10 {
			return err
		}
		before = used
	}
	return nil
}
