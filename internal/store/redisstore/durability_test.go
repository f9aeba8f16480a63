package redisstore

import (
	"net"
	"strings"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func TestAnEntryThatAFailoverCouldLoseIsNotRead(t *testing.T) {
	t.Parallel()
	master := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(master.Addr)
	replica := testenv.Redis(t, "--replicaof", host, port)
	replica.AwaitSync()
	s := open(t, Options{URL: master.URL})
	replica.Pause()
	write(t, s, store.Unknown, everything("p"))
	entries, err := s.ReadOutbox(t.Context(), store.HistoryOutbox, []int{0}, 9)
	equal(t, "entries, and whether the read failed", []any{len(entries), err != nil}, []any{0, true})
	replica.Resume()
	entries, err = s.ReadOutbox(t.Context(), store.HistoryOutbox, []int{0}, 9)
	must(t, err)
	equal(t, "entries", len(entries), 1)
}

func TestAnEmptiedMasterOfAClusterFailsItsReadsAndWrites(t *testing.T) {
	t.Parallel()
	cluster := testenv.RedisCluster(t, 2)
	s := open(t, Options{URL: cluster.URL, Partitions: 8})
	emptied := cluster.Masters[0]
	must(t, emptied.Admin().FlushAll(t.Context()).Err())
	for partition := range 8 {
		read, w := &store.Read{Player: "p", Partition: partition}, everything("p")
		w.Partition, w.Fence = partition, store.Unfenced
		s.Load(t.Context(), []*store.Read{read})
		commit(t, s, "token", w)
		if cluster.Holder(s.keys.in(partition).base) == emptied {
			equal(t, "errors", []error{read.Err, w.Err}, []error{errMissing, errMissing})
		} else {
			equal(t, "errors", []error{read.Err, w.Err}, []error{nil, nil})
		}
	}
}

func TestASyncedRedisTakesACommitInOneRoundTrip(t *testing.T) {
	t.Parallel()
	server := testenv.Redis(t)
	s, admin := open(t, Options{URL: server.URL}), server.Admin()
	write(t, s, store.Committed, everything("warm"))
	w := everything("p")
	token := lock(t, s, w)
	must(t, admin.ConfigResetStat(t.Context()).Err())
	commit(t, s, token, w)
	stats := admin.Info(t.Context(), "stats", "commandstats").Val()
	equal(t, "reads of a socket, one of them INFO's", fields(stats)["total_reads_processed"], "2")
	equal(t, "it waited", strings.Contains(stats, "cmdstat_wait"), false)
}
