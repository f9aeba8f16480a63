package client

import "slices"

// Apply brings a lobby up to date with the answer to a query that gave its Cursor to Since.
func (l *Lobby) Apply(answer Lobby) {
	quests := answer.Quests
	if !answer.Full {
		quests = mergeQuests(l.Quests, &answer)
	}
	*l = Lobby{Cursor: answer.Cursor, Now: answer.Now, Catalog: answer.Catalog, Quests: quests, Stale: answer.Stale}
}

func mergeQuests(held []Quest, answer *Lobby) []Quest {
	byID := make(map[uint32]Quest, len(held))
	for _, quest := range slices.Concat(held, answer.Quests) {
		byID[quest.ID] = quest
	}
	for _, id := range answer.Hidden {
		delete(byID, id)
	}
	order := answer.Order
	if order == nil {
		for _, quest := range held {
			order = append(order, quest.ID)
		}
	}
	quests := make([]Quest, 0, len(byID))
	for _, id := range order {
		if quest, shown := byID[id]; shown {
			quests = append(quests, quest)
		}
	}
	return quests
}
