package engine_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/admin/tracebook"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// meddler is a real store with a hand on each step of the protocol.
type meddler struct {
	store.Store
	onLoad    atomic.Pointer[func(reads []*store.Read)]             // after the real load
	onLock    atomic.Pointer[func()]                                // before the real lock
	onCommit  atomic.Pointer[func(w []*store.Write, commit func())] // in place of the real commit
	token     atomic.Pointer[string]                                // of the last commit
	calls     atomic.Int64
	contended atomic.Bool // a commit without the lock loses, so the engine must take it
}

func (m *meddler) Load(ctx context.Context, reads []*store.Read) {
	m.calls.Add(1)
	m.Store.Load(ctx, reads)
	if hook := m.onLoad.Load(); hook != nil {
		(*hook)(reads)
	}
}

func (m *meddler) Lock(ctx context.Context, token string, locks []*store.Lock) {
	m.calls.Add(1)
	if hook := m.onLock.Swap(nil); hook != nil {
		(*hook)()
	}
	m.Store.Lock(ctx, token, locks)
}

func (m *meddler) Commit(_ context.Context, token string, nowMs int64, writes []*store.Write) {
	m.calls.Add(1)
	if m.contended.Load() && writes[0].Fence == store.Unchanged {
		writes[0].Result = store.Fenced
		return
	}
	m.token.Store(&token)
	commit := func() { m.Store.Commit(context.Background(), token, nowMs, writes) }
	if hook := m.onCommit.Swap(nil); hook != nil {
		(*hook)(writes, commit)
	} else {
		commit()
	}
}

// rig is one engine, with its own view of the catalog, on a clock that the test moves.
type rig struct {
	*engine.Engine
	t        *testing.T
	store    *meddler
	catalogs *registry.Registry
	nowMs    atomic.Int64
}

func newRig(t *testing.T, s store.Store, text string, opts engine.Options) *rig {
	t.Helper()
	log := slog.New(slog.DiscardHandler)
	r := &rig{t: t, store: &meddler{Store: s}}
	r.nowMs.Store(time.Date(2027, 3, 1, 10, 0, 0, 0, time.UTC).UnixMilli())
	opts.Now = func() time.Time { return time.UnixMilli(r.nowMs.Load()) }
	catalogs, err := registry.Open(t.Context(), registry.Options{Docs: s, AnySource: true, Log: log, Now: opts.Now})
	if err != nil {
		t.Fatal(err)
	}
	r.catalogs = catalogs
	r.publish(text)
	opts.Store, opts.Catalogs, opts.Log = r.store, catalogs, log
	opts.Traces = &tracebook.Book{Docs: r.store, NowMs: r.nowMs.Load}
	r.Engine = engine.New(opts)
	t.Cleanup(r.close)
	return r
}

func (r *rig) close() {
	if err := r.Close(context.Background()); err != nil {
		r.t.Error(err)
	}
}

func (r *rig) publish(text string) {
	r.t.Helper()
	if _, err := r.catalogs.Publish(r.t.Context(), registry.Publish{Files: []catalog.File{{Name: "c.yaml", Data: []byte(text)}}}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) wait(span time.Duration) {
	r.t.Helper()
	r.nowMs.Add(span.Milliseconds())
	if err := r.CatchUp(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
}

type ending struct {
	outcome call.Outcome
	code    fault.Code
}

type endings chan ending

func (e endings) Settled(_ int, outcome call.Outcome, err *fault.Error) {
	if err != nil {
		e <- ending{outcome, err.Code}
	} else {
		e <- ending{outcome: outcome}
	}
}

func (r *rig) push(ev event.Event) ending {
	ended := make(endings, 1)
	if outcome, err := r.Push(&ev, ended, 0); outcome != call.Queued {
		ended.Settled(0, outcome, err)
	}
	return <-ended
}

func (r *rig) mustPush(ev event.Event, want ending) {
	r.t.Helper()
	if got := r.push(ev); got != want {
		r.t.Errorf("%+v ended as %+v, want %+v", ev, got, want)
	}
}

var applied = ending{outcome: call.Applied}

func ask[T any](r *rig, req call.Request) (answer T) {
	r.t.Helper()
	body, err := call.Do(r.t.Context(), r, &req)
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err != nil {
		r.t.Fatalf("%s: %v", req.Op, err)
	}
	return answer
}

func (r *rig) code(req call.Request) fault.Code {
	if _, err := call.Do(r.t.Context(), r, &req); err != nil {
		return fault.From(err).Code
	}
	return ""
}

func (r *rig) wantProgress(player string, want int64) {
	r.t.Helper()
	if got := ask[client.Quest](r, call.Request{Op: call.Quest, Player: player, Quest: new(uint32(1))}).Tasks[0].Progress; got != want {
		r.t.Errorf("progress of %s is %d, want %d", player, got, want)
	}
}

func (r *rig) pending(player string) []client.Grant {
	r.t.Helper()
	return ask[client.Result](r, call.Request{Op: call.Grants, Player: player}).Grants
}
