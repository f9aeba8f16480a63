// Package store says what a store must do. redisstore and filestore do it; storetest holds them to it.
//
// Players are spread over a fixed number of partitions, by which storage and background work are shared out.
// A commit writes a player's fields together with all that follows from them: event ids that were seen,
// grants (rewards that wait for the game), a timer, and lines for the outboxes (queues that other parts drain).
//
// Times are Unix milliseconds on the caller's clock, which may be virtual. A store's own clock only
// expires locks and leases, and frees memory no sooner than the caller's spans say.
package store

import (
	"context"
	"errors"
	"time"
)

// Format is the version of what this release stores. A store that records a newer one is refused.
// An older one opens for reading, and is raised before it is written; see package upgrade.
const Format = 2

// Store is everything that a node keeps.
type Store interface {
	Players
	Timers
	Grants
	Outboxes
	Teams
	Docs
	Walker
	Mail() Mail
	Info() Info
	// RaiseFormat records Format, after which older releases refuse the store. It gives ErrInUse while a node of
	// one is live. If another node has raised it first, that stands. No other call may run beside it.
	RaiseFormat(ctx context.Context, former FormerDedupe) error
	// IDs lists a player's live event ids.
	IDs(ctx context.Context, player string, nowMs int64) ([]ID, error)
	Backlog(ctx context.Context, nowMs int64) (Backlog, error)
	Ping(ctx context.Context) error
	Close() error
}

// Walker lists players.
type Walker interface {
	// Walk lists a partition's players, about `limit` at a time, from cursor "" until next is "".
	// A player who exists throughout is listed at least once.
	Walk(ctx context.Context, partition int, cursor string, limit int) (players []string, next string, err error)
}

// ErrInUse says that a store's format cannot be raised yet.
var ErrInUse = errors.New("nodes of an older release are still using it")

// Info is fixed while a node runs.
type Info struct {
	ID         string `json:"id"`
	Format     int    `json:"format"`
	Partitions int    `json:"partitions"`
	Secret     []byte `json:"secret"` // fixes random draws and deals
	// TestClock is set only as the store is created. It lets operators move its game time forward.
	TestClock bool `json:"test_clock,omitempty"`

	FormerDedupe FormerDedupe `json:"former_dedupe,omitzero"`
	// Sources are the stores whose content came here by import. Replaced are those that an operator named.
	// This store may take over the databases and the consumer group of either.
	Sources  []string `json:"sources,omitempty"`
	Replaced []string `json:"replaced,omitempty"`
}

// FormerDedupe says that until the store left format 1, some attributes' event ids were kept for that
// format's shorter default window. It is zero in a store that never had format 1.
type FormerDedupe struct {
	UntilMs  int64    `json:"until_ms"`
	WindowMs int64    `json:"window_ms"`
	Attrs    []string `json:"attributes"`
}

// Backlog is the work that waits, over all partitions.
type Backlog struct {
	Players       int64
	Timers        int64
	TimersDue     int64
	OldestTimerMs int64 // of those due; 0 if none
	PlayersOwed   int64
	PlayersMailed int64              // with messages that wait
	Outbox        [OutboxCount]int64 // entries
}

// Timers wake players who are left alone.
type Timers interface {
	// TakeDue returns up to perPartition players of each partition whose timers are due, oldest first, and
	// moves those timers to nowMs+hold, so that they come back unless a commit sets them. Partitions that
	// answered are returned even with an error.
	TakeDue(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]string, error)
}

// Grant is a pending reward. Adding one whose ID is pending replaces it.
type Grant struct {
	ID   string
	Seq  int64 // orders a player's grants
	JSON []byte
}

// Owed is a player with pending grants.
type Owed struct {
	Player  string
	DueMs   int64  // of the next delivery
	Tries   int    // deliveries that have failed in a row
	Refusal string // why the last one did
}

// Delivery is one attempt at a player's grants. ReadDeliveries begins it, and EndDeliveries ends it.
type Delivery struct {
	Owed              // what EndDeliveries stores, if the player is still owed anything
	Pending  []Grant  // by Seq
	Accepted []string // the ids of those that the game has taken; a thousand at most
	Err      error    // of the last call, for this player
}

