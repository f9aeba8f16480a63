package catalog

import (
	"strings"
	"testing"
)

const twoQuests = `attributes: {x: {}, wolves: {count: x}, kinds: {distinct: x, tag: kind}}
quests:
  - {id: 2, unlock: {done: [3]}, tasks: [{id: 1, complete: {when: manual}}]}
  - {id: 3, tasks: [{id: 1, complete: {when: manual}}], `

func withSecondQuest(fields string) string { return twoQuests + fields + "}" }

func withStatistics(goal string) string {
	return strings.Replace(withSecondQuest(""), "when: manual", "when: "+goal, 1)
}

func TestMisuseOfTheLanguageIsRefusedWithItsPlace(t *testing.T) {
	every := func(fields string) string { return withQuest("window: {from: 2027-03-01, " + fields + "}") }
	for _, c := range [][2]string{
		{withSecondQuest("unlock: {any: [{completed: 2}]}"), "a.yaml:3:13: quests[0].unlock: a cycle of unlock: 2 → 3 → 2"},
		{withSecondQuest("requires: [2]"), "a cycle of unlock"},
		{withQuest("unlock: {done: [7]}"), "unlock.done: there is no quest 7"},
		{withQuest("unlock: {count: x, at_least: 1}"), "unlock cannot hold count"},
		{withQuest("unlock: {not: {task_done: [1]}}"), "unlock cannot hold task_done"},
		{withGoal("{task_done: [1, 9]}"), "when.task_done: the quest has no task 9"},
		{withGoal("{done: [1, 1], at_least: 2}"), "at_least is 2, but only 1 are listed"},
		{withGoal("{not: {all: [manual]}}"), "not cannot hold manual"},
		{withGoal("{distinct: x, at_least: 2}"), "tag is missing"},
		{withGoal("{distinct: x, tag: hero, at_least: 10001}"), "must be at most 10000"},
		{withGoal("{count: x, of: damage, at_least: 1}"), `unknown field "of"`},
		{withGoal("{count: x, where: {a: {not: []}}, at_least: 1}"), "must not be empty"},
		{withGoal("{count: x, where: {a: {not: 1, at_least: 1}}, at_least: 1}"), `unknown field "at_least"`},
		{withStatistics("{count: wolves, at_least: 1}"), `"wolves" is a statistic`},
		{withSecondQuest("finish: {do: [{emit: wolves}]}"), `"wolves" is a statistic`},
		{"attributes: {a: {count: b}, b: {sum: a}}", "is a statistic"},
		{"attributes: {a: {count: b, key: [1, 2, 3]}, b: {}}", `unknown field "key"`},
		{"attributes: {a: {count: b}, b: {}}\n---\nattributes: {a: {count: b, where: {n: 1}}}", "declared differently"},
		{every("every: 2d, lasts: 3d"), "window.lasts: lasts is longer than every"},
		{every("every: month, lasts: 30d"), "the 28 days of the shortest month"},
		{every("every: 7d, lasts: 6d, claim_for: 25h"), "lasts and claim_for are longer than every"},
		{every("every: 7d, claim_for: 1h"), "give a shorter lasts"},
		{every("every: 7d, claim_until: 2027-04-01"), "give claim_for"},
		{every("every: 5s"), "at least 1m"},
		{every("lasts: 1d"), "lasts needs every"},
		{every("after_gap: 1d"), "after_gap needs from_event"},
		{withQuest("window: {every: 7d}"), "every needs from"},
		{withQuest("window: {from_event: x, days: 1, preview: 1d}"), "fixed or per player"},
		{withQuest("model: pool, pick: 1, hold: 1"), "hold needs a reset"},
		{withQuest("hold: 1, reset: day"), "needs `model: pool`"},
		{withQuest("show: never"), "must be always, unlocked, started or completed"},
		{withQuest("name: {english: a}"), `"english" is no language tag`},
		{withQuest("name: {pt-BR: a, pt_br: b}"), "given twice in pt-BR"},
		{withQuest("finish: {do: [{grant: a, amount: {by: x, steps: {one: 1}}}]}"), "a step begins at a whole number"},
		{withQuest("finish: {do: [{grant: a, amount: {by: x, steps: {}}}]}"), "from 1 to 1000 steps"},
		{withTask("complete: {when: {done: [1]}}, claim: {when: auto}, loop: {when: auto}"), "could loop forever"},
		{withTask("complete: {when: manual}, loop: {when: auto, from: [active]}"), "must be done, abandoned or expired"},
		{strings.Replace(withGoal("{sum: x, at_least: 1}"), "id: 1,", "id: 1, model: team,", 1), "lone count, gain or spend"},
	} {
		_, err := Parse([]File{{Name: "a.yaml", Data: []byte(c[0])}})
		if err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestLikelyMistakesInTheLanguageAreWarnedOf(t *testing.T) {
	const counts = "complete: {when: {count: x, at_least: 1}}"
	for _, c := range [][2]string{
		{withSecondQuest("name: {en: a, de: b}, description: {de: c}"), "description: the translation into en is missing"},
		{"language: de\n" + withSecondQuest("name: {en: a}"), "the translation into de is missing"},
		{withSecondQuest("name: {en: a, en-GB: b}, description: {en: c}, unlock: {not: {done: [2]}}"), ""},
		{withSecondQuest("show: completed"), "the quest is never shown"},
		{withSecondQuest("show: unlocked"), "nothing locks the quest"},
		{withStatistics("{value: kinds, at_least: 10001}"), "stops at 10000"},
		{withStatistics("{task_done: [1]}"), "task_done goes round in a cycle"},
		{withStatistics("{value: x, at_least: 1, name: a}"), "shown only for a part"},
		{withTask(counts + ", accept: {when: manual}, show: started"), "the task is never shown"},
		{withTask(counts + ", loop: {when: auto, from: expired}"), "so it never loops"},
		{withStatistics("{value: x, at_least: 5}}, claim: {when: auto}, loop: {when: {not: {value: x, at_least: 5}}"), ""},
		{strings.Replace(withGoal("{count: x, max_per_week: 2, at_least: 3}"), "id: 1,", "id: 1, reset: week,", 1), "max_per_week is below"},
		{withGoal("{distinct: x, tag: hero, where: {hero: [a, b]}, at_least: 3}"), "admits only 2 values"},
		{strings.Replace(withStatistics("{days: x, at_least: 3}"), "id: 2,", "id: 2, reset: day, model: pool, pick: 1, hold: 1,", 1), ""},
	} {
		got := Errors(mustParse(t, c[0]).Warnings).Error()
		if !strings.Contains(got, c[1]) || c[1] == "" && got != "" {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], got, c[1])
		}
	}
}

func TestPickingALanguage(t *testing.T) {
	c := mustParse(t, "language: de\n"+withQuest("name: {de: D, en: E, pt-BR: P, zh-Hans: S, zh-Hant: T, no: N}")).Catalog
	for wish, want := range map[string]string{
		"": "D", "*": "D", "fr": "D", "uk": "D", "?!": "D", "EN": "E", "en-AU": "E", "pt": "P", "pt_PT": "P", "zh-TW": "T", "zh-CN": "S",
		"nb": "N", "fr, en;q=0.8, de;q=0.5": "E", "en;q=0.1, pt-BR": "P", "en;q=0, fr": "D", "klingon, en": "E",
	} {
		if got := c.Quest(1).Name.In(c.Languages[c.PickLanguage(wish)]); got != want {
			t.Errorf("%q: got %s, want %s", wish, got, want)
		}
	}
}
