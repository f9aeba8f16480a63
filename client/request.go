package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
)

// Param is an optional part of a request.
type Param struct{ set func(*call.Request) }

// InClass limits Quests, Badges or ClaimAll to the quests of these classes.
func InClass(class string, more ...string) Param {
	return Param{func(r *call.Request) { r.Class = listOf(class, more) }}
}

// InArea limits Quests, Badges or ClaimAll to the quests of these areas.
func InArea(area string, more ...string) Param {
	return Param{func(r *call.Request) { r.Area = listOf(area, more) }}
}

func listOf(first string, more []string) string {
	return strings.Join(append([]string{first}, more...), ",")
}

// Since has Quests answer with only what differs from the lobby that had this cursor. See [Lobby.Apply].
func Since(cursor string) Param { return Param{func(r *call.Request) { r.Since = cursor }} }

// OnlyProgress leaves names, rewards and meta out of the quests that Quests, Quest and Subscribe give.
func OnlyProgress() Param { return Param{func(r *call.Request) { r.View = call.ProgressView }} }

// InQuest limits ClaimAll to one quest.
func InQuest(quest uint32) Param { return Param{func(r *call.Request) { r.Quest = &quest }} }

// InLanguage picks the language of names and descriptions, by a tag such as "de" or a whole Accept-Language header.
// Every request that answers with quests takes it.
func InLanguage(language string) Param { return Param{func(r *call.Request) { r.Lang = language }} }

// Choose names the option of a Claim.
func Choose(option string) Param { return Param{func(r *call.Request) { r.Option = option }} }

// Seen gives the quest's period and the task's run as the player saw them. If they have passed,
// Accept, Claim, Abandon and Reroll fail with CodeWrongState.
func Seen(period string, run int64) Param {
	return Param{func(r *call.Request) { r.Period, r.Run = period, run }}
}

// IdempotencyKey makes a repeat of a request get the same answer, for a day. Without it the client
// makes a key, which covers its own resends but not a second call.
func IdempotencyKey(key string) Param { return Param{func(r *call.Request) { r.Key = key }} }

// Quests returns the quests that a player can see. It takes InClass, InArea, InLanguage, OnlyProgress and Since.
func (c *Client) Quests(ctx context.Context, player string, params ...Param) (Lobby, error) {
	return request[Lobby](ctx, c, with(call.Request{Op: call.Quests, Player: player}, params))
}

// Badges counts the tasks that a player can claim now. It takes InClass and InArea.
func (c *Client) Badges(ctx context.Context, player string, params ...Param) (Badges, error) {
	return request[Badges](ctx, c, with(call.Request{Op: call.Badges, Player: player}, params))
}

// Quest returns one quest. A hidden one is CodeNotFound.
func (c *Client) Quest(ctx context.Context, player string, quest uint32, params ...Param) (Quest, error) {
	return request[Quest](ctx, c, with(call.Request{Op: call.Quest, Player: player, Quest: &quest}, params))
}

// Accept starts an available task. It takes Seen and IdempotencyKey.
func (c *Client) Accept(ctx context.Context, player string, quest, task uint32, params ...Param) (Result, error) {
	return c.act(ctx, call.Accept, player, quest, task, params)
}

// Claim collects the reward of a claimable task. It takes Choose, Seen and IdempotencyKey.
// The grants stay pending until AckGrants.
func (c *Client) Claim(ctx context.Context, player string, quest, task uint32, params ...Param) (Result, error) {
	return c.act(ctx, call.Claim, player, quest, task, params)
}

// Abandon gives up an active task. It takes Seen and IdempotencyKey.
func (c *Client) Abandon(ctx context.Context, player string, quest, task uint32, params ...Param) (Result, error) {
	return c.act(ctx, call.Abandon, player, quest, task, params)
}

// Reroll swaps an unfinished task of a pool for another. It takes Seen and IdempotencyKey.
func (c *Client) Reroll(ctx context.Context, player string, quest, task uint32, params ...Param) (Result, error) {
	return c.act(ctx, call.Reroll, player, quest, task, params)
}

func (c *Client) act(
	ctx context.Context, op call.Op, player string, quest, task uint32, params []Param,
) (Result, error) {
	return request[Result](ctx, c, keyed(call.Request{Op: op, Player: player, Quest: &quest, Task: task}, params))
}

