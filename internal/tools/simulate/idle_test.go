package simulate

import "testing"

func TestAQuestThatNeverRanIsNamedWithTheReason(t *testing.T) {
	const task = "tasks: [{id: 1, complete: {when: {count: win, at_least: 1000000}}}]"
	report := run(t, madeUp(t, "{players: 5, days: 3, start: 2027-03-01}", catalogsOf(t, `
attributes: {win: {}}
quests:
  - {id: 1, `+task+`}
  - {id: 2, requires: [1], `+task+`}
  - {id: 3, window: {until: 2027-01-01}, `+task+`}
  - {id: 4, name: Easter, window: {from: 2027-03-26}, `+task+`}
  - {id: 5, window: {from: 2027-01-02, every: 7d, lasts: 2d}, `+task+`}
`)))
	same(t, "the notes", report.Notes, []string{
		"Quest 4 Easter never ran: it opens after the run; give --start 2027-03-26.",
		"Quest 5 never ran: it opens after the run; give --start 2027-03-06.",
		"Quest 2 never ran: it was locked or hidden for every player.",
		"Quest 3 never ran: its window ended before the run.",
	})
}
