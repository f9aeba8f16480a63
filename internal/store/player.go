package store

import (
	"context"
	"time"

	"github.com/questd/questd/internal/model/record"
)

// LockTTL is how long a lock lasts. A commit under a lock that has expired writes nothing.
const LockTTL = 2 * time.Second

// ReceiptTTL is how long the receipt of a commit whose reply was lost is kept.
const ReceiptTTL = time.Hour

// Players is the commit protocol's view of a store. Each call serves a whole batch in one round trip,
// a player at most once, and reports per item, so that one failed shard fails only its own players.
// A store keeps no reference to a batch after it returns.
type Players interface {
	// Load reads without a lock. Each player's part is read at one instant.
	Load(ctx context.Context, reads []*Read)
	// Lock takes the locks that are free, or already held under this token, and reloads the revisions.
	Lock(ctx context.Context, token string, locks []*Lock)
	// Commit applies each write whole or not at all, and frees the locks held under token whatever the result.
	// A token must not be used again. A store whose replies can be lost leaves a receipt under (token, partition),
	// which makes its own resends harmless and answers Resolve.
	Commit(ctx context.Context, token string, nowMs int64, writes []*Write)
	// Resolve finds out what a Commit that answered Unknown did in one partition: the results of that
	// partition's writes, in order, or nil if it never ran, in which case it now never will.
	Resolve(ctx context.Context, token string, partition int) ([]Result, error)
}

// Field is one named record of a player. A stored value is never empty: writing an empty one deletes the field.
// The name "r" is the store's own, for the revision.
type Field = record.Field

// Digest stands for an idempotency key, so that its size is fixed and its text is not stored.
type Digest [12]byte

// IDDigest stands for an event id. Its bits must be evenly spread. It is the start of the Digest that format 1
// stored. A new id is taken for one of a player's 10,000 others once in 10^15 events.
type IDDigest [8]byte

// Read asks for some or all of a player's fields.
type Read struct {
	Player    string
	Partition int
	Names     []string
	All       bool     // every field, whatever Names says
	Keys      []Digest // the kept answers to look up

	// Set by Load, which appends to Fields[:0] and Answers[:0].
	Rev     int64    // 0 if nothing is stored
	Fields  []Field  // those that exist; of Names, in that order
	Answers [][]byte // one per key; nil where there is none. The caller checks expiry.
	Cold    bool     // nothing is stored here, but the cold tier may hold the player
	Err     error
}

// Records returns what was read, for decoding. With no revision, nothing else is stored either.
func (r *Read) Records() record.Read {
	return record.Read{Player: r.Player, Names: r.Names, Whole: r.All || r.Rev == 0, Fields: r.Fields}
}

// Lock asks for one player's lock.
type Lock struct {
	Player    string
	Partition int

	// Set by Lock.
	Held bool
	Rev  int64 // if Held
	Err  error
}

// Fence is the condition on which a write is applied.
type Fence uint8

// The fences.
const (
	// Locked needs the player's lock under the commit's token. With nothing else set, the write only unlocks.
	Locked Fence = iota
	// Unchanged needs the revision to be OldRev still, and the lock to be free.
	Unchanged
	// Unfenced needs nothing, and may only note IDs.
	Unfenced
	// LockedUnchanged needs the lock and OldRev. The token alone is not enough for what was worked out from a read:
	// a Lock that was resent can arrive after the lock has expired and another writer has come and gone.
	LockedUnchanged
)

// NeedsLock reports whether the write must find the player's lock under the commit's token.
func (f Fence) NeedsLock() bool { return f == Locked || f == LockedUnchanged }

// NeedsRev reports whether the write must find the revision to be OldRev still.
func (f Fence) NeedsRev() bool { return f == Unchanged || f == LockedUnchanged }

// Result is how a write ended. With any but Committed and Unknown, nothing of it was written.
type Result uint8

// The results.
const (
	Unknown       Result = iota // no reply: Err says why, and Resolve finds out
	Committed                   // all of it was written
	Fenced                      // the lock or the revision was lost
	Seen                        // some of IDs are remembered already, and are marked Seen
	TooManyIDs                  // the player would have more live IDs, or more Answers, than Limits.IDs
	TooManyGrants               // the player would have more pending grants than MaxPending
	OutboxFull                  // an outbox that the write adds to is at Limits.OutboxEntries
	OutOfMemory                 // the store refuses writes for lack of room
	Failed                      // what is stored for this player is damaged: Err says how
)

// Write is all that one commit does to one player.
type Write struct {
	Player    string
	Partition int
	Fence     Fence
	// OldRev is the revision that was read. Under any fence, a write that sets a revision or a timer for
	// a player who was read as new is Fenced if the cold tier may hold that player.
	OldRev int64

	Rev      int64   // the new revision; 0 leaves the revision alone, and then Fields is empty
	Fields   []Field // an empty Value deletes
	ActiveMs int64   // if not 0, the player's last activity; always set by the write that creates the player
	SetWake  bool
	WakeMs   int64 // when the player's timer is due; 0 disarms it

	IDs        []ID // all different
	Answers    []Answer
	Grants     []Grant
	MaxPending int
	// Outbox holds whole lines for each outbox. A partition's lines of one commit become one entry.
	Outbox [OutboxCount][]byte

	// Erase first removes all that is stored for the player: fields, ids, answers, grants, timer and activity.
	Erase bool

	// Set by Commit.
	Result Result
	Err    error
}

// ID is an event id to remember. It counts as seen while the stored UntilMs is above the commit's nowMs.
// A store may round UntilMs up to a whole second.
type ID struct {
	Digest  IDDigest
	UntilMs int64
	Seen    bool // set by Commit
}

// Answer is the reply to an idempotent request, kept at least until UntilMs. It replaces an older one.
type Answer struct {
	Key     Digest
	UntilMs int64
	Body    []byte
}

// Limits bound what a store holds.
type Limits struct {
	IDs           int // live event ids of one player, and also kept answers
	OutboxEntries int // of one outbox in one partition
}

// DefaultLimits are far above what one player or a short outage brings.
var DefaultLimits = Limits{IDs: 1_000_000, OutboxEntries: 100_000}
