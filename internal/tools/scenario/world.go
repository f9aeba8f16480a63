package scenario

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// world is a node with no listeners, and the game around it.
type world struct {
	store    store.Store
	registry *registry.Registry
	engine   *engine.Engine
	nowMs    atomic.Int64
	service  dataService

	grants, messages ledger
}

func newWorld(ctx context.Context, s store.Store, start time.Time) (*world, error) {
	w := &world{
		store: s, service: dataService{readings: map[[2]string]reading{}}, grants: newLedger(), messages: newLedger(),
	}
	w.nowMs.Store(start.UnixMilli())
	return w, w.boot(ctx)
}

// boot starts a node that knows only what the store holds.
func (w *world) boot(ctx context.Context) error {
	log := slog.New(slog.DiscardHandler)
	now := func() time.Time { return time.UnixMilli(w.nowMs.Load()).UTC() }
	catalogs, err := registry.Open(ctx, registry.Options{Docs: w.store, AnySource: true, Log: log, Now: now})
	if err != nil {
		return err
	}
	w.registry = catalogs
	w.engine = engine.New(engine.Options{
		Store: w.store, Catalogs: catalogs, Sources: &w.service, Metrics: capture.New(), Log: log, Now: now, Lanes: 1,
		Messages: func() bool { return true },
	})
	return nil
}

// settle does all the background work that is due, and reports whether it took any grants or messages.
func (w *world) settle(ctx context.Context) (took bool, err error) {
	for {
		// Work that waits on a full outbox goes on once that has been emptied.
		stalled := w.engine.CatchUp(ctx)
		taken, err := w.collect(ctx)
		if err != nil {
			return took, err
		}
		if taken == 0 {
			return took, stalled
		}
		took = true
	}
}

// patiently does what a client does with `busy`: it tries again, for as long as there is a backlog to take.
func (w *world) patiently(ctx context.Context, do action) error {
	for {
		refusal := do(ctx, w)
		if codeOf(refusal) != fault.Busy {
			return refusal
		}
		if took, err := w.settle(ctx); err != nil {
			return err
		} else if !took {
			return refusal
		}
	}
}

// receipt hears how one event ended.
type receipt chan *fault.Error

func (r receipt) Settled(_ int, _ call.Outcome, err *fault.Error) { r <- err }

func (w *world) push(ctx context.Context, ev *event.Event) error {
	settled := make(receipt, 1)
	outcome, refusal := w.engine.Push(ev, settled, 0)
	if outcome == call.Queued {
		select {
		case refusal = <-settled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

// view queries a quest. It is nil if the quest is hidden.
func (w *world) view(ctx context.Context, player string, quest uint32) (*client.Quest, error) {
	body, err := call.Do(ctx, w.engine, &call.Request{Op: call.Quest, Player: player, Quest: &quest})
	if codeOf(err) == fault.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var view client.Quest
	return &view, json.Unmarshal(body, &view)
}

func (w *world) importList(ctx context.Context, name string, players []string) error {
	if len(players) == 0 {
		if err := w.registry.DeleteList(ctx, name); codeOf(err) != fault.NotFound {
			return err
		}
		return nil
	}
	_, err := w.registry.PutIDs(ctx, name, func(yield func(string, error) bool) {
		for _, player := range players {
			if !yield(player, nil) {
				return
			}
		}
	})
	return err
}

// dataService stands for every remote source. A value that no step has set is 0.
type dataService struct {
	mu       sync.Mutex
	readings map[[2]string]reading // by player and attribute
}

type reading struct {
	value int64
	down  bool
}

func (d *dataService) set(player, attr string, r reading) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.readings[[2]string{player, attr}] = r
}

func (d *dataService) Values(_ context.Context, player string, attrs []*def.Attr) map[string]int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	values := map[string]int64{}
	for _, attr := range attrs {
		if r := d.readings[[2]string{player, attr.Name}]; !r.down {
			values[attr.Name] = r.value
		}
	}
	return values
}
