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

	stored := strings.NewReplacer("gem", `" gem "`, "fen", "fen\u00a0").Replace(inYAML)
	for _, text := range []string{stored, strings.Replace(inJSON, ": 5", ": 5 // five", 1)} {
		if _, err := Load(files(text)); err != nil {
			t.Errorf("a stored version does not load: %v", err)
		}
	}
}
