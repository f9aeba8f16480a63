package registry

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/model/def"
)

// openAt opens an empty registry whose clock the test sets. It begins on Wednesday, 2027-03-10, at 10:00.
func openAt(t *testing.T) (*Registry, *time.Time) {
	t.Helper()
	now := time.Date(2027, 3, 10, 10, 0, 0, 0, time.UTC)
	r, err := Open(t.Context(), Options{Docs: volatile(t), Now: func() time.Time { return now }})
	if err != nil {
		t.Fatal(err)
	}
	return r, &now
}

// wantLine looks for a line with these words. With a leading "!" it must be urgent; without, no line may be.
func wantLine(t *testing.T, report *Report, words string) {
	t.Helper()
	words, urgent := strings.CutPrefix(words, "!")
	i := slices.IndexFunc(report.Changes, func(line string) bool { return strings.Contains(line, words) })
	if i < 0 || urgent && i >= report.Urgent || !urgent && report.Urgent > 0 {
		t.Errorf("want %q, urgent %t; got %d urgent of %q", words, urgent, report.Urgent, report.Changes)
	}
}

func TestWhatAPublishAndItsRollbackSay(t *testing.T) {
	const (
		task   = "{id: 1, complete: {when: {count: wolf, where: {map: a}, at_least: 3}}}"
		second = "}}}, {id: 2, complete: {when: {count: wolf, where: {map: a}, at_least: 8}}}"
		season = "window: {until: 2027-03-31}, "
		weekly = "window: {from: 2027-03-02, every: 7d, lasts: 3d}, "
	)
	for _, c := range []struct{ fields, old, edit, says, rollbackSays string }{
		{"", "at_least: 3", "at_least: 5", "target changed (count wolf where {map: [\"a\"]} at least 3 → ", "progress is kept"},
		{"", "map: a", "map: [a, b]", "progress is kept", "progress is kept"},
		{"", "map: a", "map: b", "!its count starts at 0", "!the count that players had before comes back"},
		{"", "count: wolf", "gain: wolf", "!its count starts at 0", "!comes back"},
		{"", "}}}", second, "highest count among its tiers (1/1)", "!task 1/2: removed; what is claimable is paid"},
		{"model: sequence, ", "}}}", second, "it counts only events from now on", "!removed"},
		{"", "{id: 1, complete", "{id: 2, complete", "!task 1/1: removed", "!task 1/2: removed"},
		{"", "}}}", "}}, timeout: {when: {after: 1h}}}", "it counts only from this publish", "it no longer fires"},
		{"", "}}}", "}}, loop: {when: {after: 1h}}}", "it counts from when the task ended", "it no longer fires"},
		{"", "id: 1, ", "id: 1, epoch: 2, ", "!epoch 1 ends; what is claimable is paid", "!epoch 2 ends"},
		{"unclaimed: drop, ", "id: 1, ", "id: 2, ", "!quest 1: removed; what is claimable is dropped", "!quest 2: removed"},
		{"model: team, ", "at_least: 3", "at_least: 5", "members who had qualified for the old goal", "claimable or done stays so"},
		{"model: team, ", "id: 1, ", "id: 2, ", "!paid to every member who had qualified", "!removed"},
		{"model: team, team_by: guild, ", "guild", "clan", "!the old teams' sums no longer count", "!sums"},
		{"reset: week, ", "week", "week, week_starts: tuesday", "the running week ends at the new start", "nearest to its old end"},
		{"reset: week, ", "week", "day", "!the running period ends now; what is claimable is paid", "reset changed (day → week)"},
		{"", "id: 1, ", "id: 1, reset: day, ", "!present progress is lost at the next reset", "deadlines move"},
		{"", "id: 1, ", "id: 1, audience: {profile: {vip: true}}, ", "!count nothing more", "everyone who had it keeps it"},
		{"audience: {profile: {vip: true}}, ", "true", `"true"`, "!count nothing more", "!count nothing more"},
		{"audience: {profile: {os: ios}}, ", "ios", "[ios, web]", "keeps it", "!count nothing more"},
		{"audience: {profile: {os: {not: [ios, web]}}}, ", "ios, ", "", "keeps it", "!count nothing more"},
		{"audience: {profile: {level: {at_least: 9}}}, ", "9", "5", "keeps it", "!count nothing more"},
		{"audience: {experiment: {name: e, until: 10}}, ", "10", "50", "keeps it", "!count nothing more"},
		{"window: {from: 2027-04-01}, ", "id: 1, ", "id: 1, audience: {list: vips}, ", "count nothing more", "keeps it"},
		{"", "}}}", "}}, claim: {when: {all: [manual, {value: wolf, at_least: 9}]}}}", "!only once this holds", "claim condition"},
		{"", "}}}", "}}, claim: {when: auto}}", "claim condition", "claim condition"},
		{"reset: day, ", "day", "day, zone: Pacific/Kiritimati", "!the running period ends now", "no streak breaks"},
		{"reset: day, ", "day", "day, unclaimed: drop", "!also if it was earned before now", "(drop → grant)"},
		{season, "03-31", "04-30", "deadlines move", "deadlines move"},
		{season + "unclaimed: drop, ", "03-31", "03-09",
			"!ends now; unfinished tasks expire, and what is claimable is dropped", "reopens; the tasks that it expired or dropped resume"},
		{season, "03-31", "03-09, claim_until: 2027-03-20", "!claims stay open until 2027-03-20", "reopens"},
		{season + "zone: player, ", "03-31", "03-10 12:00", "!ends now in the players' zones where", "reopens"},
		{season, "until", "from: 2027-03-20, until", "!closes now, and counts nothing until 2027-03-20", "deadlines move"},
		{"window: {until: 2027-03-09, claim_until: 2027-03-20}, ", "03-20", "03-10", "!claims end now", "claims reopen"},
		{"window: {until: 2027-03-09}, ", "id: 1, ", "id: 1, name: Over, ", "class, area or meta", "progress is kept"},
		{"", "map: a", "map: {not: b}", "progress is kept", "progress is kept"},
		{"", "map: a", "map: {not: a}", "!its count starts at 0", "!comes back"},
		{"", "count: wolf", "gain: wolf, of: damage", "!its count starts at 0", "!comes back"},
		{"", "id: 1, ", "id: 1, unlock: {value: wolf, at_least: 5}, ", "unlock on value wolf at least 5", "keeps the quest"},
		{"", "id: 1, ", "id: 1, show: started, ", "show changed (always → started)", "counts while it is hidden"},
		{"model: pool, pick: 1, hold: 1, reset: day, ", "hold: 1, ", "", "!held tasks lose their progress", "hold 1"},
		{weekly, "lasts: 3d", "lasts: 4d", "goes on until 2027-03-13T00:00:00Z", "goes on until 2027-03-12T00:00:00Z"},
		{weekly, "lasts: 3d", "lasts: 1d", "!the running period ends now; unfinished tasks expire", "its latest period reopens"},
		{weekly, "03-02", "03-04", "!closes now, and counts nothing until 2027-03-11T00:00:00Z", "progress is kept"},
		{season, "until", "every: 7d, from: 2027-03-02, until", "goes on until 2027-03-16", "no longer recurs"},
		{"window: {from_event: wolf, days: 7}, ", "days: 7", "days: 3", "!ends now for players who are past day 3", "reopens for players"},
	} {
		t.Run(c.fields+c.edit, func(t *testing.T) {
			r, _ := openAt(t)
			before := "id: 1, " + c.fields + "tasks: [" + task + "]"
			publish(t, r, Publish{Files: quests(before)})
			edited := quests(strings.Replace(before, c.old, c.edit, 1))
			dryRun, report := publish(
				t,
				r,
				Publish{Files: edited, DryRun: true},
			), publish(
				t,
				r,
				Publish{Files: edited},
			)
			wantLine(t, report, c.says)
			if !slices.Equal(dryRun.Changes, report.Changes) {
				t.Errorf("the dry run said %q", dryRun.Changes)
			}
			report, err := r.Rollback(t.Context(), Rollback{To: 1})
			if err != nil {
				t.Fatal(err)
			}
			wantLine(t, report, c.rollbackSays)
		})
	}
}

