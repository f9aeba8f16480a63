package record

import (
	"fmt"
	"strings"
	"testing"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
)

func TestAFullSetOfLongValuesStaysWithinItsBound(t *testing.T) {
	var seen Seen
	added := 0
	for i := range def.MaxDistinct + 10 {
		value := event.TextOf(fmt.Sprint(strings.Repeat("é", 50), i))
		with, isNew := seen.With(value)
		if _, again := with.With(value); again {
			t.Fatalf("value %d counts twice", i)
		}
		if isNew {
			seen, added = with, added+1
		}
	}
	if added != def.MaxDistinct || len(seen) != 110_000 {
		t.Errorf("%d values take %d bytes", added, len(seen))
	}
}

func TestBothSpellingsOfALetterAreOneValue(t *testing.T) {
	seen, _ := Seen("").With(event.TextOf("\u00e9"))
	if _, isNew := seen.With(event.TextOf("e\u0301")); isNew {
		t.Error("the second spelling counts too")
	}
}
