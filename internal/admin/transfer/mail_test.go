package transfer_test

import (
	"cmp"
	"log/slog"
	"testing"

	"github.com/questd/questd/internal/deliver/rewards"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/storetest"
)

func TestMessagesAreFiledOnceAndMoveWithTheStore(t *testing.T) {
	const first, second = `{"id":"z","player":"p"}`, `{"id":"a","player":"p"}`
	wantBoth := func(t *testing.T, s store.Store) {
		t.Helper()
		room, _, err := rewards.OpenMailroom(t.Context(), rewards.MailroomOptions{Store: s, Log: slog.Default()})
		if err != nil {
			t.Fatal(err)
		}
		got, err := room.Waiting(t.Context(), "p")
		if err != nil || len(got) != 2 || string(got[0].JSON) != first || string(got[1].JSON) != second {
			t.Fatalf("waiting: %v, %v", got, err)
		}
	}
	storetest.Each(t, func(t *testing.T, s store.Store) {
		ctx, partition := t.Context(), store.PartitionOf("p", s.Info().Partitions)
		// As format 1 left them: lines of the outbox.
		_, err := s.(store.Movable).PostOutbox(ctx, store.MessageOutbox, partition, []byte(first+"\n"+second+"\n"))
		entries, unread := s.ReadOutbox(ctx, store.MessageOutbox, []int{partition}, 1)
		if err := cmp.Or(err, unread); err != nil {
			t.Fatal(err)
		}
		wantBoth(t, s)
		packed, _ := export(t, s)
		storetest.Each(t, func(t *testing.T, into store.Store) {
			if err := importText(t, into, packed); err != nil {
				t.Fatal(err)
			}
			wantBoth(t, into)
		})

		// A slower node must not bring back what has since been taken or erased.
		_, err = s.Mail().Ack(ctx, "p", []string{"z", "a"})
		var bundles []store.Bundle
		for _, entry := range entries {
			bundle, _ := entry.Bundle()
			bundles = append(bundles, bundle)
		}
		err = cmp.Or(err, s.Mail().File(ctx, 1, bundles))
		backlog, unread := s.Backlog(ctx, 1)
		if err := cmp.Or(err, unread); err != nil || backlog != (store.Backlog{}) {
			t.Errorf("left: %+v, %v", backlog, err)
		}
	})
}
