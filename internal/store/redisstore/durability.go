package redisstore

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/fault"
)

// Durability is what an operator says about Redis. The zero value loses no write that was answered.
type Durability struct {
	Wait      Wait // the least to wait for, whatever the settings
	Vouched   bool // the provider is durable, and hides how
	AllowLoss bool
}

// Verdict says how a master's writes are made safe, or why they cannot be.
type Verdict struct {
	Wait Wait
	// Refusal is empty if writes may go on. Neither it nor Fix holds an address, since callers see them.
	Refusal, Fix string
	// AwaitsReplica marks the one refusal that is an outage, not a setting, and so lets a node start.
	AwaitsReplica bool
}

// Err is the refusal as a write gets it, or nil.
func (v Verdict) Err() error {
	if v.Refusal == "" {
		return nil
	}
	return fault.New(fault.Unavailable, "%s; %s", v.Refusal, v.Fix)
}

const (
	orAllowLoss = ". For development, give --allow-data-loss"
	orVouch     = ", or give --redis-durable if the provider keeps every write" + orAllowLoss
	syncFix     = "run `redis-cli config set appendonly yes appendfsync always no-appendfsync-on-rewrite no` " +
		"and put the same in redis.conf, or add a replica"
)

func refuse(fix, format string, args ...any) Verdict {
	return Verdict{Refusal: fmt.Sprintf(format, args...), Fix: fix}
}

// assess is the one rule for serve, its watch and the doctor. syncsAtOnce is asked only where CONFIG is denied.
func (d Durability) assess(master Server, hadReplicas bool, syncsAtOnce func() bool) Verdict {
	passed := Verdict{Wait: d.Wait}
	if master.Err != nil {
		if d.AllowLoss || d.Vouched {
			return passed
		}
		return refuse("run `redis-cli acl setuser USER +info`"+orVouch, "Redis denies INFO, so it may forget unseen")
	}
	_, replicas := master.Replicas()
	policy := master.Info["maxmemory_policy"]
	switch {
	case !master.atLeast(7, 0):
		return refuse("upgrade it", "questd needs Redis 7 or later")
	case master.Info["role"] == "slave":
		return refuse("give --redis the master", "it is a replica, and takes no writes")
	case d.Wait.AOF && !master.atLeast(7, 2):
		return refuse("upgrade it, or drop the flag", "--redis-wait-aof needs Redis 7.2 or later")
	case d.Wait.AOF && master.Info["aof_enabled"] != "1":
		return refuse("run `redis-cli config set appendonly yes`", "--redis-wait-aof cannot work with appendonly no")
	case replicas < d.Wait.Replicas:
		return refuse("bring the others back, or lower the flag",
			"--redis-wait-replicas finds %d of %d Redis replicas", replicas, d.Wait.Replicas)
	case d.AllowLoss:
		return passed
	case policy != "noeviction" && policy != "":
		return refuse("run `redis-cli config set maxmemory-policy noeviction` and put the same in redis.conf"+orAllowLoss,
			"Redis has maxmemory-policy %s, so when full it drops players, rewards or event ids", policy)
	case d.Vouched:
		return passed
	case replicas > 0:
		// A synced disk would not do: a failover replaces it by what the replica has.
		passed.Wait.Replicas = max(d.Wait.Replicas, 1)
		return passed
	}
	alone := d.assessDisk(master, syncsAtOnce)
	if alone.Refusal == "" && hadReplicas {
		alone = refuse("bring a replica back, or run `questd store release` if none can be promoted",
			"the Redis master has lost its replicas, and a failover to one would lose new writes")
		alone.AwaitsReplica = true
	}
	return alone
}

// assessDisk assesses a master that has no replica.
func (d Durability) assessDisk(master Server, syncsAtOnce func() bool) Verdict {
	const loses = "Redis has no replica and %s, so a crash loses writes that were answered"
	fsync, shown := master.Settings["appendfsync"]
	switch {
	case master.Info["aof_enabled"] != "1" && !shown:
		return refuse(syncFix+orVouch, loses, "appendonly no")
	case master.Info["aof_enabled"] != "1":
		return refuse(syncFix+orAllowLoss, loses, "appendonly no")
	case d.Wait.AOF && fsync != "no":
		return Verdict{Wait: d.Wait}
	case !shown && !master.atLeast(7, 2):
		return refuse("run `redis-cli acl setuser USER '+config|get'`"+orVouch,
			"Redis denies CONFIG and is older than 7.2, so nothing shows whether it has appendfsync always")
	case !shown && !syncsAtOnce():
		return refuse(syncFix+orVouch, loses, "by WAITAOF's answers no appendfsync always")
	case !shown:
		return Verdict{Wait: Wait{AOF: true}}
	case fsync != "always":
		return refuse(syncFix+orAllowLoss, loses, "appendfsync "+fsync)
	case master.Settings["no-appendfsync-on-rewrite"] == "yes":
		return refuse(syncFix+orAllowLoss, loses, "no-appendfsync-on-rewrite yes")
	}
	return Verdict{}
}

func (s Server) atLeast(major, minor int) bool {
	var hasMajor, hasMinor int
	_, _ = fmt.Sscanf(s.Info["redis_version"], "%d.%d", &hasMajor, &hasMinor) // what cannot be read is too old
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// maxLagSeconds is how long a replica may be silent and still count. One that works reports every second.
const maxLagSeconds = 3

// Replicas counts those that have finished their first copy, and those of them that still answer.
func (s Server) Replicas() (attached, answering int) {
	for i := 0; ; i++ {
		replica, listed := s.Info["slave"+strconv.Itoa(i)]
		if !listed {
			return attached, answering
		}
		if !strings.Contains(replica, "state=online") {
			continue
		}
		attached++
		_, lagText, _ := strings.Cut(replica, "lag=")
		lag := 0
		_, _ = fmt.Sscanf(lagText, "%d", &lag) // a server that does not say is left to WAIT
		if lag <= maxLagSeconds {
			answering++
		}
	}
}
