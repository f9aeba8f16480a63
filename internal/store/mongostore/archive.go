// Package mongostore keeps the cold tier's documents in MongoDB. Package coldsink describes them.
package mongostore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
)

const (
	defaultDatabase = "questd"
	collection      = "players"
	defaultPoolSize = 100 // the driver's own, which it does not export

	// callTimeout bounds every call, since the driver bounds none.
	callTimeout = 20 * time.Second
	// selectTimeout is how long a call waits for a server that is known to be away.
	selectTimeout = 1500 * time.Millisecond
	// greetTimeout is how long calls wait for the first connection, which may take longer than that with TLS or load.
	greetTimeout = 5 * time.Second
	// tombstoneSpan is far longer than a Put can be under way.
	tombstoneSpan = 24 * time.Hour

	duplicateKey = 11000
)

// Archive is a store.Archive in one MongoDB database.
type Archive struct {
	client     *mongo.Client
	players    *mongo.Collection
	partitions int
	probe      *capture.Downstream
	greeted    <-chan struct{} // closed once a server has answered or failed, or after greetTimeout
}

var _ store.Archive = (*Archive)(nil)

// find decodes all that match into the slice that docs points to.
func (a *Archive) find(ctx context.Context, filter bson.D, opts *options.FindOptionsBuilder, docs any) error {
	return a.call(ctx, func(ctx context.Context) error {
		found, err := a.players.Find(ctx, filter, opts)
		if err != nil {
			return err
		}
		return found.All(ctx, docs)
	})
}

func is(key string, value any) bson.D { return bson.D{{Key: key, Value: value}} }

// Pairing implements store.Archive.
func (a *Archive) Pairing(ctx context.Context) (pairing store.Pairing, used bool, err error) {
	// Strings sort before binary ids, so the pairing comes first.
	firstTwo := options.Find().SetSort(is("_id", 1)).SetLimit(2).SetProjection(is("fields", 0))
	var docs []bson.Raw
	if err := a.find(ctx, bson.D{}, firstTwo, &docs); err != nil {
		return pairing, false, err
	}
	for _, doc := range docs {
		if !isPairing(doc) {
			used = true
		} else if pairing, err = readPairing(doc); err != nil {
			return pairing, used, fmt.Errorf("MongoDB: %w", err)
		}
	}
	return pairing, used, nil
}

