package view

import (
	"encoding/json"
	"slices"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/jsonout"
)

func questHead(q *def.Quest) []byte {
	buf := jsonout.Int(nil, `{"id":`, int64(q.ID))
	buf = appendText(buf, `,"name":`, q.Name)
	buf = appendText(buf, `,"class":`, q.Class)
	buf = appendText(buf, `,"area":`, q.Area)
	buf = appendText(buf, `,"model":`, q.Model.Name)
	buf = appendMeta(buf, q.Meta)
	return slices.Clip(appendList(buf, `,"rewards":`, rewards(q.Finish)))
}

func taskHead(t *def.Task) []byte {
	buf := appendMeta(appendText(jsonout.Int(nil, `{"id":`, int64(t.ID)), `,"name":`, t.Name), t.Meta)
	paid := rewards(slices.Concat(t.Rules[def.Complete].Do, t.Rules[def.Claim].Do))
	buf = append(append(buf, `,"rewards":`...), jsonout.Must(paid)...)
	var options []client.Option
	for _, option := range t.Options {
		options = append(options, client.Option{Name: option.Name, Rewards: rewards(option.Do)})
	}
	return slices.Clip(appendList(buf, `,"options":`, options))
}

func rewards(do []*def.Action) []client.Reward {
	list := []client.Reward{}
	for _, a := range do {
		if !a.Kind.Reward {
			continue
		}
		reward := client.Reward{Item: a.Text, Amount: a.Amount}
		if a.Box != nil {
			reward.Item, reward.Box = a.Box.Item, a.Box.Name
		}
		for _, branch := range a.Branches {
			reward.Amount = 0
			reward.Random = append(reward.Random, client.Chance{Weight: branch.Weight, Rewards: rewards(branch.Do)})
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
