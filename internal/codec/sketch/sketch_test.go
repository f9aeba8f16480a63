package sketch

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheModulusIsPrimeAndProductsAreExact(t *testing.T) {
	modulus := big.NewInt(prime)
	if !modulus.ProbablyPrime(0) {
		t.Fatal("the modulus is no prime")
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range uint64(10_000) {
		a, b := prime-1-i%100, random.Uint64N(prime)
		want := new(big.Int).Mul(big.NewInt(int64(a)), big.NewInt(int64(b)))
		if got := mul(a, b); got != want.Mod(want, modulus).Uint64() {
			t.Fatalf("%d * %d gave %d", a, b, got)
		}
	}
}

func TestDifferencesAreToldExactlyUpToTheCapacityAndRefusedPastIt(t *testing.T) {
	const capacity = 24
	for seed := range uint64(120) {
		random, differences := rand.New(rand.NewPCG(seed, 0)), int(seed)%(capacity+6)
		var earlier, present []Entry
		var wantChanged []int
		var wantGone []uint32
		for i, place := range random.Perm(100) {
			entry := Entry{uint32(i), random.Uint64N(3)}
			if i >= 50 {
				entry.ID = math.MaxUint32 - uint32(99-i)*77_777
			}
			switch how := random.IntN(3); {
			case place >= differences:
				earlier, present = append(earlier, entry), append(present, entry)
			case how == 0:
				earlier, wantGone = append(earlier, entry), append(wantGone, entry.ID)
			case how == 1:
				earlier = append(earlier, Entry{entry.ID, entry.Hash + 1})
				fallthrough
			default:
				wantChanged, present = append(wantChanged, len(present)), append(present, entry)
			}
		}
		sent, ok := Parse(Of(earlier, capacity).Append(nil))
		if !ok {
			t.Fatal("a sketch does not parse")
		}
		changed, gone, ok := Of(present, capacity+int(seed%3)).Diff(sent, present)
		right := slices.Equal(changed, wantChanged) && slices.Equal(gone, wantGone)
		if ok != (differences <= capacity) || ok && !right {
			t.Fatalf("seed %d: got %v, %v, %v; want %v, %v", seed, changed, gone, ok, wantChanged, wantGone)
		}
	}
}

func TestADamagedSketchTellsNothing(t *testing.T) {
	entries := []Entry{{1, 10}, {2, 20}, {7, 70}}
	sound := Of(entries, MinCapacity)
	for i := range len(sound) * sumBytes {
		data := sound.Append(nil)
		data[i] ^= 0x10
		damaged, _ := Parse(data)
		if changed, gone, ok := sound.Diff(damaged, entries); ok {
			t.Errorf("with byte %d damaged, it told %v and %v", i, changed, gone)
		}
	}
}
