package registry

import (
	"fmt"
	"slices"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
)

func questName(q *def.Quest) string {
	if q.Name.Default == "" {
		return fmt.Sprintf("quest %d", q.ID)
	}
	return fmt.Sprintf("quest %d %q", q.ID, q.Name)
}

// questFields are the changes whose effect is always told in the same words.
var questFields = map[edit.Kind]struct {
	name   string
	spell  func(*def.Quest) string
	effect string
}{
	edit.Days: {"calendar", spellCalendar,
		"deadlines move, no period comes twice, and no streak breaks unless its gap is too long by both calendars"},
	edit.WeekStart: {"week_starts", func(q *def.Quest) string { return q.Calendar.WeekStarts.String() },
		"the running week ends at the new start, still ahead, that is nearest to its old end"},
	edit.Window: {"window", spellWindow, "deadlines move"},
	edit.Requires: {"prerequisites", spellRequires,
		"they are judged before the player's next input; who has met the old ones keeps the quest, and who has " +
			"progress keeps it until the period ends; for anyone else it is locked until they hold"},
	edit.QuestShow: {"show", spellShow, "progress is kept, and counts while it is hidden"},
	edit.Need: {
		"need",
		spellNeed,
		"it is judged before the player's next input, and a finished quest stays done",
	},
	edit.FinishRewards: {
		"finish rewards",
		func(q *def.Quest) string { return def.ActionWords(q.Finish) },
		"those who have finished are not paid again",
	},
}

func (t *reportWriter) quest(change edit.Change) {
	was, q := change.Quest.Was, change.Quest.Is
	switch change.Kind {
	case edit.QuestRemoved:
		t.retire(was, questName(was), "removed", was.Tasks...)
	case edit.QuestAdded:
		t.arrive(q, "added", introduce(q))
	case edit.QuestRestarted:
		t.retire(was, questName(q), fmt.Sprintf("epoch %d ends", was.Epoch), was.Tasks...)
		t.arrive(q, fmt.Sprintf("restarted at epoch %d", q.Epoch),
			"progress starts at 0, and rewards can be earned again; for prerequisites, who has done it still has")
	case edit.QuestResumed:
		if was != nil {
			t.retire(was, questName(q), fmt.Sprintf("epoch %d ends", was.Epoch), was.Tasks...)
		}
		t.arrive(q, fmt.Sprintf("brought back at epoch %d", q.Epoch),
			"players resume the progress that they had then; what was dropped is claimable again, and what was paid stays done")
	case edit.Unclaimed:
		t.unclaimed(change.Quest)
	case edit.Reset:
		t.reset(change.Quest)
	case edit.Audience:
		t.audience(change.Quest)
	case edit.Model:
		t.model(change.Quest)
	case edit.QuestLabels:
		t.say(questName(q), "name, description, class, area or meta changed; progress is kept")
	case edit.TasksReordered:
		t.say(questName(q), "tasks reordered; progress is kept")
	default:
		if field, told := questFields[change.Kind]; told {
			t.say(questName(q), "%s", changed(field.name, change.Quest, field.spell, field.effect))
		}
	}
}

// hasPlayers reports whether anyone can have progress in a quest, or something to claim.
func (t *reportWriter) hasPlayers(q *def.Quest) bool {
	return edit.Begins(q).FirstMs <= t.NowMs && t.NowMs < edit.ClaimsEnd(q).LastMs
}

func (t *reportWriter) reset(q edit.Versions[def.Quest]) {
	if edit.ResetsSooner(q) && t.hasPlayers(q.Was) && !t.EndsPeriod(q) { // deadlines tells of a period that ends now
		t.alert(questName(q.Is), "%s", changed("reset", q, spellReset, "present progress is lost at the next reset"))
		return
	}
	t.say(questName(q.Is), "%s", changed("reset", q, spellReset, "deadlines move"))
}

