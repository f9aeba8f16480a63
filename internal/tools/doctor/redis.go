package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/store/redisstore"
)

// Redis checks every server that holds, or may come to hold, the store. It returns nil if Redis could not tell.
// If a store was found, the caller closes it.
func (r *Report) Redis(ctx context.Context, opts redisstore.Options) *redisstore.Inspection {
	about := r.About("redis")
	found, err := redisstore.Inspect(ctx, opts)
	if about.Failed(err) {
		return nil
	}
	about.Failed(found.Standing.Err())
	about.Failed(found.Store.CheckChannels(ctx))
	if opts.Durability.AllowLoss {
		about.Add(Warn, "--allow-data-loss lets Redis forget progress and rewards", "use it only in development")
	}
	if found.Cluster["cluster_state"] == "fail" {
		about.Add(Fail, "the cluster's state is fail: some slots have no working master", "see redis-cli --cluster check")
	}
	for _, addr := range slices.Sorted(maps.Keys(found.Sentinels)) {
		if err := found.Sentinels[addr]; err != nil {
			r.About("sentinel "+addr).Add(Warn, "it cannot lead a failover: "+err.Error(),
				"run three sentinels that reach each other")
		}
	}
	for _, server := range found.Servers {
		judge := redisServer{r.About("redis " + server.Addr), server}
		if server.Verdict.Refusal != "" {
			judge.Add(Fail, server.Verdict.Refusal, server.Verdict.Fix)
		}
		if !judge.answers() {
			continue
		}
		judge.works()
		judge.hasRoom()
		if server.Replica {
			judge.couldTakeOver()
		} else {
			judge.replicates(found.Cluster != nil || found.Sentinels != nil)
		}
	}
	if found.Store.Info().ID == "" {
		about.OK("there is no store under this prefix yet; serve will create one")
		about.Failed(found.Store.Close())
	}
	return found
}

type redisServer struct {
	Subject
	redisstore.Server
}

func (s redisServer) number(field string) int64 {
	n, _ := strconv.ParseInt(s.Info[field], 10, 64) // a field that is absent counts as 0
	return n
}

func (s redisServer) answers() bool {
	switch {
	case s.Err == nil:
		s.OK("Redis %s, %s, %s in use", s.Info["redis_version"],
			strings.Replace(s.Info["role"], "slave", "replica", 1), s.Info["used_memory_human"])
	case redisstore.Denied(s.Err):
		s.Add(Warn, "INFO is denied, so no setting was checked", "")
	case s.Replica:
		s.Add(Warn, "this replica does not answer: "+s.Err.Error(), "")
	default:
		s.Failed(s.Err)
	}
	return s.Err == nil
}

func (s redisServer) works() {
	if s.Scripts != nil {
		s.Add(Fail, "it runs no scripts: "+s.Scripts.Error(), "allow this user +@scripting")
	}
	if s.Info["aof_last_write_status"] == "err" ||
		s.Info["rdb_last_bgsave_status"] == "err" && s.Settings["stop-writes-on-bgsave-error"] != "no" {
		s.Add(Fail, "its last write to disk failed, so it may refuse writes", "see its log and its disk")
	}
}

func (s redisServer) hasRoom() {
	limit, used := s.number("maxmemory"), s.number("used_memory")
	if limit == 0 {
		s.Add(Warn, "maxmemory is not set: when the machine is full, Redis is killed instead of refusing writes",
			"set maxmemory")
	} else if used > limit/10*9 {
		s.Add(Warn, fmt.Sprintf("it uses %d%% of maxmemory; when full, writes answer unavailable", used*100/limit),
			"raise it, or sink idle players")
	}
	if evicted := s.number("evicted_keys"); evicted > 0 {
		s.Add(Warn, fmt.Sprintf("it has evicted %d keys since it started, so data may be lost already", evicted),
			"compare with a backup")
	}
}

// couldTakeOver only warns: a node checks a replica once it is promoted, and then refuses writes rather than lose them.
func (s redisServer) couldTakeOver() {
	const stalls = ": after a failover to it, writes answer unavailable"
	if policy := s.Info["maxmemory_policy"]; policy != "noeviction" && policy != "" {
		s.Add(Warn, "maxmemory-policy is "+policy+stalls, "set maxmemory-policy noeviction")
	}
	if s.Info["aof_enabled"] == "0" || s.Settings != nil && s.Settings["appendfsync"] != "always" {
		s.Add(Warn, "it does not sync each write"+stalls+" until it has a replica",
			"set appendonly yes and appendfsync always")
	}
	if s.Info["master_link_status"] == "down" {
		s.Add(Warn, "this replica has lost its master", "see its log")
	}
}

func (s redisServer) replicates(failsOver bool) {
	replicas := s.number("connected_slaves")
	needed, _ := strconv.ParseInt(s.Settings["min-replicas-to-write"], 10, 64)
	switch {
	case replicas < needed:
		s.Add(Fail, fmt.Sprintf("min-replicas-to-write is %d and it has %d, so every write fails", needed, replicas), "")
	case replicas == 0 && failsOver:
		s.Add(Warn, "this master has no replica to fail over to", "add one")
	}
	if s.Info["cluster_enabled"] == "1" && s.Settings["cluster-require-full-coverage"] == "yes" {
		s.Add(Warn, "cluster-require-full-coverage is yes: one lost master stops all players, not only its own",
			"set it to no")
	}
}
