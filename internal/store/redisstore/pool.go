package redisstore

import "context"

// PoolUse returns the connections in use and their limit.
// Each master of a cluster has a pool, and the fullest is shown.
func (s *Store) PoolUse() (inUse, size int) {
	for i := range s.keys.partitions {
		// Unlike eachMaster, this asks no server: the slots have been known since Open.
		master, err := s.masterOf(context.Background(), s.keys.in(i).base)
		if err == nil {
			stats := master.PoolStats()
			inUse, size = max(inUse, int(stats.TotalConns)-int(stats.IdleConns)), master.Options().PoolSize
		}
		if !s.clustered() {
			break
		}
	}
	return inUse, size
}
