//go:build soak

package coldsink_test

import (
	"sync"
	"testing"

	"github.com/questd/questd/internal/test/testenv"
)

func TestMongoIsKilledAtEachStep(t *testing.T) {
	s := servers{testenv.Redis(t), testenv.Mongo(t)}
	var mu sync.Mutex // the trap springs on a wire's goroutine
	for name, test := range eachHalf(func(t *testing.T, thaw, atReply bool) {
		steps := s.world(t).binary().disturb(thaw, atReply, true,
			func() { mu.Lock(); defer mu.Unlock(); s.mongo.Kill() },
			func() { mu.Lock(); defer mu.Unlock(); s.mongo.Start() })
		wantSteps(t, steps, thaw, 2, 1)
	}) {
		t.Run(name, test)
	}
}
