// Package view renders what players see, as the JSON of package client's types.
package view

import (
	"cmp"
	"strconv"
	"sync"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/record"
)

// Catalog holds the part of each quest's JSON that is the same for every player, in one language or in the
// progress view.
type Catalog struct {
	source   *def.Catalog
	language string
	bare     bool    // it is the progress view
	quests   []quest // by def.Quest.Index
	// groupBytes is what the quests of each class and area take in a lobby, if all are visible.
	groupBytes map[group]int

	// These are prepared at their first use.
	translated []func() *Catalog // by the index of the language
	progress   func() *Catalog
}

type group struct{ class, area string }

// What a player's own state usually adds to a quest's and a task's JSON.
const perQuest, perTask = 96, 64

type quest struct {
	head  []byte // an object left open
	tasks [][]byte
}

// Prepare renders what does not change until the next publish, in the catalog's own language.
func Prepare(catalog *def.Catalog) *Catalog {
	later := func(c Catalog) func() *Catalog { return sync.OnceValue(c.prepareAll) }
	c := (&Catalog{source: catalog}).prepareAll()
	for _, language := range catalog.Languages {
		c.translated = append(c.translated, later(Catalog{source: catalog, language: language}))
	}
	c.progress = later(Catalog{source: catalog, bare: true})
	return c
}

// As returns the catalog in a view, and in the language that fits best.
func (c *Catalog) As(style call.Style) *Catalog {
	if style.View == call.ProgressView {
		return c.progress()
	}
	if i := c.source.PickLanguage(style.Lang); i > 0 {
		return c.translated[i]()
	}
	return c
}

func (c *Catalog) prepareAll() *Catalog {
	c.quests, c.groupBytes = make([]quest, len(c.source.Quests)), map[group]int{}
	for i, q := range c.source.Quests {
		c.quests[i] = c.prepare(q, nil)
		size := len(c.quests[i].head) + perQuest
		for _, task := range c.quests[i].tasks {
			size += len(task) + perTask
		}
		c.groupBytes[group{q.Class, q.Area}] += size
	}
	return c
}

func (c *Catalog) prepare(q *def.Quest, values map[*def.Attr]int64) quest {
	prepared := quest{head: c.questHead(q, values), tasks: make([][]byte, len(q.Tasks))}
	for i, t := range q.Tasks {
		prepared.tasks[i] = c.taskHead(t, values)
	}
	return prepared
}

// LobbyBytes is about the most that a lobby with this filter can take.
func (c *Catalog) LobbyBytes(filter call.Filter) (total int) {
	for g, size := range c.groupBytes {
		if filter.Picks(g.class, g.area) {
			total += size
		}
	}
	return total
}

// AppendQuest appends a client.Quest in JSON.
func (c *Catalog) AppendQuest(buf []byte, v *effect.QuestView) []byte {
	prepared := c.quests[v.Def.Index]
	if v.Values != nil && !c.bare {
		prepared = c.prepare(v.Def, v.Values)
	}
	buf = appendIDs(append(buf, prepared.head...), `,"requires":[`, v.Requires)
	buf = appendIDs(buf, `,"requires_any":[`, v.RequiresAny)
	buf = appendWord(buf, `,"state":"`, v.State)
	buf = c.appendUnmet(buf, `,"locked_by":[`, v.LockedBy)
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
		if t.State == record.Claimable {
			buf = strconv.AppendBool(append(buf, `,"can_claim":`...), t.CanClaim)
			buf = c.appendUnmet(buf, `,"blocked_by":[`, t.BlockedBy)
		}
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
		buf = append(c.appendLabel(buf, part), '}')
	}
	return append(buf, ']')
}

func (c *Catalog) appendLabel(buf []byte, part *def.Cond) []byte {
	if c.bare {
		return buf
	}
	return appendMeta(appendText(buf, `,"name":`, part.Name.In(c.language)), part.Meta)
}

// prerequisite is the condition that `requires` and `requires_any` are shown as.
var prerequisite = &def.Cond{Kind: &def.CondKind{Name: "done", Drive: def.ByQuests}}

// appendUnmet appends a list of client.Unmet, unless it is empty. prefix opens the list.
func (c *Catalog) appendUnmet(buf []byte, prefix string, parts []effect.Unmet) []byte {
	if len(parts) == 0 {
		return buf
	}
	buf = append(buf, prefix...)
	for _, part := range parts {
		cond := cmp.Or(part.Cond, prerequisite)
		buf = appendWord(jsonout.Comma(buf), `{"kind":"`, cond.Kind.Name)
		switch {
		case cond.Attr != nil:
			buf = appendText(buf, `,"attr":`, cond.Attr.Name)
		case cond.Kind.Drive == def.ByTasks:
			buf = appendIDs(buf, `,"tasks":[`, part.IDs)
		default:
			buf = appendIDs(buf, `,"quests":[`, part.IDs)
		}
		buf = jsonout.Int(jsonout.Int(buf, `,"progress":`, part.N), `,"target":`, part.Target)
		buf = c.appendLabel(buf, cond)
		buf = append(c.appendUnmet(buf, `,"parts":[`, part.Parts), '}')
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

// Badges returns a client.Badges in JSON.
func Badges(views []effect.QuestView) []byte {
	badges := client.Badges{ByClass: map[string]int{}, ByArea: map[string]int{}}
	for i := range views {
		q := &views[i]
		for j := range q.Tasks {
			if q.Tasks[j].CanClaim {
				badges.Claimable++
				badges.ByClass[q.Def.Class]++
				badges.ByArea[q.Def.Area]++
			}
		}
	}
	delete(badges.ByClass, "")
	delete(badges.ByArea, "")
	return jsonout.Must(badges)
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
