package registry

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

// maxChanges bounds a report; nobody reads more.
const maxChanges = 1000

// reportWriter puts a comparison into words.
type reportWriter struct {
	*edit.Comparison
	modes def.Modes
	shut  map[*def.Quest]edit.Shut

	urgent, others []string
	harmless       int // urgent lines that take nothing from anyone
}

// tell says what happens to players. The first `urgent` lines say what ends at once, is dropped or can never open.
func tell(c *edit.Comparison, modes def.Modes) (lines []string, urgent, losses int) {
	t := &reportWriter{Comparison: c, modes: modes, shut: map[*def.Quest]edit.Shut{}}
	for _, shut := range c.NeverOpen() {
		t.shut[shut.Quest] = shut
	}
	var retimed *def.Quest
	for _, change := range c.Changes {
		switch {
		case change.Kind == edit.AttrChanged:
			t.attr(change.Attr)
		case change.Kind == edit.BoxChanged:
			t.box(change.Box)
		case change.Kind == edit.QuestsReordered:
			t.say("quests", "reordered; progress is kept")
		case change.Kind == edit.Language:
			t.say("language", "changed (%s → %s); it is shown to those who ask for none that a text has",
				c.Old.Languages[0], c.Next.Languages[0])
		case change.Task.Was != nil || change.Task.Is != nil:
			t.task(change)
		default:
			t.quest(change)
		}
		// These act together, so what they do at once is told once for the quest.
		if slices.Contains([]edit.Kind{edit.Days, edit.Reset, edit.Window}, change.Kind) &&
			retimed != change.Quest.Is {
			retimed = change.Quest.Is
			t.deadlines(change.Quest)
		}
	}
	lines = append(append([]string{}, t.urgent...), t.others...)
	if more := len(lines) - maxChanges; more > 0 {
		lines = append(lines[:maxChanges], fmt.Sprintf("and %d more changes", more))
	}
	return lines, min(len(t.urgent), len(lines)), len(t.urgent) - t.harmless
}

func (t *reportWriter) say(subject, format string, args ...any) {
	t.others = append(t.others, subject+": "+fmt.Sprintf(format, args...))
}

func (t *reportWriter) alert(subject, format string, args ...any) {
	t.urgent = append(t.urgent, subject+": "+fmt.Sprintf(format, args...))
}

// changed shows a field before and after, and then its effect.
func changed[T any](field string, v edit.Versions[T], spell func(*T) string, effect string) string {
	return fmt.Sprintf("%s changed (%s → %s); %s", field, spell(v.Was), spell(v.Is), effect)
}

func (t *reportWriter) attr(attr edit.Versions[def.Attr]) {
	counted := attr.Was != nil && attr.Was.Statistic != nil
	counts := attr.Is != nil && attr.Is.Statistic != nil
	resumes := counts && attr.Is.Field != attr.Is.StatisticField(t.Next.Version)
	switch {
	case counted && attr.Is == nil:
		t.alert("statistic "+attr.Was.Name, "removed; it stops counting, and only a rollback brings its count back")
	case counted && attr.Is.Field != attr.Was.Field && resumes:
		t.alert("statistic "+attr.Is.Name, "%s", changed("definition", attr, spellAttr, formerCount))
	case counted && attr.Is.Field != attr.Was.Field:
		t.alert("statistic "+attr.Is.Name, "%s", changed("definition", attr, spellAttr, "its present count is dropped"))
	case counted:
		t.say("statistic "+attr.Is.Name, "%s", changed("definition", attr, spellAttr, "its count is kept"))
	case resumes:
		t.say("statistic "+attr.Is.Name, "brought back; it goes on from its count, without the events in between")
	case counts:
		t.say("statistic "+attr.Is.Name, "added; it counts from this publish on, for each player's whole life")
	case attr.Is == nil:
		t.say("attribute "+attr.Was.Name, "removed; its events are ignored")
	case attr.Was == nil:
		t.say("attribute "+attr.Is.Name, "added")
	default:
		t.say("attribute "+attr.Is.Name, "%s",
			changed("definition", attr, spellAttr, "it applies to events from now on"))
	}
}

func (t *reportWriter) box(box edit.Versions[def.Box]) {
	switch {
	case box.Is == nil:
		t.alert("box "+box.Was.Name, "removed; players can no longer open it, and are not paid what it holds")
	case box.Was == nil:
		t.say("box "+box.Is.Name, "added")
	default:
		t.say("box "+box.Is.Name, "%s",
			changed("definition", box, spellBox, "it applies to what players have saved as well"))
	}
}
