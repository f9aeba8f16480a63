package node

import (
	"context"

	"github.com/questd/questd/internal/admin/recorder"
	"github.com/questd/questd/internal/model/call"
)

// RecorderConfig is part of Config. A recording has no settings but those of its request.
type RecorderConfig struct{}

func (n *Node) wireRecorder(context.Context) error {
	tap := recorder.NewTap(n.service, n.metrics)
	n.service, n.httpOptions.Recorder = tap, tap
	return nil
}

// Service lets code in the same process send what a front end would, so that a recording sees it.
func (n *Node) Service() call.Service { return n.service }
