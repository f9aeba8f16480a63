// Package switches holds the settings that operators flip on all nodes while they run.
package switches

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// Mode is a switch's position.
type Mode string

// The modes. Shadow runs the new way beside the old, serves the old, and counts differences.
const (
	Off    Mode = "off"
	Shadow Mode = "shadow"
	On     Mode = "on"
)

// Check refuses any text but the three modes.
func (m Mode) Check() error {
	if m != Off && m != Shadow && m != On {
		return fault.New(fault.InvalidRequest, "mode must be off, shadow or on, not %.32q", m)
	}
	return nil
}

// Switch is one setting. Reading it costs one atomic load.
type Switch struct {
	name, doc string
	initial   Mode
	mode      atomic.Pointer[Mode]

	compared, differed atomic.Int64
	same, different    prometheus.Counter
}

// Mode is the position now.
func (s *Switch) Mode() Mode { return *s.mode.Load() }

// Compared counts one run of both ways in shadow mode.
func (s *Switch) Compared(differed bool) {
	s.compared.Add(1)
	if differed {
		s.differed.Add(1)
		s.different.Inc()
	} else {
		s.same.Inc()
	}
}

// Board holds every switch.
type Board struct {
	ColdSink, ShortNames, Compression, ValueCache, Prefilter *Switch

	all  []*Switch
	docs store.Docs
	mu   sync.Mutex // orders the adoption of stored revisions
	rev  int64
}

const (
	docName = "switches"
	poll    = 250 * time.Millisecond
)

// New makes a board with every switch at its default. Refresh or Run brings in what is stored.
func New(docs store.Docs, metrics *capture.Metrics) *Board {
	b := &Board{docs: docs}
	results := metrics.Counters("shadow_comparisons_total", "Runs of a shadowed switch's two ways.", "switch", "result")
	add := func(name string, initial Mode, doc string) *Switch {
		s := &Switch{
			name: name, doc: doc, initial: initial,
			same: results.WithLabelValues(name, "same"), different: results.WithLabelValues(name, "different"),
		}
		s.mode.Store(&initial)
		metrics.Collect(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "questd_switch_mode", Help: "0 for off, 1 for shadow, 2 for on.",
			ConstLabels: prometheus.Labels{"switch": name},
		}, func() float64 { return float64(slices.Index([]Mode{Off, Shadow, On}, s.Mode())) }))
		b.all = append(b.all, s)
		return s
	}
	b.ColdSink = add("cold_sink", Shadow, "Moves idle players from Redis to MongoDB.")
	b.ShortNames = add("short_names", On, "Writes records with one-letter field names.")
	b.Compression = add("compression", On, "Compresses records above 512 bytes.")
	b.ValueCache = add("value_cache", On, "Fetches each remote value once for a request, however many quests read it.")
	b.Prefilter = add("prefilter", On, "Drops events that fail `where`, an experiment or a list before any read.")
	return b
}

// Status is a switch as operators see it. The counts are this node's, since it started.
type Status struct {
	Name     string `json:"name"`
	Mode     Mode   `json:"mode" enum:"off,shadow,on"`
	Default  Mode   `json:"default" enum:"off,shadow,on"`
	Doc      string `json:"doc"`
	Compared int64  `json:"compared"`
	Differed int64  `json:"differed"`
}

func (s *Switch) status() Status {
	return Status{s.name, s.Mode(), s.initial, s.doc, s.compared.Load(), s.differed.Load()}
}

// List reports every switch.
func (b *Board) List() []Status {
	list := make([]Status, len(b.all))
	for i, s := range b.all {
		list[i] = s.status()
	}
	return list
}

// Set stores a switch's mode. It holds on this node at once, and on the others at their next poll.
func (b *Board) Set(ctx context.Context, name string, mode Mode) (Status, error) {
	var names []string
	for _, s := range b.all {
		if s.name != name {
			names = append(names, s.name)
			continue
		}
		if err := mode.Check(); err != nil {
			return Status{}, err
		}
		err := b.put(ctx, name, mode)
		for errors.Is(err, store.ErrConflict) && ctx.Err() == nil {
			err = b.put(ctx, name, mode)
		}
		return s.status(), err
	}
	return Status{}, fault.New(fault.NotFound, "there is no switch %.64q; there are %s", name, strings.Join(names, ", "))
}

func (b *Board) put(ctx context.Context, name string, mode Mode) error {
	rev, modes, err := b.read(ctx)
	if err != nil {
		return err
	}
	modes[name] = mode
	if rev, err = b.docs.PutDoc(ctx, store.Doc{Name: docName, Rev: rev, Data: jsonout.Must(modes)}); err == nil {
		b.adopt(rev, modes)
	}
	return err
}

func (b *Board) read(ctx context.Context) (int64, map[string]Mode, error) {
	docs, err := b.docs.GetDocs(ctx, docName)
	modes := map[string]Mode{}
	if err != nil || docs[0].Rev == 0 {
		return 0, modes, err
	}
	if err := json.Unmarshal(docs[0].Data, &modes); err != nil {
		return 0, nil, fmt.Errorf("document %q: %w", docName, err)
	}
	return docs[0].Rev, modes, nil
}

func (b *Board) adopt(rev int64, modes map[string]Mode) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if rev <= b.rev {
		return
	}
	b.rev = rev
	for _, s := range b.all {
		// A mode or a switch of a later release is left to the nodes that know it.
		if mode := modes[s.name]; mode.Check() == nil {
			s.mode.Store(&mode)
		}
	}
}

// Refresh reads the stored modes.
func (b *Board) Refresh(ctx context.Context) error {
	rev, modes, err := b.read(ctx)
	if err == nil {
		b.adopt(rev, modes)
	}
	return err
}

// Run follows other nodes' changes until ctx ends. While the store is down the last modes hold.
func (b *Board) Run(ctx context.Context, log *slog.Logger) {
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := b.Refresh(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot read the switches", "cause", err)
		}
		failing = err != nil
	}
}
