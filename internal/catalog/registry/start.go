package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/questd/questd/internal/store/jsondoc"
)

const (
	startsDoc    = "catalog/starts"
	startsFormat = 1
	// maxEarlier is how many deploys a node may have missed, and still be known for one that is behind.
	maxEarlier = 32
)

// ErrWouldUndo refuses a start whose file has changed, if someone has published since the last such start.
var ErrWouldUndo = errors.New("publishing the file would undo it")

// Start marks a Publish as that of a node's own file. Digests are of content, as in VersionInfo.
type Start struct {
	Ran   string   // the file with which this node last started, if it knows
	Peers []string // the files with which the other live nodes started

	Digest string // set by Publish: this file's
	Behind bool   // set by Publish: the file is that of an earlier deploy, and was left alone
}

// starts records the files that starts have published.
type starts struct {
	Format  int      `json:"format"`
	Last    string   `json:"last"`
	Earlier []string `json:"earlier,omitempty"`
}

// wants decides whether a start publishes its file.
func (r *Registry) wants(ctx context.Context, start *Start, live head) (bool, error) {
	known, _, err := jsondoc.Get[starts](ctx, r.opts.Docs, startsDoc, startsFormat)
	if err != nil {
		return false, err
	}
	// A node that knows its last file can tell a restart from a revert. Any other goes by its peers.
	unchanged := start.Ran == start.Digest || start.Ran == "" && slices.Contains(start.Peers, start.Digest)
	start.Behind = unchanged && slices.Contains(known.Earlier, start.Digest)
	switch {
	case start.Digest == live.Digest:
		return false, nil
	case known.Last == "":
		infos, err := r.history(ctx, live)
		return !slices.ContainsFunc(infos, func(info VersionInfo) bool { return info.Digest == start.Digest }), err
	case known.Last == start.Digest || start.Behind:
		return false, nil
	case known.Last != live.Digest:
		return false, fmt.Errorf("version %d was published since a start last published its file, and %w",
			live.Version, ErrWouldUndo)
	default:
		return true, nil
	}
}

// noteStart follows the publish. After a crash between them, the next start finds its file live, and notes it.
func (r *Registry) noteStart(ctx context.Context, digest string) error {
	return jsondoc.Update(ctx, r.opts.Docs, startsDoc, startsFormat, func(known *starts) error {
		if known.Last == digest {
			return jsondoc.ErrNoChange
		}
		earlier := slices.DeleteFunc(known.Earlier, func(d string) bool { return d == digest })
		if known.Last != "" {
			earlier = append(earlier, known.Last)
		}
		*known = starts{Format: startsFormat, Last: digest, Earlier: earlier[max(len(earlier)-maxEarlier, 0):]}
		return nil
	})
}
