package history

import (
	"context"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/store/jsondoc"
)

// Scope is whose history a node can read.
type Scope string

// The scopes.
const (
	ScopeFleet Scope = "fleet"
	ScopeNode  Scope = "node"
)

// Coverage says how far an answer about all players can be trusted.
type Coverage struct {
	Covers  Scope    `json:"covers" enum:"fleet,node" doc:"node if the nodes share a Redis but no MySQL, so that each has only what it has recorded itself."`
	Missing []string `json:"missing,omitempty" doc:"What is known to be left out, or may be, in sentences."`
}

// ownFile reports whether this node's file is one of several that a fleet may have.
func (h *History) ownFile() bool { return h.file == h && h.opts.Peers != nil }

func (h *History) scope() Scope {
	if h.ownFile() {
		return ScopeNode
	}
	return ScopeFleet
}

// Coverage says what this node's reads leave out.
func (h *History) Coverage(ctx context.Context) Coverage {
	var missing []string
	if h.opts.AuditOnly {
		missing = append(missing, "This node runs with --no-history, so nothing that it serves is counted.")
	}
	if h.ownFile() && len(*h.held.Load()) < h.info.Partitions {
		missing = append(missing, "This node is not the one that records just now, so its figures do not keep up.")
	}
	if n := h.probes.aside.Load(); n > 0 {
		missing = append(missing, fmt.Sprintf("Records are set aside (%d), and count only once they are replayed.", n))
	}
	return Coverage{Covers: h.scope(), Missing: append(missing, h.unreadFolders(ctx)...)}
}

// unreadFolders describes the spools and files that hold history, and that this node's reads do not reach.
func (h *History) unreadFolders(ctx context.Context) (missing []string) {
	const spooled = "History waits on this node's disk for MySQL."
	if h.spool != nil {
		if bytes, _ := h.spool.Size(); bytes > 0 {
			missing = append(missing, spooled)
		}
	}
	if h.file != nil && h.file != h {
		missing = append(missing, "What this node recorded before it had MySQL is in its file, and is left out.")
	}
	if h.opts.Peers == nil {
		return missing
	}
	ctx, cancel := context.WithTimeout(ctx, freshenTimeout)
	defer cancel()
	all, _, err := jsondoc.Get[folders](ctx, h.opts.Store, foldersDoc, peersFormat)
	if err != nil {
		return append(missing, "The store does not answer, so what other nodes hold is unknown.")
	}
	for _, f := range all.ByNode {
		if f.ID != h.folder.ID {
			missing = append(missing, fmt.Sprintf("There is history in %s, which this node cannot read.", f.Where))
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
