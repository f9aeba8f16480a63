package catalog

import (
	"strings"
	"testing"
)

func TestDeclaredItemsBoundRewards(t *testing.T) {
	const items = "items: {gem: {max_amount: 500}, gold: }\n"
	pays := func(action string) string { return withQuest("finish: {do: [" + action + "]}") }
	for _, c := range [][2]string{
		{pays("{grant: anything, amount: 9999}"), ""},
		{items + pays("{grant: gem, amount: 500}, {grant: gold, amount: 9999}, {message: other}"), ""},
		{items + pays("{grant: gems}"), `finish.do[0].grant: unknown item "gems"; did you mean "gem"?`},
		{items + pays("{random: [{do: [{grant: gem, amount: 501}]}]}"), "amount: 501 is more than the max_amount of gem, which is 500"},
		{items + pays("{grant: gem, amount: {by: x, steps: {1: 900, 2: 5}}}"), "900 is more than"},
		{items + pays("{deposit: piggy, amount: 501}"), "501 is more than the max_amount of gem"},
		{"items: {}\n" + pays(""), `boxes.piggy.item: unknown item "gem"`},
		{pays("{grant: gem, amount: 501}") + "\n---\n" + items, "501 is more than"},
		{items + pays("") + "\n---\nitems: {gem: {}}", "declared differently"},
	} {
		parsed, err := Parse([]File{{Name: "a.yaml", Data: []byte(c[0])}})
		if (err == nil) != (c[1] == "") || err != nil && !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s\ngot  %v\nwant %s", c[0], err, c[1])
		}
		if err == nil && strings.Contains(c[0], "items:") != strings.Contains(string(parsed.JSON), `"items"`) {
			t.Errorf("%s\nis stored as %s", c[0], parsed.JSON)
		}
	}
}
