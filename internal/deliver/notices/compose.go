package notices

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/model/span"
)

const (
	fetchTries   = 4
	fetchPause   = 50 * time.Millisecond // doubles
	fetchTimeout = 5 * time.Second       // for all tries
)

// notice is a client.Notice whose parts pass through as the engine wrote them.
type notice struct {
	Player   string            `json:"player"`
	Catalog  int64             `json:"catalog,omitempty"`
	Full     bool              `json:"full,omitempty"`
	Quests   []json.RawMessage `json:"quests,omitempty"`
	Hidden   []uint32          `json:"hidden,omitempty"`
	Boxes    []json.RawMessage `json:"boxes,omitempty"`
	Grants   []json.RawMessage `json:"grants,omitempty"`
	Messages []json.RawMessage `json:"messages,omitempty"`
}

// compose fetches what changed. It leaves out what cannot be read, which is not the same as
// hidden, and returns nil if nothing is left.
func compose(ctx context.Context, service call.Service, change *gathered, style call.Style) (body []byte, whole bool) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	n := notice{Player: change.Player, Grants: raw(change.Grants), Messages: raw(change.Messages)}
	whole = true
	if len(change.Quests) > 0 || change.whole {
		peek := call.Request{Op: call.Peek, Player: change.Player, Only: change.Quests, Lang: style.Lang, View: style.View}
		if change.whole {
			peek.Only = nil
		}
		answer, ok := fetch(ctx, service, peek)
		whole = ok
		if ok {
			n.Catalog, n.Full, n.Quests = answer.Catalog, change.whole, answer.Quests
			if change.whole || len(n.Quests) != len(change.Quests) {
				n.Hidden = absent(change.Quests, n.Quests)
			}
		}
	}
	if change.Boxes {
		answer, ok := fetch(ctx, service, call.Request{Op: call.Boxes, Player: change.Player})
		n.Boxes, whole = answer.Boxes, whole && ok
	}
	if !n.Full && len(n.Quests)+len(n.Hidden)+len(n.Boxes)+len(n.Grants)+len(n.Messages) == 0 {
		return nil, whole
	}
	body, err := json.Marshal(n)
	return body, whole && err == nil
}

// fetch reads a lobby or a list of boxes, whose fields a notice shares.
func fetch(ctx context.Context, service call.Service, req call.Request) (answer notice, ok bool) {
	for try := range fetchTries {
		if try > 0 && !span.Sleep(ctx, fetchPause<<(try-1)) {
			break
		}
		own := req // the service takes it over
		own.Only = slices.Clone(req.Only)
		body, err := call.Do(ctx, service, &own)
		if err == nil {
			err = json.Unmarshal(body, &answer)
			return answer, err == nil
		}
		if !fault.From(err).Code.Retry() {
			break
		}
	}
	return notice{}, false
}

func absent(ids []uint32, quests []json.RawMessage) []uint32 {
	shown := make(map[uint32]bool, len(quests))
	for _, body := range quests {
		var quest struct {
			ID uint32 `json:"id"`
		}
		if json.Unmarshal(body, &quest) == nil {
			shown[quest.ID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id uint32) bool { return shown[id] })
}

func raw(items [][]byte) []json.RawMessage {
	values := make([]json.RawMessage, len(items))
	for i, item := range items {
		values[i] = item
	}
	return values
}
