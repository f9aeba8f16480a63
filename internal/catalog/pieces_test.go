package catalog

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func TestPiecesGiveWhatTheWholeGivesOrFail(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		cut  bool
	}{
		"indented":           {"zone: UTC\nquests: # all\n  - id: 1\n    tasks:\n    - a\n# two\n\n  - {id: 2}\n  -\n    id: 3\nboxes: {}\n", true},
		"not indented":       {"---\nquests:\r\n- id: 1\r\n- id: 2\r\nboxes:\r\n- 3\r\n", true},
		"anchors":            {"a: &a [1]\nquests:\n- &q {id: 1, m: *a}\n- {<<: *q, id: 2}\n- &a x\n- *a\nz: *q\n", true},
		"a block of text":    {"quests:\n- name: |+\n    - a\n\n- name: b\n", true},
		"a repeated section": {"quests:\n- 1\n- 2\nquests:\n- 3\n", true},
		"inside quotes":      {"quests:\n  - name: \"a\n  - b\"\n  - c\n", false},
		"all in quotes":      {"a: 'x\nquests:\n- 1\n- 2\n'\n", false},
		"two documents":      {"quests:\n- 1\n- 2\n---\nquests:\n- 3\n", false},
		"a merge at the top": {"<<: {a: 1}\nquests:\n- 1\n- 2\na: 2\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			data := []byte(c.text)
			whole, err := newYAMLReader().documents(bytes.NewReader(data))
			cuts := cutQuests(data, 1)
			if err != nil || cuts == nil {
				t.Fatalf("cuts %v; %v", cuts, err)
			}
			root, err := parsePieces(data, cuts)
			if (err == nil) != c.cut || c.cut && !reflect.DeepEqual(root, whole[0]) {
				t.Errorf("the pieces differ from the whole; %v", err)
			}
		})
	}
}

func TestTooManyQuestsAreRefusedBeforeATreeIsBuilt(t *testing.T) {
	const quest = `{"id": 1, "tasks": [{"id": 1, "complete": {"when": {"count": "a", "at_least": 1}}}]}`
	for _, text := range []string{
		"attributes: {a: {}}\nquests:\n" + strings.Repeat("  - "+quest+"\n", maxQuests+1),
		`{"attributes": {"a": {}}, "quests": [` + strings.Repeat(quest+",", maxQuests) + quest + "]}",
	} {
		all := files(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(all)
		runtime.ReadMemStats(&after)
		if !strings.Contains(fmt.Sprint(err), "limit of 100000 quests") {
			t.Errorf("got %v", err)
		}
		if took := int(after.TotalAlloc - before.TotalAlloc); took > 4*len(text) {
			t.Errorf("refusing %d bytes took %d", len(text), took)
		}
	}
}
