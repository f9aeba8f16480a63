package rewards

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

func TestMalformedLinesAreLoggedAndHoldUpNoMessage(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s store.Store) {
		var log strings.Builder
		room, _, err := OpenMailroom(t.Context(), MailroomOptions{Store: s, Log: slog.New(slog.NewTextHandler(&log, nil))})
		if err != nil {
			t.Fatal(err)
		}
		lines := "{secret\n" + `{"id":"no player"}` + "\n" + `{"id":"m","player":"p"}` + "\n"
		partition := store.PartitionOf("p", s.Info().Partitions)
		if _, err := s.(store.Movable).PostOutbox(t.Context(), store.MessageOutbox, partition, []byte(lines)); err != nil {
			t.Fatal(err)
		}
		waiting, err := room.Waiting(t.Context(), "p")
		if err != nil || len(waiting) != 1 || waiting[0].ID != "m" {
			t.Errorf("waiting: %v, %v", waiting, err)
		}
		want := fmt.Sprintf(`were dropped" lines=2 partition=%d entry=1`, partition)
		if !strings.Contains(log.String(), want) || strings.Contains(log.String(), "secret") {
			t.Errorf("the log says %q", log.String())
		}
	})
}
