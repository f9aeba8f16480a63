package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const greetings = `
attributes: {win: {}}
quests:
  - id: 1
    tasks:
      - id: 1
        complete: {when: {count: win, at_least: 1}}
        claim: {when: auto, do: [{message: bad}, {message: good}]}
`

func TestMessagesWaitUntilTakenDiscardedOrErased(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	var taken sync.Map
	game := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Messages []client.Message }
		err := json.NewDecoder(r.Body).Decode(&body)
		bad := slices.ContainsFunc(body.Messages, func(m client.Message) bool { return m.Template == "bad" })
		if err != nil || bad && !mended.Load() {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		for _, m := range body.Messages {
			taken.Store(m.Player+" "+m.Template, true)
		}
	}))
	defer game.Close()
	has := func(message string) bool { _, ok := taken.Load(message); return ok }
	flags := []string{"--redis", testenv.Redis(t).URL, "--catalog", harness.File(t, "game.yaml", greetings)}
	plain := harness.Serve(t, slices.Concat(flags, []string{"--data", t.TempDir()})...)
	harness.Serve(t, slices.Concat(flags, []string{"--data", t.TempDir(), "--message-url", game.URL})...)
	testenv.Eventually(t, "the node without a URL to record", func() bool {
		return harness.Get[httpapi.MailboxPage](plain.API, "/v1/admin/messages").Recording
	})

	for _, player := range []string{"kept", "discarded", "erased"} {
		plain.Send(`{"player": "` + player + `", "attr": "win"}`)
	}
	testenv.Eventually(t, "only the refused messages to wait", func() bool {
		page := harness.Get[httpapi.MailboxPage](plain.API, "/v1/admin/messages")
		unsettled := func(box httpapi.Mailbox) bool { return box.Waiting != 1 || !has(box.Player+" good") || box.Tries == 0 }
		return len(page.Players) == 3 && !slices.ContainsFunc(page.Players, unsettled)
	})
	for command, want := range map[string]string{
		"messages": "400 Bad Request", "messages kept": "bad", "messages discard discarded": "discarded: 1",
	} {
		ran := harness.Run(t, append(strings.Fields(command), "--http", plain.HTTP)...)
		if !strings.Contains(ran.Stdout, want) {
			t.Errorf("questd %s: %+v", command, ran)
		}
	}
	if export := plain.Do("GET", "/v1/admin/players/erased", "").Want(200); !strings.Contains(export.Body, `"messages":[`) {
		t.Errorf("the export lacks the message: %s", export.Body)
	}
	plain.Do("DELETE", "/v1/admin/players/erased", "").Want(200)
	page := harness.Get[httpapi.MailboxPage](plain.API, "/v1/admin/messages")
	if len(page.Players) != 1 || page.Players[0].Player != "kept" {
		t.Errorf("waiting: %+v", page.Players)
	}
	mended.Store(true)
	testenv.Eventually(t, "the refused message to be offered again", func() bool { return has("kept bad") })
}
