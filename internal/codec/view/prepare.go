package view

import (
	"encoding/json"
	"slices"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/jsonout"
)

// A head is the part of a quest's or a task's JSON that no progress changes: an object left open.
// Only where an amount goes by steps does it depend on the player, whose values are then given.

func (c *Catalog) questHead(q *def.Quest, values map[*def.Attr]int64) []byte {
	buf := jsonout.Int(nil, `{"id":`, int64(q.ID))
	if c.bare {
		return slices.Clip(buf)
	}
	buf = appendText(buf, `,"name":`, q.Name.In(c.language))
	buf = appendText(buf, `,"description":`, q.Description.In(c.language))
	buf = appendText(buf, `,"class":`, q.Class)
	buf = appendText(buf, `,"area":`, q.Area)
	buf = appendText(buf, `,"model":`, q.Model.Name)
	buf = appendMeta(buf, q.Meta)
	return slices.Clip(appendList(buf, `,"rewards":`, rewards(q.Finish, values)))
}

func (c *Catalog) taskHead(t *def.Task, values map[*def.Attr]int64) []byte {
	buf := jsonout.Int(nil, `{"id":`, int64(t.ID))
	if c.bare {
		return slices.Clip(buf)
	}
	buf = appendText(buf, `,"name":`, t.Name.In(c.language))
	buf = appendText(buf, `,"description":`, t.Description.In(c.language))
	buf = appendMeta(buf, t.Meta)
	paid := rewards(slices.Concat(t.Rules[def.Complete].Do, t.Rules[def.Claim].Do), values)
	buf = append(append(buf, `,"rewards":`...), jsonout.Must(paid)...)
	var options []client.Option
	for _, option := range t.Options {
		options = append(options, client.Option{Name: option.Name, Rewards: rewards(option.Do, values)})
	}
	return slices.Clip(appendList(buf, `,"options":`, options))
}

// rewards previews what actions would pay now.
func rewards(do []*def.Action, values map[*def.Attr]int64) []client.Reward {
	list := []client.Reward{}
	for _, a := range do {
		reward := client.Reward{Item: a.Text, Amount: a.Amount, Meta: a.Meta}
		if value, known := values[a.By]; known {
			reward.Amount = a.AmountAt(value)
		}
		if !a.Kind.Reward || reward.Amount == 0 {
			continue
		}
		if a.Box != nil {
			reward.Item, reward.Box = a.Box.Item, a.Box.Name
		}
		for _, branch := range a.Branches {
			reward.Amount = 0
			reward.Random = append(reward.Random, client.Chance{Weight: branch.Weight, Rewards: rewards(branch.Do, values)})
		}
		list = append(list, reward)
	}
	return list
}

func appendText(buf []byte, prefix, text string) []byte {
	if text == "" {
		return buf
	}
	return jsonout.String(append(buf, prefix...), text)
}

func appendMeta(buf []byte, meta json.RawMessage) []byte {
	if meta == nil {
		return buf
	}
	return append(append(buf, `,"meta":`...), meta...)
}

func appendList[T any](buf []byte, prefix string, list []T) []byte {
	if len(list) == 0 {
		return buf
	}
	return append(append(buf, prefix...), jsonout.Must(list)...)
}
