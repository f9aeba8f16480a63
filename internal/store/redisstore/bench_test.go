package redisstore

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

// BenchmarkEvent loads, locks and commits batches in which each event has an id, one field and a line of history.
func BenchmarkEvent(b *testing.B) {
	const batch, players = 256, 100_000
	for _, partitions := range []int{4, 16, 64} {
		b.Run(fmt.Sprintf("%d_per_partition", batch/partitions), func(b *testing.B) {
			s := open(b, Options{URL: testenv.Redis(b, "--appendonly", "no").URL, Durability: Durability{AllowLoss: true}, Partitions: partitions})
			value := bytes.Repeat([]byte("x"), 60)
			reads, writes := make([]*store.Read, batch), make([]*store.Write, batch)
			events, startCPU := 0, redisCPUSeconds(b, s)
			for b.Loop() {
				for i := range batch {
					player := strconv.Itoa((events + i) % players)
					reads[i] = &store.Read{Player: player, Partition: store.PartitionOf(player, partitions), Names: []string{"h", "1001"}}
				}
				s.Load(b.Context(), reads)
				for i, r := range reads {
					events++
					id := store.ID{Digest: idDigest(events), UntilMs: nowMs + dayMs}
					writes[i] = &store.Write{
						Player: r.Player, Partition: r.Partition, Rev: r.Rev + 1, Fields: []store.Field{{Name: "1001", Value: value}},
						IDs: []store.ID{id}, ActiveMs: nowMs, Outbox: [store.OutboxCount][]byte{value},
					}
				}
				for _, result := range commit(b, s, lock(b, s, writes...), writes...) {
					equal(b, "result", result, store.Committed)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
			b.ReportMetric((redisCPUSeconds(b, s)-startCPU)*1e9/float64(events), "redis-ns/event")
		})
	}
}

func redisCPUSeconds(b *testing.B, s *Store) (total float64) {
	info, err := s.db.Info(b.Context(), "cpu").Result()
	must(b, err)
	for line := range strings.FieldsSeq(info) {
		if name, value, _ := strings.Cut(line, ":"); name == "used_cpu_sys" || name == "used_cpu_user" {
			seconds, err := strconv.ParseFloat(value, 64)
			must(b, err)
			total += seconds
		}
	}
	return total
}
