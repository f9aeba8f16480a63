package redisstore

import "github.com/redis/go-redis/v9"

// PoolUse returns the connections in use and their limit. In a cluster they are those to all servers,
// and the limit for one: finding each server's own pool could wait on the network.
func (s *Store) PoolUse() (inUse, size int) {
	switch db := s.db.(type) {
	case *redis.Client:
		size = db.Options().PoolSize
	case *redis.ClusterClient:
		size = db.Options().PoolSize
	}
	stats := s.db.PoolStats()
	return max(int(stats.TotalConns)-int(stats.IdleConns), 0), size
}
