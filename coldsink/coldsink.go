package coldsink

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
)

// Options configure a Tier. Store, Archive and Switch are required; other zero values mean the defaults.
type Options struct {
	Store   store.Sinkable
	Archive store.Archive
	Switch  *switches.Switch
	// Online says which of these players have a stream open, and so stay.
	Online func(ctx context.Context, players []string) ([]bool, error)

	Idle  time.Duration // after which the job sinks a player
	Every time.Duration // from the end of one pass to the next
	Hours Hours
	Rate  int // players a second

	Node    string // owns the job's lease
	Metrics *capture.Metrics
	Log     *slog.Logger
	// Now is the clock of activity and hours. Waits and timeouts always use the real one.
	Now func() time.Time
}

const (
	defaultIdle  = 7 * 24 * time.Hour
	defaultEvery = time.Hour
	defaultRate  = 1000

	// pageSize is how many players one step moves.
	pageSize = 256
	// quickTimeout bounds what a player or a start waits for. It is inside store.LockTTL.
	quickTimeout = 1500 * time.Millisecond
)

// Tier sinks and thaws players for one node. Any number of them may share a store.
type Tier struct {
	opts       Options
	hot        store.Sinkable
	archive    store.Archive
	partitions int

	// name is the archive's, once it has been found to be the store's. Every step checks it again.
	name    atomic.Pointer[string]
	refusal atomic.Pointer[error]
	census  atomic.Pointer[store.Census]
	thaws   thawQueue

	sinkStage, thawStage                    *capture.Stage
	sunk, thawed, needless                  prometheus.Counter
	lockFailures, verifyFailures, thawFails prometheus.Counter
}

// New pairs the store with the archive if both are new to that. If the archive is down or is another's, New says
// so in the log and the Tier keeps trying. Run does its background work.
func New(ctx context.Context, opts Options) *Tier {
	opts.Idle, opts.Every = cmp.Or(opts.Idle, defaultIdle), cmp.Or(opts.Every, defaultEvery)
	opts.Rate = cmp.Or(opts.Rate, defaultRate)
	opts.Node, opts.Log = cmp.Or(opts.Node, rand.Text()), cmp.Or(opts.Log, slog.Default())
	if opts.Metrics == nil {
		opts.Metrics = capture.New()
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	m := opts.Metrics
	t := &Tier{
		opts: opts, hot: opts.Store, archive: opts.Archive, partitions: opts.Store.Info().Partitions,
		sinkStage: m.Stage("sink"), thawStage: m.Stage("thaw"),
		sunk:   m.Counter("cold_sunk_total", "Players moved to MongoDB."),
		thawed: m.Counter("cold_thawed_total", "Players brought back from MongoDB."),
		needless: m.Counter("cold_needless_queries_total",
			"Thaws that found no document, as the bits were other players'."),
		lockFailures:   m.Counter("cold_sink_lock_failures_total", "Players whom a sink left because they were locked."),
		verifyFailures: m.Counter("cold_verify_failures_total", "Copies that were missing, damaged or different."),
		thawFails:      m.Counter("cold_thaw_failures_total", "Thaws that answered unavailable or busy."),
	}
	t.census.Store(new(store.Census))
	m.Gauge("cold_players", "Players in MongoDB alone, over all nodes.",
		func() float64 { return float64(t.census.Load().Sunk) })
	m.Gauge("cold_bitmaps_lost", "Partitions that need questd cold rebuild.",
		func() float64 { return float64(t.census.Load().LostBitmaps) })
	m.Gauge("cold_erasures_pending", "Erases that have not reached MongoDB.",
		func() float64 { return float64(t.census.Load().Erasures) })
	m.Queue("thaw", t.thaws.depth, t.thaws.age)
	m.Pool("thaw", t.thaws.use)
	if _, err := t.attach(ctx); err != nil {
		opts.Log.Error("the cold tier cannot be used yet", "cause", err)
	}
	return t
}

func (t *Tier) get(ctx context.Context, players ...string) (docs []store.Archived, err error) {
	if len(players) == 0 {
		return nil, nil
	}
	err = t.unlessBehind(ctx, func(archive string, writes int64) (err error) {
		docs, err = t.archive.Get(ctx, archive, writes, players)
		return err
	})
	return docs, err
}

var errMissing = errors.New(
	"the player was sunk, but MongoDB has no document; restore it, or erase the player to start afresh")

// documentError says what is wrong with the document of a marked player.
// Only a numeric id's mark proves that there was one.
func documentError(doc *store.Archived) error {
	if _, ownBit := store.NumericID(doc.Player); ownBit && doc.Rev == 0 && doc.Err == nil {
		return errMissing
	}
	return doc.Err
}
