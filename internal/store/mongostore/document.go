package mongostore

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/questd/questd/internal/store"
)

const (
	// format is the version of what this release stores. A newer one is refused.
	// It is the store's, as a document holds a player's fields as they are.
	format    = store.Format
	pairingID = "pairing"

	// maxDocBytes is below MongoDB's 16 MiB. fieldOverhead is above what BSON adds to a field.
	maxDocBytes   = 15 << 20
	fieldOverhead = 48
)

type pairingDoc struct {
	Format     int    `bson:"format"`
	Archive    string `bson:"archive"`
	Store      string `bson:"store"`
	Partitions int    `bson:"partitions"`
	Writes     int64  `bson:"writes,omitempty"`
}

// playerDoc is a copy or, with Erased set and nothing of the player, a tombstone.
type playerDoc struct {
	ID        []byte     `bson:"_id"`
	Format    int        `bson:"format"`
	Rev       int64      `bson:"rev"`
	Player    string     `bson:"player,omitempty"`
	Partition int        `bson:"partition"`
	Active    time.Time  `bson:"active,omitempty"`
	Fields    []fieldDoc `bson:"fields,omitempty"`
	Sum       int64      `bson:"sum,omitempty"`
	Erased    time.Time  `bson:"erased,omitempty"`
}

type fieldDoc struct {
	Name  string `bson:"n"`
	Value []byte `bson:"v"`
}

// idOf is a digest, so that a tombstone does not spell out who was erased.
func idOf(player string) []byte {
	sum := sha256.Sum256([]byte(player))
	return sum[:16]
}

func checksum(c *store.Copy) int64 {
	packed := append(binary.BigEndian.AppendUint64(nil, uint64(c.Rev)), c.Player...)
	for _, f := range c.Fields {
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(f.Name))), f.Name...)
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(f.Value))), f.Value...)
	}
	return int64(xxhash.Sum64(packed))
}

func newPlayerDoc(c *store.Copy, partitions int) (doc *playerDoc, fits bool) {
	doc = &playerDoc{
		ID: idOf(c.Player), Format: format, Rev: c.Rev, Player: c.Player, Partition: store.PartitionOf(c.Player, partitions),
		Active: time.UnixMilli(c.ActiveMs), Sum: checksum(c),
	}
	size := 0
	for _, f := range c.Fields {
		doc.Fields, size = append(doc.Fields, fieldDoc(f)), size+len(f.Name)+len(f.Value)+fieldOverhead
	}
	return doc, size <= maxDocBytes
}

func checkFormat(raw bson.Raw) error {
	if found, _ := raw.Lookup("format").AsInt64OK(); found > format {
		return fmt.Errorf("the MongoDB document has format %d, and this release reads up to %d", found, format)
	}
	return nil
}

func readPlayer(player string, raw bson.Raw) (found store.Archived) {
	found.Player = player
	found.Rev, _ = raw.Lookup("rev").AsInt64OK() // an erase needs it even of a damaged document
	found.Err = checkFormat(raw)
	if found.Err != nil {
		return found
	}
	var doc playerDoc
	if err := bson.Unmarshal(raw, &doc); err != nil {
		found.Err = fmt.Errorf("the MongoDB document is damaged: %w", err)
		return found
	}
	found.Erased = !doc.Erased.IsZero()
	if found.Erased {
		return found
	}
	found.ActiveMs = doc.Active.UnixMilli()
	for _, f := range doc.Fields {
		found.Fields = append(found.Fields, store.Field(f))
	}
	if checksum(&found.Copy) != doc.Sum {
		found.Err = errors.New("the MongoDB document is damaged: its checksum does not match")
	}
	return found
}

func isPairing(raw bson.Raw) bool {
	id, _ := raw.Lookup("_id").StringValueOK()
	return id == pairingID
}

func readPairing(raw bson.Raw) (store.Pairing, error) {
	if err := checkFormat(raw); err != nil {
		return store.Pairing{}, err
	}
	var doc pairingDoc
	err := bson.Unmarshal(raw, &doc)
	return store.Pairing{Archive: doc.Archive, Store: doc.Store, Partitions: doc.Partitions, Writes: doc.Writes}, err
}
