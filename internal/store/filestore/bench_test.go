//go:build unix

package filestore

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	mathrand "math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/questd/questd/internal/store"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// An operation is one commit for all players. Each changes a dozen of 250 fields and adds an event id.
// The journal is scaled down with the players: 10,000 would have the default.
func BenchmarkCommit(b *testing.B) {
	const players, liveFields, changed = 250, 250, 12
	for _, finished := range []int{200, 2000} {
		b.Run(fmt.Sprint(finished, " finished quests"), func(b *testing.B) {
			s, err := Open(b.Context(), Options{Dir: b.TempDir(), JournalBytes: defaultJournalBytes / 10_000 * players})
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			names := make([]string, liveFields+finished)
			for i := range names {
				names[i] = fmt.Sprint("q", i)
			}
			random, rev := mathrand.New(mathrand.NewPCG(1, 2)), int64(0)
			commitAll := func(pick func() []string) {
				rev++
				value := fmt.Appendf(nil, "%16d", rev)
				writes := make([]*store.Write, players)
				for i := range writes {
					w := &store.Write{Player: strconv.Itoa(i), Fence: store.Unchanged, OldRev: rev - 1, Rev: rev, ActiveMs: rev}
					w.IDs = []store.ID{{UntilMs: time.Hour.Milliseconds()}}
					binary.BigEndian.PutUint64(w.IDs[0].Digest[:], random.Uint64())
					for _, name := range pick() {
						w.Fields = append(w.Fields, store.Field{Name: name, Value: value})
					}
					writes[i] = w
				}
				s.Commit(b.Context(), rand.Text(), 0, writes)
			}
			someLive := func() []string { return names[random.IntN(liveFields-changed):][:changed] }
			commitAll(func() []string { return names })
			for range 60 {
				commitAll(someLive)
			}
			before := cpuTime(b)
			for b.Loop() {
				commitAll(someLive)
			}
			b.ReportMetric(float64((cpuTime(b)-before).Microseconds())/float64(b.N*players), "cpu-µs/write")

			r := &store.Read{Player: "0", All: true}
			if s.Load(b.Context(), []*store.Read{r}); r.Rev != rev || len(r.Fields) != len(names) {
				b.Fatalf("revision %d of %d, %d fields of %d: %v", r.Rev, rev, len(r.Fields), len(names), r.Err)
			}
		})
	}
}
