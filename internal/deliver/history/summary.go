package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/call"
)

// This file puts an audit row into words. They are made from the row when it is read, so that an erase, which
// takes a row's detail, leaves none behind.

// audited is a request, as far as a row's detail has it.
type audited struct {
	path  []string // the parts after /v1/admin, decoded
	query url.Values
	body  struct {
		call.Operation
		Job      int64           `json:"job"`
		Players  json.RawMessage `json:"players"` // their number; format 1 kept their ids
		List     string          `json:"list"`
		Everyone bool            `json:"everyone"`
		Mode     string          `json:"mode"`
		For      string          `json:"for"`
		By       string          `json:"by"`
		To       string          `json:"to"`
	}
}

func parseDetail(detail string) (r audited) {
	_, rest, _ := strings.Cut(detail, " ")
	address, body, _ := strings.Cut(rest, " ")
	path, query, _ := strings.Cut(address, "?")
	for part := range strings.SplitSeq(strings.TrimPrefix(path, "/v1/admin/"), "/") {
		decoded, _ := url.PathUnescape(part)
		r.path = append(r.path, decoded)
	}
	// What was cut short or refused as malformed says less, and no more.
	r.query, _ = url.ParseQuery(query)
	_ = json.Unmarshal([]byte(body), &r.body)
	return r
}

// summary says what was asked for. The row's player and status say for whom, and what came of it.
func (a *Action) summary() string {
	r := parseDetail(a.Detail)
	text := r.words(a.What)
	if dryRun, _ := strconv.ParseBool(r.query.Get("dry_run")); dryRun || r.body.DryRun {
		return "Dry run: " + text
	}
	return strings.ToUpper(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}

// plainWords are for the operations that need nothing of their request, or have lost it to an erase.
var plainWords = map[string]string{
	"act": "act on a player", eraseAction: "erase the player", "export-player": "export the player",
	"put-trace": "trace the player", "delete-trace": "delete the player's trace", "publish": "publish a catalog",
	"rollback": "roll the catalog back", "discard-messages": "discard the player's messages",
	"record": "record events", "pprof": "profile the node", "kafka-accept": "accept a gap in Kafka's records",
	"cold-sink": "sink idle players", "cold-thaw": "thaw sunk players", "cold-verify": "verify the cold tier",
	"cold-rebuild": "rebuild the index of the cold tier", "stop-messages": "stop recording messages",
	"retry-owed": "retry deliveries", "start-job": "start a job", "move-clock": "move the test clock",
	"schedule-publish": "schedule a publish",
}

func (r *audited) words(what string) string {
	body, subject := &r.body, ""
	if len(r.path) > 1 && r.path[0] != "players" {
		subject = r.path[1]
	}
	plain := cmp.Or(plainWords[what], strings.ReplaceAll(what, "-", " "))
	switch {
	case what == "act" && body.Action != "":
		return body.Words()
	case what == "start-job" && body.Job != 0:
		return fmt.Sprintf("job %d: %s%s", body.Job, body.Words(), r.forWhom())
	case what == "start-job" && body.Action != "":
		return "a job: " + body.Words() + r.forWhom()
	case what == "cancel-job":
		return "cancel job " + subject
	case what == "cancel-scheduled":
		return "cancel scheduled publish " + r.path[len(r.path)-1]
	case what == "schedule-publish" && r.query.Has("at"):
		return plain + " for " + r.query.Get("at") + r.note()
	case what == "move-clock" && body.By != "":
		return plain + " by " + body.By
	case what == "move-clock" && body.To != "":
		return plain + " to " + body.To
	case what == "put-quest-mode" && body.Mode == "":
		return "change the mode of quest " + subject
	case what == "put-switch" && body.Mode == "":
		return "set the switch " + subject
	case what == "put-quest-mode":
		return fmt.Sprintf("make quest %s %s", subject, body.Mode)
	case what == "put-switch":
		return fmt.Sprintf("set the switch %s to %s", subject, body.Mode)
	case what == "put-list":
		return "import the list " + subject
	case what == "delete-list":
		return "delete the list " + subject
	case what == "put-trace" && body.For == "0s":
		return "stop the player's trace"
	case what == "rollback" && r.query.Has("to"):
		return plain + " to version " + r.query.Get("to")
	case what == "publish":
		return plain + r.note()
	default:
		return plain + r.forWhom()
	}
}

func (r *audited) note() string {
	if r.query.Get("note") == "" {
		return ""
	}
	return fmt.Sprintf(": %q", r.query.Get("note"))
}

func (r *audited) forWhom() string {
	n, err := strconv.Atoi(string(r.body.Players))
	switch {
	case r.body.Everyone:
		return ", for everyone"
	case r.body.List != "":
		return ", for the list " + r.body.List
	case err != nil:
		return ""
	case n == 1:
		return ", for 1 player"
	default:
		return fmt.Sprintf(", for %d players", n)
	}
}
