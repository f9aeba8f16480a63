package figures

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
)

// keptBits is how many leading bits the times in one bucket share: they differ by less than 1 part in 32.
const keptBits = 6

// Times is a histogram of spans in seconds, with its buckets in rising order. Its size hardly grows with their number.
type Times []bucket

// bucket keeps the sum too, so that it gives the exact time when all that it holds are alike.
type bucket struct{ floor, count, sum int64 }

func newBucket(count, sum int64) bucket {
	mean := sum / count
	dropped := max(bits.Len64(uint64(mean))-keptBits, 0)
	return bucket{floor: mean >> dropped << dropped, count: count, sum: sum}
}

// Note adds one span.
func (t *Times) Note(seconds int64) { t.put(newBucket(1, seconds)) }

// Add adds another histogram.
func (t *Times) Add(more Times) {
	for _, b := range more {
		t.put(b)
	}
}

func (t *Times) put(b bucket) {
	i, found := slices.BinarySearchFunc(*t, b, func(a, b bucket) int { return cmp.Compare(a.floor, b.floor) })
	if found {
		(*t)[i].count += b.count
		(*t)[i].sum += b.sum
	} else {
		*t = slices.Insert(*t, i, b)
	}
}

// Median is within 1 part in 32, or a second, of the true one. It reports false if there are no spans.
func (t Times) Median() (seconds int64, known bool) {
	var count int64
	for _, b := range t {
		count += b.count
	}
	return (t.at((count-1)/2) + t.at(count/2)) / 2, count > 0
}

// at estimates the span that has so many shorter ones.
func (t Times) at(rank int64) int64 {
	for _, b := range t {
		rank -= b.count
		if rank < 0 {
			return b.sum / b.count
		}
	}
	return 0
}

// Encode returns the stored form: each bucket's count and sum. It is never nil.
func (t Times) Encode() []byte {
	data := []byte{}
	for _, b := range t {
		data = binary.AppendVarint(binary.AppendVarint(data, b.count), b.sum)
	}
	return data
}

// DecodeTimes reads what Encode wrote.
func DecodeTimes(data []byte) (t Times, err error) {
	for len(data) > 0 {
		count, countBytes := binary.Varint(data)
		sum, sumBytes := binary.Varint(data[max(countBytes, 0):])
		if count <= 0 || sum < 0 || sumBytes <= 0 {
			return nil, errors.New("a funnel's times are damaged")
		}
		t, data = append(t, newBucket(count, sum)), data[countBytes+sumBytes:]
	}
	return t, nil
}
