// Package history keeps every transition, grant, message and operator's action, written behind.
//
// Commits leave records in the store's history outbox. drain.go takes them out, and deliver.go sends them on:
// to Kafka, else to the database, else to the spool. Each step lets go of a record only once the next has it,
// and write.go makes writing one twice, or late, harmless. So nothing here needs order or exclusion.
//
// A shard is one database: a MySQL, or the embedded SQLite file. The spool is a queue on the node's own disk, for
// the time that MySQL is down. A record that a database refuses is set aside in a table, for an operator to replay.
//
// Two reads span all players: the funnels, which begin in tally.go, and the feed, which begins in batches.go.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/time/rate"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/deliver/spool"
	"github.com/questd/questd/internal/model/rescue"
	"github.com/questd/questd/internal/store"
)

const (
	defaultWorkers    = 4
	defaultBatch      = 500
	defaultRate       = 20_000
	defaultSpoolBytes = 1 << 30
	defaultKeep       = 90 * 24 * time.Hour

	// The embedded file has no other users to spare, and each of its transactions costs a sync.
	defaultFileBatch = 5000
	defaultFileRate  = math.MaxInt32

	// startTimeout is how long a start waits to learn whether MySQL refuses it.
	startTimeout = 3 * time.Second
	storeTimeout = 5 * time.Second
	writeTimeout = 15 * time.Second
	// setupTimeout leaves time for a migration of a large table.
	setupTimeout = time.Hour
)

// Forever, as a retention, deletes nothing.
const Forever time.Duration = -1

// Store is what history needs of the store.
type Store interface {
	store.Outboxes
	store.Docs
	Info() store.Info
	// PostOutbox adds an entry that belongs to no commit, perhaps twice, and returns its Seq.
	PostOutbox(ctx context.Context, outbox store.Outbox, partition int, lines []byte) (int64, error)
}

// Options configure a History. Zero numbers mean the defaults.
type Options struct {
	Store Store
	Node  string // owns the leases; no two nodes may share it
	// Share lists the partitions that this node should drain just now. Without it the node takes all that are free.
	Share func() []int
	// Peers, if the store is shared, returns the names of the live nodes by their Node.
	Peers func(context.Context) (map[string]string, error)
	Dir   string // for the embedded file, or the spool
	// DSNs are the shards, in an order that never changes. With none, history is kept in Dir.
	DSNs []string
	// Kafka, if set along with DSNs, says how to reach the brokers of Topic.
	Kafka []kgo.Opt
	Topic string

	Workers    int
	Batch      int // rows in a transaction
	Rate       int // rows a second
	SpoolBytes int64
	Keep       time.Duration
	KeepAudit  time.Duration // 0 means Forever
	AuditOnly  bool          // the node's engine records nothing

	Metrics *capture.Metrics
	Log     *slog.Logger

	// beat is the unit of every poll, retry and lease: a second, except in tests.
	beat                         time.Duration
	startTimeout, freshenTimeout time.Duration
}

// History is one node's part in writing the history, and its way to read it.
type History struct {
	opts    Options
	info    store.Info
	shards  []*shard
	spool   *spool.Spool // nil with the embedded file, which is on the same disk
	topic   *topic
	limiter *rate.Limiter
	probes  probes
	sealer  sealer
	// file keeps the embedded file: it is this History, or with MySQL one for a file from before, or nil.
	file *History

	folder    folder
	logPage   atomic.Int64 // the last of the log of erases that has been followed
	logRev    int64        // its revision then
	announced *bool        // whether the folder held history when the store was last told

	layoutID   atomic.Pointer[string] // of the shards seen so far
	held       atomic.Pointer[[]int]  // the partitions that this node drains
	wake       chan struct{}
	actedOn    recentPlayers
	lastRev    atomic.Int64 // of the records that post made
	complaints sync.Map     // text → *rate.Sometimes
}

// Open succeeds while MySQL or Kafka is down, but not if MySQL answers that the settings are wrong.
func Open(ctx context.Context, opts Options) (*History, error) {
	if len(opts.DSNs) == 0 {
		opts.Batch, opts.Rate = cmp.Or(opts.Batch, defaultFileBatch), cmp.Or(opts.Rate, defaultFileRate)
	}
	opts.Workers, opts.Batch = cmp.Or(opts.Workers, defaultWorkers), cmp.Or(opts.Batch, defaultBatch)
	opts.Rate, opts.SpoolBytes = cmp.Or(opts.Rate, defaultRate), cmp.Or(opts.SpoolBytes, defaultSpoolBytes)
	opts.Keep, opts.KeepAudit = cmp.Or(opts.Keep, defaultKeep), cmp.Or(opts.KeepAudit, Forever)
	opts.Batch, opts.beat = min(opts.Batch, opts.Rate), cmp.Or(opts.beat, time.Second)
	h := &History{
		opts: opts, info: opts.Store.Info(), wake: make(chan struct{}, 1),
		limiter: rate.NewLimiter(rate.Limit(opts.Rate), opts.Batch),
	}
	h.held.Store(new([]int))
	for _, step := range []func(context.Context) error{h.open, h.openFormerFile, h.rejoin} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, h.Close())
		}
	}
	h.watch()
	return h, nil
}

