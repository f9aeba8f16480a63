// Package view renders what players see, as the JSON of package client's types.
package view

import (
	"sync"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
)

// Catalog holds the part of each quest's JSON that is the same for every player, in one language.
type Catalog struct {
	language string
	quests   []quest // by def.Quest.Index
	// lobbyBytes is the size of a lobby in which every quest that passes the filter is visible.
	lobbyBytes map[filter]int

	source     *def.Catalog
	translated []func() *Catalog // by the index of the language; each is prepared at its first use
}

// filter picks quests; an empty part picks all.
type filter struct{ class, area string }

// What a player's own state usually adds to a quest's and a task's JSON.
const perQuest, perTask = 96, 64

type quest struct {
	head  []byte // an object left open
	tasks [][]byte
}

// Prepare renders what does not change until the next publish, in the catalog's own language.
func Prepare(catalog *def.Catalog) *Catalog {
	c := prepareIn(catalog, "")
	c.source = catalog
	for _, language := range catalog.Languages {
		c.translated = append(c.translated, sync.OnceValue(func() *Catalog { return prepareIn(catalog, language) }))
	}
	return c
}

// In returns the catalog in the language that best fits a tag or an Accept-Language header.
func (c *Catalog) In(wish string) *Catalog {
	if i := c.source.PickLanguage(wish); i > 0 {
		return c.translated[i]()
	}
	return c
}

func prepareIn(catalog *def.Catalog, language string) *Catalog {
	c := &Catalog{language: language, quests: make([]quest, len(catalog.Quests)), lobbyBytes: map[filter]int{}}
	for i, q := range catalog.Quests {
		c.quests[i] = c.prepare(q, nil)
		c.addToLobbies(q)
	}
	return c
}

func (c *Catalog) prepare(q *def.Quest, values map[*def.Attr]int64) quest {
	prepared := quest{head: questHead(q, c.language, values), tasks: make([][]byte, len(q.Tasks))}
	for i, t := range q.Tasks {
		prepared.tasks[i] = taskHead(t, c.language, values)
	}
	return prepared
}

func (c *Catalog) addToLobbies(q *def.Quest) {
	prepared := &c.quests[q.Index]
	size := len(prepared.head) + perQuest
	for _, task := range prepared.tasks {
		size += len(task) + perTask
	}
	for passed := range map[filter]bool{{}: true, {class: q.Class}: true, {area: q.Area}: true, {q.Class, q.Area}: true} {
		c.lobbyBytes[passed] += size
	}
}

// LobbyBytes is about the most that a lobby of this class and area can take.
func (c *Catalog) LobbyBytes(class, area string) int { return c.lobbyBytes[filter{class, area}] }

// Lobby returns a client.Lobby in JSON.
func (c *Catalog) Lobby(views []effect.QuestView) []byte {
	size := len(`{"quests":[]}`)
	var stale []uint32
	for i := range views {
		prepared := &c.quests[views[i].Def.Index]
		size += len(prepared.head) + perQuest
		for j := range views[i].Tasks {
			size += len(prepared.tasks[views[i].Tasks[j].Def.Index]) + perTask
		}
		if views[i].Stale {
			stale = append(stale, views[i].Def.ID)
		}
	}
	buf := append(make([]byte, 0, size), `{"quests":[`...)
	for i := range views {
		buf = c.AppendQuest(jsonout.Comma(buf), &views[i])
	}
	buf = append(buf, ']')
	if stale != nil {
		buf = append(append(buf, `,"stale":`...), jsonout.Must(stale)...)
	}
	return append(buf, '}')
}

// AppendQuest appends a client.Quest in JSON.
func (c *Catalog) AppendQuest(buf []byte, v *effect.QuestView) []byte {
	prepared := c.quests[v.Def.Index]
	if v.Values != nil {
		prepared = c.prepare(v.Def, v.Values)
	}
	buf = appendIDs(append(buf, prepared.head...), `,"requires":[`, v.Requires)
	buf = appendIDs(buf, `,"requires_any":[`, v.RequiresAny)
	buf = appendWord(buf, `,"state":"`, v.State)
	if v.Period != 0 {
		buf = appendWord(buf, `,"period":"`, v.Period.String())
	}
	buf = appendTime(buf, `,"starts_at":`, v.StartsAtMs)
	buf = appendTime(buf, `,"resets_at":`, v.ResetsAtMs)
	buf = appendTime(buf, `,"ends_at":`, v.EndsAtMs)
	buf = appendTime(buf, `,"claim_until":`, v.ClaimEndMs)
	if v.RerollsLeft >= 0 {
		buf = jsonout.Int(buf, `,"rerolls_left":`, int64(v.RerollsLeft))
	}
	buf = jsonout.Int(jsonout.Int(buf, `,"done":`, int64(v.Done)), `,"need":`, int64(v.Need))
	if len(v.Data) > 0 {
		buf = record.AppendData(append(buf, `,"data":`...), v.Data)
	}
	if v.Stale {
		buf = append(buf, `,"stale":true`...)
	}
	buf = append(buf, `,"tasks":[`...)
	for i := range v.Tasks {
		t := &v.Tasks[i]
		buf = append(jsonout.Comma(buf), prepared.tasks[t.Def.Index]...)
		buf = jsonout.Int(appendWord(buf, `,"state":"`, t.State.String()), `,"run":`, t.Run)
		buf = c.appendProgress(append(buf, ','), &t.Progress, t.Def.Rules[def.Complete].When)
		if v.Def.Model.Shared {
			buf = jsonout.Int(buf, `,"my_progress":`, t.Mine)
		}
		buf = append(appendTime(appendTime(buf, `,"ends_at":`, t.EndsAtMs), `,"opens_at":`, t.OpensAtMs), '}')
	}
	return append(buf, "]}"...)
}

func (c *Catalog) appendProgress(buf []byte, p *effect.Progress, cond *def.Cond) []byte {
	buf = jsonout.Int(jsonout.Int(buf, `"progress":`, p.N), `,"target":`, p.Target)
	if len(p.Parts) == 0 {
		return buf
	}
	buf = append(buf, `,"parts":[`...)
	for i, part := range cond.Parts {
		buf = c.appendProgress(append(jsonout.Comma(buf), '{'), &p.Parts[i], part)
		buf = appendText(buf, `,"name":`, part.Name.In(c.language))
		buf = append(appendMeta(buf, part.Meta), '}')
	}
	return append(buf, ']')
}

// appendWord is for words that need no escaping; prefix opens the quotes.
func appendWord(buf []byte, prefix, word string) []byte {
	return append(append(append(buf, prefix...), word...), '"')
}

func appendTime(buf []byte, prefix string, ms int64) []byte {
	if ms == def.Never {
		return buf
	}
	return jsonout.Time(buf, prefix, ms)
}

// Boxes returns {"boxes": [client.Box…]} in JSON.
func Boxes(catalog *def.Catalog, player *record.Player) []byte {
	boxes := make([]client.Box, len(catalog.Boxes))
	for i, box := range catalog.Boxes {
		boxes[i] = client.Box{
			Name: box.Name, Item: box.Item, Amount: player.Holds(box.Name), Cap: box.Cap, OpensFrom: box.OpensFrom,
		}
	}
	return jsonout.Must(map[string][]client.Box{"boxes": boxes})
}

func appendIDs(buf []byte, prefix string, ids []uint32) []byte {
	if len(ids) == 0 {
		return buf
	}
	for _, id := range ids {
		buf, prefix = jsonout.Int(buf, prefix, int64(id)), ","
	}
	return append(buf, ']')
}
