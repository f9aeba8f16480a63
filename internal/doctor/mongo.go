package doctor

import (
	"context"
	"fmt"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/mongostore"
	"github.com/questd/questd/internal/redisstore"
	"github.com/questd/questd/internal/store"
)

// Mongo judges the cold tier: the server at url, if there is one, and whether it belongs with the store.
// hot and reached are what Redis returned.
func (r *Report) Mongo(ctx context.Context, url string, hot *redisstore.Store, reached bool) {
	about := r.About("mongo")
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var pairedWith, storeID string
	if hot != nil {
		var err error
		if pairedWith, err = hot.PairedWith(ctx); about.Failed(err) {
			return
		}
		storeID = hot.Info().ID
	}
	if pairedWith != "" {
		judgeBitmaps(ctx, about, hot, url != "")
	}
	if url == "" {
		return
	}
	archive, err := mongostore.Open(url, store.DefaultPartitions, capture.New())
	if about.Failed(err) {
		return
	}
	defer archive.Close()
	deployment, err := archive.Inspect(ctx)
	if about.Failed(err) {
		return
	}
	judgeDeployment(about, deployment)
	const adopt = "name the right database in --mongo, or take this one over with questd cold rebuild --adopt"
	switch pairing, used, err := archive.Pairing(ctx); {
	case about.Failed(err), !reached:
	case pairedWith != "" && pairedWith != pairing.Archive:
		about.Add(Fail, "this database is not the one that the store sinks to", adopt)
	case (used || pairing.Archive != "") && pairing.Store != storeID:
		about.Add(Fail, "this database belongs to another store, or Redis has lost its data", adopt)
	}
}

func judgeBitmaps(ctx context.Context, about Subject, hot *redisstore.Store, hasMongo bool) {
	census, err := hot.Census(ctx)
	if about.Failed(err) {
		return
	}
	if census.LostBitmaps > 0 {
		about.Add(Fail, fmt.Sprintf("%d partitions have lost their bitmap, so their new and sunk players are unavailable", census.LostBitmaps),
			"run questd cold rebuild")
	}
	if census.Sunk > 0 && !hasMongo {
		about.Add(Fail, fmt.Sprintf("sunk players (%d) would be unavailable on this node", census.Sunk), "give --mongo")
	}
}

func judgeDeployment(about Subject, d mongostore.Deployment) {
	about.OK("MongoDB %s", d.Version)
	if d.Sharded {
		about.Add(Warn, "the shards behind mongos were not checked", "make sure that each is a replica set of three")
	} else if d.Members < 2 {
		about.Add(Warn, "one server holds the only copy of each sunk player", "use a replica set, or back it up")
	}
	if d.Unchecked != nil {
		about.Add(Warn, "its storage settings were not checked: "+d.Unchecked.Error(), "give this user clusterMonitor for the check")
	}
	if d.Volatile {
		about.Add(Risk, "its storage engine keeps nothing through a restart", "use wiredTiger")
	}
	if d.UnjournaledMajority {
		about.Add(Warn, "writeConcernMajorityJournalDefault is false, which suggests members that keep no journal", "set it to true")
	}
	if d.Capped {
		about.Add(Risk, "the collection players is capped: when full it drops the players who were sunk first", "copy it to one that is not")
	}
	for _, index := range d.Expiring {
		about.Add(Risk, "the TTL index "+index+" may delete sunk players", "drop it")
	}
}
