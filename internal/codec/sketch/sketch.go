// Package sketch tells which entries of two sets differ, from a summary of each whose size does not grow with the set.
//
// A sketch holds the power sums of a Reed-Solomon code: the k-th is the sum of hash * (id+1)^k over all entries, modulo
// a prime. Entries that are the same in both sets cancel out of the difference of two sketches. The sums that remain
// obey a linear recurrence whose characteristic polynomial has id+1 as a root for each id that differs.
//
// A changed entry is missed only if its two hashes agree modulo the prime: one time in 10^12.
package sketch

import (
	"math"
	"slices"
)

// Entry is one member of a set. No two have the same ID.
type Entry struct {
	ID   uint32
	Hash uint64
}

// Sketch summarises a set. Its first 2n+1 sums are the set's sketch of capacity n.
type Sketch []uint64

// MinCapacity makes it out of the question that a difference which is too large is mistaken for a smaller one.
const MinCapacity = 8

// Of makes a sketch that can tell up to capacity differences.
func Of(entries []Entry, capacity int) Sketch {
	terms := make([]uint64, len(entries))
	for i, entry := range entries {
		terms[i] = 1 + entry.Hash%(prime-1) // never 0, which would be as if it were absent
	}
	sums := make(Sketch, 2*capacity+1)
	for k := range sums {
		var sum uint64 // 2^24 terms fit
		for i, term := range terms {
			sum += term
			terms[i] = mul(term, rootOf(entries[i].ID))
		}
		sums[k] = sum % prime
	}
	return sums
}

func rootOf(id uint32) uint64 { return uint64(id) + 1 }

// Capacity is how many differences the sketch can tell.
func (s Sketch) Capacity() int { return len(s) / 2 }

// Append appends the sketch's bytes.
func (s Sketch) Append(dst []byte) []byte {
	for _, sum := range s {
		for i := range sumBytes {
			dst = append(dst, byte(sum>>(8*i)))
		}
	}
	return dst
}

// Parse reads what Append wrote.
func Parse(data []byte) (s Sketch, ok bool) {
	if len(data)%(2*sumBytes) != sumBytes {
		return nil, false
	}
	for chunk := range slices.Chunk(data, sumBytes) {
		var sum uint64
		for i, b := range chunk {
			sum |= uint64(b) << (8 * i)
		}
		s = append(s, sum%prime)
	}
	return s, s.Capacity() >= MinCapacity
}

// Diff compares an earlier set with the present entries, whose sketch is s. It returns the places among the entries of
// those that are new or changed, and the ids that have gone, both in order. It fails if there are more of them than
// either sketch can tell.
func (s Sketch) Diff(earlier Sketch, entries []Entry) (changed []int, gone []uint32, ok bool) {
	sums := make([]uint64, min(len(s), len(earlier)))
	for k := range sums {
		sums[k] = sub(s[k], earlier[k])
	}
	locator := recurrenceOf(sums)
	if locator.degree() > len(sums)/2 {
		return nil, nil, false
	}
	for i, entry := range entries {
		if root := rootOf(entry.ID); locator.at(root) == 0 {
			changed = append(changed, i)
			locator, _ = locator.divide(polynomial{sub(0, root), 1})
		}
	}
	roots, ok := locator.roots()
	for _, root := range roots {
		if root == 0 || root > rootOf(math.MaxUint32) {
			return nil, nil, false
		}
		gone = append(gone, uint32(root-1))
	}
	slices.Sort(gone)
	return changed, gone, ok
}
