package redisstore

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// PoolUse returns the connections in use and their limit. Each master of a cluster has a pool, and the fullest is shown.
func (s *Store) PoolUse() (inUse, size int) {
	for i := range s.keys.partitions {
		// Unlike eachMaster, this asks no server: the slots have been known since Open.
		db, _ := s.masterOf(context.Background(), s.keys.in(i).base)
		if master, _ := db.(*redis.Client); master != nil {
			stats := master.PoolStats()
			inUse, size = max(inUse, int(stats.TotalConns)-int(stats.IdleConns)), master.Options().PoolSize
		}
		if db == s.db {
			break
		}
	}
	return inUse, size
}
