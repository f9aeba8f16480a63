package catalog

import (
	"errors"
	"strings"
	"testing"
)

func TestASlipIsNamedOnceAndOnItsLine(t *testing.T) {
	const inYAML = `attributes: {wolf: {}}
quests:
  - id: 1
    name: Hunt
    tasks:
      - id: 1
        complete: {when: {count: wolf, where: {map: fen}, at_least: 3}}
        claim: {do: [{grant: gem}]}
`
	const inJSON = `{"attributes": {"wolf": {}},
 "quests": [{"id": 1, "meta": "http://a // b",
  "tasks": [{"id": 1, "complete": {"when": {"count": "wolf", "at_least": 3, "where": {"level": 5
}}}}]}]}`
	for _, c := range []struct {
		text, clean, slip string
		line              int
		want              string
	}{
		{inYAML, "gem", `" gem "`, 8, "begins or ends with a space"},
		{inYAML, "gem", "gem\u200b", 8, `"gem\u200b"`},
		{inYAML, "fen", "fen\u00a0", 7, `"fen\u00a0"`},
		{inYAML, "    name", "\tname", 4, "tab"},
		{inYAML, "    tasks", "    \ttasks", 5, "tab"},
		{inYAML, "        claim", "\t\tclaim", 8, "tab"},
		{inYAML, "name: ", "name:\u00a0", 4, "no-break"},
		{inYAML, "name:", "name\u00a0:", 4, "no-break"},
		{inYAML, "tasks:", "tasks:\u00a0", 5, "no-break"},
		{inYAML, "- id: ", "- id:\u00a0", 3, "no-break"},
		{inYAML, "at_least: ", "at_least:\u00a0", 7, "no-break"},
		{inYAML, "    name", "\u00a0\u00a0\u00a0\u00a0name", 4, "no-break"},
		{inYAML, "attributes", "```yaml\nattributes", 1, "Markdown fence"},
		{inYAML, "Hunt", "Weekend: double gems", 4, `write "Weekend: double gems"`},
		{inYAML, "{grant: gem}", "{grant: gem, meta: {name: Gems: many, a: 1}}", 8, `write "Gems: many"`},
		{inYAML, "Hunt", "Weekend #1", 4, `only "Weekend"; write "Weekend #1"`},
		{inYAML, "Hunt", "\n      en: Weekend #1", 5, `write "Weekend #1"`},
		{inYAML, "gem", "gem, amount: 1,000,000", 8, "write 1000000"},
		{inYAML, "fen", "1,000", 7, "write 1000"},
		{inYAML, "name: Hunt", "epoch: 1,000", 4, "write 1000"},
		{inYAML, "- id: 1\n        complete", "- {id: 2, name: Wolves, bears, complete: {when: auto}}\n      - id: 1\n        complete", 6, `"Wolves, bears"`},
		{inYAML, "fen", "“fen”", 7, `write "fen"`},
		{inYAML, "fen", "[bog, ‘fen’]", 7, `write "fen"`},
		{inYAML, "quests:", "quests: []", 2, "write `quests:` alone"},
		{inYAML, "tasks:", "tasks: [] # none\n\n", 5, "write `tasks:` alone"},
		{inJSON, "{", "// quests\n{", 1, "JSON has no comments"},
		{inJSON, "{}},", "{}}, /* more */", 1, "JSON has no comments"},
		{inJSON, ": 5", ": 5 // five", 3, "JSON has no comments"},
	} {
		mustParse(t, c.text)
		_, err := Parse(files(strings.Replace(c.text, c.clean, c.slip, 1)))
		problems, _ := errors.AsType[Errors](err)
		if len(problems) != 1 || problems[0].Line != c.line || !strings.Contains(problems[0].Message, c.want) {
			t.Errorf("%+q: want only %q on line %d, got %v", c.slip, c.want, c.line, err)
		}
	}

	for _, meant := range []string{`"Weekend #1"`, "Hunt # 1 of 3", "“Hunt”", "'Hunt' #1", "1,000 wolves", "|\n      name: a #1"} {
		text := strings.NewReplacer("Hunt", meant, "fen", `"“fen”", n: [1,200]`).Replace(inYAML)
		if warnings := mustParse(t, text).Warnings; len(warnings) > 0 {
			t.Errorf("%s: %v", meant, warnings)
		}
	}
	if warnings := mustParse(t, strings.Replace(inYAML, "Hunt", "Hunt #wolves", 1)).Warnings; len(warnings) != 1 {
		t.Errorf("a tag or a comment: %v", warnings)
	}

	stored := strings.NewReplacer("gem", `" gem "`, "fen", "fen\u00a0").Replace(inYAML)
	for _, text := range []string{stored, strings.NewReplacer("Hunt", "Hunt #1", "fen", "“fen”").Replace(inYAML),
		strings.Replace(inJSON, ": 5", ": 5 // five", 1)} {
		if _, err := Load(files(text)); err != nil {
			t.Errorf("a stored version does not load: %v", err)
		}
	}
}