func (t *reportWriter) audience(q edit.Versions[def.Quest]) {
	if !edit.NarrowsAudience(q) {
		t.say(questName(q.Is), "%s", changed("audience", q, spellAudience, "everyone who had it keeps it"))
		return
	}
	line := changed("audience", q, spellAudience, "players who fall outside it count nothing more, and can still claim")
	if t.hasPlayers(q.Was) {
		t.alert(questName(q.Is), "%s", line)
	} else {
		t.say(questName(q.Is), "%s", line)
	}
}

// retire tells what becomes of tasks that the new catalog lacks.
func (t *reportWriter) retire(was *def.Quest, subject, what string, tasks ...*def.Task) {
	mode := t.modes[was.ID].Name
	if edit.ClaimsEnd(was).LastMs <= t.NowMs && mode == "" {
		t.say(subject, "%s; its claims had already ended", what)
		return
	}
	text := unclaimedFate(was, tasks)
	switch mode {
	case def.Paused:
		text += ", though the quest is paused"
	case def.Shadow:
		text += ", though the quest is in the shadow; what only the shadow counted pays nothing"
	default:
	}
	t.alert(subject, "%s; %s, and unfinished progress ends now", what, text)
}

// unclaimedFate says what `unclaimed` does with the tasks.
func unclaimedFate(q *def.Quest, tasks []*def.Task) string {
	if q.Drop {
		return "what is claimable is dropped"
	}
	text := "what is claimable is paid"
	if q.Model.Shared {
		text += " to every member who had qualified"
	}
	if slices.ContainsFunc(tasks, claimHasCondition) {
		text += ", but dropped where its claim condition is unmet"
	}
	return text
}

func claimHasCondition(t *def.Task) bool {
	return !t.Rules[def.Claim].When.Can(func(leaf *def.Cond) bool { return leaf.Kind.Drive == def.ByPlayer })
}

// arrive tells of a quest, or an epoch, that was not live.
func (t *reportWriter) arrive(q *def.Quest, what, effect string) {
	if shut, isShut := t.shut[q]; isShut {
		t.harmless++
		t.alert(questName(q), "%s, but it %s", what, neverOpens(shut))
		return
	}
	switch t.modes[q.ID].Name {
	case def.Paused:
		effect += "; it is paused, so it stays hidden and counts nothing until it is made live"
	case def.Shadow:
		effect += "; it is in the shadow, so it stays hidden and pays nothing until it is made live"
	default:
	}
	t.say(questName(q), "%s; %s", what, effect)
}

func neverOpens(shut edit.Shut) string {
	switch shut.Why {
	case edit.WindowOver:
		return "can never open: its window ended at " + spellEnd(shut.Quest)
	case edit.EmptyAudience:
		return "can never open: its experiment admits nobody"
	default:
		return "can never open: nobody can do the quests that it requires in time"
	}
}

func (t *reportWriter) unclaimed(q edit.Versions[def.Quest]) {
	hasEnd := q.Is.Reset != def.NoReset || q.Is.Window != nil && edit.ClaimsEnd(q.Is).LastMs > t.NowMs
	if q.Is.Drop && hasEnd {
		t.alert(questName(q.Is), "%s", changed("unclaimed", q, spellUnclaimed,
			"what is unclaimed at the next reset or end of claims is dropped, also if it was earned before now"))
		return
	}
	t.say(questName(q.Is), "%s",
		changed("unclaimed", q, spellUnclaimed, "it applies from the next reset or end of claims"))
}

func (t *reportWriter) model(q edit.Versions[def.Quest]) {
	const effect = "what is claimable or done stays so"
	if q.Was.Model.Shared && (!q.Is.Model.Shared || q.Was.TeamBy != q.Is.TeamBy) {
		t.alert(questName(q.Is), "%s",
			changed("model", q, (*def.Quest).ModelWords, "the old teams' sums no longer count, and "+effect))
		return
	}
	if q.Was.Hold > 0 && q.Is.Hold == 0 {
		t.alert(questName(q.Is), "%s",
			changed("model", q, (*def.Quest).ModelWords, "held tasks lose their progress at the next reset, and "+effect))
		return
	}
	t.say(questName(q.Is), "%s", changed("model", q, (*def.Quest).ModelWords, effect))
}
