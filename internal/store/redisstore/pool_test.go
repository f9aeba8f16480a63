package redisstore

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/test/testenv"
)

// The sum over a cluster's masters would pass the limit for one, and raise QuestdPoolFull with room to spare.
func TestPoolUseIsThatOfTheFullestMaster(t *testing.T) {
	t.Parallel()
	for _, url := range []string{testenv.Redis(t).URL, testenv.RedisCluster(t, 2).URL} {
		s := open(t, Options{URL: url + "?pool_size=8", Partitions: 16})
		must(t, s.eachMaster(t.Context(), func(master *redis.Client) error {
			for range 3 {
				held := master.Conn()
				t.Cleanup(func() { held.Close() })
				if err := held.Ping(t.Context()).Err(); err != nil {
					return err
				}
			}
			return nil
		}))
		testenv.Eventually(t, "3 of 8 are in use at "+url, func() bool {
			inUse, size := s.PoolUse()
			return inUse == 3 && size == 8
		})
	}
}
