package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/questd/questd/internal/model/event"
)

// idSet holds player ids in sorted arrays with no pointers: a decimal id as its number, in 8 bytes,
// and any other as 128 bits of its SHA-256, which no other id can be found to share.
type idSet struct {
	numbers []uint64
	hashes  []idHash
}

type idHash [2]uint64

const hashBytes = 16

func compareHashes(a, b idHash) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) }

func readHash(b []byte) idHash {
	return idHash{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

func hashOf(id string) idHash {
	var buf [event.MaxPlayerBytes]byte
	sum := sha256.Sum256(append(buf[:0], id...))
	return readHash(sum[:])
}

// numberOf accepts only a number's one plain spelling: "007" and "7" are different players.
// strconv would allocate an error for every other id.
func numberOf(id string) (n uint64, ok bool) {
	const maxDigits = 19 // these always fit
	if id == "" || len(id) > maxDigits || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for i := range len(id) {
		if id[i] < '0' || id[i] > '9' {
			return 0, false
		}
		n = n*10 + uint64(id[i]-'0')
	}
	return n, true
}

func (s *idSet) len() int { return len(s.numbers) + len(s.hashes) }

// add must be followed by sort before the set is read.
func (s *idSet) add(id string) {
	if n, ok := numberOf(id); ok {
		s.numbers = append(s.numbers, n)
	} else {
		s.hashes = append(s.hashes, hashOf(id))
	}
}

// sort orders the ids, drops repeats and gives back spare capacity.
func (s *idSet) sort() {
	slices.Sort(s.numbers)
	slices.SortFunc(s.hashes, compareHashes)
	s.numbers, s.hashes = slices.Clone(slices.Compact(s.numbers)), slices.Clone(slices.Compact(s.hashes))
}

func (s *idSet) has(id string) (found bool) {
	if n, ok := numberOf(id); ok {
		_, found = slices.BinarySearch(s.numbers, n)
	} else if len(s.hashes) > 0 {
		_, found = slices.BinarySearchFunc(s.hashes, hashOf(id), compareHashes)
	}
	return found
}

// encode writes the count of numbers, the gaps between them, and then the hashes.
func (s *idSet) encode() []byte {
	data := binary.AppendUvarint(make([]byte, 0, len(s.numbers)+len(s.hashes)*hashBytes), uint64(len(s.numbers)))
	var last uint64
	for _, n := range s.numbers {
		data, last = binary.AppendUvarint(data, n-last), n
	}
	for _, h := range s.hashes {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, h[0]), h[1])
	}
	return data
}

var errDamagedSet = errors.New("its ids cannot be decoded")

func decodeIDSet(data []byte) (*idSet, error) {
	count, size := binary.Uvarint(data)
	if size <= 0 || count > uint64(len(data)) {
		return nil, errDamagedSet
	}
	data = data[size:]
	s := &idSet{numbers: make([]uint64, count)}
	var last uint64
	for i := range s.numbers {
		gap, size := binary.Uvarint(data)
		if size <= 0 {
			return nil, errDamagedSet
		}
		last += gap
		s.numbers[i], data = last, data[size:]
	}
	if len(data)%hashBytes != 0 {
		return nil, errDamagedSet
	}
	s.hashes = make([]idHash, len(data)/hashBytes)
	for i := range s.hashes {
		s.hashes[i] = readHash(data[i*hashBytes:])
	}
	return s, nil
}
