package catalog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func contentOf(t *testing.T, files []File) *Content {
	t.Helper()
	parsed, err := Parse(files)
	if err != nil {
		t.Fatal(err)
	}
	content, err := ContentOf(parsed.JSON)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func mergeSides(t *testing.T, sides Sides) (*Merged, []Entry, error) {
	t.Helper()
	live := contentOf(t, sides.Live)
	want, conflicts := Diff(contentOf(t, sides.Base), contentOf(t, sides.Edited)).Apply(live)
	merged, err := Merge(sides, live, want)
	return merged, conflicts, err
}

// replaced edits each file by pairs of old and new text.
func replaced(files []File, pairs ...string) (edited []File) {
	for _, file := range files {
		edited = append(edited, File{file.Name, []byte(strings.NewReplacer(pairs...).Replace(string(file.Data)))})
	}
	return edited
}

func textOf(files []File) (text string) {
	for _, file := range files {
		text += "== " + file.Name + "\n" + string(file.Data)
	}
	return text
}

var season = []File{{"game/quests.yaml", []byte(`# The season.
zone: UTC
attributes:
  wolf: {}   # from the fields
  bear: {}

quests:
  # The first steps.
  - id: 1
    name: One
    tasks: &hunt
      - {id: 1, complete: {when: {count: wolf, at_least: 3}}}
  - id: 2
    name: Two   # keep it short
    tasks: *hunt

  # From the spreadsheet.
  - each: feats.csv
    id: ${id}
    class: feat
    tasks: [{id: 1, complete: {when: {count: wolf, at_least: "${n}"}}}]
# END
`)}, {"game/feats.csv", []byte("id,n\n10,100\n11,110\n12,120\n")}}

func newQuest(id int) string {
	return fmt.Sprintf("  # New in %d.\n  - {id: %d, tasks: *hunt}\n", id, id)
}

func TestEditsToDifferentEntriesKeepBothSidesText(t *testing.T) {
	for name, c := range map[string]struct{ ours, theirs, both []string }{
		"two quests":    {ours: []string{"One", "Uno"}, theirs: []string{"Two", "Dos"}},
		"adjacent rows": {ours: []string{"100", "101"}, theirs: []string{"110", "111"}},
		"a setting, an attribute and a box": {
			ours: []string{"UTC", "Asia/Tokyo"}, theirs: []string{"  bear: {}\n", "boxes: {pig: {item: gem}}\n"},
		},
		"two items": {
			ours: []string{"zone:", "items:\n  gem: {}\nzone:"}, theirs: []string{"# END", "---\nitems: {gold: }"},
		},
		"both add a quest last": {
			ours: []string{"# END", newQuest(4) + "# END"}, theirs: []string{"# END", newQuest(3) + "# END"},
			both: []string{"# END", newQuest(3) + newQuest(4) + "# END"},
		},
		"both add a row": {
			ours: []string{"120\n", "120\n14,1\n"}, theirs: []string{"120\n", "120\n13,1"},
			both: []string{"120\n", "120\n13,1\n14,1\n"},
		},
		"one repeats the other's quest": {
			ours: []string{"# END", newQuest(3) + newQuest(4) + "# END"}, theirs: []string{"# END", newQuest(3) + "# END"},
		},
	} {
		if c.both == nil {
			c.both = slices.Concat(c.ours, c.theirs)
		}
		// The other publisher has the files in another folder, on Windows.
		live := replaced(replaced(season, c.theirs...), "\n", "\r\n")
		for i := range live {
			live[i].Name = `C:\work\` + baseName(live[i].Name)
		}
		merged, conflicts, err := mergeSides(t, Sides{season, replaced(season, c.ours...), live})
		if err != nil || conflicts != nil {
			t.Fatalf("%s: %v, %v", name, conflicts, err)
		}
		if got := textOf(replaced(merged.Files, "\r", "")); got != textOf(replaced(season, c.both...)) || merged.Notes != nil {
			t.Errorf("%s: %q\n%s", name, merged.Notes, got)
		}
	}
}

// Line by line, each of these would give some quest a change that neither side made to it.
func TestAQuestStaysAsItsEditorSawIt(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs []string
		quest, json  string
		notes        int
		keeps        []string
	}{
		"an anchor changes under a new quest": {
			ours: []string{"at_least: 3", "at_least: 4"}, theirs: []string{"# END", newQuest(3) + "# END"},
			quest: "3", json: `"at_least":3`, keeps: []string{"# New in 3.", "each: feats.csv", "tasks: *hunt"},
		},
		"a template changes over a new row": {
			ours: []string{"class: feat", "class: deed"}, theirs: []string{"120\n", "120\n13,130\n"},
			quest: "13", json: `"class":"feat"`, keeps: []string{"each: feats.csv", "class: deed"},
		},
		"a column of remarks meets an edited row": {
			ours:   []string{"id,n", "id,n,note", "100", "100,a", "110", "110,b", "120", "120,c", "# END", newQuest(3) + "# Ours"},
			theirs: []string{"110", "111"}, quest: "11", json: `"at_least":111`, keeps: []string{"each: feats.csv", "# Ours"},
		},
		"a new column meets an edited row": {
			ours:   []string{"id,n", "id,n,note", "100", "101,a", "110", "110,b", "120", "120,c"},
			theirs: []string{"110", "111"}, quest: "11", json: `"at_least":111`, notes: 1,
		},
	} {
		merged, conflicts, err := mergeSides(t, Sides{season, replaced(season, c.ours...), replaced(season, c.theirs...)})
		if err != nil || conflicts != nil {
			t.Fatalf("%s: %v, %v", name, conflicts, err)
		}
		text := textOf(merged.Files)
		if got := contentOf(t, merged.Files).json[questEntry(c.quest)]; !strings.Contains(got, c.json) || len(merged.Notes) != c.notes {
			t.Errorf("%s: the quest is %s; notes %q\n%s", name, got, merged.Notes, text)
		}
		for _, kept := range append(c.keeps, "# The season.", "# from the fields", "# keep it short", "# From the spreadsheet.") {
			if !strings.Contains(text, kept) {
				t.Errorf("%s: %q is lost from\n%s", name, kept, text)
			}
		}
	}
}

func TestWhatCannotBeMerged(t *testing.T) {
	sides := Sides{season, replaced(season, "One", "Uno", "10,100\n", ""), replaced(season, "at_least: 3", "at_least: 4", "100", "5")}
	merged, conflicts, err := mergeSides(t, sides)
	if err != nil || fmt.Sprint(conflicts) != "[quest 1 quest 10]" {
		t.Fatalf("%v, %v", conflicts, err)
	}
	target := func(id uint32) string { return contentOf(t, merged.Files).json[questEntry(fmt.Sprint(id))] }
	if !strings.Contains(target(1), `"at_least":3`) || !strings.Contains(target(2), `"at_least":4`) || target(10) != "" {
		t.Errorf("the edit should win its conflicts, and no more:\n%s", textOf(merged.Files))
	}

	bears := "  - {id: 5, tasks: [{id: 1, complete: {when: {count: bear, at_least: 1}}}]}\n"
	_, _, err = mergeSides(t, Sides{season, replaced(season, "# END", bears), replaced(season, "  bear: {}\n", "")})
	if err == nil || !strings.HasPrefix(err.Error(), `quest 5: unknown attribute "bear"`) {
		t.Errorf("a quest whose attribute has gone: %v", err)
	}
}

// Each side is written in a layout of its own, so the lines seldom help.
func TestRandomEditsMergeInAnyLayout(t *testing.T) {
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		write := func(targets map[int]int, order []int) []File {
			var quests, rows []string
			const task = `"tasks": [{"id": 1, "complete": {"when": {"count": "wolf", "at_least": %v}}}]`
			for _, id := range order {
				if n := targets[id]; n > 0 {
					quests = append(quests, fmt.Sprintf(`{"name": "007", "id": %d, `+task+`}`, id, n))
					rows = append(rows, fmt.Sprintf("%d,%d\n", id, n))
				}
			}
			const head = "attributes: {wolf: }\nquests:\n- "
			switch random.IntN(4) {
			case 0:
				return files(`{"attributes": {"wolf": {}}, "quests": [` + strings.Join(quests, ",") + `]}`)
			case 1:
				return files(head + strings.Join(quests, "\n- "))
			case 2:
				return files(head+quests[0], "quests: ["+strings.Join(quests[1:], ",\n  ")+"]")
			default:
				template := fmt.Sprintf(`{each: t.csv, id: "${id}", name: "007", `+task+`}`, `"${n}"`)
				return append(files(head+template), File{"t.csv", []byte("id,n\n" + strings.Join(rows, ""))})
			}
		}
		order := []int{1, 2, 3, 4, 5, 6, 7, 8}
		base, ours, theirs, want := map[int]int{}, map[int]int{}, map[int]int{}, map[int]int{}
		for _, id := range order {
			n := max(random.IntN(3), 3-id) // 0 is absent, and the first two always stay
			base[id], ours[id], theirs[id], want[id] = n, n, n, n
			if side := random.IntN(3); side < 2 && id > 1 {
				want[id] = random.IntN(4)
				[]map[int]int{ours, theirs}[side][id] = want[id]
			}
		}
		moved := slices.Clone(order)
		if seed%5 == 0 {
			slices.Reverse(moved)
		}
		merged, conflicts, err := mergeSides(t, Sides{write(base, order), write(ours, moved), write(theirs, order)})
		if err != nil || conflicts != nil {
			t.Fatalf("seed %d: %v, %v", seed, conflicts, err)
		}
		got := contentOf(t, merged.Files)
		var kept []string
		for _, id := range moved {
			if base[id] > 0 && want[id] > 0 {
				kept = append(kept, fmt.Sprint(id))
			}
		}
		if changes := Diff(got, contentOf(t, write(want, order))).Changes; changes != nil || !sameOrder(got.quests(), kept) {
			t.Errorf("seed %d: %v\n%s", seed, changes, textOf(merged.Files))
		}
	}
}
