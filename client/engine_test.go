package client_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/client"
	"github.com/questd/questd/engine"
	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/netio"
)

const warmUp = `
attributes:
  battle: {key: [2, 0, 1]}
quests:
  - id: 1001
    tasks:
      - id: 1
        complete: {when: {count: battle, where: {result: win}, at_least: 3}}
        claim: {do: [{grant: gold, amount: 100}]}
`

func TestEventsEarnARewardOnTheRealEngine(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	store, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	catalogs, err := registry.Open(t.Context(), registry.Options{Docs: store, Log: log})
	must(t, err)
	_, err = catalogs.Publish(t.Context(), registry.Publish{Files: []catalog.File{{Name: "quests.yaml", Data: []byte(warmUp)}}})
	must(t, err)
	service := engine.New(engine.Options{Store: store, Catalogs: catalogs, Metrics: capture.New(), Log: log})
	t.Cleanup(func() { must(t, service.Close(context.Background())) })
	server, err := netio.Listen(netio.Options{Addr: "127.0.0.1:0", Service: service, Log: log})
	must(t, err)
	t.Cleanup(func() { must(t, server.Shutdown(context.Background())) })
	ctx, c := dial(t, server.Addr(), client.Options{})

	won := []client.Tag{client.Text("result", "win")}
	byName := client.Event{ID: "b-1", Player: "42", Attr: "battle", Tags: won}
	byKey := client.Event{Player: "42", Key: &client.Key{2, 0, 1}, Tags: won}
	receipts, err := c.Push(ctx, byName, byName, byKey, client.Event{Player: "42", Attr: "unwatched"})
	must(t, err)
	for i, want := range []client.Outcome{client.Applied, client.Duplicate, client.Applied, client.Ignored} {
		if receipts[i].Outcome != want {
			t.Errorf("event %d was %v, want %v", i, receipts[i].Outcome, want)
		}
	}
	if lobby, err := c.Quests(ctx, "42"); err != nil || len(lobby.Quests) != 1 || lobby.Quests[0].Tasks[0].Progress != 2 {
		t.Fatalf("got %+v, %v", lobby, err)
	}
	if _, err := c.Claim(ctx, "42", 1001, 1); client.CodeOf(err) != client.CodeWrongState {
		t.Errorf("an early claim: %v", err)
	}
	_, err = c.Push(ctx, byKey)
	must(t, err)
	result, err := c.Claim(ctx, "42", 1001, 1)
	if err != nil || len(result.Grants) != 1 || result.Grants[0].Amount != 100 {
		t.Fatalf("got %+v, %v", result, err)
	}
	must(t, c.AckGrants(ctx, "42", result.Grants[0].ID))
	if pending, err := c.Grants(ctx, "42"); err != nil || len(pending) != 0 {
		t.Errorf("still pending: %+v, %v", pending, err)
	}

	late := client.Event{Player: "43", Attr: "battle", Tags: won, Time: time.Now().Add(-25 * time.Hour)}
	if receipts, err := c.Push(ctx, late); err != nil || receipts[0].Outcome != client.Applied {
		t.Errorf("a late event with no id: %v, %v", receipts, err)
	}
	late.ID = "b-2"
	if _, err := c.Push(ctx, late); client.CodeOf(err) != client.CodeTooOld {
		t.Errorf("a late event with an id: %v", err)
	}

	for _, profile := range []client.Profile{{"platform": "ios"}, {}} {
		if got, err := c.PutProfile(ctx, "42", profile); err != nil || len(got) != len(profile) || got["platform"] != profile["platform"] {
			t.Errorf("put %v, got %v, %v", profile, got, err)
		}
	}
}
