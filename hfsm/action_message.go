package hfsm

import (
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func init() {
	addAction(&action{
		ActionKind: def.ActionKind{
			Name: "message", Doc: "Sends a template's name to the player's stream, the history and --message-url.",
			Arg: def.TextArg,
		},
		do: func(at actionSite, a *def.Action) {
			log := &at.q.m.log
			log.Messages = append(log.Messages, effect.Message{Origin: at.origin, ID: at.id(), Template: a.Text})
		},
	})
}
