package registry

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/catalog/edit"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/fault"
)

func timed(id int, timing string) string { return fmt.Sprintf("id: %d, %s, %s", id, timing, hunt) }

func drawn(t *testing.T, r *Registry, req CalendarRequest) (Calendar, []string) {
	t.Helper()
	c, err := r.Calendar(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	brief := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.Format("2T15")
	}
	var rows []string
	for _, row := range c.Rows {
		text := fmt.Sprintf("%d×%d %s", row.Quests[0].ID, row.QuestCount, row.Mode)
		for _, o := range row.Openings {
			text += fmt.Sprintf(" [%s,%s,%s]", brief(o.From), brief(o.Until), brief(o.ClaimsUntil))
		}
		for _, at := range row.Resets {
			text += " " + brief(at)
		}
		rows = append(rows, text)
	}
	return c, rows
}

func TestTheCalendarShowsWindowsResetsAndWhatIsScheduled(t *testing.T) {
	r := new(hours).open(t, volatile(t))
	live := []string{
		timed(1, "name: Always"), timed(2, "reset: week"), timed(3, "reset: week"), timed(4, "reset: week"),
		timed(5, "window: {from: 2026-12-26, every: 7d, lasts: 2d, claim_for: 1d}"),
		timed(6, "reset: day, window: {from: 2027-01-03, until: 2027-01-06}"),
		timed(7, "window: {until: 2026-06-01}"), timed(8, "name: Retired"),
	}
	publish(t, r, Publish{Files: quests(live...)})
	if err := r.SetMode(t.Context(), 4, def.Paused); err != nil {
		t.Fatal(err)
	}
	next := append(slices.Clone(live[:7]), timed(9, "window: {from: 2027-01-01, until: 2027-01-09}"))
	schedule(t, r, later(4*24, quests(next...)))

	c, rows := drawn(t, r, CalendarRequest{Days: 10, Zone: "Asia/Tokyo"})
	want := []string{
		"2×2 live [,,] 4T09", "4×1 paused [,,] 4T09",
		"5×1 live [2T09,4T09,5T09] [9T09,11T09,12T09]",
		"6×1 live [3T09,6T09,6T09] 4T09 5T09",
		"8×1 live [,5T09,5T09]", "9×1 live [5T09,9T09,9T09]",
	}
	if !slices.Equal(rows, want) {
		t.Errorf("the rows are\n%s\nwant\n%s", strings.Join(rows, "\n"), strings.Join(want, "\n"))
	}
	if len(c.Publishes) != 1 || c.Publishes[0].At.Format(time.RFC3339) != "2027-01-05T09:00:00+09:00" {
		t.Errorf("the publishes are %+v", c.Publishes)
	}

	if _, err := r.Cancel(t.Context(), 1); err != nil {
		t.Fatal(err)
	}
	if c, rows = drawn(t, r, CalendarRequest{Days: 10, Zone: "UTC", Find: "RETIRED"}); len(rows)+len(c.Publishes) > 0 {
		t.Errorf("a cancelled publish leaves %q and %+v", rows, c.Publishes)
	}
}

func TestTheCalendarIsBoundedAndFollowsTheClocks(t *testing.T) {
	r := new(hours).open(t, volatile(t))
	list := []string{timed(1, "window: {from: 2027-01-01, every: 1m}")}
	for id := 2; id <= maxCalendarRows+3; id++ {
		list = append(list, timed(id, fmt.Sprintf("window: {until: %d-01-01}", 2030+id)))
	}
	publish(t, r, Publish{Files: quests(list...)})
	c, _ := drawn(t, r, CalendarRequest{From: "2027-03-28", Days: 2, Zone: "Europe/Berlin"})
	if day := c.Days[1].Sub(c.Days[0]); day != 23*time.Hour {
		t.Errorf("the day on which the clocks go forward lasts %v", day)
	}
	if row := c.Rows[0]; c.MoreRows != 3 || !row.Unlisted.Equal(c.Days[0].Add(maxRowOpenings*time.Minute)) {
		t.Errorf("%d more rows; %d openings, and then %v", c.MoreRows, len(row.Openings), row.Unlisted)
	}
	_, err := r.Calendar(t.Context(), CalendarRequest{Days: 1, Zone: "Berlin"})
	wantRefusal(t, err, fault.InvalidRequest, `"Berlin" is no zone`)
	_, err = r.Calendar(t.Context(), CalendarRequest{Days: 1, Zone: "UTC", From: "8/1/2027"})
	wantRefusal(t, err, fault.InvalidRequest, `"8/1/2027" is no date`)
}

func TestAQuestsPhaseFollowsItsWindow(t *testing.T) {
	r := new(hours).open(t, volatile(t))
	publish(t, r, Publish{Files: quests(
		timed(1, "window: {from: 2027-01-02, until: 2027-01-03, claim_until: 2027-01-04}"),
		timed(2, "window: {from: 2027-01-02, until: 2027-01-07, every: 3d, lasts: 1d, claim_for: 1d}"),
		timed(3, "zone: player, window: {from: 2027-01-02, until: 2027-01-03}"),
	)})
	for at, want := range map[int64][3]edit.Phase{
		9:      {edit.Upcoming, edit.Upcoming, edit.Upcoming},
		10:     {edit.Upcoming, edit.Upcoming, edit.Open}, // at 14 hours east
		24:     {edit.Open, edit.Open, edit.Open},
		59:     {edit.Claims, edit.Claims, edit.Open}, // at 12 hours west
		3 * 24: {edit.Over, edit.Between, edit.Over},
		4 * 24: {edit.Over, edit.Open, edit.Over},
		6 * 24: {edit.Over, edit.Over, edit.Over},
	} {
		for i, q := range OutlineOf(r.Live().Catalog(), hour(at)).Quests {
			if q.Phase != want[i] {
				t.Errorf("at hour %d quest %d is %s, want %s", at, q.ID, q.Phase, want[i])
			}
		}
	}
}