// Grants is the rewards' outbox. A commit that adds a grant makes its player due at once, unless
// a delivery or a backoff is under way.
type Grants interface {
	// Pending returns a player's grants by Seq.
	Pending(ctx context.Context, player string) ([]Grant, error)
	// CountPending returns how many those are.
	CountPending(ctx context.Context, player string) (int, error)
	// Ack removes grants and returns how many were pending. With the last one the player is no longer owed.
	Ack(ctx context.Context, player string, ids []string) (int, error)
	// TakeOwed is TakeDue for deliveries.
	TakeOwed(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]Owed, error)
	// Reschedule stores DueMs, Tries and Refusal, if the player is still owed anything.
	Reschedule(ctx context.Context, owed Owed) error
	// ReadDeliveries is Pending for many players in one round trip.
	ReadDeliveries(ctx context.Context, deliveries []*Delivery)
	// EndDeliveries is Ack and then Reschedule for many players in one round trip.
	EndDeliveries(ctx context.Context, deliveries []*Delivery)
	// FindOwed says how one player's delivery stands. DueMs is 0 if nothing is owed.
	FindOwed(ctx context.Context, player string) (Owed, error)
	// ListOwed pages through all who are owed, as Walk does, and changes nothing.
	ListOwed(ctx context.Context, cursor string, limit int) (owed []Owed, next string, err error)
}

// Outbox names a queue of lines that commits fill and one consumer drains.
type Outbox uint8

// The outboxes.
const (
	HistoryOutbox Outbox = iota
	TeamOutbox
	MessageOutbox
	OutboxCount
)

func (o Outbox) String() string { return [...]string{"history", "teams", "messages"}[o] }

// Entry is the lines of one commit in one partition.
type Entry struct {
	Partition int
	Seq       int64 // rises for ever within an outbox and partition, also after it has been empty
	Lines     []byte
}

// Outboxes are read from the head, and trimmed once the consumer is done.
type Outboxes interface {
	// ReadOutbox returns up to perPartition oldest entries of each given partition, by partition and Seq.
	// Partitions that answered are returned even with an error.
	ReadOutbox(ctx context.Context, outbox Outbox, partitions []int, perPartition int) ([]Entry, error)
	// ReadOutboxAfter returns up to limit entries of one partition whose Seq is above afterSeq, oldest first.
	ReadOutboxAfter(ctx context.Context, outbox Outbox, partition int, afterSeq int64, limit int) ([]Entry, error)
	// TrimOutbox removes the entries of each given partition, up to and including its Seq.
	TrimOutbox(ctx context.Context, outbox Outbox, throughSeq map[int]int64) error
}

// Share is what one outbox entry adds to one sum.
type Share struct {
	Sum    string
	Seq    int64
	Amount int64
	Keep   time.Duration // after the last share; 0 means for ever
}

// Teams holds sums that many players add to.
type Teams interface {
	// AddShares adds a partition's shares, which come by rising Seq, at most one per Seq and Sum. Each sum
	// remembers the last Seq of each partition and skips what is not above it. Sums stop at the int64 limit.
	AddShares(ctx context.Context, partition int, shares []Share) error
	// Sums returns each named sum; 0 for one that nobody added to.
	Sums(ctx context.Context, names []string) ([]int64, error)
}

// ErrConflict says that a document was changed by somebody else.
var ErrConflict = errors.New("changed by another writer")

// AnyRev makes PutDoc unconditional.
const AnyRev = -1

// Doc is a named value that all nodes share: a catalog, a list, a job's place.
type Doc struct {
	Name string
	Rev  int64 // 0 if there is none; rises with each put
	Data []byte
}

// Docs keeps what is not about one player.
type Docs interface {
	// GetDocs returns one Doc per name.
	GetDocs(ctx context.Context, names ...string) ([]Doc, error)
	// PutDoc stores doc.Data, or deletes if it is nil, provided that the revision is still doc.Rev, and
	// returns the new one. Otherwise it gives ErrConflict. A resend of its own is no conflict.
	PutDoc(ctx context.Context, doc Doc) (int64, error)
	// ListDocs returns the names that begin with prefix, sorted.
	ListDocs(ctx context.Context, prefix string) ([]string, error)
	// Lease takes or renews the named leases that are free or the owner's, and says which it holds.
	// A ttl of 0 gives them up.
	Lease(ctx context.Context, owner string, ttl time.Duration, names ...string) ([]bool, error)
}