// Pair implements store.Archive.
func (a *Archive) Pair(ctx context.Context, pairing store.Pairing, replace bool) (store.Pairing, error) {
	operator := "$setOnInsert"
	if replace {
		operator = "$set"
	}
	err := a.call(ctx, func(ctx context.Context) error {
		_, err := a.players.Indexes().CreateMany(ctx, []mongo.IndexModel{
			{Keys: bson.D{{Key: "partition", Value: 1}, {Key: "player", Value: 1}}},
			{
				Keys:    is("erased", 1),
				Options: options.Index().SetSparse(true).SetExpireAfterSeconds(int32(tombstoneSpan.Seconds())),
			},
		})
		if err != nil {
			return err
		}
		offered := pairingDoc{Format: format, Archive: pairing.Archive, Store: pairing.Store, Partitions: pairing.Partitions}
		stands, err := a.players.FindOneAndUpdate(ctx, is("_id", pairingID), is(operator, offered),
			options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Raw()
		if err == nil {
			pairing, err = readPairing(stands)
		}
		return err
	})
	return pairing, err
}

// CountWrite implements store.Archive.
func (a *Archive) CountWrite(ctx context.Context, archive string, writes int64) (int64, error) {
	filter := bson.D{{Key: "_id", Value: pairingID}, {Key: "archive", Value: archive}}
	if writes > 0 { // until then the field is absent
		filter = append(filter, bson.E{Key: "writes", Value: is("$gte", writes)})
	}
	pairing, err := a.updatePairing(ctx, filter, is("$inc", is("writes", int64(1))))
	if err == nil && pairing.Archive == "" {
		return 0, store.ErrArchiveBehind
	}
	return pairing.Writes, err
}

// Confirm implements store.Archive. A linearizable read would do, but a lone server has none.
func (a *Archive) Confirm(ctx context.Context) (store.Pairing, error) {
	return a.updatePairing(ctx, is("_id", pairingID), is("$inc", is("checks", int64(1))))
}

// updatePairing returns the zero Pairing if the filter matches nothing.
func (a *Archive) updatePairing(ctx context.Context, filter, update bson.D) (pairing store.Pairing, err error) {
	err = a.call(ctx, func(ctx context.Context) error {
		stands, err := a.players.FindOneAndUpdate(ctx, filter, update,
			options.FindOneAndUpdate().SetReturnDocument(options.After)).Raw()
		if errors.Is(err, mongo.ErrNoDocuments) {
			return nil
		}
		if err == nil {
			pairing, err = readPairing(stands)
		}
		return err
	})
	return pairing, err
}

// replaceUpTo is an upsert that meets a duplicate key where the stored revision is above rev.
func replaceUpTo(rev int64, doc *playerDoc) mongo.WriteModel {
	filter := bson.D{{Key: "_id", Value: doc.ID}, {Key: "rev", Value: is("$not", is("$gt", rev))}}
	return mongo.NewReplaceOneModel().SetFilter(filter).SetReplacement(doc).SetUpsert(true)
}

func (a *Archive) write(ctx context.Context, writes ...mongo.WriteModel) error {
	if len(writes) == 0 {
		return nil
	}
	return a.call(ctx, func(ctx context.Context) error {
		_, err := a.players.BulkWrite(ctx, writes, options.BulkWrite().SetOrdered(false))
		refused, ok := errors.AsType[mongo.BulkWriteException](err)
		if !ok || refused.WriteConcernError != nil || len(refused.WriteErrors) == 0 {
			return err
		}
		for _, each := range refused.WriteErrors {
			if each.Code != duplicateKey {
				return each
			}
		}
		return nil
	})
}

// Put implements store.Archive.
func (a *Archive) Put(ctx context.Context, copies []store.Copy) error {
	var writes []mongo.WriteModel
	for i := range copies {
		if doc, fits := newPlayerDoc(&copies[i], a.partitions); fits {
			writes = append(writes, replaceUpTo(doc.Rev, doc))
		}
	}
	return a.write(ctx, writes...)
}

// Bury implements store.Archive.
func (a *Archive) Bury(ctx context.Context, player string, rev int64) error {
	return a.write(ctx, replaceUpTo(rev-1, &playerDoc{ID: idOf(player), Format: format, Rev: rev, Erased: time.Now()}))
}

// Get implements store.Archive. It reads the pairing in the same query, so that a database
// that was dropped or swapped is not taken for one that never had these players.
func (a *Archive) Get(ctx context.Context, archive string, writes int64, players []string) ([]store.Archived, error) {
	ids := bson.A{pairingID}
	for _, player := range players {
		ids = append(ids, idOf(player))
	}
	var docs []bson.Raw
	err := a.find(ctx, is("_id", is("$in", ids)), options.Find().SetBatchSize(int32(len(ids)+1)), &docs)
	if err != nil {
		return nil, err
	}
	var pairing store.Pairing
	byID := map[string]bson.Raw{}
	for _, doc := range docs {
		if _, id, ok := doc.Lookup("_id").BinaryOK(); ok {
			byID[string(id)] = doc
		} else if pairing, err = readPairing(doc); err != nil {
			return nil, err
		}
	}
	if pairing.Archive != archive {
		return nil, errors.New("the MongoDB database is no longer the one that players were sunk to")
	}
	if pairing.Writes < writes {
		return nil, store.ErrArchiveBehind
	}
	archived := make([]store.Archived, len(players))
	for i, player := range players {
		archived[i].Player = player
		if byID[string(idOf(player))] != nil {
			archived[i] = readPlayer(player, byID[string(idOf(player))])
		}
	}
	return archived, nil
}

// List implements store.Archive. The index alone answers it.
func (a *Archive) List(ctx context.Context, partition int, after string, limit int) (players []string, err error) {
	var docs []struct {
		Player string `bson:"player"`
	}
	filter := bson.D{{Key: "partition", Value: partition}, {Key: "player", Value: is("$gt", after)}}
	page := options.Find().SetSort(is("player", 1)).SetLimit(int64(limit)).SetBatchSize(int32(limit + 1)).
		SetProjection(bson.D{{Key: "_id", Value: 0}, {Key: "player", Value: 1}})
	err = a.find(ctx, filter, page, &docs)
	for _, doc := range docs {
		players = append(players, doc.Player)
	}
	return players, err
}
