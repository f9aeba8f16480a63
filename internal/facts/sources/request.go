package sources

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/connect/webhook"
	"github.com/questd/questd/internal/model/event"
)

// request and reply are a public format: see docs/integrate/player-data.md.
type request struct {
	Players []playerQuery `json:"players"`
}

type playerQuery struct {
	Player string      `json:"player"`
	Attrs  []attrQuery `json:"attrs"`
}

type attrQuery struct {
	Name string     `json:"name"`
	Key  *event.Key `json:"key,omitempty"`
}

// reply is decoded player by player, so that a malformed one harms no other.
type reply struct {
	Values map[string]json.RawMessage `json:"values"`
}

// newRequest names each player once, and each of a player's attributes once.
func newRequest(batch []*read) request {
	var req request
	places := map[string]int{}
	for _, r := range batch {
		at, known := places[r.player]
		if !known {
			at, places[r.player] = len(req.Players), len(req.Players)
			req.Players = append(req.Players, playerQuery{Player: r.player})
		}
		query := &req.Players[at]
		for _, attr := range r.attrs {
			if !slices.ContainsFunc(query.Attrs, func(a attrQuery) bool { return a.Name == attr.Name }) {
				query.Attrs = append(query.Attrs, attrQuery{Name: attr.Name, Key: attr.Key})
			}
		}
	}
	return req
}

func exchange(ctx context.Context, client *webhook.Client, batch []*read) (reply, error) {
	body, err := json.Marshal(newRequest(batch))
	if err != nil {
		return reply{}, err
	}
	var answer reply
	err = client.Ask(ctx, body, func(r io.Reader) error {
		text, err := io.ReadAll(r)
		if err == nil && (json.Unmarshal(text, &answer) != nil || answer.Values == nil) {
			return errors.New(`the answer is not JSON like {"values": {"PLAYER": {"ATTR": 1}}}, or is too large`)
		}
		return err
	})
	if err != nil {
		return reply{}, err
	}
	return answer, nil
}

// valuesFor returns the well-formed values that r asked for, and what was wrong with another.
func (a reply) valuesFor(r *read) (values map[string]int64, flaw error) {
	var given map[string]json.RawMessage
	if object, ok := a.Values[r.player]; ok && json.Unmarshal(object, &given) != nil {
		return nil, errors.New("a player's values are not a JSON object")
	}
	values = make(map[string]int64, len(r.attrs))
	for _, attr := range r.attrs {
		value := string(given[attr.Name])
		if value == "" || value == "null" {
			continue
		}
		if n, err := intake.WholeNumber(attr.Name, value); err != nil {
			flaw = fmt.Errorf("a malformed value: %s", err.Detail)
		} else {
			values[attr.Name] = n
		}
	}
	return values, flaw
}