func TestAQuestThatCanNeverOpenIsWarnedOf(t *testing.T) {
	r, now := openAt(t)
	publish(t, r, Publish{Files: quests("id: 1, window: {until: 2027-03-11}, " + hunt)})
	*now = now.AddDate(0, 0, 2)
	report := publish(t, r, Publish{Files: quests(
		"id: 1, window: {until: 2027-03-11}, "+hunt,
		"id: 2, requires: [1], "+hunt,
		"id: 3, window: {until: 2026-03-31}, "+hunt,
		"id: 4, requires: [2, 3], "+hunt,
		"id: 5, requires_any: [2, 3], window: {from: 2027-05-01}, "+hunt,
		"id: 6, requires: [5], window: {until: 2027-05-01}, "+hunt,
	)})
	wantLine(t, report, "!quest 3: added, but it can never open: its window ended at 2026-03-31")
	wantLine(t, report, "!quest 4: added, but it can never open: nobody can do")
	wantLine(t, report, "!quest 6: added, but it can never open")
	if report.Urgent != 3 || len(report.Warnings) != 3 || report.Warnings[0].Line != 5 {
		t.Errorf("%+v", report)
	}
	for _, q := range OutlineOf(r.Live().Catalog(), *now).Quests {
		if q.Ended != (q.ID == 1 || q.ID == 3) {
			t.Errorf("quest %d: ended is %t", q.ID, q.Ended)
		}
	}
}

func TestTheReportKnowsAQuestsMode(t *testing.T) {
	r, _ := openAt(t)
	publish(t, r, Publish{Files: hunts(1, 2)})
	for id, mode := range map[uint32]def.ModeName{1: def.Paused, 2: def.Shadow, 3: def.Shadow} {
		if err := r.SetMode(t.Context(), id, mode); err != nil {
			t.Fatal(err)
		}
	}
	wantLine(t, publish(t, r, Publish{Files: hunts(1, 2, 3)}), "pays nothing until it is made live")
	report := publish(t, r, Publish{Files: hunts(3)})
	wantLine(t, report, "!quest 1: removed; what is claimable is paid, though the quest is paused")
	wantLine(t, report, "!what only the shadow counted pays nothing")
}

func TestWhatIsUrgentSurvivesALongReport(t *testing.T) {
	r, _ := openAt(t)
	publish(t, r, Publish{Files: quests("id: 1, window: {until: 2027-03-31}, " + hunt)})
	var ids []int
	for i := range maxChanges {
		ids = append(ids, i+2)
	}
	files := hunts(ids...)
	files[0].Data = append(files[0].Data, "  - {id: 1, window: {until: 2027-03-01}, "+hunt+"}\n"...)
	report := publish(t, r, Publish{Files: files})
	wantLine(t, report, "!quest 1: ends now")
	if len(report.Changes) != maxChanges+1 {
		t.Errorf("%d lines", len(report.Changes))
	}
}
