package fleet_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestAGameClientWorksThroughARouter(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url := testenv.Redis(t).URL
	node := serve(t, url)
	router := harness.Listen(t, "route", "--redis", url)
	whole, bare := dial(t, router.TCP, client.Options{}), dial(t, router.TCP, client.Options{})
	wholeStream, err := whole.Subscribe(ctx, "7")
	must(err)
	bareStream, err := bare.Subscribe(ctx, "7", client.OnlyProgress())
	must(err)
	lobby, err := whole.Quests(ctx, "7")
	must(err)

	battle := client.Event{Player: "7", Attr: "battle"}
	_, changes, err := whole.PushForChanges(ctx, battle, client.Event{Player: "8", Attr: "battle"}, battle)
	must(err)
	if len(changes) != 2 || changes[0].Tasks[0].Before != 0 || changes[0].Tasks[0].After != 2 || changes[1].Tasks[0].After != 1 {
		t.Errorf("over TCP the changes are %+v", changes)
	}
	for stream, model := range map[*client.Subscription]string{wholeStream: "parallel", bareStream: ""} {
		notice, err := stream.Next(ctx)
		must(err)
		if notice.Quests[0].Model != model {
			t.Errorf("the notice is %+v, want the model %q", notice, model)
		}
	}
	battles := strings.Repeat(`{"player": "7", "attr": "battle"}`+"\n", 3)
	changes = harness.Decode[httpapi.Tally](router.Do("POST", "/v1/events?return=changes", battles).Want(200)).Changes
	if len(changes) != 1 || changes[0].Tasks[0].Before != 2 || changes[0].Tasks[0].After != 5 || len(changes[0].Grants) != 1 {
		t.Errorf("over HTTP the changes are %+v", changes)
	}

	since, err := whole.Quests(ctx, "7", client.Since(lobby.Cursor))
	must(err)
	if lobby.Apply(since); len(since.Quests) != 3 || len(lobby.Quests) != 5 || lobby.Quests[0].Tasks[0].Progress != 5 {
		t.Errorf("%+v made the lobby %+v", since, lobby)
	}
	_, err = whole.Badges(ctx, "7", client.InClass("a", "b"))
	must(err)
	const path = "/v1/players/7/quests?class=none"
	tag := node.Do("GET", path, "").Header.Get("ETag")
	router.Do("GET", path, "", "If-None-Match", tag).Want(http.StatusNotModified)
}
