package httpapi

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
)

const (
	maxEventsBytes = 16 << 20
	maxEvents      = 100_000
	// maxReportedEvents is the limit with return=changes, whose answer is held in memory.
	maxReportedEvents = 10_000
)

// Tally says what became of a request's events.
type Tally struct {
	Applied    int                    `json:"applied"`
	Late       int                    `json:"late" doc:"Those of applied that some quest would have counted but for their lateness."`
	Ignored    int                    `json:"ignored"`
	Duplicate  int                    `json:"duplicate"`
	Queued     int                    `json:"queued,omitempty" doc:"Only with ack=received."`
	Rejected   []Rejection            `json:"rejected" nullable:"false"`
	Undeclared []string               `json:"undeclared,omitempty" doc:"Up to 20 attributes or keys of ignored events that the catalog lacks."`
	Changes    []client.PlayerChanges `json:"changes,omitzero" doc:"Only with return=changes."`
}

// Rejection is one bad event.
type Rejection struct {
	Index  int        `json:"index" doc:"The event's place in the request, from 0."`
	Code   fault.Code `json:"code" enum:"invalid_request,limit_exceeded,too_old"`
	Detail string     `json:"detail"`
}

// pushedEvent documents what intake reads. Optional fields are nullable, or a generated client
// might send 0 for none.
type pushedEvent struct {
	ID     string                     `json:"id,omitempty" nullable:"true" doc:"Makes the event count once, however often it is sent."`
	Player string                     `json:"player"`
	Attr   string                     `json:"attr,omitempty" nullable:"true" doc:"Give attr or key."`
	Key    [3]uint32                  `json:"key,omitempty" nullable:"true" doc:"DtID, AtID, OriID."`
	Delta  int64                      `json:"delta,omitempty" nullable:"true" doc:"Absent or null means 1, or 0 beside a value."`
	Value  int64                      `json:"value,omitempty" nullable:"true" doc:"The new value. Absent or null means none; 0 sets it to 0."`
	Time   time.Time                  `json:"time,omitzero" nullable:"true" doc:"Absent or null means now. One before 2000 is refused."`
	Tags   map[string]json.RawMessage `json:"tags,omitempty" nullable:"true" doc:"Each is text, a number or a boolean."`
}

type eventsInput struct {
	Ack    string `query:"ack" enum:"applied,received" default:"applied" doc:"Answer after the commit, or once queued."`
	Return string `query:"return" enum:"changes" doc:"Adds the tasks that moved, and the grants made. Not with ack=received."`
	Key    string `header:"Idempotency-Key" doc:"Gives each event that lacks an id one made from this key and its index. The same key with other events is refused for a day."`
}

func (a *api) eventRoutes() {
	handle(a, route{
		role: Ingest, id: "send-events", pattern: "POST /v1/events",
		summary: "Send one event, an array, or JSON Lines",
		body:    content{jsonType: reflect.TypeFor[[]pushedEvent](), "application/jsonl": reflect.TypeFor[pushedEvent]()},
		answer:  jsonOf[Tally](), mayQueue: true,
	}, a.sendEvents)
}

func (a *api) sendEvents(x *exchange, in *eventsInput) error {
	if len(in.Key) > call.MaxKeyBytes {
		return fault.New(fault.LimitExceeded, "Idempotency-Key has %d bytes; the limit is %d", len(in.Key), call.MaxKeyBytes)
	}
	body, err := x.read(maxEventsBytes)
	if err != nil {
		return err
	}
	items, err := parseEvents(body)
	if err != nil {
		return err
	}
	await, report := in.Ack != "received", in.Return != ""
	switch {
	case report && !await:
		return fault.New(fault.InvalidRequest, "changes are known only after the commit, so leave out ack=received")
	case report && len(items) > maxReportedEvents:
		return fault.New(fault.LimitExceeded, "return=changes takes at most %d events", maxReportedEvents)
	}
	if in.Key != "" {
		// Events that are only to be received must be taken while the store is down too.
		if refusal := a.useKey(x, in.Key, items); refusal != nil && (await || !refusal.Code.Retry()) {
			return refusal
		}
		giveIDs(items, in.Key)
	}
	var tally *Tally
	if report {
		tally, err = feedForChanges(x.r.Context(), a.Service, items)
	} else {
		tally, err = feed(x.r.Context(), a.Service, items, await)
	}
	if err != nil {
		return err
	}
	if tally.Ignored > 0 {
		tally.Undeclared = a.undeclared(x.r.Context(), items)
	}
	if await {
		return x.reply(http.StatusOK, tally)
	}
	return x.reply(http.StatusAccepted, tally)
}

// parseEvents reads the whole body first, so that one which is refused has applied nothing.
func parseEvents(body []byte) ([]intake.Item, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, fault.New(fault.InvalidRequest, "the body is empty; send one event, an array, or JSON Lines")
	}
	var items []intake.Item
	var firstBad *intake.Item
	for item := range intake.JSON(bytes.NewReader(body)) {
		if item.Fatal {
			return nil, fault.New(item.Err.Code, "line %d: %s", item.Line, item.Err.Detail)
		}
		if len(items) == maxEvents {
			return nil, fault.New(fault.LimitExceeded, "the body has more than %d events", maxEvents)
		}
		items = append(items, item)
		if item.Err != nil && firstBad == nil {
			firstBad = &items[len(items)-1]
		}
	}
	if firstBad != nil && brokenAsAWhole(body) {
		return nil, fault.New(fault.InvalidRequest, "the body is not JSON: line %d: %s", firstBad.Line, firstBad.Err.Detail)
	}
	return items, nil
}

// brokenAsAWhole tells an array that does not parse, or text with no line of JSON, from JSON that has bad events.
func brokenAsAWhole(body []byte) bool {
	text, err := io.ReadAll(intake.Text(bytes.NewReader(body)))
	text = bytes.TrimSpace(text)
	if err != nil || json.Valid(text) {
		return err != nil
	}
	if bytes.HasPrefix(text, []byte("[")) {
		return true
	}
	for line := range bytes.Lines(text) {
		if json.Valid(line) {
			return false
		}
	}
	return true
}

// useKey refuses a key that came with other events, whose ids these would take. Their layout does not matter.
func (a *api) useKey(x *exchange, key string, items []intake.Item) *fault.Error {
	sum := sha256.New()
	var line []byte
	for i := range items {
		line = line[:0]
		if items[i].Err == nil {
			line = intake.AppendJSON(line, &items[i].Event)
		}
		line = append(line, '\n')
		sum.Write(line)
	}
	// The key is hashed since a header need not be UTF-8, as a router's request to a node must be.
	keySum := sha256.Sum256([]byte(key))
	key = base64.RawURLEncoding.EncodeToString(keySum[:])
	digest := base64.RawURLEncoding.EncodeToString(sum.Sum(nil))
	req := &call.Request{Op: call.UseKey, Player: key, Key: key, Digest: digest}
	ctx, cancel := x.quick()
	defer cancel()
	_, err := call.Do(ctx, a.Service, req)
	return fault.From(err)
}

// giveIDs hashes the key, so that the ids are short and cannot meet the caller's own.
func giveIDs(items []intake.Item, key string) {
	sum := sha256.Sum256([]byte(key))
	prefix := base64.RawURLEncoding.EncodeToString(sum[:16]) + ":"
	for i := range items {
		if ev := &items[i].Event; ev.ID == "" {
			ev.ID, ev.MadeID = prefix+strconv.Itoa(i), true
		}
	}
}
