package def

import (
	"strconv"
	"testing"
)

func TestANameThatIsNoZoneIsLookedUpOnce(t *testing.T) {
	if allocations := testing.AllocsPerRun(10, func() { LoadZone("Mars/Olympus") }); allocations > 1 {
		t.Errorf("a repeated lookup makes %v allocations", allocations)
	}
}

func TestTheZoneCacheIsBounded(t *testing.T) {
	for i := range 2 * maxZones {
		LoadZone("/" + strconv.Itoa(i))
	}
	held := 0
	for range zones.byName.Range {
		held++
	}
	if held > maxZones {
		t.Errorf("the cache holds %d names", held)
	}
}
