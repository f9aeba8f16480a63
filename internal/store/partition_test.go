package store

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Stored data depends on these: a change strands every player.
func TestPartitionsNeverMove(t *testing.T) {
	for player, want := range map[string]int{"0": 0, "42": 42, "64": 57, "100001": 51, "999999999999999": 61, "007": 36, "p1": 28, "玩家": 10} {
		if got := PartitionOf(player, DefaultPartitions); got != want {
			t.Errorf("PartitionOf(%q) = %d, want %d", player, got, want)
		}
	}
}

func TestEachBlockOfIDsFillsEveryPartition(t *testing.T) {
	for _, partitions := range []int{1, 7, 64} {
		for _, block := range []int{0, 1, 12345, 1e12} {
			taken := map[int]bool{}
			for i := range partitions {
				taken[PartitionOf(strconv.Itoa(block*partitions+i), partitions)] = true
			}
			if len(taken) != partitions {
				t.Errorf("block %d fills %d of %d partitions", block, len(taken), partitions)
			}
		}
	}
}

func TestPatternedIDsSpread(t *testing.T) {
	for name, id := range map[string]func(int) string{
		"shared low bits": func(i int) string { return strconv.Itoa(i << 12) },
		"server suffix":   func(i int) string { return strconv.Itoa(i*1000 + 7) },
		"text":            func(i int) string { return "player-" + strconv.Itoa(i) },
	} {
		const each = 500
		sizes := make([]int, DefaultPartitions)
		for i := range each * DefaultPartitions {
			sizes[PartitionOf(id(i), DefaultPartitions)]++
		}
		if low, high := slices.Min(sizes), slices.Max(sizes); low < each*3/4 || high > each*5/4 {
			t.Errorf("%s: partitions hold %d to %d players, want about %d", name, low, high, each)
		}
	}
}

func TestNumericID(t *testing.T) {
	for player, want := range map[string]uint64{"0": 0, "42": 42, "999999999999999": 999999999999999} {
		if got, ok := NumericID(player); !ok || got != want {
			t.Errorf("NumericID(%q) = %d, %v", player, got, ok)
		}
	}
	for _, player := range []string{"", "007", "+1", "-1", "1e3", "1_0", "٤٢", "1000000000000000"} {
		if _, ok := NumericID(player); ok {
			t.Errorf("%q counts as numeric", player)
		}
	}
}

func TestInfoCheck(t *testing.T) {
	good, err := NewInfo(8)
	if err != nil || good.Check(0) != nil || good.Check(8) != nil {
		t.Fatalf("a new store is refused: %v, %v", err, good.Check(8))
	}
	_, tooMany := NewInfo(MaxPartitions + 1)
	for cause, err := range map[string]error{
		"upgrade questd": Info{Format: Format + 1}.Check(0),
		"damaged":        Info{Format: Format}.Check(0),
		"8 partitions":   good.Check(16),
		"not 4097":       tooMany,
	} {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that says %q", err, cause)
		}
	}
}

func TestKeepMsCoversTheSpanAndNeverOverflows(t *testing.T) {
	const now = 1_800_000_000_000
	if got := KeepMs(now, now+5000); got != 65_000 {
		t.Errorf("5 s is kept for %d ms", got)
	}
	for _, until := range []int64{math.MinInt64, 0, now, math.MaxInt64} {
		if got := KeepMs(now, until); got <= 0 || got > math.MaxInt64/4 {
			t.Errorf("KeepMs(now, %d) = %d", until, got)
		}
	}
}
