package node

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
)

const scheduleAuditTimeout = 3 * time.Second

// scheduledPublishes is the job that makes them, and tells of each in the log, the metrics and the audit.
func (n *Node) scheduledPublishes(auditor call.Auditor) func(context.Context) {
	outcomes := n.metrics.Counters("scheduled_publishes_total", "Scheduled publishes that this node ended.", "outcome")
	outcomes.WithLabelValues(string(registry.Made))
	outcomes.WithLabelValues(string(registry.Failed))
	ended := func(ctx context.Context, s registry.Scheduled) {
		outcomes.WithLabelValues(string(s.State)).Inc()
		if s.State == registry.Failed {
			n.log.Error("a scheduled publish failed, and changed nothing", "id", s.ID, "at", s.At, "cause", s.Problem)
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scheduleAuditTimeout)
		defer cancel()
		if err := auditor.Audit(ctx, scheduleAction(s)); err != nil {
			n.log.Error("a scheduled publish is missing from the audit trail", "id", s.ID, "error", err)
		}
	}
	return func(ctx context.Context) { n.registry.RunSchedule(ctx, ended) }
}

func scheduleAction(s registry.Scheduled) call.Action {
	action := call.Action{Actor: "questd", What: "publish-scheduled", Reason: s.Note, Status: http.StatusOK}
	subject := s.String()
	if s.By != "" {
		subject = s.By + "'s " + subject
	}
	switch {
	case s.State == registry.Failed:
		action.Detail, action.Status = subject+" failed: "+s.Problem, http.StatusConflict
	case s.Version == 0:
		action.Detail = subject + " found its changes live already"
	default:
		action.Detail = fmt.Sprintf("%s made version %d", subject, s.Version)
	}
	return action
}
