package store

import (
	"context"
	"errors"
)

// The cold tier moves idle players to an Archive (it sinks them) and back (it thaws them); see package coldsink.
// Each partition has a bitmap that marks those who were ever sunk.
//
// A player is hot while the store holds a revision. Otherwise the bitmap decides: a clear bit means that
// nothing is stored anywhere, and a set one that the Archive must be asked. A thaw clears no bit and
// deletes no document, so a reader needs no lock to look at the two in turn.

// ErrBitmapLost says that a partition has no bitmap, or one that was made for another archive.
var ErrBitmapLost = errors.New(
	"the cold tier's bitmap is lost, so a new player cannot be told from a sunk one; run questd cold rebuild")

// ErrArchiveBehind says that the archive has counted fewer writes than the store relies on.
var ErrArchiveBehind = errors.New("MongoDB is behind Redis, and lacks players or erases that it had confirmed")

// Copy is a player's hash at one revision.
type Copy struct {
	Player   string
	Rev      int64
	ActiveMs int64
	Fields   []Field // by name
}

// Activity is a place in a partition's order of last activity.
type Activity struct {
	Ms     int64  `json:"ms"`
	Player string `json:"player"`
}

// Hindrance is why a player cannot be moved just now.
type Hindrance uint8

// The hindrances, as the scripts number them.
const (
	Unhindered Hindrance = iota
	IsLocked
	IsOwed
	HasChanged // also: has already been moved, or erased
	IsDamaged
)

// Snapshot is a hot player as read for sinking.
type Snapshot struct {
	Copy
	Bytes     int64 // of the store's memory
	Hindrance Hindrance
}

// Location is what the store knows of where a player is.
type Location struct {
	Rev    int64 // 0 unless hot
	Marked bool
	Lost   bool    // the partition's bitmap is lost
	Erased Erasure // an erase is pending if its Stamp is not empty
}

// Erasure is an erase that has not reached the archive yet. Until it has, the player's document
// counts as absent, and the player is neither copied nor sunk.
type Erasure struct {
	Player string
	Rev    int64  // 0 if the player was not hot
	Stamp  string // differs for each erase
}

// Thawing is the input and the result of Claim and Restore for one player.
type Thawing struct {
	// Copy.Player is set by the caller. Before Restore, a Rev says that the archive had the player.
	Copy
	// Vacant tells Restore that the archive has nothing. With neither that nor a Rev, it only unlocks.
	Vacant bool

	Hindrance Hindrance // HasChanged: there is nothing left to thaw
	Err       error
}

// Census counts over all partitions.
type Census struct {
	Hot, Sunk, Erasures int64
	LostBitmaps         int
}

// Sinkable is a store's side of the cold tier. Each call is one step of a sink, a thaw or a repair,
// and may be repeated. `archive` is Pairing.Archive; a step under another one gives ErrBitmapLost.
type Sinkable interface {
	Docs
	Walker
	Players
	Setbacks
	Info() Info

	// PairedWith names the store's archive, or is "" if it never had one.
	PairedWith(ctx context.Context) (archive string, err error)
	// CreateBitmaps gives each partition an empty bitmap, unless it has one.
	CreateBitmaps(ctx context.Context, archive string) error
	// Pair records the archive. From then on a missing bitmap is a lost one.
	Pair(ctx context.Context, archive string) error
	// ExpectBitmaps makes this process alone act as if the store were paired.
	ExpectBitmaps()

	// Idle lists a partition's hot players who come after `after` and were last active by untilMs.
	Idle(ctx context.Context, partition int, after Activity, untilMs int64, limit int) ([]Activity, error)
	Snapshots(ctx context.Context, players []string) ([]Snapshot, error)
	// Evict marks and deletes each player who is still at the copy's revision, unlocked and owed nothing.
	Evict(ctx context.Context, archive string, copies []Copy) ([]Hindrance, error)

	// Claim locks those who may be in the archive. Restore writes them if the lock has held, and unlocks.
	Claim(ctx context.Context, archive, token string, thawings []*Thawing)
	Restore(ctx context.Context, token string, thawings []*Thawing)

	Locate(ctx context.Context, players []string) ([]Location, error)
	// Erasures returns some of each partition's.
	Erasures(ctx context.Context, perPartition int) ([]Erasure, error)
	// EndErasure follows the removal of the document, and does nothing if there has been another erase since.
	EndErasure(ctx context.Context, erasure Erasure, wasSunk bool) error

	// BeginBitmap starts a rebuild, and drops a bitmap that was made for another archive. MarkAll adds to it,
	// and SealBitmap puts it to use. Both give ErrConflict if it has been lost, or begun again, meanwhile.
	BeginBitmap(ctx context.Context, partition int, archive, rebuild string) error
	MarkAll(ctx context.Context, partition int, rebuild string, players []string) error
	SealBitmap(ctx context.Context, partition int, archive, rebuild string, sunk int64) error
	// MarkedIDs pages through the marked numeric ids, as Walk does.
	MarkedIDs(ctx context.Context, partition int, cursor string) (players []string, next string, err error)
	Census(ctx context.Context) (Census, error)
}

// Pairing ties an archive to one store.
type Pairing struct {
	Archive    string // random; "" if the archive has none yet
	Store      string
	Partitions int
	Writes     int64 // how often CountWrite has been called; Pair leaves it alone
}

// Archived is what an archive holds for a player. Rev is 0 if that is nothing.
type Archived struct {
	Copy
	Erased bool  // only a tombstone, which keeps older copies out
	Err    error // the document is damaged, or of a newer format
}

// Live says whether there is a document, sound or not.
func (a *Archived) Live() bool { return a.Err != nil || a.Rev != 0 && !a.Erased }

// Archive holds the copies.
type Archive interface {
	// Pairing also says whether the archive holds any document.
	Pairing(ctx context.Context) (pairing Pairing, used bool, err error)
	// Pair stores the pairing if there is none, or if `replace` is set, and returns the one that stands.
	Pair(ctx context.Context, pairing Pairing, replace bool) (Pairing, error)
	// Put durably stores each copy, unless a later revision is there or it is too large. Get finds out which.
	Put(ctx context.Context, copies []Copy) error
	// Get answers for each player. It fails unless the archive is still the named one, and has counted so many writes.
	Get(ctx context.Context, archive string, writes int64, players []string) ([]Archived, error)
	// CountWrite durably raises Pairing.Writes and returns it. It gives ErrArchiveBehind where Get would fail.
	CountWrite(ctx context.Context, archive string, writes int64) (int64, error)
	// Confirm reads the pairing by way of a durable write, so that no server which is out of date can answer.
	Confirm(ctx context.Context) (Pairing, error)
	// Bury replaces any document below rev with a tombstone that does not name the player.
	Bury(ctx context.Context, player string, rev int64) error
	// List returns the players of a partition who have a document and sort after `after`.
	List(ctx context.Context, partition int, after string, limit int) ([]string, error)
}
