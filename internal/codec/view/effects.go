package view

import (
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/jsonout"
)

// Grant returns a client.Grant in JSON.
func Grant(player string, g *effect.Grant) []byte {
	return jsonout.Must(client.Grant{
		ID: g.ID, Player: player, Item: g.Item, Amount: g.Amount, Time: time.UnixMilli(g.TimeMs).UTC(),
		Reason: g.Reason, Quest: g.Quest, Task: g.Task, Period: Period(g.Period), Run: g.Run, Box: g.Box,
		Meta: client.RawJSON(g.Meta),
	})
}

// Message returns a client.Message in JSON.
func Message(player string, m *effect.Message) []byte {
	return jsonout.Must(client.Message{
		ID: m.ID, Player: player, Template: m.Template, Time: time.UnixMilli(m.TimeMs).UTC(),
		Quest: m.Quest, Task: m.Task, Period: Period(m.Period), Run: m.Run,
	})
}

// Period spells a period's name; a quest with none has an empty one.
func Period(day def.Day) string {
	if day == 0 {
		return ""
	}
	return day.String()
}
