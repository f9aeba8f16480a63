package fleet

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

func byAge(a, b Member) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID)) }

// Affinity ranks the nodes for a partition. It goes by name, so a restarted node gets its partitions back.
func Affinity(name string, partition int) uint64 {
	return xxhash.Sum64String(strconv.Itoa(partition) + " " + name)
}

// Assign returns, for each partition, the place in members of the node that has the duty, or nil if
// no node can. Shares differ by at most one, and a node that joins or leaves moves few other partitions.
func Assign(members []Member, duty Duty, partitions int) []int {
	type bid struct {
		affinity          uint64
		member, partition int
	}
	var bids []bid
	for i, m := range members {
		if m.State == Ready && slices.Contains(m.Duties, duty) {
			for partition := range partitions {
				bids = append(bids, bid{Affinity(m.Name, partition), i, partition})
			}
		}
	}
	if len(bids) == 0 {
		return nil
	}
	slices.SortStableFunc(bids, func(a, b bid) int { return cmp.Compare(b.affinity, a.affinity) })
	able := len(bids) / partitions
	even, spare := partitions/able, partitions%able
	owners, taken := slices.Repeat([]int{-1}, partitions), make([]int, len(members))
	for _, b := range bids {
		if owners[b.partition] >= 0 || taken[b.member] > even || taken[b.member] == even && spare == 0 {
			continue
		}
		if taken[b.member] == even {
			spare--
		}
		owners[b.partition] = b.member
		taken[b.member]++
	}
	return owners
}

// Same reports whether Assign would treat both lists alike.
func Same(a, b []Member) bool {
	return slices.EqualFunc(a, b, func(a, b Member) bool { return a.ID == b.ID && a.State == b.State })
}

func shareOf(owners []int, member int) []int {
	share := []int{}
	for partition, owner := range owners {
		if owner == member {
			share = append(share, partition)
		}
	}
	return share
}