// openFormerFile keeps the history from before MySQL within reach of erases and exports.
func (h *History) openFormerFile(ctx context.Context) error {
	if _, err := os.Stat(filepath.Join(h.opts.Dir, FileName)); h.file != nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	h.file = &History{opts: h.opts, info: h.info}
	h.file.opts.DSNs = nil
	if err := h.file.open(ctx); err != nil {
		return err
	}
	h.file.pseudonymizeFormat1(ctx, h.file.shards[0])
	return nil
}

// rejoin does the erases that the node has missed, before it serves or writes.
func (h *History) rejoin(ctx context.Context) (err error) {
	if h.opts.Peers == nil {
		return nil
	}
	if h.folder, err = identifyFolder(h.opts.Dir); err != nil {
		return err
	}
	if err := h.followLog(ctx); err != nil {
		return fmt.Errorf("erase the players who were erased while this node was away: %w", err)
	}
	return nil
}

func (h *History) open(ctx context.Context) (err error) {
	if h.sealer, err = newSealer(h.info); err != nil {
		return err
	}
	if len(h.opts.DSNs) == 0 {
		h.opts.Workers = 1 // SQLite has one writer
		file, err := openFile(ctx, h.opts.Dir)
		if err != nil {
			return fmt.Errorf("open the history in %q: %w", h.opts.Dir, err)
		}
		h.shards, h.file = []*shard{file}, h
		return h.prepare(ctx, file)
	}
	for i, dsn := range h.opts.DSNs {
		s, err := openMySQL(dsn, i, h.opts)
		if err != nil {
			return err
		}
		h.shards = append(h.shards, s)
	}
	if err := h.connectShards(ctx); err != nil {
		return err
	}
	if h.spool, err = spool.Open(filepath.Join(h.opts.Dir, "spool"), h.opts.SpoolBytes); err != nil {
		return fmt.Errorf("open the history's spool in %q: %w", h.opts.Dir, err)
	}
	if h.opts.Kafka != nil {
		h.topic, err = openTopic(ctx, h)
	}
	return err
}

// connectShards tries every shard once, and fails only on what waiting would not cure.
func (h *History) connectShards(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(h.opts.startTimeout, startTimeout))
	defer cancel()
	errs := make([]error, len(h.shards))
	var shards sync.WaitGroup
	for i, s := range h.shards {
		shards.Go(func() { errs[i] = h.prepare(ctx, s) })
	}
	shards.Wait()
	for i, err := range errs {
		if misconfigured(err) {
			return err
		}
		h.report(h.shards[i], err)
	}
	return nil
}

// Run works until ctx ends. What it has not written by then stays where it is.
func (h *History) Run(ctx context.Context) {
	jobs := []func(context.Context){h.share, h.drain, h.housekeep, h.keepFolding}
	for _, s := range h.shards {
		jobs = append(jobs, func(ctx context.Context) { h.reconnect(ctx, s) })
	}
	if h.spool != nil {
		jobs = append(jobs, h.unspool)
	}
	if h.opts.Peers != nil {
		jobs = append(jobs, h.servePeers)
	}
	if h.topic != nil {
		jobs = append(jobs, h.topic.reconnect, h.topic.consume)
	}
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() { rescue.Keep(ctx, "history", job) })
	}
	running.Wait()
}

// Close follows the end of Run.
func (h *History) Close() (err error) {
	if h.topic != nil {
		h.topic.close()
	}
	if h.spool != nil {
		if bytes, _ := h.spool.Size(); bytes > 0 {
			h.opts.Log.Warn("the spool holds history that MySQL does not have yet: start a node on this folder again",
				"folder", h.opts.Dir, "bytes", bytes)
		}
		err = h.spool.Close()
	}
	if h.file != nil && h.file != h {
		err = errors.Join(err, h.file.Close())
	}
	for _, s := range h.shards {
		err = errors.Join(err, s.db.Close())
	}
	return err
}

// shardOf places a player. Stored data depends on it.
func (h *History) shardOf(player string) *shard {
	return h.shards[xxhash.Sum64String(player)%uint64(len(h.shards))]
}

// complain logs each kind of trouble at most twice a minute.
func (h *History) complain(ctx context.Context, what string, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	known, _ := h.complaints.LoadOrStore(what, &rate.Sometimes{Interval: 30 * time.Second})
	known.(*rate.Sometimes).Do(func() { h.opts.Log.Warn(what, "error", err) })
}
