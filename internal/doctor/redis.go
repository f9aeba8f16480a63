package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/redisstore"
)

// Redis judges every server that holds, or may come to hold, the store. It returns the store if there
// is one, for the caller to read and close; reached says whether Redis could tell.
func (r *Report) Redis(ctx context.Context, opts redisstore.Options) (s *redisstore.Store, reached bool) {
	about := r.About("redis")
	found, err := redisstore.Inspect(ctx, opts)
	if about.Failed(err) {
		return nil, false
	}
	if found.Cluster["cluster_state"] == "fail" {
		about.Add(Fail, "the cluster's state is fail: some slots have no working master", "see redis-cli --cluster check")
	}
	for _, addr := range slices.Sorted(maps.Keys(found.Sentinels)) {
		if err := found.Sentinels[addr]; err != nil {
			r.About("sentinel "+addr).Add(Warn, "it cannot lead a failover: "+err.Error(), "run three sentinels that reach each other")
		}
	}
	for _, server := range found.Servers {
		judge := redisServer{r.About("redis " + server.Addr), server, opts.Wait}
		if judge.answers() {
			judge.works()
			judge.persists()
			judge.keeps()
			if !server.Replica {
				judge.replicates(found.Cluster != nil || found.Sentinels != nil)
			}
		}
	}
	if found.Store.Info().ID == "" {
		about.OK("there is no store under this prefix yet; serve will create one")
		about.Failed(found.Store.Close())
		return nil, true
	}
	return found.Store, true
}

type redisServer struct {
	Subject
	redisstore.Server
	wait redisstore.Wait
}

func (s redisServer) number(field string) int64 {
	n, _ := strconv.ParseInt(s.Info[field], 10, 64) // a field that is absent counts as 0
	return n
}

func (s redisServer) answers() bool {
	switch {
	case s.Err == nil:
		s.OK("Redis %s, %s, %s in use", s.Info["redis_version"], strings.Replace(s.Info["role"], "slave", "replica", 1), s.Info["used_memory_human"])
	case redis.HasErrorPrefix(s.Err, "NOPERM"), redis.HasErrorPrefix(s.Err, "unknown command"):
		s.Add(Warn, "INFO is forbidden, so no setting was checked", "make sure of appendonly yes and maxmemory-policy noeviction")
	case s.Replica:
		s.Add(Warn, "this replica does not answer: "+s.Err.Error(), "")
	default:
		s.Failed(s.Err)
	}
	return s.Err == nil
}

func (s redisServer) works() {
	var major, minor int
	_, _ = fmt.Sscanf(s.Info["redis_version"], "%d.%d", &major, &minor) // what cannot be read is too old
	switch {
	case major < 7:
		s.Add(Fail, "questd needs Redis 7 or later", "")
	case s.wait.AOF && major == 7 && minor < 2:
		s.Add(Fail, "--redis-wait-aof needs Redis 7.2 or later", "")
	case !s.Replica && s.Info["role"] == "slave":
		s.Add(Fail, "it is a replica, and takes no writes", "give --redis the master")
	case s.Scripts != nil:
		s.Add(Fail, "it runs no scripts: "+s.Scripts.Error(), "allow this user +@scripting")
	}
	if s.Info["aof_last_write_status"] == "err" ||
		s.Info["rdb_last_bgsave_status"] == "err" && s.Settings["stop-writes-on-bgsave-error"] != "no" {
		s.Add(Fail, "its last write to disk failed, so it may refuse writes", "see its log and its disk")
	}
}

func (s redisServer) persists() {
	switch fsync := s.Settings["appendfsync"]; {
	case s.Info["aof_enabled"] == "0" && s.wait.AOF && !s.Replica:
		s.Add(Fail, "appendonly is no, so --redis-wait-aof fails every write", "set appendonly yes")
	case s.Info["aof_enabled"] == "0":
		s.Add(Risk, "appendonly is no: a restart loses all progress and rewards since the last snapshot", "set appendonly yes")
	case s.Settings == nil:
		s.Add(Warn, "CONFIG is forbidden, so appendfsync was not checked", "make sure that it is always or everysec")
	case fsync == "no":
		s.Add(Risk, "appendfsync is no: a power cut loses about 30 seconds of progress and rewards", "set appendfsync always")
	case s.Settings["no-appendfsync-on-rewrite"] == "yes":
		s.Add(Risk, "no-appendfsync-on-rewrite is yes: a power cut during a rewrite loses about 30 seconds", "set it to no")
	case fsync == "everysec" && s.wait.AOF:
		s.Add(Warn, "appendfsync is everysec: with --redis-wait-aof each commit waits up to a second", "set appendfsync always")
	case fsync == "everysec":
		s.Add(Warn, "appendfsync is everysec: a crash can lose a second or two of progress and rewards", "appendfsync always loses none")
	}
}

func (s redisServer) keeps() {
	policy, limit := s.Info["maxmemory_policy"], s.number("maxmemory")
	switch {
	case policy != "noeviction" && policy != "":
		s.Add(Risk, "maxmemory-policy is "+policy+": when full it drops players or event ids", "set maxmemory-policy noeviction")
	case limit == 0:
		s.Add(Warn, "maxmemory is not set: when the machine is full, Redis is killed instead of refusing writes", "set maxmemory")
	}
	if used := s.number("used_memory"); limit > 0 && used > limit/10*9 {
		s.Add(Warn, fmt.Sprintf("it uses %d%% of maxmemory; when full, writes answer unavailable", used*100/limit), "raise it, or sink idle players")
	}
	if evicted := s.number("evicted_keys"); evicted > 0 {
		s.Add(Risk, fmt.Sprintf("it has evicted %d keys since it started, so data may be lost already", evicted), "compare with a backup")
	}
	if s.Replica && s.Info["master_link_status"] == "down" {
		s.Add(Warn, "this replica has lost its master, so a failover to it would bring back old data", "see its log")
	}
}

func (s redisServer) replicates(failsOver bool) {
	replicas := s.number("connected_slaves")
	needed, _ := strconv.ParseInt(s.Settings["min-replicas-to-write"], 10, 64)
	switch {
	case replicas < int64(s.wait.Replicas):
		s.Add(Fail, fmt.Sprintf("--redis-wait-replicas is %d and it has %d, so every write fails", s.wait.Replicas, replicas), "")
	case replicas < needed:
		s.Add(Fail, fmt.Sprintf("min-replicas-to-write is %d and it has %d, so every write fails", needed, replicas), "")
	case replicas == 0 && failsOver:
		s.Add(Warn, "this master has no replica to fail over to", "add one")
	case failsOver && s.wait.Replicas == 0 && needed == 0 && s.Settings != nil:
		s.Add(Risk, "a master that is cut off goes on taking writes, and a failover then drops them all",
			"give --redis-wait-replicas 1, or set min-replicas-to-write 1")
	case replicas > 0 && s.wait.Replicas == 0:
		s.Add(Warn, "a failover loses the writes that no replica has yet", "give --redis-wait-replicas 1")
	}
	if s.Info["cluster_enabled"] == "1" && s.Settings["cluster-require-full-coverage"] == "yes" {
		s.Add(Warn, "cluster-require-full-coverage is yes: one lost master stops all players, not only its own", "set it to no")
	}
}
