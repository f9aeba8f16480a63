package registry

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/questd/questd/index"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

const (
	modesDoc    = "catalog/modes"
	modesFormat = 1
	// MaxModes bounds the quests that are paused or shadowed at once.
	MaxModes = 10_000
)

type storedModes struct {
	Format int       `json:"format"`
	Quests def.Modes `json:"quests"`
}

// serving joins the live catalog and the quests' modes into the one value that a batch reads.
type serving struct {
	index atomic.Pointer[index.Index]

	mu    sync.Mutex
	modes def.Modes
	rev   int64
}

func (r *Registry) serve() {
	s := &r.serving
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.Store(r.live.Load().index.WithModes(s.modes))
}

// followModes is called by one reader at a time.
func (r *Registry) followModes(doc store.Doc) error {
	s := &r.serving
	if doc.Rev == s.rev {
		return nil
	}
	stored, err := jsondoc.Decode[storedModes](doc, modesFormat)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.modes, s.rev = stored.Quests, doc.Rev
	s.mu.Unlock()
	r.serve()
	return nil
}

// SetMode pauses or shadows a quest, or makes it live: here at once, and on other nodes at their next poll.
// The quest need not be published yet, so that it can be in shadow mode from its first event.
func (r *Registry) SetMode(ctx context.Context, quest uint32, name def.ModeName) error {
	if name != def.Live && name != def.Paused && name != def.Shadow {
		return fault.New(fault.InvalidRequest, "mode must be live, paused or shadow, not %.32q", name)
	}
	err := jsondoc.Update(ctx, r.opts.Docs, modesDoc, modesFormat, func(stored *storedModes) error {
		if stored.Quests == nil {
			*stored = storedModes{modesFormat, def.Modes{}}
		}
		switch was := stored.Quests[quest].Name; {
		case cmp.Or(was, def.Live) == name:
			return jsondoc.ErrNoChange
		case name == def.Live:
			delete(stored.Quests, quest)
		case was == "" && len(stored.Quests) >= MaxModes:
			return fault.New(fault.LimitExceeded, "%d quests are paused or shadowed, which is the limit", MaxModes)
		default:
			stored.Quests[quest] = def.Mode{Name: name, SinceMs: r.opts.Now().UnixMilli()}
		}
		return nil
	})
	if err != nil {
		return unavailable(err)
	}
	return unavailable(r.Refresh(ctx))
}