// ClaimAll claims every claimable task that needs no choice. It takes InClass, InArea, InQuest and IdempotencyKey.
func (c *Client) ClaimAll(ctx context.Context, player string, params ...Param) ([]Grant, error) {
	return c.grants(ctx, keyed(call.Request{Op: call.ClaimAll, Player: player}, params))
}

// OpenBox grants a box's content and empties it. It takes IdempotencyKey.
func (c *Client) OpenBox(ctx context.Context, player, box string, params ...Param) ([]Grant, error) {
	return c.grants(ctx, keyed(call.Request{Op: call.OpenBox, Player: player, Box: box}, params))
}

// Grants returns a player's pending grants.
func (c *Client) Grants(ctx context.Context, player string) ([]Grant, error) {
	return c.grants(ctx, &call.Request{Op: call.Grants, Player: player})
}

func (c *Client) grants(ctx context.Context, req *call.Request) ([]Grant, error) {
	answer, err := request[struct{ Grants []Grant }](ctx, c, req)
	return answer.Grants, err
}

// AckGrants tells the server that these grants have been handed over. A repeat is harmless.
func (c *Client) AckGrants(ctx context.Context, player string, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := request[struct{}](ctx, c, &call.Request{Op: call.AckGrants, Player: player, IDs: ids})
	return err
}

// Boxes returns a player's piggy banks.
func (c *Client) Boxes(ctx context.Context, player string) ([]Box, error) {
	answer, err := request[struct{ Boxes []Box }](ctx, c, &call.Request{Op: call.Boxes, Player: player})
	return answer.Boxes, err
}

// Profile is a player's flat profile. Values are text, numbers or booleans, and come back as
// string, int64 (any whole number), float64 or bool.
type Profile map[string]any

// Profile returns a player's profile.
func (c *Client) Profile(ctx context.Context, player string) (Profile, error) {
	return c.profile(ctx, call.GetProfile, player, nil)
}

// PutProfile replaces a player's profile and returns it.
func (c *Client) PutProfile(ctx context.Context, player string, profile Profile) (Profile, error) {
	return c.profile(ctx, call.PutProfile, player, profile)
}

// PatchProfile sets the given fields, removes those whose value is nil, and returns the whole profile.
func (c *Client) PatchProfile(ctx context.Context, player string, patch Profile) (Profile, error) {
	return c.profile(ctx, call.PatchProfile, player, patch)
}

func (c *Client) profile(ctx context.Context, op call.Op, player string, given Profile) (Profile, error) {
	req := &call.Request{Op: op, Player: player}
	text, err := json.Marshal(given)
	if err == nil {
		err = json.Unmarshal(text, &req.Profile)
	}
	if err != nil {
		return nil, &Error{Code: CodeInvalidRequest, Detail: "profile: " + err.Error()}
	}
	fields, err := request[event.Tags](ctx, c, req)
	if err != nil {
		return nil, err
	}
	profile := make(Profile, len(fields))
	for _, field := range fields {
		switch v := field.Value; v.Kind {
		case event.Text:
			profile[field.Name] = v.Text
		case event.Int:
			profile[field.Name] = v.Int
		case event.Float:
			profile[field.Name] = v.Float
		case event.Bool:
			profile[field.Name] = v.Int != 0
		case event.Null:
		}
	}
	return profile, nil
}

func with(req call.Request, params []Param) *call.Request {
	for _, param := range params {
		if param.set != nil {
			param.set(&req)
		}
	}
	return &req
}

// keyed is for the requests that a resend would otherwise repeat.
func keyed(base call.Request, params []Param) *call.Request {
	req := with(base, params)
	if req.Key == "" {
		req.Key = rand.Text()
	}
	return req
}

func request[T any](ctx context.Context, c *Client, req *call.Request) (T, error) {
	var answer T
	// JSON would turn bytes that are not UTF-8 into another player's name.
	if cause := event.CheckPlayer(req.Player); cause != nil {
		return answer, errorOf(cause)
	}
	payload, err := json.Marshal(req)
	if err != nil {
		return answer, fmt.Errorf("questd: encode %s: %w", req.Op, err)
	}
	r, err := c.exchange(ctx, wire.Request, payload)
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(r.body, &answer); err != nil {
		return answer, fmt.Errorf("questd: decode the answer to %s: %w", req.Op, err)
	}
	return answer, nil
}
