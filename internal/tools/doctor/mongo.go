package doctor

import (
	"context"
	"fmt"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/mongostore"
	"github.com/questd/questd/internal/store/redisstore"
)

// Mongo checks the cold tier: the server at url, if there is one, and whether it belongs with the store.
// hot and reached are what Redis returned.
func (r *Report) Mongo(ctx context.Context, url string, hot *redisstore.Store, reached bool) {
	about := r.About("mongo")
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var pairedWith string
	var info store.Info
	var relied int64
	if hot != nil {
		var err error
		if pairedWith, err = hot.PairedWith(ctx); about.Failed(err) {
			return
		}
		if relied, err = coldsink.ReliedWrites(ctx, hot, pairedWith); about.Failed(err) {
			return
		}
		info = hot.Info()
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
	pairing, used, err := archive.Pairing(ctx)
	if about.Failed(err) || !reached || about.Failed(coldsink.CheckPairing(info, pairedWith, pairing, used)) {
		return
	}
	if pairing.Writes < relied {
		about.Add(Fail, store.ErrArchiveBehind.Error(),
			"restore its latest state, or start a node and run questd store accept")
	}
}

func judgeBitmaps(ctx context.Context, about Subject, hot *redisstore.Store, hasMongo bool) {
	census, err := hot.Census(ctx)
	if about.Failed(err) {
		return
	}
	if census.LostBitmaps > 0 {
		about.Add(Fail, fmt.Sprintf("%d partitions have lost their bitmap, "+
			"so their new and sunk players are unavailable", census.LostBitmaps),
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
		about.Add(Warn, "its storage settings were not checked: "+d.Unchecked.Error(),
			"give this user clusterMonitor for the check")
	}
	if d.Volatile {
		about.Add(Risk, "its storage engine keeps nothing through a restart", "use wiredTiger")
	}
	if d.UnjournaledMajority {
		about.Add(Warn, "writeConcernMajorityJournalDefault is false, which suggests members that keep no journal",
			"set it to true")
	}
	if d.Capped {
		about.Add(Risk, "the collection players is capped: when full it drops the players who were sunk first",
			"copy it to one that is not")
	}
	for _, index := range d.Expiring {
		about.Add(Risk, "the TTL index "+index+" may delete sunk players", "drop it")
	}
}
