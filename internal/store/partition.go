package store

import (
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// DefaultPartitions suits a Redis Cluster of up to about a dozen masters.
const DefaultPartitions = 64

// PartitionOf places a player. Stored data depends on it.
//
// Each block of consecutive numeric ids is spread one per partition, so that id/partitions is a dense
// bit offset for the cold tier. Each block is turned by a hash, so ids that share low bits spread too.
func PartitionOf(player string, partitions int) int {
	n := uint64(partitions)
	id, numeric := NumericID(player)
	if !numeric {
		return int(xxhash.Sum64String(player) % n)
	}
	return int((id%n + turn(id/n)) % n)
}

func turn(block uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	return (block * golden) >> 32
}

// IDAt is the numeric id that a block has in a partition.
func IDAt(block uint64, partition, partitions int) uint64 {
	n := uint64(partitions)
	return block*n + (uint64(partition)+n-turn(block)%n)%n
}

// NumericID reads an id of up to 15 digits with no leading zero: few enough to be exact in Lua.
func NumericID(player string) (uint64, bool) {
	if player == "" || len(player) > 15 || player[0] == '0' && len(player) > 1 {
		return 0, false
	}
	for i := range len(player) {
		if player[i] < '0' || player[i] > '9' {
			return 0, false
		}
	}
	id, err := strconv.ParseUint(player, 10, 64)
	return id, err == nil
}

// AllPartitions lists the partitions of a store that has so many.
func AllPartitions(partitions int) []int {
	all := make([]int, partitions)
	for i := range all {
		all[i] = i
	}
	return all
}
